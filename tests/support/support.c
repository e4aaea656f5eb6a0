#include "support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void test_fail(const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vprint_error(format, arguments);
    va_end(arguments);

    print_error("\n");
    _fail(file, line);
    abort();
}

void test_skip(const char *reason)
{
    print_message("skipped: %s\n", reason);
    skip();
    abort();
}

void test_skip_outside_ci(const char *reason)
{
    assert_that(!test_in_ci(), "CI may not skip this: %s", reason);
    test_skip(reason);
}

void test_check_failure(const char *file, int line, ws_status got, ws_status wanted,
                        const char *text)
{
    if (got != wanted || !strstr(ws_last_error(), text))
        test_fail(file, line, "wanted %s with \"%s\", got %s: %s", ws_status_name(wanted), text,
                  ws_status_name(got), got == WS_OK ? "" : ws_last_error());
}

uint64_t test_random(uint64_t *state)
{
    const uint64_t step = 0x9e3779b97f4a7c15;
    uint64_t value = *state += step;
    for (int round = 0; round < 3; round++)
        value = (value ^ (value >> 31)) * step;
    return value ^ (value >> 32);
}

double test_uniform(uint64_t *state)
{
    return (double)(test_random(state) >> 11) * 0x1p-53;
}
