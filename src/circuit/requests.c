/* The public calls that run a plan, which each turn the caller's struct into a request. */
#include <warmstart/assignment.h>

#include "base/sized.h"
#include "circuit/plan.h"

/* Initialisers of an array by table. The structs for buffers and for host memory name their fields
 * alike, so each of these serves both. */
/* clang-format off */
#define COMMON_TABLES(given)                                \
    [WS_TABLE_WEIGHTS_TRUE] = (given).weights_true,         \
    [WS_TABLE_WEIGHTS_FALSE] = (given).weights_false,       \
    [WS_TABLE_EVIDENCE] = (given).evidence,                 \
    [WS_TABLE_ROOT] = (given).root,                         \
    [WS_TABLE_STATUS] = (given).status

#define EVALUATION_TABLES(given)                            \
    COMMON_TABLES(given),                                   \
    [WS_TABLE_UPSTREAM] = (given).upstream,                 \
    [WS_TABLE_LOG_Z] = (given).log_z,                       \
    [WS_TABLE_GRAD_TRUE] = (given).grad_true,               \
    [WS_TABLE_GRAD_FALSE] = (given).grad_false

#define ASSIGNMENT_TABLES(given)                            \
    COMMON_TABLES(given),                                   \
    [WS_TABLE_LOG_Z] = (given).log_weight,                  \
    [WS_TABLE_ASSIGNMENTS] = (given).assignments
/* clang-format on */

ws_status ws_read_evaluation(const ws_evaluation *evaluation, ws_plan_request *request)
{
    ws_evaluation given;
    WS_TRY(ws_sized_read(&given, evaluation));
    *request = (ws_plan_request){.rows = given.rows,
                                 .input = given.input,
                                 .workspace = given.workspace,
                                 .tables = {EVALUATION_TABLES(given)}};
    return WS_OK;
}

ws_status ws_plan_evaluate(ws_plan *plan, ws_stream *stream, const ws_evaluation *evaluation)
{
    WS_REQUIRE(plan);
    WS_REQUIRE(stream);
    WS_REQUIRE(evaluation);
    ws_plan_request request;
    WS_TRY(ws_read_evaluation(evaluation, &request));
    return ws_plan_submit(plan, stream, &request);
}

ws_status ws_plan_evaluate_host(ws_plan *plan, const ws_host_evaluation *evaluation)
{
    WS_REQUIRE(plan);
    WS_REQUIRE(evaluation);
    ws_host_evaluation given;
    WS_TRY(ws_sized_read(&given, evaluation));

    const void *arrays[WS_TABLE_COUNT] = {EVALUATION_TABLES(given)};
    return ws_plan_submit_host(plan, (ws_plan_request){.rows = given.rows, .input = given.input},
                               arrays);
}

/* Without `sampling`, the request is for the most probable assignment. */
static ws_status start_request(const ws_plan *plan, const ws_sampling *sampling, size_t rows,
                               bool has_output, ws_plan_request *request)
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
    ws_plan_request request = {.input = given.input,
                               .workspace = given.workspace,
                               .tables = {ASSIGNMENT_TABLES(given), [WS_TABLE_SEED] = given.seed}};
    WS_TRY(start_request(plan, sampling, given.rows, given.assignments.buffer, &request));
    return ws_plan_submit(plan, stream, &request);
}

static ws_status assign_host(ws_plan *plan, const ws_sampling *sampling,
                             const ws_host_assignment *assignment)
{
    ws_host_assignment given;
    WS_TRY(ws_sized_read(&given, assignment));
    const void *arrays[WS_TABLE_COUNT] = {ASSIGNMENT_TABLES(given)};
    ws_plan_request request = {.input = given.input};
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
