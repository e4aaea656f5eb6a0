#include "circuit/plan.h"

#include "base/sized.h"
#include "circuit/lowering/stored.h"
#include "circuit/numeric/full_gradient.h"
#include "circuit/precision.h"
#include "circuit/support.h"

enum {
    DEFAULT_SHARE_OF_MEMORY = 4,
    ASSUMED_UNITS = 32, /* Of a device that does not say. */
    FEW_ROWS = 8,
    ROOM_BESIDE_VALUES = 16 /* A large program's flags and summaries take under this fraction. */
};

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
    if ((unsigned)ours->purpose > WS_FOR_ASSIGNMENTS)
        return ws_fail(WS_INVALID, "%d is not a ws_purpose", (int)ours->purpose);
    if (ours->purpose == WS_FOR_ASSIGNMENTS && ours->as_written)
        return ws_fail(WS_INVALID,
                       "an assignment covers every variable, so `as_written` cannot apply");
    if (ours->max_rows > WS_MAX_ROWS)
        return ws_fail(WS_OVER_LIMIT, "%zu rows are past the limit of %d", ours->max_rows,
                       WS_MAX_ROWS);

    plan->device_info.struct_size = sizeof plan->device_info;
    WS_TRY(ws_device_get_info(plan->device, &plan->device_info));
    WS_TRY(ours->purpose == WS_FOR_ASSIGNMENTS
               ? ws_require_every_query(&plan->device_info, "most probable assignments and samples")
               : ws_require_evaluation(&plan->device_info));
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
    if (!plan->device_info.units)
        plan->device_info.units = ASSUMED_UNITS;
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

ws_lowering ws_plan_lowering(const ws_device_info *device, const ws_plan_options *options)
{
    /* The CPU is staged so that it learns early when a tile needs a wider format. */
    bool gradients = options->purpose == WS_FOR_GRADIENTS;
    bool vector =
        (device->features & WS_FEATURE_C_FUNCTIONS) && options->executor <= WS_EXECUTOR_VECTOR;
    return (ws_lowering){.gradients = gradients,
                         .staged = gradients && vector,
                         .keep_values = options->purpose == WS_FOR_ASSIGNMENTS,
                         .few_rows =
                             device->backend == WS_BACKEND_CUDA && options->max_rows <= FEW_ROWS};
}

ws_status ws_plan_create_workspace(ws_plan *plan)
{
    if (plan->options.caller_workspace || plan->workspace)
        return WS_OK;
    return ws_buffer_create(plan->device, plan->info.workspace_bytes, NULL, &plan->workspace);
}

/* Only assignments need values to be kept. For speed alone, that must not outgrow the workspace. */
static ws_status fit_program(const ws_plan *plan, ws_program *program)
{
    size_t bytes = WS_FULL_ROW_BYTES(*program);
    bool fits = bytes + bytes / ROOM_BESIDE_VALUES <= plan->options.max_workspace_bytes;
    if (fits || plan->options.purpose == WS_FOR_ASSIGNMENTS)
        return WS_OK;
    return ws_program_reuse_slots(program, UINT32_MAX);
}

static ws_status prepare(ws_plan *plan, ws_program *program, ws_tuning tuning)
{
    WS_TRY(fit_program(plan, program));
    describe_program(plan, program);
    if (plan->options.purpose == WS_FOR_ASSIGNMENTS)
        WS_TRY(ws_assigner_prepare(plan, program));
    else if (plan->options.executor == WS_EXECUTOR_VECTOR)
        WS_TRY(ws_vector_prepare(plan, program, tuning));
#ifdef WS_HAVE_SPIRV_CIRCUITS
    else if (!ws_runs_every_query(&plan->device_info))
        WS_TRY(ws_spirv_prepare(plan, program, tuning));
#endif
    else
        WS_TRY(ws_gpu_prepare(plan, program, tuning));
    return ws_plan_create_workspace(plan);
}

/* Lowers the circuit unless there is a program already. */
static ws_status build(ws_plan *plan, const ws_circuit *circuit, ws_program *program,
                       ws_tuning tuning)
{
    if (program)
        return prepare(plan, program, tuning);

    ws_program lowered;
    ws_lowering how = ws_plan_lowering(&plan->device_info, &plan->options);
    how.keep_values |= tuning.flows == WS_SWITCH_ON;
    ws_status status =
        ws_lower_once(circuit, how, plan->options.store, &lowered, &plan->info.from_store);
    if (status == WS_OK)
        status = prepare(plan, &lowered, tuning);
    ws_program_free(&lowered);
    return status;
}

static ws_status create(ws_device *device, const ws_circuit *circuit, ws_program *program,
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
        status = build(made, circuit, program, tuning);
    made->options.store = NULL;

    if (status == WS_OK)
        *plan = made;
    else
        ws_plan_release(made);
    return status;
}

ws_status ws_plan_of_program(ws_device *device, ws_program *program, const ws_plan_options *options,
                             ws_tuning tuning, ws_plan **plan)
{
    return create(device, NULL, program, options, tuning, plan);
}

ws_status ws_plan_create_tuned(ws_device *device, ws_circuit *circuit,
                               const ws_plan_options *options, ws_tuning tuning, ws_plan **plan)
{
    return create(device, circuit, NULL, options, tuning, plan);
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

ws_status ws_plan_fit(const ws_plan *plan, size_t bytes, size_t extra_bytes, size_t wanted,
                      size_t *count)
{
    size_t most_bytes = plan->options.max_workspace_bytes;
    if (bytes + extra_bytes > most_bytes)
        return ws_fail(WS_OVER_LIMIT,
                       "the circuit needs a workspace of %zu bytes, but may have %zu",
                       bytes + extra_bytes, most_bytes);
    *count = WS_MIN(wanted, (most_bytes - extra_bytes) / bytes);
    return WS_OK;
}
