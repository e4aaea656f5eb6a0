#include "circuit/plan.h"

#include "base/sized.h"
#include "circuit/precision.h"

enum { DEFAULT_SHARE_OF_MEMORY = 4 };

static void destroy(ws_object *object)
{
    ws_plan *plan = (ws_plan *)object;
    if (plan->runner)
        plan->runner->destroy(plan->runner);

    for (int table = 0; table < WS_TABLE_COUNT; table++)
        ws_buffer_release(plan->host_staging[table]);
    ws_buffer_release(plan->host_workspace);
    ws_stream_release(plan->host_stream);
    pthread_mutex_destroy(&plan->host_lock);

    ws_buffer_release(plan->workspace);
    ws_buffer_release(plan->program);
    ws_device_release(plan->device);
    ws_free(plan);
}

const char *ws_executor_name(ws_executor executor)
{
    static const char *const names[] = {"auto", "vector", "shared", "global", "levels"};
    return (size_t)executor < WS_COUNT_OF(names) ? names[executor] : NULL;
}

static ws_status read_options(ws_plan *plan, const ws_plan_options *options)
{
    ws_plan_options *ours = &plan->options;
    WS_TRY(ws_sized_read(ours, options));
    if (ours->type != WS_F64 && ours->type != WS_F32)
        return ws_fail(WS_INVALID, "%d is not a ws_type", (int)ours->type);
    if (!ws_executor_name(ours->executor))
        return ws_fail(WS_INVALID, "%d is not a ws_executor", (int)ours->executor);
    if (ours->max_rows > WS_MAX_ROWS)
        return ws_fail(WS_OVER_LIMIT, "%zu rows are past the limit of %d", ours->max_rows,
                       WS_MAX_ROWS);

    plan->device_info.struct_size = sizeof plan->device_info;
    WS_TRY(ws_device_get_info(plan->device, &plan->device_info));
    bool has_functions = plan->device_info.features & WS_FEATURE_C_FUNCTIONS;
    if (ours->executor == WS_EXECUTOR_VECTOR && !has_functions)
        return ws_fail(WS_UNSUPPORTED, "the vector executor runs on the CPU, not on %s",
                       plan->device_info.name);

    if (ours->executor == WS_EXECUTOR_AUTO && has_functions)
        ours->executor = WS_EXECUTOR_VECTOR;
    if (!ours->max_rows)
        ours->max_rows = 1;
    if (!ours->max_workspace_bytes)
        ours->max_workspace_bytes = plan->device_info.memory_bytes / DEFAULT_SHARE_OF_MEMORY;
    return WS_OK;
}

static void describe_program(ws_plan *plan, const ws_program *program)
{
    plan->info.levels = program->level_count;
    plan->info.products = program->term_count;
    plan->settings = (ws_settings){
        .variables = program->variables,
        .root_count = program->root_count,
        .seed_count = program->seed_count,
        .slot_count = program->slot_count,
        .level_count = program->level_count,
        .forward_levels = program->forward_levels,
        .is_f32 = plan->options.type == WS_F32,
        .smooth = !plan->options.as_written,
        .f64_noise = ws_f64_noise(program),
    };
}

static ws_status prepare(ws_plan *plan, const ws_circuit *circuit, ws_tuning tuning)
{
    /* The CPU is staged so that it learns early when a tile needs a wider format. */
    bool vector = plan->options.executor == WS_EXECUTOR_VECTOR;
    ws_lowering how = {.gradients = !plan->options.values_only, .staged = vector};

    ws_program program;
    ws_status status = ws_lower(circuit, how, &program);
    if (status == WS_OK) {
        describe_program(plan, &program);
        status = vector ? ws_vector_prepare(plan, &program, tuning)
                        : ws_gpu_prepare(plan, &program, tuning);
    }
    ws_program_free(&program);

    if (status == WS_OK && !plan->options.caller_workspace)
        status = ws_buffer_create(plan->device, plan->info.workspace_bytes, NULL, &plan->workspace);
    return status;
}

ws_status ws_plan_create_tuned(ws_device *device, ws_circuit *circuit,
                               const ws_plan_options *options, ws_tuning tuning, ws_plan **plan)
{
    ws_plan *made = ws_allocate(1, sizeof *made);
    if (!made)
        return WS_NO_MEMORY;
    ws_object_init(&made->object, destroy);
    pthread_mutex_init(&made->host_lock, NULL);
    made->device = ws_device_retain(device);

    ws_status status = read_options(made, options);
    if (status == WS_OK)
        status = prepare(made, circuit, tuning);

    if (status == WS_OK)
        *plan = made;
    else
        ws_plan_release(made);
    return status;
}

ws_status ws_plan_create(ws_device *device, ws_circuit *circuit, const ws_plan_options *options,
                         ws_plan **plan)
{
    WS_REQUIRE(plan);
    *plan = NULL;
    WS_REQUIRE(device);
    WS_REQUIRE(circuit);
    return ws_plan_create_tuned(device, circuit, options, (ws_tuning){0}, plan);
}

ws_plan *ws_plan_retain(ws_plan *plan)
{
    return ws_object_retain(plan);
}

void ws_plan_release(ws_plan *plan)
{
    ws_object_release(plan);
}

ws_status ws_plan_get_info(const ws_plan *plan, ws_plan_info *info)
{
    WS_REQUIRE(plan);
    WS_REQUIRE(info);
    return ws_sized_write(info, &plan->info);
}

ws_status ws_plan_fit(const ws_plan *plan, size_t bytes, size_t wanted, size_t *count)
{
    *count = WS_MIN(wanted, plan->options.max_workspace_bytes / bytes);
    if (*count == 0)
        return ws_fail(WS_OVER_LIMIT,
                       "the circuit needs a workspace of %zu bytes, but may have %zu", bytes,
                       plan->options.max_workspace_bytes);
    return WS_OK;
}
