/* NumPy's files, as the command reads and writes them. */
#include "common/npy.h"

#include <stdlib.h>

#include "fuzz.h"

static cli_bytes write_array(const cli_array *array)
{
    cli_bytes bytes;
    FILE *file = open_memstream(&bytes.data, &bytes.size);
    fuzz_check(file);
    cli_npy_write(file, array);
    fuzz_check(fclose(file) == 0);
    return bytes;
}

static uint64_t sum_of(const char *bytes, size_t size)
{
    uint64_t sum = 0;
    for (size_t at = 0; at < size; at++)
        sum += (uint8_t)bytes[at];
    return sum;
}

/* Whether the array is read. Otherwise there must be a message. */
static bool read_array(const cli_bytes *bytes, cli_array *array)
{
    cli_bytes said;
    FILE *terminal = stderr;
    stderr = open_memstream(&said.data, &said.size);
    cli_result result = cli_npy_parse(bytes, "array.npy", array);
    fclose(stderr);
    stderr = terminal;

    fuzz_check((result == CLI_DONE) == !strstr(said.data, "array.npy: "));
    free(said.data);
    return result == CLI_DONE;
}

void fuzz_npy(char *data, size_t size)
{
    cli_array array, again;
    if (!read_array(&(cli_bytes){data, size}, &array))
        return;

    /* Reading may only reorder the bytes. */
    size_t data_size = array.count * array.item_bytes;
    fuzz_check(data_size < size);
    fuzz_check(sum_of(array.data, data_size) == sum_of(data + size - data_size, data_size));

    cli_bytes written = write_array(&array);
    fuzz_check(read_array(&written, &again));
    fuzz_check(again.kind == array.kind && again.item_bytes == array.item_bytes);
    fuzz_check(again.axes == array.axes && !memcmp(again.shape, array.shape, sizeof array.shape));
    fuzz_check(memcmp(again.data, array.data, data_size) == 0);
    free(written.data);
    free(again.data);
    free(array.data);
}

static void seed_in_both_orders(cli_array array)
{
    static char content[] = "Enough bytes for the largest of the arrays below.";
    array.data = content;
    fuzz_check(cli_array_measure(&array));
    cli_bytes bytes = write_array(&array);
    fuzz_add_seed(bytes.data, bytes.size);

    static const char fortran[] = {'T', 'r', 'u', 'e', ' '};
    memcpy(memmem(bytes.data, bytes.size, "False", sizeof fortran), fortran, sizeof fortran);
    fuzz_add_seed(bytes.data, bytes.size);
    free(bytes.data);
}

void fuzz_seed_npy(void)
{
    seed_in_both_orders((cli_array){'f', 8, .axes = 2, .shape = {2, 3}});
    seed_in_both_orders((cli_array){'c', 16, .axes = 0});
    seed_in_both_orders((cli_array){'b', 1, .axes = 1, .shape = {5}});
    seed_in_both_orders((cli_array){'i', 2, .axes = 3, .shape = {2, 0, 2}});
}
