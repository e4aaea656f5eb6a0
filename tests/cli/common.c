/* The JSON writer and the .npy reader and writer. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "common/json.h"

TEST(json_is_valid_whatever_it_holds)
{
    char text[256] = "";
    cli_json json = {.file = fmemopen(text, sizeof text, "w")};
    cli_json_object(&json, NULL);
    cli_json_string(&json, "text", "\"\\\n caf\xc3\xa9 \xe9 \xc0\x80");
    cli_json_array(&json, "numbers");
    cli_json_number(&json, NULL, 0.1 + 0.2);
    cli_json_float(&json, NULL, 0.1F);
    cli_json_number(&json, NULL, -INFINITY);
    cli_json_number(&json, NULL, -NAN);
    cli_json_object(&json, NULL);
    cli_json_end(&json);
    cli_json_end(&json);
    cli_json_boolean(&json, "done", true);
    cli_json_end(&json);
    fclose(json.file);
    assert_string_equal(text, "{\"text\": \"\\\"\\\\\\u000a caf\xc3\xa9 \\ufffd \\ufffd\\ufffd\", "
                              "\"numbers\": [0.30000000000000004, 0.1, \"-inf\", \"nan\", {}], "
                              "\"done\": true}\n");
}

TEST(npy_in_any_order_is_written_back_as_numpy_would)
{
    const uint8_t big_endian_columns[] = {0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 1, 0};
    const int16_t rows[] = {1, 2, 3, 4, 5, 256};
    write_npy("in.npy", ">i2", "True", "(2, 3)", big_endian_columns, sizeof big_endian_columns);
    write_npy("wanted.npy", "<i2", "False", "(2, 3)", rows, sizeof rows);

    cli_array array;
    char written[256];
    FILE *file = fmemopen(written, sizeof written, "w");
    assert_int_equal(cli_npy_load("in.npy", &array), CLI_DONE);
    cli_npy_write(file, &array);
    free(array.data);

    size_t size = 0;
    char *wanted = test_file_content("wanted.npy", &size);
    assert_int_equal(ftell(file), size);
    fclose(file);
    assert_memory_equal(written, wanted, size);
    free(wanted);
}

TEST(npy_of_version_2_with_no_axes_is_one_number)
{
    char file[] =
        "\x93NUMPY\x02\0\x32\0\0\0{\"shape\":(),\"descr\":\"|u1\",\"fortran_order\":False} \n*";
    cli_array array;
    assert_int_equal(cli_npy_parse(&(cli_bytes){file, sizeof file - 1}, "x", &array), CLI_DONE);
    assert_int_equal(array.count, 1);
    assert_memory_equal(array.data, "*", 1);
    free(array.data);
}

TEST(broken_npy_is_refused)
{
    static const char *const fixtures[][4] = {
        {"<f8", "False", "(2, 2)", "describes 32 bytes of data, but 16 follow it; the file is cut"},
        {"<f4", "False", "(1, 2)", "describes 8 bytes of data, but 16 follow it"},
        {"<f8", "False", "(4294967296, 4294967296)", "header is damaged"},
        {"<f8", "False", "(-1, 2)", "header is damaged"},
        {"<f8", "Maybe", "(1, 2)", "header is damaged"},
        {"|O", "False", "(1, 2)", "the array's type, |O, is not a plain number"},
        {"<i8", "False", "(1, 2)", "must be float32 or float64"},
    };
    const double data[2] = {0};
    for (size_t i = 0; i < COUNT_OF(fixtures); i++) {
        write_npy("w.npy", fixtures[i][0], fixtures[i][1], fixtures[i][2], data, sizeof data);
        assert_refused(1, "circuit eval a --device cpu --weights w.npy", fixtures[i][3]);
    }

    test_write_file("w.npy", "\x93NUMPY\x01\0\x76\0{'descr'", 18);
    assert_refused(1, "circuit eval a --device cpu --weights w.npy", "cut short in its header");
}

int test_common(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_is_valid_whatever_it_holds),
        cmocka_unit_test(npy_in_any_order_is_written_back_as_numpy_would),
        cmocka_unit_test(npy_of_version_2_with_no_axes_is_one_number),
        cmocka_unit_test(broken_npy_is_refused),
    };
    return cmocka_run_group_tests_name("common", tests, NULL, NULL);
}
