/* Where a Vulkan device falls short: loops, memory, bindings and queries. */
#include <stdlib.h>

#include "circuit/support.h"
#include "formula.h"
#include "support/allocations.h"

enum { VARIABLES = 150, ROOTS = 2, ROWS = 14, FEW_TURNS = 150 };

/* Some 300 levels, and some of them wider than a workgroup. */
static ws_circuit *deep_circuit(uint32_t root_count)
{
    int32_t literals[VARIABLES];
    for (int32_t at = 0; at < VARIABLES; at++)
        literals[at] = at + 1;

    ws_builder *builder;
    ws_circuit *circuit;
    assert_ok(ws_builder_create(&builder));
    ws_gate roots[ROOTS] = {ws_builder_at_most(builder, 40, literals, VARIABLES),
                            ws_builder_exactly(builder, 3, literals, VARIABLES)};
    for (int32_t variable = 1; variable <= FEW_TURNS * 2; variable++) {
        ws_gate later[] = {ws_builder_literal(builder, -VARIABLES - variable), roots[0]};
        ws_gate either[] = {ws_builder_literal(builder, VARIABLES + variable),
                            ws_builder_and(builder, later, 2)};
        roots[0] = ws_builder_or(builder, either, 2);
    }
    assert_ok(ws_builder_finish(builder, roots, root_count, NULL, &circuit));
    ws_builder_release(builder);
    return circuit;
}

static batch evaluate_random_rows(ws_circuit *circuit, uint32_t root_count, uint32_t most_turns)
{
    uint64_t seed = 1;
    batch tables = batch_create(ROWS, circuit->variables, root_count, WS_INPUT_LOG_WEIGHTS);
    for (size_t row = 0; row < ROWS; row++)
        fill_row(&tables, row, &seed, root_count);

    engine how = {"levels", WS_EXECUTOR_LEVELS, {WS_FORMAT_PACKED, .tile_rows = 1}};
    how.tuning.most_turns = most_turns;
    ws_plan *plan = try_plan(&how, circuit, (ws_plan_options){.max_rows = ROWS});
    assert_int_equal(batch_evaluate(&tables, plan), WS_UNDEFINED);
    ws_plan_release(plan);
    return tables;
}

TEST(work_that_is_cut_into_many_dispatches_gives_the_same_bits)
{
    for (uint32_t root_count = 1; root_count <= ROOTS; root_count++) {
        ws_circuit *circuit = deep_circuit(root_count);
        batch whole = evaluate_random_rows(circuit, root_count, 0);
        batch cut = evaluate_random_rows(circuit, root_count, FEW_TURNS);
        assert_memory_equal(whole.log_z, cut.log_z, ROWS * root_count * sizeof(double));
        assert_memory_equal(whole.status, cut.status, ROWS * root_count * sizeof(int32_t));
        for (int side = 0; side < 2; side++)
            assert_memory_equal(whole.gradients[side], cut.gradients[side],
                                ROWS * whole.variables * sizeof(double));

        ws_plan *plan;
        ws_plan_options options = {.struct_size = sizeof options, .executor = WS_EXECUTOR_GLOBAL};
        assert_fails(ws_plan_create_tuned(test_device, circuit, &options,
                                          (ws_tuning){.most_turns = FEW_TURNS}, &plan),
                     WS_UNSUPPORTED, "the global executor cannot run");
        batch_free(&whole);
        batch_free(&cut);
        ws_circuit_release(circuit);
    }
}

TEST(any_allocation_of_a_plan_may_fail)
{
    ws_program program;
    ws_circuit *circuit = deep_circuit(ROOTS);
    assert_ok(ws_lower(circuit, (ws_lowering){.gradients = true}, &program));
    ws_circuit_release(circuit);

    /* The first plan keeps the kernels loaded. */
    ws_plan *first;
    ws_plan_options options = {.struct_size = sizeof options, .executor = WS_EXECUTOR_LEVELS};
    ws_tuning tuning = {WS_FORMAT_PACKED, .most_turns = FEW_TURNS};
    assert_ok(ws_plan_of_program(test_device, &program, &options, tuning, &first));

    size_t failures = 0;
    for (size_t failing = 1, left = 0; !left; failing++) {
        ws_plan *plan = NULL;
        allocation_countdown = failing;
        ws_status status = ws_plan_of_program(test_device, &program, &options, tuning, &plan);
        left = allocation_countdown;
        allocation_countdown = 0;
        assert_that(plan ? status == WS_OK : status == WS_NO_MEMORY && !left, "allocation %zu: %s",
                    failing, ws_last_error());
        failures += !plan;
        ws_plan_release(plan);
    }
    assert_true(failures > 0);
    ws_plan_release(first);
    ws_program_free(&program);
}

/* Root r is variable r + 1, so each answer is that variable's own. Row 1 needs the full format. */
static void check_literal_roots(ws_plan *plan, size_t count)
{
    batch tables = batch_create(2, count, count, WS_INPUT_LOGITS);
    for (size_t at = 0; at < 2 * count; at++) {
        tables.weights[0][at] = (double)(at % 11) - 5;
        tables.upstream[at] = (double)(at % 7) - 2;
    }
    tables.weights[0][2 * count - 1] = -1e12;
    assert_ok(batch_evaluate(&tables, plan));

    for (size_t at = 0; at < 2 * count; at++) {
        double logit = tables.weights[0][at];
        assert_true(is_close(tables.log_z[at], logit - log1p(exp(logit)), 1e-9, 1));
        assert_that(
            is_close(tables.gradients[0][at], tables.upstream[at] / (1 + exp(logit)), 1e-9, 1),
            "gradient %zu is %.17g", at, tables.gradients[0][at]);
    }
    batch_free(&tables);
}

TEST(a_team_larger_than_its_shared_memory_joins_every_part)
{
    enum { COUNT = 300 };
    ws_builder *builder;
    ws_circuit *circuit;
    ws_gate roots[COUNT];
    assert_ok(ws_builder_create(&builder));
    for (int32_t at = 0; at < COUNT; at++)
        roots[at] = ws_builder_literal(builder, at + 1);
    assert_ok(ws_builder_finish(builder, roots, COUNT, NULL, &circuit));
    ws_builder_release(builder);

    engine how = {"wide", WS_EXECUTOR_GLOBAL, {.tile_rows = 2, .threads = 512}};
    ws_plan *plan = try_plan(&how, circuit, (ws_plan_options){.max_rows = 2});
    check_literal_roots(plan, COUNT);
    ws_plan_release(plan);
    ws_circuit_release(circuit);
}

/* At least one of two variables, on a stream, with every table in one buffer. */
typedef struct fixture {
    ws_circuit *circuit;
    ws_plan *plan;
    ws_stream *stream;
    ws_buffer *buffer;
} fixture;

enum { SMALL_ROWS = 5 };

static fixture open_fixture(size_t buffer_bytes)
{
    fixture made = {.circuit = parse_circuit("nnf 5 4 2\nL 1\nL -1\nL 2\nA 2 1 2\nO 1 2 0 3\n", 2)};
    made.plan = try_plan(test_engines, made.circuit,
                         (ws_plan_options){.type = WS_F32, .max_rows = SMALL_ROWS});
    assert_ok(ws_stream_create(test_device, NULL, &made.stream));
    assert_ok(ws_buffer_create(test_device, buffer_bytes, NULL, &made.buffer));
    return made;
}

static void close_fixture(fixture *made)
{
    ws_buffer_release(made->buffer);
    ws_stream_release(made->stream);
    ws_plan_release(made->plan);
    ws_circuit_release(made->circuit);
}

/* Row r has the probabilities 0.1 * (r + 1) and 0.5. In odd rows the second variable is false. */
static void check_tables_at(const fixture *made, size_t weights_at, size_t evidence_at,
                            size_t log_z_at, size_t row_bytes)
{
    for (size_t row = 0; row < SMALL_ROWS; row++) {
        const float weights[] = {0.1F * (float)(row + 1), 0.5F};
        const int8_t evidence[] = {0, row % 2 ? -1 : 0};
        assert_ok(
            ws_buffer_write(made->buffer, weights_at + row * row_bytes, weights, sizeof weights));
        assert_ok(ws_buffer_write(made->buffer, evidence_at + row * 2, evidence, sizeof evidence));
    }

    size_t stride = row_bytes / sizeof(float);
    ws_evaluation evaluation = {.struct_size = sizeof evaluation,
                                .rows = SMALL_ROWS,
                                .input = WS_INPUT_PROBABILITIES,
                                .weights_true = {made->buffer, weights_at, stride, 0},
                                .evidence = {made->buffer, evidence_at, 0, 0},
                                .log_z = {made->buffer, log_z_at, stride, 0}};
    assert_ok(ws_plan_evaluate(made->plan, made->stream, &evaluation));
    assert_ok(ws_stream_synchronize(made->stream));

    for (size_t row = 0; row < SMALL_ROWS; row++) {
        float log_z;
        double first = 0.1 * (double)(row + 1);
        assert_ok(ws_buffer_read(made->buffer, log_z_at + row * row_bytes, &log_z, sizeof log_z));
        assert_that(is_close(log_z, log(first / 2 + (row % 2 ? 0 : 0.5)), 1e-5, 1),
                    "row %zu has a log Z of %g", row, log_z);
    }
}

TEST(tables_may_start_and_end_anywhere)
{
    for (size_t skew = 0; skew < 8; skew++) {
        size_t evidence_at = 763 + skew;
        fixture made = open_fixture(evidence_at + 2 * SMALL_ROWS);
        check_tables_at(&made, 4 * skew, evidence_at, 252 + 4 * skew, 12);
        close_fixture(&made);
    }
}

TEST(a_table_past_the_reach_of_a_binding_is_read_in_parts)
{
    /* A GPU's own reach would take gigabytes, so its plan is told of a shorter one. */
    size_t reach = WS_MIN(test_device_info.max_binding_bytes, 128 << 20);
    size_t row_bytes = reach / 3 / sizeof(float) * sizeof(float);
    fixture made = open_fixture(SMALL_ROWS * row_bytes);
    made.plan->device_info.max_binding_bytes = reach;
    check_tables_at(&made, 20, 0, 28, row_bytes);

    ws_evaluation evaluation = {.struct_size = sizeof evaluation,
                                .rows = 1,
                                .input = WS_INPUT_LOGITS,
                                .weights_true = {made.buffer, 0, 0, reach / sizeof(float)}};
    assert_fails(ws_plan_evaluate(made.plan, made.stream, &evaluation), WS_OVER_LIMIT,
                 "one row of `weights_true` is spread over");
    close_fixture(&made);
}

TEST(other_queries_ask_for_another_device)
{
    fixture made = open_fixture(1);
    ws_plan *plan;
    ws_plan_options options = {.struct_size = sizeof options, .purpose = WS_FOR_ASSIGNMENTS};
    assert_fails(ws_plan_create(test_device, made.circuit, &options, &plan), WS_UNSUPPORTED,
                 "samples need another device than vulkan");

    ws_circuit_cache *cache;
    ws_batch_circuits circuits = {.struct_size = sizeof circuits};
    ws_evaluation evaluation = {.struct_size = sizeof evaluation};
    assert_ok(ws_circuit_cache_create(test_device, NULL, &cache));
    assert_fails(ws_circuit_cache_evaluate_batch(cache, made.stream, &circuits, &evaluation),
                 WS_UNSUPPORTED, "batches of different circuits need another device");
    ws_circuit_cache_release(cache);
    close_fixture(&made);
}

TEST(a_device_without_f64_or_int64_is_told_so)
{
    ws_device_info device = test_device_info;
    assert_ok(ws_require_evaluation(&device));
    device.features &= ~(uint32_t)WS_FEATURE_I64;
    assert_fails(ws_require_evaluation(&device), WS_UNSUPPORTED, "has no int64");
    device.features &= ~(uint32_t)WS_FEATURE_F64;
    assert_fails(ws_require_evaluation(&device), WS_UNSUPPORTED, "has no f64");
}

TEST(circuits_ask_for_another_device)
{
    ws_plan *plan;
    ws_circuit_cache *cache;
    ws_circuit *circuit = parse_circuit("nnf 1 0 1\nL 1\n", 1);
    assert_fails(ws_plan_create(test_device, circuit, NULL, &plan), WS_UNSUPPORTED,
                 "circuits need another device");
    assert_fails(ws_circuit_cache_create(test_device, NULL, &cache), WS_UNSUPPORTED,
                 "circuits need another device");
    ws_circuit_release(circuit);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_that_is_cut_into_many_dispatches_gives_the_same_bits),
        cmocka_unit_test(any_allocation_of_a_plan_may_fail),
        cmocka_unit_test(a_team_larger_than_its_shared_memory_joins_every_part),
        cmocka_unit_test(tables_may_start_and_end_anywhere),
        cmocka_unit_test(a_table_past_the_reach_of_a_binding_is_read_in_parts),
        cmocka_unit_test(other_queries_ask_for_another_device),
        cmocka_unit_test(a_device_without_f64_or_int64_is_told_so),
    };
    const struct CMUnitTest refusals[] = {cmocka_unit_test(circuits_ask_for_another_device)};
    uint32_t others = WS_LANGUAGE_BIT(WS_LANGUAGE_WGSL) | WS_LANGUAGE_BIT(WS_LANGUAGE_METAL);
    return run_on_devices(SPIRV_DEVICES, tests) | run_on_devices(others, refusals);
}
