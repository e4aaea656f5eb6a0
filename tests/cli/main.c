#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"

enum { MAX_WORDS = 64 };

test_process last;

void run_command(const char *file, int line, int status, const char *arguments)
{
    char program[TEST_PATH_BYTES];
    char text[TEST_PATH_BYTES];
    const char *words[MAX_WORDS] = {program};
    size_t count = 1;
    test_build_path(program, "warmstart");
    snprintf(text, sizeof text, "%s", arguments);
    for (char *word = strtok(text, " "); word && count + 1 < MAX_WORDS; word = strtok(NULL, " "))
        words[count++] = word;

    test_run(&last, words);
    last.input = NULL;
    last.output = NULL;

    /* A sanitizer also exits with 1. */
    if (last.status != status || strstr(last.err, "Sanitizer") || strstr(last.err, "runtime error"))
        test_fail(file, line, "warmstart %s: exit status %d, wanted %d\n%s%s", arguments,
                  last.status, status, last.out, last.err);
}

void check_json(const char *file, int line, const char *key, double tolerance, const double *wanted,
                size_t count)
{
    char quoted[64];
    snprintf(quoted, sizeof quoted, "\"%s\":", key);
    const char *at = strstr(last.out, quoted);
    if (!at)
        test_fail(file, line, "no %s in %s", quoted, last.out);

    at += strlen(quoted);
    for (size_t i = 0; i <= count; i++) {
        char *end = NULL;
        at += strspn(at, " [],\"");
        double got = strtod(at, &end);
        bool right = i == count
                         ? end == at
                         : end > at && (got == wanted[i] || fabs(got - wanted[i]) <= tolerance);
        if (!right)
            test_fail(file, line, "number %zu of %s is wrong in %s", i, key, last.out);
        at = end;
    }
}

void write_text(const char *path, const char *text)
{
    test_write_file(path, text, strlen(text));
}

void write_npy(const char *path, const char *type, const char *order, const char *shape,
               const void *data, size_t size)
{
    char header[128];
    snprintf(header, sizeof header, "{'descr': '%s', 'fortran_order': %s, 'shape': %s, }", type,
             order, shape);
    FILE *file = fopen(path, "wb");
    assert_that(file, "cannot create %s", path);
    fprintf(file, "\x93NUMPY\x01%c%c%c%-117s\n", 0, 118, 0, header);
    fwrite(data, 1, size, file);
    assert_int_equal(fclose(file), 0);
}

void assert_npy(const char *path, const char *type, const char *shape, const void *data,
                size_t size)
{
    size_t sizes[2];
    write_npy("wanted.npy", type, "False", shape, data, size);
    char *got = test_file_content(path, &sizes[0]);
    char *wanted = test_file_content("wanted.npy", &sizes[1]);
    assert_int_equal(sizes[0], sizes[1]);
    assert_memory_equal(got, wanted, sizes[0]);
    free(got);
    free(wanted);
}

static int test_on_device(const char *name)
{
    setenv("WARMSTART_DEVICE", name, 1);
    return test_circuit_eval() + test_circuit_assign() + test_kernel_run();
}

int main(void)
{
    char folder[TEST_PATH_BYTES];
    test_scratch_path(folder, "cache");
    setenv("WARMSTART_CACHE_DIR", folder, 1);
    test_scratch_path(folder, "");
    if (chdir(folder) != 0)
        return EXIT_FAILURE;

    int failures = test_common() + test_usage() + test_circuit_queries();

    /* Each device's tests set the variable that chooses the devices. */
    const char *setting = getenv("WARMSTART_DEVICE");
    char chosen[64];
    snprintf(chosen, sizeof chosen, "%s", setting ? setting : "");
    failures += test_each_device(test_on_device);
    setenv("WARMSTART_DEVICE", chosen, 1);
    failures +=
        test_each_device_of(WS_LANGUAGE_BIT(WS_LANGUAGE_SPIRV) | WS_LANGUAGE_BIT(WS_LANGUAGE_WGSL) |
                                WS_LANGUAGE_BIT(WS_LANGUAGE_METAL),
                            test_shaders);
    return failures != 0;
}
