/* Upstream gradients at the ends of a double's range, and past them. */
#include <float.h>

#include "batch.h"

/* Every root is the first variable, whose weight is Z. The last row needs the full format. */
static void check_upstream(ws_plan *plan, ws_input input, const double upstream[2],
                           const char *name)
{
    const double logs[] = {0, -300, 300, -1e12};
    size_t roots = plan->settings.root_count;
    bool linear = input == WS_INPUT_WEIGHTS;
    batch tables = batch_create(COUNT_OF(logs) - linear, 1, roots, input);
    for (size_t row = 0; row < tables.rows; row++) {
        tables.weights[0][row] = linear ? exp(logs[row]) : logs[row];
        tables.weights[1][row] = linear;
        memcpy(&tables.upstream[row * roots], upstream, roots * sizeof *upstream);
    }
    assert_ok(batch_evaluate(&tables, plan));

    double sum = upstream[0] + (roots > 1 ? upstream[1] : 0);
    for (size_t row = 0; row < tables.rows; row++) {
        double wanted = isfinite(sum) ? sum / (linear ? tables.weights[0][row] : 1) : NAN;
        assert_that(is_close(tables.gradients[0][row], wanted, 1e-9, 0),
                    "%s, %zu roots, input %d: %g and %g give %g in row %zu, not %g", name, roots,
                    input, upstream[0], upstream[1], tables.gradients[0][row], row, wanted);
    }
    batch_free(&tables);
}

static void check_upstreams(size_t roots, bool as_written)
{
    ws_builder *builder;
    ws_circuit *circuit;
    assert_ok(ws_builder_create(&builder));
    ws_gate root = ws_builder_literal(builder, 1);
    assert_ok(ws_builder_finish(builder, (ws_gate[]){root, root}, roots, NULL, &circuit));
    ws_builder_release(builder);

    const double pairs[][2] = {{1e307, -3e306}, {1e-300, 3e-300},   {1e-310, 1e-310},
                               {1e300, 1e-300}, {DBL_MAX, DBL_MAX}, {0, 0},
                               {1, INFINITY},   {-INFINITY, 0},     {NAN, 1}};
    for (const engine *how = test_engines; how->name; how++) {
        ws_plan *plan =
            try_plan(how, circuit, (ws_plan_options){.max_rows = 4, .as_written = as_written});
        for (size_t at = 0; plan && at < COUNT_OF(pairs); at++) {
            check_upstream(plan, WS_INPUT_LOG_WEIGHTS, pairs[at], how->name);
            check_upstream(plan, WS_INPUT_WEIGHTS, pairs[at], how->name);
        }
        ws_plan_release(plan);
    }
    ws_circuit_release(circuit);
}

TEST(upstream_gradients_may_have_any_size)
{
    for (size_t roots = 1; roots <= 2; roots++) {
        check_upstreams(roots, false);
        check_upstreams(roots, true);
    }
}

enum { HUGE_ROOTS = 4, HUGE_VARIABLES = 2 };

/* Gradients are linear in the upstream, so ordinary sizes give the answer for huge ones. */
static void check_scaled(ws_plan *plan, ws_input input, const double upstream[HUGE_ROOTS],
                         const char *name)
{
    const double huge = 0x1p1023;
    batch tables = batch_create(2, HUGE_VARIABLES, HUGE_ROOTS, input);
    for (size_t at = 0; at < tables.rows * HUGE_VARIABLES; at++) {
        tables.weights[0][at] = input == WS_INPUT_WEIGHTS ? 3 : 0.5;
        tables.weights[1][at] = input == WS_INPUT_WEIGHTS ? 5 : 1;
    }
    for (size_t root = 0; root < HUGE_ROOTS; root++) {
        tables.upstream[root] = upstream[root];
        tables.upstream[HUGE_ROOTS + root] = upstream[root] * huge;
    }
    assert_ok(batch_evaluate(&tables, plan));

    for (int side = 0; side <= has_two_tables(input); side++) {
        for (size_t at = 0; at < HUGE_VARIABLES; at++) {
            double wanted = tables.gradients[side][at] * huge;
            double got = tables.gradients[side][HUGE_VARIABLES + at];
            assert_that(is_close(got, wanted, 1e-9, huge),
                        "%s, input %d, upstream from %g: side %d of variable %zu is %g, not %g",
                        name, input, upstream[0], side, at + 1, got, wanted);
        }
    }
    batch_free(&tables);
}

/* Each root leaves out a variable, whose gradient is then a share found by subtraction. */
static void upstream_sizes_may_sum_past_the_range_of_a_double(void **state)
{
    (void)state;
    ws_builder *builder;
    ws_circuit *circuit;
    assert_ok(ws_builder_create(&builder));
    ws_gate roots[HUGE_ROOTS] = {ws_builder_literal(builder, 1), ws_builder_literal(builder, 1),
                                 ws_builder_literal(builder, 2), ws_builder_literal(builder, -2)};
    assert_ok(ws_builder_finish(builder, roots, HUGE_ROOTS, NULL, &circuit));
    ws_builder_release(builder);

    /* In the last two, a part of the sum overflows in one order or another. */
    const double upstreams[][HUGE_ROOTS] = {
        {1.5, 0, -1, 0}, {1.25, 1.5, -1, -1.25}, {-1.5, 1.25, -1.75, 1.5}};
    const ws_input inputs[] = {WS_INPUT_LOG_WEIGHTS, WS_INPUT_WEIGHTS, WS_INPUT_LOGITS};
    for (const engine *how = test_engines; how->name; how++) {
        ws_plan *plan = try_plan(how, circuit, (ws_plan_options){.max_rows = 4});
        for (size_t at = 0; plan && at < COUNT_OF(upstreams); at++)
            for (size_t input = 0; input < COUNT_OF(inputs); input++)
                check_scaled(plan, inputs[input], upstreams[at], how->name);
        ws_plan_release(plan);
    }
    ws_circuit_release(circuit);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(upstream_gradients_may_have_any_size),
        cmocka_unit_test(upstream_sizes_may_sum_past_the_range_of_a_double),
    };
    return run_on_each_device(tests);
}
