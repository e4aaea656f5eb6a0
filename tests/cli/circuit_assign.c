/* `warmstart circuit mpe` and `sample`. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

#define CLOSE 1e-12

static int write_files(void **state)
{
    (void)state;
    write_text("or.d4", "o 1 0\nt 2 0\n1 2 1 0\n1 2 -1 2 0\n");
    write_text("p", "w 1 0.45\nw 2 0.6\n");
    write_text("one.d4", "o 1 0\nt 2 0\n1 2 1 -2 -3 0\n1 2 -1 2 -3 0\n1 2 -1 -2 3 0\n");
    return 0;
}

/* Without smoothing, the branch x1 would win at 0.45. */
TEST(most_probable_weighs_the_variables_that_a_branch_leaves_out)
{
    assert_exits(0, "circuit mpe or.d4 --weights p --json");
    assert_json("log_weight", CLOSE, log(0.33));
    assert_json("assignment", 0, -1, 2);
    assert_exits(0, "circuit mpe or.d4 --weights p --given -2");
    assert_has(last.out, "log weight = -1.714798428091");
    assert_has(last.out, "\n1 -2\n");
}

TEST(one_seed_gives_the_same_bytes_in_every_process)
{
    enum { PROCESSES = 20, SAMPLES = 3000 };
    static char first[16 * SAMPLES];
    for (int process = 0; process < PROCESSES; process++) {
        assert_exits(0, "circuit sample one.d4 -n 3000 --seed 7");
        if (process == 0)
            snprintf(first, sizeof first, "%s", last.out);
        assert_that(strcmp(first, last.out) == 0, "process %d drew other samples", process);
    }
    assert_exits(0, "circuit sample one.d4 -n 3000 --seed 18446744073709551615");
    assert_that(strcmp(first, last.out) != 0, "the seed changes nothing");

    /* A count's standard deviation is 26. */
    static const char *const models[] = {"1 -2 -3\n", "-1 2 -3\n", "-1 -2 3\n"};
    int total = 0;
    for (size_t model = 0; model < COUNT_OF(models); model++) {
        int count = 0;
        for (const char *line = first; *line; line += strcspn(line, "\n") + 1)
            count += strncmp(line, models[model], strlen(models[model])) == 0;
        assert_in_range(count, SAMPLES / 3 - 130, SAMPLES / 3 + 130);
        total += count;
    }
    assert_int_equal(total, SAMPLES);
}

TEST(samples_agree_with_what_is_given)
{
    assert_exits(0, "circuit sample or.d4 --weights p --given -1 -n 2 --json");
    assert_has(last.out, "[[-1,");
    assert_json("samples", 0, -1, 2, -1, 2);
    assert_json("log_z", CLOSE, log(0.33));
    assert_refused(2, "circuit sample or.d4 -n 0", "-n takes a whole number from 1");
}

TEST(batch_gives_assignments_for_each_row)
{
    const double rows[] = {0, 0.5, 0, 0, 0, 0.25};
    write_npy("b.npy", "<f8", "False", "(2, 3)", rows, sizeof rows);
    assert_exits(0, "circuit mpe one.d4 --weights b.npy --input probabilities --json");
    assert_json("log_weight", CLOSE, log(0.5), log(0.25));
    assert_json("assignment", 0, -1, 2, -3, -1, -2, 3);
    assert_exits(0, "circuit sample one.d4 --weights b.npy --input probabilities -n 2");
    assert_string_equal(last.out, "row 0:\n-1 2 -3\n-1 2 -3\n\nrow 1:\n-1 -2 3\n-1 -2 3\n");
    assert_exits(0, "circuit sample one.d4 --weights b.npy --input probabilities --json");
    assert_has(last.out, "[[[-1,");
    assert_refused(1, "circuit mpe one.d4 --weights b.npy --input probabilities --given 2",
                   "row 1: Z is 0");
}

TEST(zero_z_is_a_failure)
{
    write_text("false.nnf", "nnf 1 0 3\nO 0 0\n");
    assert_refused(1, "circuit mpe false.nnf --json", "Z is 0: no model has a weight above 0");
    assert_refused(1, "circuit sample false.nnf", "Z is 0");
    assert_refused(1, "circuit sample or.d4 --given -1,-2", "no model that agrees with --given");
}

TEST(circuit_of_no_variables_has_the_empty_assignment)
{
    write_text("true.nnf", "nnf 1 0 0\nA 0\n");
    assert_exits(0, "circuit sample true.nnf -n 2");
    assert_string_equal(last.out, "\n\n");
}

int test_circuit_assign(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(most_probable_weighs_the_variables_that_a_branch_leaves_out),
        cmocka_unit_test(one_seed_gives_the_same_bytes_in_every_process),
        cmocka_unit_test(samples_agree_with_what_is_given),
        cmocka_unit_test(batch_gives_assignments_for_each_row),
        cmocka_unit_test(zero_z_is_a_failure),
        cmocka_unit_test(circuit_of_no_variables_has_the_empty_assignment),
    };
    return cmocka_run_group_tests_name("circuit mpe and sample", tests, write_files, NULL);
}
