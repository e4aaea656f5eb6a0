/* `warmstart circuit eval`, on "x1 or x2". */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

#define CLOSE 1e-12

static int write_files(void **state)
{
    (void)state;
    write_text("or.nnf", "nnf 5 4 2\nL 1\nL -1\nL 2\nA 2 1 2\nO 1 2 0 3\n");
    write_text("or.d4", "o 1 0\nt 2 0\n1 2 1 0\n1 2 -1 2 0\n");

    /* The three models weigh 2 * 5, 2 * 7 and 3 * 5, so Z is 39. */
    write_text("w", "c weights 2 3 5 7\n");
    return 0;
}

TEST(json_has_log_z_and_the_marginals)
{
    assert_exits(0, "circuit eval or.nnf --weights w --grad --json");
    const char *device = getenv("WARMSTART_DEVICE");
    assert_that(device && strstr(last.out, device), "another device ran: %s", last.out);
    assert_json("log_z", CLOSE, log(39));
    assert_json("grad_true", CLOSE, 24.0 / 39, 25.0 / 39);
    assert_json("grad_false", CLOSE, 15.0 / 39, 14.0 / 39);
    assert_string_equal(last.err, "");

    assert_exits(0, "circuit eval --json --type=f32 --grad --weights=w -- or.nnf");
    assert_json("log_z", 1e-6, log(39));
    assert_json("grad_true", 1e-6, 24.0 / 39, 25.0 / 39);
}

TEST(text_has_them_too)
{
    assert_exits(0, "circuit eval or.nnf --weights w --grad");
    assert_has(last.out, "log Z = 3.6635616461");
    assert_has(last.out, "       2  0.6410256410");
}

TEST(guessed_variable_count_is_announced)
{
    write_text("third", "c p weight 3 4 0\nc p weight -3 1 0\n");
    assert_exits(0, "circuit eval or.d4 --weights third --json");
    assert_has(last.err, "or.d4 does not state its variable count; using 3");
    assert_json("log_z", CLOSE, log(3 * 5));

    assert_exits(0, "circuit eval or.d4 --vars 4 --json");
    assert_string_equal(last.err, "");
    assert_json("log_z", CLOSE, log(3 * 4));
}

TEST(circuit_of_no_variables_needs_no_weights)
{
    write_text("true.d4", "t 1 0\n");
    write_text("empty", "");
    assert_refused(1, "circuit eval or.d4 --vars 0", "--vars is 0, but or.d4 has 2");
    assert_refused(1, "circuit eval or.d4 --weights empty", "empty:1: the file has no weights");

    assert_exits(0, "circuit eval true.d4 --vars 0 --weights empty --grad --json");
    assert_string_equal(last.err, "");
    assert_has(last.out, "\"log_z\": 0, \"grad_true\": [], \"grad_false\": []}");
}

TEST(as_written_skips_smoothing)
{
    assert_exits(0, "circuit eval or.nnf --weights w --as-written --json");
    assert_json("log_z", CLOSE, log(2 + 3 * 5));
}

TEST(given_literals_give_the_joint_and_the_conditionals)
{
    assert_exits(0, "circuit eval or.nnf --weights w --given -2 --grad --json");
    assert_json("log_z", CLOSE, log(14));
    assert_json("grad_true", CLOSE, 1, 0);

    assert_exits(0, "circuit eval or.nnf --vars 3 --given -1,3 --given -2 --grad --json");
    assert_has(last.out, "\"log_z\": \"-inf\"");
    assert_json("grad_false", 0, 0, 0, 0);
    assert_has(last.err, "Z is 0");

    assert_refused(1, "circuit eval or.nnf --given 3", "variable 3, but the circuit has only 2");
}

TEST(either_file_may_be_standard_input)
{
    last.input = "or.nnf";
    assert_exits(0, "circuit eval - --weights w --json");
    assert_json("log_z", CLOSE, log(39));

    last.input = "w";
    assert_exits(0, "circuit eval or.nnf --weights - --json");
    assert_json("log_z", CLOSE, log(39));
}

TEST(weights_below_a_doubles_range_count)
{
    write_text("tiny", "c p weight 1 1e-400 0\nc p weight 2 3e-400 0\n");
    assert_exits(0, "circuit eval or.nnf --weights tiny --grad --json");
    assert_json("log_z", 1e-9, log(4) - 400 * M_LN10);
    assert_json("grad_true", 1e-9, 0.25, 0.75);
}

TEST(batch_gives_a_result_for_each_row)
{
    const double weights[] = {2, 3, 5, 7, 0, 1, 0, 1, 1, 1, 1, 1};
    write_npy("b.npy", "<f8", "False", "(3, 2, 2)", weights, sizeof weights);
    assert_exits(0, "circuit eval or.nnf --weights b.npy --grad --json");
    assert_json("log_z", CLOSE, log(39), -INFINITY, log(3));
    assert_json("grad_true", CLOSE, 24.0 / 39, 25.0 / 39, 0, 0, 2.0 / 3, 2.0 / 3);
    assert_has(last.out, "\"grad_true\": [[");
    assert_has(last.err, "Z is 0 in 1 of 3 rows");

    assert_exits(0, "circuit eval or.nnf --weights b.npy --given 1");
    assert_has(last.out, "row 1: log Z = -inf\nrow 2: log Z = 0.693147180");
}

TEST(array_may_hold_logs_probabilities_or_logits)
{
    const float values[] = {0.25F, 0.5F, -800, -800};
    write_npy("b.npy", "<f4", "False", "(2,)", values, 2 * sizeof *values);
    assert_exits(0, "circuit eval or.nnf --weights b.npy --input probabilities --json");
    assert_json("log_z", CLOSE, log(1 - 0.75 * 0.5));

    write_npy("b.npy", "<f4", "False", "(2, 2)", values, sizeof values);
    assert_exits(0, "circuit eval or.nnf --weights b.npy --input logits --json");
    assert_json("log_z", 1e-9, log(1 - 1 / (1 + exp(0.25)) / (1 + exp(0.5))), M_LN2 - 800);
    assert_exits(0, "circuit eval or.nnf --weights b.npy --input log-weights --json");
    assert_json("log_z", 1e-9, log(2 * exp(0.25) + exp(0.5)) - 800);

    assert_refused(1, "circuit eval or.nnf --weights b.npy",
                   "variable 2: -800 is a negative weight");
    assert_refused(1, "circuit eval or.nnf --weights b.npy --input probabilities",
                   "row 1, variable 1: -800 is not a probability");
    assert_refused(2, "circuit eval or.nnf --weights w --input logits", "w is not one");
}

TEST(batch_larger_than_a_plan_is_whole)
{
    static double probabilities[2500][2];
    probabilities[2499][1] = 0.5;
    write_npy("b.npy", "<f8", "False", "(2500, 2)", probabilities, sizeof probabilities);
    assert_exits(0, "circuit eval or.nnf --weights b.npy --input probabilities");
    assert_has(last.out, "row 2498: log Z = -inf\nrow 2499: log Z = -0.693147180");
}

TEST(wrong_shape_is_refused)
{
    const double values[6] = {0};
    write_npy("b.npy", "<f8", "False", "(2, 3)", values, sizeof values);
    assert_refused(1, "circuit eval or.nnf --weights b.npy",
                   "the shape is (2, 3), but weights need");
    assert_refused(1, "circuit eval or.nnf --vars 4 --weights b.npy --input logits",
                   "the shape is (2, 3), but this input needs (ROWS, 4) or (4,)");
    write_npy("b.npy", "<f8", "False", "(0, 2, 2)", values, 0);
    assert_refused(1, "circuit eval or.nnf --weights b.npy", "has no weights");
}

TEST(undefined_result_is_a_failure)
{
    const double logs[] = {INFINITY, 0, -INFINITY, 0};
    write_text("and.d4", "o 1 0\nt 2 0\n1 2 1 2 0\n");
    write_npy("b.npy", "<f8", "False", "(2, 2)", logs, sizeof logs);
    assert_refused(1, "circuit eval and.d4 --weights b.npy --input log-weights --json", "row 0");
}

TEST(broken_file_gives_its_line_and_a_doubtful_one_a_warning)
{
    write_text("bad.d4", "o 1 0\n1 7 1 0\n");
    assert_refused(1, "circuit eval bad.d4", "error: bad.d4:2: node 7 is not declared");
    assert_refused(1, "circuit eval absent.nnf", "cannot open absent.nnf");
    assert_refused(1, "circuit eval or.nnf --weights absent", "cannot open absent");

    write_text("far", "w 1 0.5\nw 3 0.5\n");
    assert_refused(1, "circuit eval or.nnf --weights far", "far:2: a weight for variable 3");

    write_text("short.nnf", "nnf 2 1 1\nL 1\n");
    assert_exits(0, "circuit eval short.nnf");
    assert_has(last.err, "warning: short.nnf:2: the file ends after 1 of the 2 nodes");
}

int test_circuit_eval(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_has_log_z_and_the_marginals),
        cmocka_unit_test(text_has_them_too),
        cmocka_unit_test(guessed_variable_count_is_announced),
        cmocka_unit_test(circuit_of_no_variables_needs_no_weights),
        cmocka_unit_test(as_written_skips_smoothing),
        cmocka_unit_test(given_literals_give_the_joint_and_the_conditionals),
        cmocka_unit_test(either_file_may_be_standard_input),
        cmocka_unit_test(weights_below_a_doubles_range_count),
        cmocka_unit_test(batch_gives_a_result_for_each_row),
        cmocka_unit_test(array_may_hold_logs_probabilities_or_logits),
        cmocka_unit_test(batch_larger_than_a_plan_is_whole),
        cmocka_unit_test(wrong_shape_is_refused),
        cmocka_unit_test(undefined_result_is_a_failure),
        cmocka_unit_test(broken_file_gives_its_line_and_a_doubtful_one_a_warning),
    };
    return cmocka_run_group_tests_name("circuit eval", tests, write_files, NULL);
}
