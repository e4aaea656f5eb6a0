/* The CPU's executor at the edges of its spans, tiles and formats, on "exactly one is true". With
 * odds o = true / false, Z is the product of the false weights times the sum of the odds. */
#include <fenv.h>
#include <math.h>
#include <string.h>

#include "support/support.h"

enum { MOST_VARIABLES = 130, MOST_ROWS = 203, MOST_PAIRS = MOST_VARIABLES * MOST_ROWS };

typedef struct batch {
    size_t variables, rows;
    double weights[2][MOST_PAIRS], upstream[MOST_ROWS];
    struct {
        double log_z[MOST_ROWS], gradients[2][MOST_PAIRS];
    } results;
} batch;

static batch tables;

static ws_plan *make_plan(size_t variables, size_t rows, bool as_written)
{
    int32_t literals[MOST_VARIABLES];
    for (size_t at = 0; at < variables; at++)
        literals[at] = (int32_t)at + 1;

    ws_device *device;
    ws_builder *builder;
    ws_circuit *circuit;
    ws_plan *plan;
    ws_plan_options options = {
        .struct_size = sizeof options, .max_rows = rows, .as_written = as_written};
    assert_ok(ws_device_open("cpu", &device));
    assert_ok(ws_builder_create(&builder));
    ws_gate root = ws_builder_exactly_one(builder, literals, variables);
    assert_ok(ws_builder_finish(builder, &root, 1, NULL, &circuit));
    assert_ok(ws_plan_create(device, circuit, &options, &plan));
    ws_circuit_release(circuit);
    ws_builder_release(builder);
    ws_device_release(device);
    return plan;
}

static void fill(size_t variables, size_t rows)
{
    uint64_t seed = variables;
    tables.variables = variables;
    tables.rows = rows;
    for (size_t at = 0; at < 2 * variables * rows; at++)
        tables.weights[at % 2][at / 2] = 0.1 + test_uniform(&seed);
    for (size_t row = 0; row < rows; row++)
        tables.upstream[row] = 1;
}

static ws_status evaluate(ws_plan *plan)
{
    memset(&tables.results, 0xff, sizeof tables.results);
    return ws_plan_evaluate_host(plan,
                                 &(ws_host_evaluation){.struct_size = sizeof(ws_host_evaluation),
                                                       .rows = tables.rows,
                                                       .input = WS_INPUT_WEIGHTS,
                                                       .weights_true = tables.weights[0],
                                                       .weights_false = tables.weights[1],
                                                       .upstream = tables.upstream,
                                                       .log_z = tables.results.log_z,
                                                       .grad_true = tables.results.gradients[0],
                                                       .grad_false = tables.results.gradients[1]});
}

static void check_row(size_t row)
{
    size_t start = row * tables.variables;
    const double *yes = tables.weights[0] + start, *no = tables.weights[1] + start;
    double odds = 0, log_z = 0;
    for (size_t at = 0; at < tables.variables; at++) {
        odds += yes[at] / no[at];
        log_z += log(no[at]);
    }
    log_z += log(odds);
    assert_that(fabs(tables.results.log_z[row] - log_z) <= 1e-9 * fmax(1, fabs(log_z)),
                "%zu variables, row %zu of %zu: log Z %.17g, not %.17g", tables.variables, row,
                tables.rows, tables.results.log_z[row], log_z);

    for (size_t literal = 0; literal < 2 * tables.variables; literal++) {
        size_t at = literal / 2, side = literal % 2;
        double share = yes[at] / no[at] / odds;
        double wanted = side ? 1 - share : share;
        double gradient = tables.results.gradients[side][start + at];
        double got = gradient * tables.weights[side][start + at] / tables.upstream[row];
        assert_that(fabs(got - wanted) <= 1e-9,
                    "%zu variables, row %zu of %zu, literal %zu: marginal %.17g, not %.17g",
                    tables.variables, row, tables.rows, literal, got, wanted);
    }
}

static void check(bool as_written)
{
    ws_plan *plan = make_plan(tables.variables, tables.rows, as_written);
    assert_ok(evaluate(plan));
    ws_plan_release(plan);

    for (size_t row = 0; row < tables.rows; row++)
        check_row(row);
    if (tables.rows < MOST_ROWS) {
        assert_true(isnan(tables.results.log_z[tables.rows]));
        assert_true(isnan(tables.results.gradients[0][tables.rows * tables.variables]));
        assert_true(isnan(tables.results.gradients[1][tables.rows * tables.variables]));
    }
}

TEST(any_shape_is_right_and_nothing_is_written_past_it)
{
    static const size_t sizes[] = {1, 2, 3, 7, 8, 9, 63, 64, 65, MOST_VARIABLES};
    for (size_t across = 0; across < COUNT_OF(sizes); across++) {
        for (size_t down = 0; down < COUNT_OF(sizes); down++) {
            fill(sizes[across], sizes[down]);
            check(across % 2 != down % 2);
        }
    }
}

/* So rows of one tile finish in different formats. */
TEST(weights_and_upstreams_of_any_size_are_right)
{
    for (size_t scaled = 0; scaled <= 12; scaled += 3) {
        fill(12, MOST_ROWS);
        for (size_t row = 0; row < MOST_ROWS; row++) {
            int power = (int)(row * 37 % MOST_ROWS) * 9 - 909;
            if (!scaled)
                tables.upstream[row] = ldexp(row % 2 ? 1 : -1, power);
            for (size_t at = 0; at < 2 * scaled; at++)
                tables.weights[at % 2][row * 12 + at / 2] *= ldexp(1, power / (int)scaled * 3);
        }
        check(false);
        check(true);
    }
}

TEST(the_callers_rounding_changes_no_bit_and_is_kept)
{
    static batch usual;
    fill(MOST_VARIABLES, MOST_ROWS);
    ws_plan *plan = make_plan(MOST_VARIABLES, MOST_ROWS, false);
    assert_ok(evaluate(plan));
    usual = tables;

    volatile double tiny = 0x1p-80;
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    ws_status status = evaluate(plan);
    int raised = fetestexcept(FE_ALL_EXCEPT);
    volatile double rounded = 1 + tiny;
    fesetround(FE_TONEAREST);

    assert_ok(status);
    assert_int_equal(raised, 0);
    assert_true(rounded > 1);
    assert_memory_equal(&usual.results, &tables.results, sizeof usual.results);
    ws_plan_release(plan);
}

TEST(gradients_may_be_written_over_the_weights)
{
    static double shared[MOST_PAIRS + MOST_VARIABLES];
    fill(MOST_VARIABLES, MOST_ROWS);
    ws_plan *plan = make_plan(MOST_VARIABLES, MOST_ROWS, false);
    assert_ok(evaluate(plan));

    /* Each row's gradients land on the next row's weights. */
    memcpy(shared, tables.weights[0], sizeof tables.weights[0]);
    ws_host_evaluation evaluation = {.struct_size = sizeof evaluation,
                                     .rows = MOST_ROWS,
                                     .input = WS_INPUT_WEIGHTS,
                                     .weights_true = shared,
                                     .weights_false = tables.weights[1],
                                     .grad_true = shared + MOST_VARIABLES};
    assert_ok(ws_plan_evaluate_host(plan, &evaluation));
    assert_memory_equal(evaluation.grad_true, tables.results.gradients[0],
                        sizeof tables.weights[0]);
    ws_plan_release(plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_shape_is_right_and_nothing_is_written_past_it),
        cmocka_unit_test(weights_and_upstreams_of_any_size_are_right),
        cmocka_unit_test(the_callers_rounding_changes_no_bit_and_is_kept),
        cmocka_unit_test(gradients_may_be_written_over_the_weights),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
