/* The values that weights files give. */
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formats.h"
#include "support/process.h"

enum { VARIABLES = 3 };

static void assert_log(double got, double wanted, const char *text)
{
    bool close = got == wanted || (isfinite(wanted) && fabs(got - wanted) <= 1e-15 * fabs(wanted));
    assert_that(close, "%s: got the log %.17g, wanted %.17g", text, got, wanted);
}

static void read_logs(const char *text, double logs[2][VARIABLES])
{
    ws_weights *weights = NULL;
    assert_ok(ws_weights_parse(text, strlen(text), NULL, &weights));
    assert_ok(ws_weights_get_logs(weights, VARIABLES, logs[0], logs[1]));
    ws_weights_release(weights);
}

/* `wanted` has each variable's true and false weight in turn. */
static void assert_weighs(const char *text, const double wanted[2 * VARIABLES])
{
    double logs[2][VARIABLES];
    read_logs(text, logs);
    for (int i = 0; i < 2 * VARIABLES; i++)
        assert_log(logs[i % 2][i / 2], log(wanted[i]), text);
}

TEST(each_dialect_has_its_own_defaults)
{
    take_warnings();
    assert_weighs("c p weight 1 3 0\nc p weight -1 5\nc p weight -2 1/4 0\n",
                  (double[]){3, 5, 0.75, 0.25, 1, 1});
    assert_weighs("p cnf 3 1\nw 1 0.25\nw 2 -1\n1 -2\n3 0\n%\n0\n",
                  (double[]){0.25, 0.75, 1, 1, 0.5, 0.5});
    assert_weighs("c weights follow\nc weights 1 2 3 4 0.5 0\np cnf 3 1\n1 0\n",
                  (double[]){1, 2, 3, 4, 0.5, 0});
    assert_weighs("1 0.25\n-1 2\n-3 0\n3 7\n", (double[]){0.25, 2, 1, 1, 7, 0});
    assert_string_equal(take_warnings(), "");
    assert_weighs("-2 0.25\n", (double[]){1, 1, 1, 0.25, 1, 1});
}

TEST(untidy_file_means_the_same)
{
    assert_weighs("\xef\xbb\xbf"
                  "c t wmc\r\n\r\n p\tcnf 3  0 \r\nc p show 1 2 0\r\nc p show 3\r\n"
                  "c\tp\tweight\t+1\t.25\t0\r\nc p weight 1 0.250 0\r\n\xef\xbb\xbf"
                  "c p weight -3 0\r\nc c p weight 2 9 0\r\nC P WEIGHT 3 2.E0 0",
                  (double[]){0.25, 0.75, 1, 1, 2, 0});
}

TEST(weight_and_complement_keep_every_digit)
{
    const struct {
        const char *text;
        double log, complement;
    } numbers[] = {
        {"0", -INFINITY, 0},
        {"-0.0", -INFINITY, 0},
        {"0/7", -INFINITY, 0},
        {"1", 0, -INFINITY},
        {"001.000", 0, -INFINITY},
        {"0.1e1", 0, -INFINITY},
        {"2.50/25e-1", 0, -INFINITY},
        {"1/3", -log(3), log(2.0 / 3)},
        {"+5E-1", -M_LN2, -M_LN2},
        {"0.0625", log(0.0625), log(0.9375)},
        {"1e-30", -30 * M_LN10, -1e-30},
        {"1e-400", -400 * M_LN10, 0},
        {"1/1e999999999", -999999999 * M_LN10, 0},
        {"1e500/4e500", log(0.25), log(0.75)},
        {"0.999999999999999999999999999999", -1e-30, -30 * M_LN10},
        {"9999999999999999999999998/10000000000000000000000000", -2e-25, M_LN2 - 25 * M_LN10},
    };

    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        char text[128];
        double logs[2][VARIABLES];
        snprintf(text, sizeof text, "c p weight 2 %s 0\n", numbers[i].text);
        read_logs(text, logs);
        assert_log(logs[0][1], numbers[i].log, text);
        assert_log(logs[1][1], numbers[i].complement, text);
    }
}

TEST(random_decimals_agree_with_the_c_library)
{
    uint64_t seed = 11;
    for (int round = 0; round < 3000; round++) {
        double value = exp((test_uniform(&seed) - 0.5) * (round % 2 ? 1200 : 60));
        char text[128];
        double logs[2][VARIABLES];
        snprintf(text, sizeof text, round % 3 ? "1 %.*g" : "1 %.*e", 1 + round % 30, value);
        read_logs(text, logs);
        double wanted = log(strtod(text + 2, NULL));
        assert_that(fabs(logs[0][0] - wanted) <= 4e-16 * fmax(1, fabs(wanted)), "%s gave %.17g",
                    text, logs[0][0]);
    }
}

TEST(variable_count_includes_the_header)
{
    const char *texts[] = {"w 16777216 1\n", "p cnf 16777216 0\nw 1 1\n"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        ws_weights *weights = NULL;
        assert_ok(ws_weights_parse(texts[i], strlen(texts[i]), NULL, &weights));
        assert_int_equal(ws_weights_variables(weights), WS_MAX_VARIABLES);
        ws_weights_release(weights);
    }
}

TEST(other_tools_files_are_read)
{
    const struct {
        const char *name;
        double weights[4];
    } files[] = {
        {"circuits/weight-dialects/cachet.cnf", {0.3, 0.7, 1, 1}},
        {"circuits/weight-dialects/minic2d.cnf", {1, 1.1, 2, 2.2}},
        {"circuits/weight-dialects/weights-before-header.cnf", {0.5, 0.5, 0.5, 0.5}},
    };

    char path[TEST_PATH_BYTES];
    ws_weights *weights = NULL;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        double logs[2][6];
        test_shared_path(path, files[i].name);
        assert_ok(ws_weights_load(path, &weights));
        assert_ok(ws_weights_get_logs(weights, 6, logs[0], logs[1]));
        ws_weights_release(weights);
        for (int at = 0; at < 4; at++)
            assert_log(logs[at % 2][at / 2], log(files[i].weights[at]), path);
    }

    test_shared_path(path, "circuits/weight-dialects/competition.cnf");
    assert_fails(ws_weights_load(path, &weights), WS_BAD_INPUT, "projected count");
}

TEST(locale_with_a_decimal_comma_changes_nothing)
{
    char folder[TEST_PATH_BYTES];
    char locale[TEST_PATH_BYTES];
    test_scratch_path(folder, "");
    test_scratch_path(locale, "comma");
    test_process process = {0};
    test_run(&process,
             (const char *[]){"env", "localedef", "-i", "de_DE", "-f", "ISO-8859-1", locale, NULL});
    if (process.status != 0)
        test_skip_outside_ci("localedef cannot build de_DE");

    setenv("LOCPATH", folder, 1);
    assert_non_null(setlocale(LC_NUMERIC, "comma"));
    assert_string_equal(localeconv()->decimal_point, ",");
    assert_weighs("c weights 0.25 1.5 1 1 1 1\n", (double[]){0.25, 1.5, 1, 1, 1, 1});
    setlocale(LC_NUMERIC, "C");
    unsetenv("LOCPATH");
}

int test_weights(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_dialect_has_its_own_defaults),
        cmocka_unit_test(untidy_file_means_the_same),
        cmocka_unit_test(weight_and_complement_keep_every_digit),
        cmocka_unit_test(random_decimals_agree_with_the_c_library),
        cmocka_unit_test(variable_count_includes_the_header),
        cmocka_unit_test(other_tools_files_are_read),
        cmocka_unit_test(locale_with_a_decimal_comma_changes_nothing),
    };
    return cmocka_run_group_tests_name("weights", tests, NULL, NULL);
}
