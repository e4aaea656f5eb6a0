/* The programs and files in examples/. */
#include <stdlib.h>
#include <string.h>

#include "support/process.h"

static const char *run(const char *name, const char *argument)
{
    char program[TEST_PATH_BYTES];
    test_process process = {0};
    test_build_path(program, name);
    test_run(&process, (const char *[]){program, argument, NULL});
    assert_that(process.status == 0 && !*process.err, "%s exited with %d:\n%s%s", name,
                process.status, process.out, process.err);
    return process.out;
}

TEST(shipped_circuit_is_what_its_generator_writes)
{
    char *shipped = test_file_content("examples/sudoku.nnf", NULL);
    assert_true(strcmp(run("examples/make_sudoku", NULL), shipped) == 0);
    free(shipped);
}

/* The demo checks its own numbers against the host's, and fails if they differ. */
static void demo_meets_all_three_tiers_on_every_run(void **state)
{
    for (int round = 0; round < 2; round++) {
        const char *out = run("examples/demo", *state);
        const char *wanted[] = {"compiled", "from disk", "from memory", "288 grids", "log Z"};
        if (round == 0)
            print_message("%s", out);
        for (size_t i = 0; i < COUNT_OF(wanted); i++)
            assert_has(out, wanted[i]);
    }
}

/* The example compares its three pictures, and fails if they differ. */
static void image_pipeline_is_optimised_and_writes_both_graphs(void **state)
{
    char program[TEST_PATH_BYTES], before[TEST_PATH_BYTES], after[TEST_PATH_BYTES];
    test_process process = {0};
    test_build_path(program, "examples/image_pipeline");
    test_scratch_path(before, "before.dot");
    test_scratch_path(after, "after.dot");
    test_run(&process, (const char *[]){program, *state, before, after, NULL});
    assert_that(process.status == 0 &&
                    strstr(process.out, "25 nodes, 25 deep, became 12 nodes, 4 deep"),
                "it exited with %d:\n%s%s", process.status, process.out, process.err);

    char *plain = test_file_content(before, NULL);
    char *optimised = test_file_content(after, NULL);
    assert_true(strstr(plain, "balance") && !strstr(plain, "fused_"));
    assert_has(optimised, "fused_sharpen_tone_map_encode");
    free(plain);
    free(optimised);
}

static int test_on_device(const char *name)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(demo_meets_all_three_tiers_on_every_run, (void *)name),
        cmocka_unit_test_prestate(image_pipeline_is_optimised_and_writes_both_graphs, (void *)name),
    };
    return cmocka_run_group_tests_name("demo", tests, NULL, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shipped_circuit_is_what_its_generator_writes),
    };
    int failures = cmocka_run_group_tests_name("examples", tests, NULL, NULL);
    return failures + test_each_device(test_on_device) != 0;
}
