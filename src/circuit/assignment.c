/* Plans for the most probable assignment and for samples: their one executor, and their calls. */
#include <warmstart/assignment.h>

#include "base/sized.h"
#include "circuit/gpu/gpu.h"
#include "circuit/numeric/assign.h"

enum {
    GPU_THREADS = 256,
    GPU_BLOCKS_PER_UNIT = 2,
    ALIGNMENT = 256,
    /* A block's forward pass is worth repeating for this many samples per thread. */
    SAMPLES_PER_THREAD = 16,
    /* Blocks that share one row's samples, beyond those that the largest batch needs. */
    SPARE_BYTES = 64 << 20
};

typedef struct assigner {
    ws_runner base;
    ws_kernel *kernel;
    uint32_t threads;
    size_t most_blocks;
} assigner;

static void run_block(const ws_block *block, void *const *args)
{
    ws_job job = ws_job_of_args(args);
    ws_assign_rows(&job, *(char **)args[WS_PARAMETER_WORKSPACE], block->index.x, block->grid.x, 0,
                   1);
}

static ws_status enqueue(ws_runner *base, ws_stream *stream, ws_call *call)
{
    const assigner *runner = (assigner *)base;
    size_t shares =
        ws_divide_up(call->settings.samples, (size_t)runner->threads * SAMPLES_PER_THREAD);
    ws_launch launch = {
        .struct_size = sizeof launch,
        .grid = {.x = (uint32_t)WS_MIN(call->settings.row_count * shares, runner->most_blocks)},
        .block = {.x = runner->threads},
        .args = call->args,
        .arg_count = WS_PARAMETER_COUNT};
    return ws_stream_launch(stream, runner->kernel, &launch);
}

static void destroy(ws_runner *base)
{
    ws_kernel_release(((assigner *)base)->kernel);
    ws_free(base);
}

ws_status ws_assigner_prepare(ws_plan *plan, const ws_program *program)
{
    ws_executor executor = plan->options.executor ? plan->options.executor : WS_EXECUTOR_GLOBAL;
    if (executor != WS_EXECUTOR_VECTOR && executor != WS_EXECUTOR_GLOBAL)
        return ws_fail(WS_UNSUPPORTED, "the %s executor gives no assignments",
                       ws_executor_name(executor));

    assigner *runner = ws_allocate(1, sizeof *runner);
    if (!runner)
        return WS_NO_MEMORY;
    bool in_c = executor == WS_EXECUTOR_VECTOR;
    *runner = (assigner){{enqueue, destroy}, .threads = in_c ? 1 : GPU_THREADS};
    plan->runner = &runner->base;
    plan->info.executor = executor;

    ws_settings *settings = &plan->settings;
    size_t stack_bytes = runner->threads * WS_STACK_ENTRIES(*settings) * sizeof(uint32_t);
    settings->tile_bytes = ws_round_up(WS_FULL_ROW_BYTES(*settings) + stack_bytes, ALIGNMENT);
    size_t useful = plan->options.max_rows + SPARE_BYTES / settings->tile_bytes;
    size_t resident = (size_t)plan->device_info.units * (in_c ? 1 : GPU_BLOCKS_PER_UNIT);
    WS_TRY(
        ws_plan_fit(plan, settings->tile_bytes, 0, WS_MIN(useful, resident), &runner->most_blocks));
    plan->info.workspace_bytes = runner->most_blocks * settings->tile_bytes;

    ws_function_source source = {
        .struct_size = sizeof source, .function = run_block, .name = "assign_rows"};
    WS_TRY(in_c ? ws_kernel_from_function(plan->device, &source, &runner->kernel)
                : ws_gpu_load_kernel(plan->device, (ws_gpu_variant){0}, WS_KERNEL_ASSIGN,
                                     &runner->kernel));
    return ws_plan_upload(plan, program, false);
}

/* Without `sampling`, the request is for the most probable assignment. */
static ws_status start_request(const ws_plan *plan, const ws_sampling *sampling, size_t rows,
                               bool has_output, ws_request *request)
{
    ws_sampling given;
    WS_TRY(ws_sized_read(&given, sampling));
    if (sampling && !given.samples)
        return ws_fail(WS_INVALID, "`samples` is 0");

    request->rows = rows;
    request->maximise = !sampling;
    request->samples = WS_MAX(given.samples, 1);
    request->seed = given.seed;
    request->row_offset = given.first_row;

    uint64_t columns = (uint64_t)request->samples * plan->settings.variables;
    if (columns > UINT32_MAX)
        return ws_fail(WS_OVER_LIMIT, "%u samples of %u variables are past the limit of %u per row",
                       request->samples, plan->settings.variables, UINT32_MAX);
    return has_output || !columns || !rows ? WS_OK
                                           : ws_fail(WS_INVALID, "`assignments` is missing");
}

static ws_status assign(ws_plan *plan, ws_stream *stream, const ws_sampling *sampling,
                        const ws_assignment *assignment)
{
    ws_assignment given;
    WS_TRY(ws_sized_read(&given, assignment));
    ws_request request = {.input = given.input,
                          .workspace = given.workspace,
                          .tables = {
                              [WS_TABLE_WEIGHTS_TRUE] = given.weights_true,
                              [WS_TABLE_WEIGHTS_FALSE] = given.weights_false,
                              [WS_TABLE_EVIDENCE] = given.evidence,
                              [WS_TABLE_SEED] = given.seed,
                              [WS_TABLE_ROOT] = given.root,
                              [WS_TABLE_LOG_Z] = given.log_weight,
                              [WS_TABLE_STATUS] = given.status,
                              [WS_TABLE_ASSIGNMENTS] = given.assignments,
                          }};
    WS_TRY(start_request(plan, sampling, given.rows, given.assignments.buffer, &request));
    return ws_plan_submit(plan, stream, &request);
}

static ws_status assign_host(ws_plan *plan, const ws_sampling *sampling,
                             const ws_host_assignment *assignment)
{
    ws_host_assignment given;
    WS_TRY(ws_sized_read(&given, assignment));
    const void *arrays[WS_TABLE_COUNT] = {
        [WS_TABLE_WEIGHTS_TRUE] = given.weights_true,
        [WS_TABLE_WEIGHTS_FALSE] = given.weights_false,
        [WS_TABLE_EVIDENCE] = given.evidence,
        [WS_TABLE_ROOT] = given.root,
        [WS_TABLE_LOG_Z] = given.log_weight,
        [WS_TABLE_STATUS] = given.status,
        [WS_TABLE_ASSIGNMENTS] = given.assignments,
    };
    ws_request request = {.input = given.input};
    WS_TRY(start_request(plan, sampling, given.rows, given.assignments, &request));
    return ws_plan_submit_host(plan, request, arrays);
}

static const ws_sampling ONE_SAMPLE = {.struct_size = sizeof ONE_SAMPLE, .samples = 1};

ws_status ws_plan_most_probable(ws_plan *plan, ws_stream *stream, const ws_assignment *assignment)
{
    WS_REQUIRE(plan);
    WS_REQUIRE(stream);
    WS_REQUIRE(assignment);
    return assign(plan, stream, NULL, assignment);
}

ws_status ws_plan_sample(ws_plan *plan, ws_stream *stream, const ws_sampling *sampling,
                         const ws_assignment *assignment)
{
    WS_REQUIRE(plan);
    WS_REQUIRE(stream);
    WS_REQUIRE(assignment);
    return assign(plan, stream, sampling ? sampling : &ONE_SAMPLE, assignment);
}

ws_status ws_plan_most_probable_host(ws_plan *plan, const ws_host_assignment *assignment)
{
    WS_REQUIRE(plan);
    WS_REQUIRE(assignment);
    return assign_host(plan, NULL, assignment);
}

ws_status ws_plan_sample_host(ws_plan *plan, const ws_sampling *sampling,
                              const ws_host_assignment *assignment)
{
    WS_REQUIRE(plan);
    WS_REQUIRE(assignment);
    return assign_host(plan, sampling ? sampling : &ONE_SAMPLE, assignment);
}
