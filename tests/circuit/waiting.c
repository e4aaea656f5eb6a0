/* Where the CUDA executors do not wait at a barrier for each level: reading ahead, and the flow. */
#include "batch.h"

enum { LINKS = 9, ROOTS = 12, VARIABLES = LINKS + ROOTS };

/* A chain with one instruction in each level, and then one wide level. Each root is a variable of
 * its own that picks the chain's last link or its `early` one. Link i is false only where the
 * first i variables all are. */
static ws_circuit *make_chain_and_fan(int32_t early)
{
    ws_builder *builder;
    assert_ok(ws_builder_create(&builder));
    ws_gate gates[1 + VARIABLES] = {ws_builder_constant(builder, false)};
    for (int32_t variable = 1; variable <= VARIABLES; variable++) {
        bool link = variable <= LINKS;
        ws_gate yes[] = {ws_builder_literal(builder, variable),
                         link ? ws_builder_constant(builder, true) : gates[LINKS]};
        ws_gate no[] = {ws_builder_literal(builder, -variable), gates[link ? variable - 1 : early]};
        ws_gate either[] = {ws_builder_and(builder, yes, 2), ws_builder_and(builder, no, 2)};
        gates[variable] = ws_builder_or(builder, either, 2);
    }

    /* As a root, a link cannot be merged into the next. */
    ws_circuit *circuit;
    assert_ok(ws_builder_finish(builder, gates + 1, VARIABLES, NULL, &circuit));
    ws_builder_release(builder);
    return circuit;
}

/* The ring holds the wide level and the last four links. Warps reach that level from far ahead. */
TEST(no_value_is_read_ahead_of_its_level)
{
    const engine how = {
        "global", WS_EXECUTOR_GLOBAL, {WS_FORMAT_SPLIT, .tile_rows = 32, .threads = 512}};
    batch tables = batch_create(1, VARIABLES, VARIABLES, WS_INPUT_PROBABILITIES);
    for (int32_t early = 1; early < LINKS; early++) {
        double p = 0.05 * early;
        for (size_t at = 0; at < VARIABLES; at++)
            tables.weights[0][at] = p;

        ws_circuit *circuit = make_chain_and_fan(early);
        ws_plan *plan = try_plan(&how, circuit, (ws_plan_options){.purpose = WS_FOR_VALUES});
        assert_int_equal(plan->info.levels, LINKS);
        assert_ok(batch_evaluate(&tables, plan));

        double wanted = log(1 - p * pow(1 - p, LINKS) - pow(1 - p, early + 1));
        for (size_t root = LINKS; root < VARIABLES; root++)
            assert_that(is_close(tables.log_z[root], wanted, 1e-9, 1),
                        "link %d: root %zu has %.17g, not %.17g", early, root, tables.log_z[root],
                        wanted);
        ws_plan_release(plan);
        ws_circuit_release(circuit);
    }
    batch_free(&tables);
}

/* As written, the product of the first two weights is the packed format's largest number, whose
 * bits mean "pending" in a flow. */
TEST(a_value_that_overflows_holds_up_no_flow)
{
    ws_circuit *circuit = parse_circuit("nnf 4 3 3\nL 1\nL 2\nL 3\nA 3 0 1 2\n", 3);
    batch tables = batch_create(1, 3, 1, WS_INPUT_LOG_WEIGHTS);
    for (const engine *how = test_engines; how->name; how++) {
        if (how->tuning.flows != WS_SWITCH_ON)
            continue;

        ws_plan *plan = try_plan(how, circuit, (ws_plan_options){.as_written = true});
        double top = ldexp(4096, (int)plan->settings.spare_bits) - plan->settings.bias;
        tables.weights[0][1] = top * log(2) - 1e-4;
        assert_ok(batch_evaluate(&tables, plan));
        assert_true(is_close(tables.log_z[0], tables.weights[0][1], 1e-9, 1));
        assert_true(is_close(tables.gradients[0][2], 1, 1e-9, 1));
        ws_plan_release(plan);
    }
    batch_free(&tables);
    ws_circuit_release(circuit);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_value_is_read_ahead_of_its_level),
        cmocka_unit_test(a_value_that_overflows_holds_up_no_flow),
    };
    return run_on_devices(CUDA_DEVICES, tests);
}
