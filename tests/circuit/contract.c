/* The numeric contract at its edges, with answers known in closed form. */
#include <float.h>
#include <stdlib.h>

#include "batch.h"

#define INF INFINITY

static const char OR[] = "nnf 5 4 2\nL 1\nL -1\nL 2\nA 2 1 2\nO 1 2 0 3\n";
static const char OR_OF_THREE[] = "o 1 0\no 2 0\nt 3 0\n1 3 1 0\n1 2 -1 0\n2 3 2 0\n2 3 -2 3 0\n";
static const char XOR[] = "o 1 0\nt 2 0\n1 2 1 -2 0\n1 2 -1 2 0\n";
static const char AND[] = "nnf 3 2 2\nL 1\nL 2\nA 2 0 1\n";
static const char FIRST[] = "nnf 1 0 1\nL 1\n";
static const char ALWAYS[] = "nnf 1 0 3\nA 0\n";
static const char NEVER[] = "nnf 1 0 3\nO 0 0\n";

typedef struct example {
    const char *circuit;
    uint32_t variables;
    ws_input input;
    double weights[2][3];
    double log_z;
    double gradients[2][3];
} example;

/* The example is the middle one of three rows. Its neighbours must not feel it. */
static void check_on(ws_plan *plan, const example *one, const char *name)
{
    batch tables = batch_create(3, one->variables, 1, one->input);
    for (size_t at = 0; at < 3 * (size_t)one->variables; at++)
        for (int side = 0; side < 2; side++)
            tables.weights[side][at] =
                at / one->variables == 1 ? one->weights[side][at % one->variables] : 0.5;

    assert_int_equal(batch_evaluate(&tables, plan), isnan(one->log_z) ? WS_UNDEFINED : WS_OK);
    assert_that(is_close(tables.log_z[1], one->log_z, 1e-9, 1), "%s: log Z is %.17g, not %.17g",
                name, tables.log_z[1], one->log_z);
    assert_int_equal(tables.status[1], isnan(one->log_z)    ? WS_ROW_UNDEFINED
                                       : one->log_z == -INF ? WS_ROW_ZERO
                                                            : WS_ROW_OK);
    assert_true(tables.log_z[0] == tables.log_z[2] && !isnan(tables.gradients[0][0]));

    for (uint32_t at = 0; at < one->variables * (has_two_tables(one->input) ? 2 : 1); at++) {
        double wanted = one->gradients[at / one->variables][at % one->variables];
        double got = tables.gradients[at / one->variables][one->variables + at % one->variables];
        assert_that(is_close(got, wanted, 1e-9, 0), "%s: gradient %u is %.17g, not %.17g", name, at,
                    got, wanted);
    }
    batch_free(&tables);
}

/* Gradients are compared by their own size, so a 0 must be exactly 0. */
static void check_as(example one, bool as_written)
{
    ws_circuit *circuit = parse_circuit(one.circuit, one.variables);
    for (const engine *how = test_engines; how->name; how++) {
        ws_plan *plan =
            try_plan(how, circuit, (ws_plan_options){.max_rows = 3, .as_written = as_written});
        if (plan)
            check_on(plan, &one, how->name);
        ws_plan_release(plan);
    }
    ws_circuit_release(circuit);
}

static void check(example one)
{
    check_as(one, false);
}

/* As written, the large weight lifts a format's least number, which stands for 0, into range. */
TEST(zero_times_a_large_weight_is_zero)
{
    check_as((example){AND, 2, WS_INPUT_LOG_WEIGHTS, {{-INF, 1e4}}, -INF, {{0}}}, true);
}

TEST(gradients_are_right_at_probabilities_of_zero_and_one)
{
    double half = log(0.5);
    check((example){OR, 2, WS_INPUT_PROBABILITIES, {{0, 0.5}}, half, {{1, 2}}});
    check((example){OR, 2, WS_INPUT_PROBABILITIES, {{1, 0.25}}, 0, {{0.75, 0}}});
    check((example){OR, 2, WS_INPUT_WEIGHTS, {{0, 0.5}, {1, 0.5}}, half, {{2, 2}, {1, 0}}});
    check(
        (example){OR, 2, WS_INPUT_LOG_WEIGHTS, {{-INF, half}, {0, half}}, half, {{0, 1}, {1, 0}}});
    check((example){OR_OF_THREE,
                    3,
                    WS_INPUT_LOG_WEIGHTS,
                    {{-INF, -INF, half}, {0, 0, half}},
                    half,
                    {{0, 0, 1}, {1, 1, 0}}});
}

TEST(a_gradient_is_infinite_only_if_it_overflows)
{
    check((example){FIRST, 1, WS_INPUT_PROBABILITIES, {{1e-308}}, log(1e-308), {{1e308}}});
    check(
        (example){FIRST, 1, WS_INPUT_PROBABILITIES, {{DBL_TRUE_MIN}}, log(DBL_TRUE_MIN), {{INF}}});
    check((example){AND,
                    2,
                    WS_INPUT_WEIGHTS,
                    {{DBL_MAX, 1e-300}, {DBL_MAX, 0}},
                    log(DBL_MAX) + log(1e-300),
                    {{1 / DBL_MAX, 1e300}, {0, 0}}});
}

TEST(small_weights_are_not_clamped)
{
    check((example){
        XOR, 2, WS_INPUT_WEIGHTS, {{1e-8, 1e-8}, {1, 1}}, log(2e-8), {{5e7, 5e7}, {0.5, 0.5}}});
    check((example){
        XOR, 2, WS_INPUT_LOG_WEIGHTS, {{-300, 0}, {0, 0}}, 0, {{exp(-300), 1}, {1, exp(-300)}}});
}

TEST(constants_count_every_declared_variable)
{
    check((example){
        ALWAYS, 3, WS_INPUT_LOG_WEIGHTS, {{0}}, log(8), {{0.5, 0.5, 0.5}, {0.5, 0.5, 0.5}}});
    check((example){"nnf 1 0 0\nA 0\n", 0, WS_INPUT_LOG_WEIGHTS, {{0}}, 0, {{0}}});
    check((example){NEVER, 3, WS_INPUT_LOG_WEIGHTS, {{0}}, -INF, {{0}}});
    check((example){FIRST, 2, WS_INPUT_LOG_WEIGHTS, {{0, -INF}, {0, -INF}}, -INF, {{0}}});
}

TEST(masks_that_no_model_avoids_keep_the_marginals)
{
    double first = 1 / (1 + exp(-0.4));
    double both = log(exp(0.3) + exp(0.7));
    const double masks[] = {-1e6, -1e9, -1e15, -FLT_MAX, -DBL_MAX};
    for (size_t at = 0; at < COUNT_OF(masks); at++)
        check((example){XOR,
                        2,
                        WS_INPUT_LOG_WEIGHTS,
                        {{masks[at], masks[at]}, {0.3, 0.7}},
                        masks[at] + both,
                        {{first, 1 - first}, {1 - first, first}}});
    check((example){AND, 2, WS_INPUT_LOG_WEIGHTS, {{-1e9, -1e9}}, -2e9, {{1, 1}}});
}

/* Root 0 is exactly 5 of 12, and root 1 all of the first 4. Upstream picks one of them in each row.
 */
static void check_unavoidable_masks(ws_plan *plan, const double masks[4], bool alike)
{
    batch tables = batch_create(2, 12, 2, WS_INPUT_LOG_WEIGHTS);
    for (size_t at = 0; at < 24; at++)
        tables.weights[0][at] = masks[at % 4];
    tables.upstream[1] = tables.upstream[2] = 0;
    assert_ok(batch_evaluate(&tables, plan));
    assert_true(is_close(tables.log_z[1], masks[0] + masks[1] + masks[2] + masks[3], 1e-9, 1));

    double total = 0;
    for (size_t at = 0; at < 24; at++) {
        double marginal = tables.gradients[0][at];
        assert_true(marginal >= 0 && marginal <= 1 + 1e-9);
        assert_true(is_close(marginal + tables.gradients[1][at], 1, 1e-9, 1));
        if (at < 12 ? alike : at < 16)
            assert_that(is_close(marginal, at < 12 ? 5.0 / 12 : 1, 1e-9, 1), "%zu: %g", at,
                        marginal);
        total += at < 12 ? marginal : 0;
    }
    assert_true(is_close(total, 5, 1e-9, 1));
    batch_free(&tables);
}

TEST(many_huge_masks_of_any_sizes_keep_the_marginals_of_many_roots)
{
    const int32_t literals[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
    ws_builder *builder;
    ws_circuit *circuit;
    assert_ok(ws_builder_create(&builder));
    ws_gate roots[] = {ws_builder_exactly(builder, 5, literals, 12),
                       ws_builder_exactly(builder, 4, literals, 4)};
    assert_ok(ws_builder_finish(builder, roots, 2, NULL, &circuit));
    ws_builder_release(builder);

    for (const engine *how = test_engines; how->name; how++) {
        ws_plan *plan = try_plan(how, circuit, (ws_plan_options){.max_rows = 2});
        if (plan) {
            check_unavoidable_masks(plan, (double[]){-1e30, -1e30, -1e30, -1e30}, true);
            check_unavoidable_masks(plan, (double[]){-FLT_MAX, -1e10, 0, -1e20}, false);
            check_unavoidable_masks(plan, (double[]){-3.3e29, -1e30, -7.7e45, -1.1e22}, false);
        }
        ws_plan_release(plan);
    }
    ws_circuit_release(circuit);
}

TEST(large_logs_that_cancel_leave_an_exact_result)
{
    check((example){AND, 2, WS_INPUT_LOG_WEIGHTS, {{1e6, 0.25 - 1e6}, {0, 1e6}}, 0.25, {{1, 1}}});
    check((example){AND, 2, WS_INPUT_LOG_WEIGHTS, {{0.5, 0.25}, {FLT_MAX, 1e9}}, 0.75, {{1, 1}}});
}

TEST(infinite_weights_give_limits)
{
    check((example){FIRST, 1, WS_INPUT_LOG_WEIGHTS, {{INF}}, INF, {{1}}});
    check((example){FIRST, 1, WS_INPUT_LOG_WEIGHTS, {{0.5}, {INF}}, 0.5, {{1}}});
    check((example){OR, 2, WS_INPUT_LOG_WEIGHTS, {{INF, log(3)}}, INF, {{1, 0.75}, {0, 0.25}}});
    check((example){OR, 2, WS_INPUT_WEIGHTS, {{INF, 3}, {1, 1}}, INF, {{0, 0.25}, {0, 0.25}}});
    check((example){OR, 2, WS_INPUT_LOGITS, {{-INF, 0}}, log(0.5), {{0, 0.5}}});
}

TEST(undefined_arithmetic_is_nan_in_its_row_alone)
{
    example one = {AND, 2, WS_INPUT_LOG_WEIGHTS, {{INF, -INF}}, NAN, {{NAN, NAN}, {NAN, NAN}}};
    check(one);

    one.weights[0][0] = one.weights[0][1] = 1.5;
    one.input = WS_INPUT_PROBABILITIES;
    check(one);

    one.weights[1][0] = -1e-300;
    one.input = WS_INPUT_WEIGHTS;
    check(one);

    one.weights[1][0] = NAN;
    one.input = WS_INPUT_LOG_WEIGHTS;
    check(one);
}

TEST(floats_are_read_and_written_over_their_whole_range)
{
    const double weights[] = {FLT_TRUE_MIN, 0x1p-127, 0x1p127, -FLT_TRUE_MIN};
    const double gradients[] = {INF, 0x1p127, 0x1p-127, NAN};
    ws_circuit *circuit = parse_circuit(FIRST, 1);
    for (const engine *how = test_engines; how->name; how++) {
        ws_plan *plan = try_plan(how, circuit, (ws_plan_options){.type = WS_F32, .max_rows = 4});
        batch tables = batch_create(COUNT_OF(weights), 1, 1, WS_INPUT_WEIGHTS);
        memcpy(tables.weights[0], weights, sizeof weights);
        if (plan)
            assert_int_equal(batch_evaluate(&tables, plan), WS_UNDEFINED);
        for (size_t row = 0; plan && row < tables.rows; row++)
            assert_that(is_close(tables.log_z[row], log(weights[row]), 1e-5, 1) &&
                            is_close(tables.gradients[0][row], gradients[row], 1e-4, 0),
                        "%s: %a gives %g and %a", how->name, weights[row], tables.log_z[row],
                        tables.gradients[0][row]);
        batch_free(&tables);
        ws_plan_release(plan);
    }
    ws_circuit_release(circuit);
}

/* With equal weights every rounding goes the same way, which is the worst case for a short
 * fraction. The circuit is a chain, x1 or (not x1 and (x2 or ...)), so it is as deep as it is long.
 */
static void check_chain(const engine *how, int32_t length, double probability, size_t rows)
{
    ws_builder *builder;
    assert_ok(ws_builder_create(&builder));
    ws_gate rest = ws_builder_constant(builder, false);
    for (int32_t variable = length; variable > 0; variable--) {
        ws_gate later[] = {ws_builder_literal(builder, -variable), rest};
        ws_gate either[] = {ws_builder_literal(builder, variable),
                            ws_builder_and(builder, later, 2)};
        rest = ws_builder_or(builder, either, 2);
    }
    ws_circuit *circuit;
    assert_ok(ws_builder_finish(builder, &rest, 1, NULL, &circuit));
    ws_builder_release(builder);

    ws_plan *plan = try_plan(how, circuit, (ws_plan_options){.max_rows = rows});
    batch tables = batch_create(rows, (size_t)length, 1, WS_INPUT_LOG_WEIGHTS);
    for (size_t at = 0; at < rows * tables.variables; at++) {
        tables.weights[0][at] = log(probability);
        tables.weights[1][at] = log1p(-probability);
    }

    /* In the other rows the last variable is all but certain, by a margin that needs the full
     * format. */
    for (size_t row = 1; row < rows; row++)
        tables.weights[0][(row + 1) * tables.variables - 1] = 1e12;
    if (plan)
        assert_ok(batch_evaluate(&tables, plan));

    for (size_t row = 0; plan && row < rows; row++) {
        double z = row ? 1 : -expm1(length * log1p(-probability));
        assert_that(is_close(tables.log_z[row], row ? 1e12 : log(z), 1e-9, 1),
                    "%s: row %zu has a log Z of %.17g", how->name, row, tables.log_z[row]);
        const double *marginals = tables.gradients[0] + row * tables.variables;
        for (int32_t at = 0; at < length; at++)
            assert_that(
                is_close(marginals[at], row && at == length - 1 ? 1 : probability / z, 1e-9, 1),
                "%s: marginal %d of row %zu is %.17g", how->name, at, row, marginals[at]);
    }
    batch_free(&tables);
    ws_plan_release(plan);
    ws_circuit_release(circuit);
}

TEST(deep_chains_keep_the_accuracy)
{
    for (const engine *how = test_engines; how->name; how++) {
        check_chain(how, 2000, 1e-4, 1);
        if (!is_emulated(how))
            check_chain(how, 15000, 1.3e-5, 1);
    }
    check_chain(test_engines, 300000, 1e-6, 1);
}

/* Each has more steps in all than lavapipe lets one dispatch take. */
TEST(deep_chains_and_long_batches_run_in_the_full_format)
{
    check_chain(test_engines, 20000, 1e-5, 2);
    check_chain(test_engines, 100, 1e-3, 400);
}

static void check_conjunction(const engine *how, int32_t length)
{
    ws_builder *builder;
    assert_ok(ws_builder_create(&builder));
    ws_gate all = ws_builder_constant(builder, true);
    for (int32_t variable = 1; variable <= length; variable++)
        all = ws_builder_and(builder, (ws_gate[]){all, ws_builder_literal(builder, variable)}, 2);
    ws_circuit *circuit;
    assert_ok(ws_builder_finish(builder, &all, 1, NULL, &circuit));
    ws_builder_release(builder);

    ws_plan *plan = try_plan(how, circuit, (ws_plan_options){0});
    batch tables = batch_create(1, (size_t)length, 1, WS_INPUT_PROBABILITIES);
    for (int32_t at = 0; at < length; at++)
        tables.weights[0][at] = 0.5;
    if (plan) {
        assert_ok(batch_evaluate(&tables, plan));
        assert_that(is_close(tables.log_z[0], length * log(0.5), 1e-9, 1),
                    "%s: log Z of %d is %.17g", how->name, length, tables.log_z[0]);
        assert_true(is_close(tables.gradients[0][length - 1], 2, 1e-9, 1));
        assert_in_range(plan->info.levels, 1, 2 * (uint32_t)log2(length) + 4);
    }
    batch_free(&tables);
    ws_plan_release(plan);
    ws_circuit_release(circuit);
}

/* The longer one has too many values for 16-bit operands. */
TEST(long_products_do_not_underflow)
{
    const engine *last = test_engines;
    for (const engine *how = test_engines; how->name; last = how++)
        check_conjunction(how, 2000);
    check_conjunction(last, 33000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_are_right_at_probabilities_of_zero_and_one),
        cmocka_unit_test(zero_times_a_large_weight_is_zero),
        cmocka_unit_test(a_gradient_is_infinite_only_if_it_overflows),
        cmocka_unit_test(small_weights_are_not_clamped),
        cmocka_unit_test(constants_count_every_declared_variable),
        cmocka_unit_test(masks_that_no_model_avoids_keep_the_marginals),
        cmocka_unit_test(many_huge_masks_of_any_sizes_keep_the_marginals_of_many_roots),
        cmocka_unit_test(large_logs_that_cancel_leave_an_exact_result),
        cmocka_unit_test(infinite_weights_give_limits),
        cmocka_unit_test(undefined_arithmetic_is_nan_in_its_row_alone),
        cmocka_unit_test(floats_are_read_and_written_over_their_whole_range),
        cmocka_unit_test(deep_chains_keep_the_accuracy),
        cmocka_unit_test(deep_chains_and_long_batches_run_in_the_full_format),
        cmocka_unit_test(long_products_do_not_underflow),
    };
    return run_on_each_device(tests);
}
