/* Circuit files: c2d, d4, SDD with its vtree, saved circuits, and their compressed forms. */
#include <ctype.h>
#include <zstd.h>

#include "base/hash.h"
#include "circuit/formats/saved.h"
#include "fuzz.h"

enum { FIXED_BYTES = 1 << 20, BYTES_PER_BYTE = 200, COMPRESS_ONE_IN = 8 };

/* A decompressor's memory follows the window that the file asks for. */
static bool is_plain(const char *data)
{
    return (unsigned char)*data == WS_SAVED_FIRST_BYTE || (*data && strchr("acnos", *data));
}

/* A circuit has a word for each variable up to the last that it mentions, which the system backs
 * only where it is written. */
static size_t rank_bytes(const char *data, size_t size)
{
    enum { HARMLESS_DIGITS = 4 };
    size_t digits = 0;
    for (size_t at = 0; at < size && digits <= HARMLESS_DIGITS; at++)
        digits = isdigit((unsigned char)data[at]) ? digits + 1 : 0;
    bool is_large = digits > HARMLESS_DIGITS || (unsigned char)*data == WS_SAVED_FIRST_BYTE;
    return is_large ? WS_MAX_VARIABLES * sizeof(uint32_t) : 0;
}

/* What follows from "vtree" on is the file beside the circuit. */
static ws_status load_with_vtree(const char *data, size_t size, const char *vtree,
                                 ws_circuit **circuit)
{
    char path[PATH_MAX];
    fuzz_path(path, "circuit.vtree");
    fuzz_write_file(path, vtree, size - (size_t)(vtree - data));
    fuzz_path(path, "circuit.sdd");
    fuzz_write_file(path, data, (size_t)(vtree - data));
    return ws_circuit_load(path, NULL, circuit);
}

static void check_compressed(const char *data, size_t size, const ws_circuit *circuit)
{
    size_t capacity = ZSTD_compressBound(size);
    void *packed = ws_allocate(capacity, 1);
    fuzz_check(packed);

    ws_circuit *again;
    fuzz_ok(ws_circuit_parse(packed, ZSTD_compress(packed, capacity, data, size, 1), NULL, &again));
    fuzz_check(ws_circuit_key(again) == ws_circuit_key(circuit));
    ws_circuit_release(again);
    ws_free(packed);
}

void fuzz_circuit(char *data, size_t size)
{
    if ((unsigned char)*data == WS_SAVED_FIRST_BYTE && size > sizeof(ws_key)) {
        ws_key checksum = ws_key_of(data, size - sizeof checksum);
        memcpy(data + size - sizeof checksum, &checksum, sizeof checksum);
    }

    ws_circuit *circuit;
    const char *vtree = strstr(data, "vtree");
    size_t before = fuzz_bytes_allocated();
    bool is_read = fuzz_accepts(vtree ? load_with_vtree(data, size, vtree, &circuit)
                                      : ws_circuit_parse(data, size, NULL, &circuit));
    fuzz_check(is_read == (circuit != NULL));
    if (is_plain(data) && !vtree) {
        fuzz_check(fuzz_bytes_allocated() - before <
                   FIXED_BYTES + BYTES_PER_BYTE * size + rank_bytes(data, size));
        if (is_read && size % COMPRESS_ONE_IN == 0)
            check_compressed(data, size, circuit);
    }
    if (is_read)
        fuzz_examine_circuit(circuit);
}
