/* The format of 4 bytes, against the CPU in f64. */
#include <float.h>
#include <stdlib.h>
#include <warmstart/constraints.h>

#include "batch.h"

enum { ROWS = 11, VARIABLES = 40 };

static ws_circuit *make_at_least(uint32_t least, int32_t variables)
{
    int32_t literals[4 * VARIABLES];
    for (int32_t at = 0; at < variables; at++)
        literals[at] = at + 1;

    ws_builder *builder;
    ws_circuit *circuit;
    assert_ok(ws_builder_create(&builder));
    ws_gate root = ws_builder_at_least(builder, least, literals, (size_t)variables);
    assert_ok(ws_builder_finish(builder, &root, 1, NULL, &circuit));
    ws_builder_release(builder);
    return circuit;
}

/* Most branches leave some of the variables out. */
static ws_circuit *make_circuit(int32_t variables)
{
    return make_at_least(2, variables);
}

static bool is_compact(const ws_plan *plan)
{
    size_t doubles = sizeof(double) * plan->settings.slot_count << plan->settings.tile_shift;
    return plan->settings.tile_bytes < doubles;
}

/* Evaluates the batch, which stays as the f32 plan saw it, and compares each result. */
static void check(ws_circuit *circuit, batch *got, bool as_written)
{
    ws_plan_options options = {
        .struct_size = sizeof options, .type = WS_F32, .max_rows = ROWS, .as_written = as_written};
    ws_plan *plan = try_plan(&COMPACT_ENGINE, circuit, options);
    assert_true(is_compact(plan));
    assert_ok(batch_evaluate(got, plan));
    ws_plan_release(plan);

    size_t count = got->rows * got->variables;
    batch right = batch_create(got->rows, got->variables, 1, got->input);
    memcpy(right.evidence, got->evidence, count);
    for (int side = 0; side < 2; side++)
        memcpy(right.weights[side], got->weights[side], count * sizeof(double));

    ws_device *cpu;
    options.type = WS_F64;
    assert_ok(ws_device_open("cpu", &cpu));
    assert_ok(ws_plan_create(cpu, circuit, &options, &plan));
    assert_ok(batch_evaluate(&right, plan));

    for (size_t row = 0; row < got->rows; row++) {
        assert_int_equal(got->status[row], right.status[row]);
        assert_that(is_close(got->log_z[row], right.log_z[row], 1e-5, 1),
                    "row %zu: log Z is %.9g, not %.9g", row, got->log_z[row], right.log_z[row]);
    }
    for (int side = 0; side < (has_two_tables(got->input) ? 2 : 1); side++)
        for (size_t at = 0; at < count; at++)
            assert_that(is_close(got->gradients[side][at], right.gradients[side][at], 1e-4, 1),
                        "row %zu: a gradient is %.9g, not %.9g", at / got->variables,
                        got->gradients[side][at], right.gradients[side][at]);
    batch_free(&right);
    ws_plan_release(plan);
    ws_device_release(cpu);
}

TEST(every_input_keeps_the_accuracy)
{
    ws_circuit *circuit = make_circuit(VARIABLES);
    unsigned short seed[3] = {5, 6, 7};
    for (ws_input input = WS_INPUT_LOG_WEIGHTS; input <= WS_INPUT_LOGITS; input++) {
        batch tables = batch_create(ROWS, VARIABLES, 1, input);
        bool logarithmic = input == WS_INPUT_LOG_WEIGHTS || input == WS_INPUT_LOGITS;
        for (size_t at = 0; at < (size_t)ROWS * VARIABLES; at++) {
            for (int side = 0; side < 2; side++)
                tables.weights[side][at] =
                    logarithmic ? 6 * erand48(seed) - 5 : 0.01 + 0.9 * erand48(seed);
            tables.evidence[at] = (int8_t)(at % 7 == 0 ? -1 : at % 53 == 0);
        }
        check(circuit, &tables, false);
        check(circuit, &tables, true);
        batch_free(&tables);
    }
    ws_circuit_release(circuit);
}

TEST(rows_beyond_its_range_are_still_right)
{
    /* The log weight of every true literal, and of every false one. */
    static const double rows[ROWS][2] = {{-100, 0},  {-133, 0},      {-170, 0},    {-180, 0},
                                         {-1000, 0}, {-INFINITY, 0}, {-0.1, -1e9}, {1, 1},
                                         {50, 40},   {-9, -9},       {0, -FLT_MAX}};
    ws_circuit *circuit = make_circuit(VARIABLES);
    batch tables = batch_create(ROWS, VARIABLES, 1, WS_INPUT_LOG_WEIGHTS);
    for (size_t at = 0; at < (size_t)ROWS * VARIABLES; at++)
        for (int side = 0; side < 2; side++)
            tables.weights[side][at] = rows[at / VARIABLES][side];
    check(circuit, &tables, false);
    check(circuit, &tables, true);
    batch_free(&tables);
    ws_circuit_release(circuit);
}

/* Rounding leaves a little of Z over, which must not pass for a branch without the variable. */
TEST(a_literal_that_no_model_has_gets_exactly_zero)
{
    ws_circuit *circuit = make_at_least(VARIABLES, VARIABLES);
    unsigned short seed[3] = {1, 2, 3};
    batch tables = batch_create(ROWS, VARIABLES, 1, WS_INPUT_LOG_WEIGHTS);
    for (size_t at = 0; at < (size_t)ROWS * VARIABLES; at++)
        tables.weights[0][at] = erand48(seed);
    check(circuit, &tables, false);
    for (size_t at = 0; at < (size_t)ROWS * VARIABLES; at++)
        assert_that(tables.gradients[1][at] == 0, "a marginal is %g", tables.gradients[1][at]);
    batch_free(&tables);
    ws_circuit_release(circuit);
}

static bool suits(int32_t variables, ws_type type)
{
    ws_circuit *circuit = make_circuit(variables);
    ws_plan *plan = try_plan(&COMPACT_ENGINE, circuit, (ws_plan_options){.type = type});
    bool compact = is_compact(plan);
    ws_plan_release(plan);
    ws_circuit_release(circuit);
    return compact;
}

/* With equal weights the roundings go the same way, and with Z near 1 none of it is forgiven. */
TEST(the_largest_circuit_that_it_suits_keeps_the_accuracy)
{
    int32_t variables = VARIABLES;
    while (variables < 4 * VARIABLES && suits(variables + 1, WS_F32))
        variables++;
    assert_in_range(variables, VARIABLES + 1, 3 * VARIABLES);
    assert_false(suits(VARIABLES, WS_F64));

    ws_circuit *circuit = make_circuit(variables);
    batch tables = batch_create(ROWS, (size_t)variables, 1, WS_INPUT_LOGITS);
    for (size_t at = 0; at < ROWS * (size_t)variables; at++) {
        size_t row = at / (size_t)variables;
        tables.weights[0][at] = 0.9 * (double)row - 4;
    }
    check(circuit, &tables, false);
    batch_free(&tables);
    ws_circuit_release(circuit);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_input_keeps_the_accuracy),
        cmocka_unit_test(rows_beyond_its_range_are_still_right),
        cmocka_unit_test(a_literal_that_no_model_has_gets_exactly_zero),
        cmocka_unit_test(the_largest_circuit_that_it_suits_keeps_the_accuracy),
    };
    return run_on_devices(CUDA_DEVICES, tests);
}
