/* The CUDA cost model, on devices that need not be present. Nothing is compiled or run. */
#include <stdlib.h>
#include <warmstart/constraints.h>

#include "circuit/gpu/gpu.h"
#include "circuit/precision.h"
#include "engines.h"

static const ws_device_info DEVICES[] = {{.units = 4, .max_shared_bytes = 48 << 10},
                                         {.units = 132, .max_shared_bytes = 227 << 10}};

/* At least `least` of the first `used` variables are true. */
static ws_circuit *make_circuit(uint32_t variables, uint32_t used, uint32_t least)
{
    int32_t *literals = calloc(used + 1, sizeof *literals);
    assert_that(literals, "out of memory");
    for (uint32_t at = 0; at < used; at++)
        literals[at] = (int32_t)at + 1;

    ws_builder *builder;
    ws_circuit *circuit;
    ws_circuit_options options = {.struct_size = sizeof options, .variables = variables};
    assert_ok(ws_builder_create(&builder));
    ws_gate root = ws_builder_at_least(builder, least, literals, used);
    assert_ok(ws_builder_finish(builder, &root, 1, &options, &circuit));
    ws_builder_release(builder);
    free(literals);
    return circuit;
}

static ws_plan plan_of(const ws_program *program, ws_type type)
{
    return (ws_plan){.settings = {.variables = program->variables,
                                  .slot_count = program->slot_count,
                                  .is_f32 = type == WS_F32,
                                  .smooth = true}};
}

static ws_gpu_choice check_choice(const ws_program *program, ws_plan *plan)
{
    ws_gpu_choice choice = {.format = ws_choose_format(program, &plan->settings, WS_FORMAT_AUTO)};
    assert_ok(ws_gpu_choose(plan, program, (ws_tuning){0}, &choice));

    size_t rows = plan->options.max_rows;
    size_t values = ws_values_bytes(&plan->settings, &choice);
    assert_true(choice.format != WS_FORMAT_COMPACT || plan->settings.is_f32);
    assert_true(!choice.flows || ws_program_keeps_values(program));
    assert_in_range(1U << choice.tile_shift, 1, WS_MAX(2 * rows - 1, 1U << choice.row_shift));
    if (choice.executor != WS_EXECUTOR_SHARED)
        assert_true(values <= plan->options.max_workspace_bytes / 2);
    if (choice.executor != WS_EXECUTOR_LEVELS)
        assert_true(ws_block_shared_bytes(&plan->settings, &choice) + sizeof(ws_job) <=
                    plan->device_info.max_shared_bytes);
    return choice;
}

static void check_program(const ws_program *program, ws_type type)
{
    const size_t batches[] = {1, 8, 1000, WS_MAX_ROWS};
    const size_t workspaces[] = {WS_FULL_ROW_BYTES(*program), (size_t)1 << 34};
    ws_plan plan = plan_of(program, type);
    for (size_t device = 0; device < COUNT_OF(DEVICES); device++) {
        for (size_t at = 0; at < COUNT_OF(batches) * COUNT_OF(workspaces); at++) {
            plan.device_info = DEVICES[device];
            plan.options.max_rows = batches[at / COUNT_OF(workspaces)];
            plan.options.max_workspace_bytes = workspaces[at % COUNT_OF(workspaces)];
            check_choice(program, &plan);
        }
    }
}

TEST(every_shape_gets_a_choice_that_fits)
{
    /* No variables, no gates, a small circuit, and three large ones. */
    const uint32_t shapes[][3] = {{0, 0, 0},       {100000, 1, 1},        {60, 60, 20},
                                  {5000, 5000, 1}, {50000, 50000, 50000}, {600, 600, 300}};
    for (size_t at = 0; at < COUNT_OF(shapes); at++) {
        ws_circuit *circuit = make_circuit(shapes[at][0], shapes[at][1], shapes[at][2]);
        ws_program program;
        assert_ok(ws_lower(circuit, (ws_lowering){.gradients = true, .few_rows = true}, &program));
        check_program(&program, WS_F32);
        check_program(&program, WS_F64);
        ws_program_free(&program);
        ws_circuit_release(circuit);
    }
}

/* A block for each tile would leave all but one multiprocessor idle. */
TEST(a_workspace_for_one_row_spreads_a_large_circuit_over_the_device)
{
    ws_circuit *circuit = make_circuit(50000, 50000, 50000);
    ws_program program;
    assert_ok(ws_lower(circuit, (ws_lowering){.gradients = true}, &program));
    ws_plan plan = plan_of(&program, WS_F64);
    plan.device_info = DEVICES[1];
    plan.options =
        (ws_plan_options){.max_rows = 1000, .max_workspace_bytes = WS_FULL_ROW_BYTES(program)};
    assert_int_equal(check_choice(&program, &plan).executor, WS_EXECUTOR_LEVELS);
    ws_program_free(&program);
    ws_circuit_release(circuit);
}

static ws_gpu_choice choice_for_one_row(uint32_t variables, uint32_t least)
{
    ws_circuit *circuit = make_circuit(variables, variables, least);
    ws_program program;
    assert_ok(ws_lower(circuit, (ws_lowering){.gradients = true, .few_rows = true}, &program));
    ws_plan plan = plan_of(&program, WS_F64);
    plan.device_info = DEVICES[1];
    plan.options = (ws_plan_options){.max_rows = 1, .max_workspace_bytes = (size_t)1 << 34};
    ws_gpu_choice choice = check_choice(&program, &plan);

    /* Too many to keep in shared memory without reusing slots. */
    assert_true(program.instruction_count > DEVICES[1].max_shared_bytes / sizeof(double));
    ws_program_free(&program);
    ws_circuit_release(circuit);
    return choice;
}

TEST(one_row_flows_only_where_shared_memory_would_be_slower)
{
    assert_int_equal(choice_for_one_row(800, 40).executor, WS_EXECUTOR_SHARED);
    assert_true(choice_for_one_row(700, 100).flows);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_shape_gets_a_choice_that_fits),
        cmocka_unit_test(a_workspace_for_one_row_spreads_a_large_circuit_over_the_device),
        cmocka_unit_test(one_row_flows_only_where_shared_memory_would_be_slower),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
