/* Help, wrong usage, and `devices`. */
#include <string.h>

#include "cli.h"

TEST(version_is_the_librarys)
{
    assert_exits(0, "--version");
    assert_has(last.out, ws_version());
}

TEST(help_goes_to_standard_output)
{
    static const char *const requests[][2] = {
        {"--help", "circuit eval"},
        {"kernel -h", "kernel run"},
        {"devices --help", "--json"},
        {"help circuit eval", "--given LIT"},
        {"kernel run --bogus --help", "inout:A.npy:B.npy"},
    };
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        assert_exits(0, requests[i][0]);
        assert_has(last.out, requests[i][1]);
        assert_string_equal(last.err, "");
    }
}

TEST(wrong_usage_exits_with_2)
{
    static const char *const mistakes[][2] = {
        {"", "Usage: warmstart COMMAND"},
        {"circuit", "circuit eval"},
        {"circuits eval", "unknown command \"circuits\""},
        {"circuit evaluate", "unknown command \"circuit evaluate\""},
        {"devices cpu", "unexpected argument \"cpu\""},
        {"devices --jsonl", "unknown option --jsonl"},
        {"devices --json=1", "--json takes no value"},
        {"circuit eval", "expected FILE"},
        {"circuit eval a --vars", "--vars needs a value"},
        {"circuit eval a --weights --grad", "--weights needs a value"},
        {"circuit eval a --vars 1 --vars 2", "--vars is given twice"},
        {"circuit eval a --vars 3x", "--vars takes a whole number from 0 to 16777216"},
        {"circuit eval a --vars -1", "not \"-1\""},
        {"circuit eval a --vars 18446744073709551617", "--vars takes"},
        {"circuit eval a --type f16", "--type takes f64|f32"},
        {"circuit eval a --given 1,0", "--given takes literals"},
        {"circuit eval a --given 1-3", "--given takes literals"},
        {"circuit eval a --input logits", "--input needs --weights"},
        {"circuit eval - --weights -", "cannot both come from standard input"},
        {"circuit eval a --device abacus", "abacus"},
        {"kernel run k.cu k", "--grid is needed"},
        {"kernel run k.cu k --grid 0", "--grid takes one to three sizes"},
        {"kernel run k.cu k --grid 1,1,1,1", "--grid takes"},
        {"kernel run k.cu k --grid 1 --block 4294967296", "--block takes"},
        {"kernel run k.cu k --grid 1 7", "neither a scalar"},
        {"kernel run k.cu k --grid 1 i32:2147483648", "not a number that fits i32"},
        {"kernel run k.cu k --grid 1 i32:1.5", "fits i32"},
        {"kernel run k.cu k --grid 1 u64:-1", "fits u64"},
        {"kernel run k.cu k --grid 1 f32:1e39", "fits f32"},
        {"kernel run k.cu k --grid 1 f64:2,5", "fits f64"},
        {"kernel run k.cu k --grid 1 out:b.npy", "an output needs a path, a type and a size"},
        {"kernel run k.cu k --grid 1 out:b.npy:f33:1", "the type is not one of"},
        {"kernel run k.cu k --grid 1 out:b.npy:f64:4294967296x4294967296", "is not a size"},
        {"kernel run k.cu k --grid 1 inout:a.npy", "two paths are needed"},
        {"kernel run k.cu k --grid 1 out:b.npy:u8:1 inout:a.npy:b.npy", "two outputs"},
    };
    for (size_t i = 0; i < COUNT_OF(mistakes); i++)
        assert_refused(2, mistakes[i][0], mistakes[i][1]);
}

TEST(devices_accounts_for_every_back_end)
{
    assert_exits(0, "devices");
    for (ws_backend backend = WS_BACKEND_CPU; ws_backend_name(backend); backend++) {
        uint32_t count = 0;
        assert_has(last.out, ws_backend_name(backend));
        if (ws_backend_device_count(backend, &count) != WS_OK)
            assert_has(last.out, ws_last_error());
    }

    assert_exits(0, "devices --json");
    assert_has(last.out, "{\"devices\": [{\"name\": \"cpu");
    assert_has(last.out, "\"unavailable\": [");
}

TEST(missing_device_is_a_failure_with_its_reason)
{
    ws_device *device = NULL;
    assert_int_equal(ws_device_open("cuda:99", &device), WS_UNAVAILABLE);
    assert_refused(1, "circuit eval a --device cuda:99", ws_last_error());
}

TEST(full_standard_output_is_a_failure)
{
    last.output = "/dev/full";
    assert_refused(1, "devices", "cannot write to standard output");
}

int test_usage(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_is_the_librarys),
        cmocka_unit_test(help_goes_to_standard_output),
        cmocka_unit_test(wrong_usage_exits_with_2),
        cmocka_unit_test(devices_accounts_for_every_back_end),
        cmocka_unit_test(missing_device_is_a_failure_with_its_reason),
        cmocka_unit_test(full_standard_output_is_a_failure),
    };
    return cmocka_run_group_tests_name("usage", tests, NULL, NULL);
}
