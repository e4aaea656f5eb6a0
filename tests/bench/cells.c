/* The benchmark times no answer that is wrong. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"
#include "cell.h"
#include "support/support.h"

enum { VARIABLES = 20, ROWS = 100 };

static ws_device *cpu;
static bench_workload work = {.rows = ROWS, .tests_cpu = true};

static int set_up(void **state)
{
    (void)state;
    int32_t literals[VARIABLES];
    for (int32_t at = 0; at < VARIABLES; at++)
        literals[at] = at + 1;

    /* One variable is free, so smoothing matters. */
    ws_builder *builder;
    ws_circuit_options options = {.struct_size = sizeof options, .variables = VARIABLES + 1};
    assert_ok(ws_builder_create(&builder));
    ws_gate root = ws_builder_exactly(builder, 3, literals, VARIABLES);
    assert_ok(ws_builder_finish(builder, &root, 1, &options, &work.circuit));
    ws_builder_release(builder);

    cli_start("expected");
    assert_ok(ws_device_open("cpu", &cpu));
    return bench_workload_fill(&work) != CLI_DONE || bench_workload_solve(&work, false) != CLI_DONE;
}

static int tear_down(void **state)
{
    (void)state;
    bench_workload_free(&work);
    ws_circuit_release(work.circuit);
    ws_device_release(cpu);
    return 0;
}

static bool passes(ws_plan_options options)
{
    bench_cell cell = {.options = options};
    cli_result result = bench_cell_prepare(&cell, cpu, &work);
    bench_cell_free(&cell);
    return result == CLI_DONE;
}

TEST(one_number_that_is_off_fails_a_cell)
{
    for (int table = BENCH_FIRST_OUTPUT; table < BENCH_TABLES; table++) {
        double *last = &work.tables[table][bench_workload_size(&work, table) - 1];
        double right = *last;
        *last = right + 1e-7;
        assert_false(passes((ws_plan_options){.type = WS_F64}));
        assert_true(passes((ws_plan_options){.type = WS_F32}));

        const double wrong[] = {right + 1e-3, NAN, -INFINITY};
        for (size_t at = 0; at < COUNT_OF(wrong); at++) {
            *last = wrong[at];
            assert_false(passes((ws_plan_options){.type = WS_F32}));
        }
        *last = right;
    }
    assert_true(passes((ws_plan_options){.type = WS_F64}));
}

TEST(a_plan_that_skips_smoothing_fails_a_smoothed_cell)
{
    assert_false(passes((ws_plan_options){.as_written = true}));
}

TEST(outputs_that_were_never_written_fail)
{
    bench_cell cell = {0};
    bench_cell_fill(&cell, &work);
    assert_int_equal(bench_workload_check(&work, WS_F64, cell.tables), CLI_FAILED);
    bench_cell_free(&cell);
}

TEST(masks_leave_every_row_a_model)
{
    assert_int_equal(bench_workload_mask(&work), CLI_DONE);
    for (size_t row = 0; row < ROWS; row++) {
        size_t first = row * work.variables;
        assert_true(fmin(work.tables[BENCH_WEIGHTS_TRUE][first],
                         work.tables[BENCH_WEIGHTS_FALSE][first]) == -1e9);
        assert_true(work.tables[BENCH_LOG_Z][row] > -100);
    }
    assert_true(passes((ws_plan_options){0}));
}

static void an_empty_tmpdir_counts_as_unset(void **state)
{
    (void)state;
    char *folder;
    setenv("TMPDIR", "", 1);
    assert_int_equal(bench_make_folder(&folder), CLI_DONE);
    bool is_in_tmp = strncmp(folder, "/tmp/", strlen("/tmp/")) == 0;
    bench_remove_folder(folder);
    assert_true(is_in_tmp);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_number_that_is_off_fails_a_cell),
        cmocka_unit_test(a_plan_that_skips_smoothing_fails_a_smoothed_cell),
        cmocka_unit_test(outputs_that_were_never_written_fail),
        cmocka_unit_test(masks_leave_every_row_a_model),
        cmocka_unit_test(an_empty_tmpdir_counts_as_unset),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
