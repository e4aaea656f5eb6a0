/* Checking an evaluation's tables, and turning them into a kernel's arguments. */
#include "base/sized.h"
#include "circuit/plan.h"

#define SAME(a, b) _Static_assert((int)(a) == (int)(b), #a " must match " #b)
SAME(WS_SLOT_ZERO, WS_ID_FALSE);
SAME(WS_SLOT_ONE, WS_ID_TRUE);
SAME(WS_SLOT_FIRST_LITERAL, WS_ID_FIRST_LITERAL);
SAME(WS_OPERANDS, 2 * WS_MAX_TERMS);
SAME(WS_FROM_LOGS, WS_INPUT_LOG_WEIGHTS);
SAME(WS_FROM_WEIGHTS, WS_INPUT_WEIGHTS);
SAME(WS_FROM_PROBABILITIES, WS_INPUT_PROBABILITIES);
SAME(WS_FROM_LOGITS, WS_INPUT_LOGITS);
SAME(WS_RESULT_OK, WS_ROW_OK);
SAME(WS_RESULT_ZERO, WS_ROW_ZERO);
SAME(WS_RESULT_UNDEFINED, WS_ROW_UNDEFINED);

enum { WORKSPACE_ALIGNMENT = 256 };

typedef enum columns { PER_VARIABLE, PER_ROOT, ONE_COLUMN } columns;

#define FIELD(name) #name, offsetof(ws_evaluation, name)
static const struct {
    const char *name;
    size_t offset;
    columns columns;
    size_t element_bytes; /* 0 for the plan's type. */
} TABLES[WS_TABLE_COUNT] = {
    [WS_TABLE_WEIGHTS_TRUE] = {FIELD(weights_true), PER_VARIABLE, 0},
    [WS_TABLE_WEIGHTS_FALSE] = {FIELD(weights_false), PER_VARIABLE, 0},
    [WS_TABLE_EVIDENCE] = {FIELD(evidence), PER_VARIABLE, sizeof(int8_t)},
    [WS_TABLE_ROOT] = {FIELD(root), ONE_COLUMN, sizeof(int32_t)},
    [WS_TABLE_UPSTREAM] = {FIELD(upstream), PER_ROOT, 0},
    [WS_TABLE_LOG_Z] = {FIELD(log_z), PER_ROOT, 0},
    [WS_TABLE_STATUS] = {FIELD(status), PER_ROOT, sizeof(int32_t)},
    [WS_TABLE_GRAD_TRUE] = {FIELD(grad_true), PER_VARIABLE, 0},
    [WS_TABLE_GRAD_FALSE] = {FIELD(grad_false), PER_VARIABLE, 0},
};

ws_table *ws_evaluation_table(ws_evaluation *evaluation, int table)
{
    return (ws_table *)((char *)evaluation + TABLES[table].offset);
}

size_t ws_table_element_bytes(const ws_plan *plan, int table)
{
    if (TABLES[table].element_bytes)
        return TABLES[table].element_bytes;
    return plan->options.type == WS_F32 ? sizeof(float) : sizeof(double);
}

uint32_t ws_table_columns(const ws_plan *plan, int table, bool root_chosen)
{
    if (TABLES[table].columns == PER_VARIABLE)
        return plan->settings.variables;
    return TABLES[table].columns == PER_ROOT && !root_chosen ? plan->settings.root_count : 1;
}

static ws_status check_request(const ws_plan *plan, const ws_evaluation *request)
{
    if (request->rows > plan->options.max_rows)
        return ws_fail(WS_INVALID, "%zu rows are more than the plan's `max_rows` of %zu",
                       request->rows, plan->options.max_rows);
    if ((unsigned)request->input > WS_INPUT_LOGITS)
        return ws_fail(WS_INVALID, "%d is not a ws_input", (int)request->input);

    bool two_tables = request->input == WS_INPUT_LOG_WEIGHTS || request->input == WS_INPUT_WEIGHTS;
    bool has_weights = request->rows && plan->settings.variables;
    if (has_weights && !request->weights_true.buffer)
        return ws_fail(WS_INVALID, "`weights_true` is missing");
    if (has_weights && two_tables && !request->weights_false.buffer)
        return ws_fail(WS_INVALID, "`weights_false` is missing; only probabilities and logits "
                                   "come in one table");
    if (!two_tables && (request->weights_false.buffer || request->grad_false.buffer))
        return ws_fail(WS_INVALID, "probabilities and logits come in one table, so there is no "
                                   "`weights_false` or `grad_false`");
    if (plan->options.values_only && (request->grad_true.buffer || request->grad_false.buffer))
        return ws_fail(WS_INVALID, "a plan made with `values_only` has no gradients");
    return WS_OK;
}

static ws_status bind_workspace(const ws_plan *plan, ws_buffer *given, ws_arg *arg)
{
    if (!plan->options.caller_workspace) {
        *arg = ws_arg_write(plan->workspace);
        return given ? ws_fail(WS_INVALID, "`workspace` is only for a plan with `caller_workspace`")
                     : WS_OK;
    }

    size_t size = given ? ws_buffer_size(given) : 0;
    if (size < plan->info.workspace_bytes)
        return ws_fail(WS_INVALID, "the plan needs a `workspace` of %zu bytes, and got %zu",
                       plan->info.workspace_bytes, size);
    if ((uintptr_t)ws_buffer_native(given) % WORKSPACE_ALIGNMENT)
        return ws_fail(WS_INVALID, "`workspace` is not aligned to %d bytes", WORKSPACE_ALIGNMENT);
    *arg = ws_arg_range(WS_ARG_WRITE, given, 0, plan->info.workspace_bytes);
    return WS_OK;
}

/* Sizes saturate, so that an absurd stride fails the range check like any other. */
static size_t times_plus(size_t a, size_t b, size_t c)
{
    size_t result;
    bool overflows = __builtin_mul_overflow(a, b, &result);
    return overflows || __builtin_add_overflow(result, c, &result) ? SIZE_MAX : result;
}

static size_t stride_of(size_t given, size_t dense)
{
    if (given == WS_BROADCAST)
        return 0;
    return given ? given : dense;
}

static ws_status bind_table(const ws_plan *plan, ws_evaluation *request, int table, ws_call *call)
{
    const ws_table *given = ws_evaluation_table(request, table);
    const char *name = TABLES[table].name;
    size_t rows = request->rows;
    size_t width = ws_table_columns(plan, table, request->root.buffer != NULL);
    size_t element = ws_table_element_bytes(plan, table);
    ws_arg_kind access = table < WS_FIRST_OUTPUT ? WS_ARG_READ : WS_ARG_WRITE;

    call->args[WS_PARAMETER_FIRST_TABLE + table] = ws_arg_range(access, NULL, 0, 0);
    if (!given->buffer || !width)
        return WS_OK;
    if (ws_buffer_device(given->buffer) != plan->device)
        return ws_fail(WS_INVALID, "`%s` is not on the plan's device, %s", name,
                       plan->device_info.name);

    size_t column_stride = stride_of(given->column_stride, 1);
    size_t row_stride =
        stride_of(given->row_stride, WS_MAX(times_plus(width, column_stride, 0), 1));
    size_t row_span = times_plus(width - 1, column_stride, 1);
    size_t column_span = times_plus(rows - 1, row_stride, 1);
    size_t bytes = times_plus(times_plus(rows - 1, row_stride, row_span), element, 0);
    size_t size = ws_buffer_size(given->buffer);
    if (given->offset > size || bytes > size - given->offset)
        return ws_fail(WS_INVALID,
                       "`%s` has %zu rows of %zu columns, which take %zu bytes at offset %zu, but "
                       "its buffer has %zu",
                       name, rows, width, bytes, given->offset, size);
    if (((uintptr_t)ws_buffer_native(given->buffer) + given->offset) % element)
        return ws_fail(WS_INVALID, "`%s` is not aligned to its %zu-byte elements", name, element);

    bool rows_apart = (width == 1 || column_stride) && (rows == 1 || row_stride >= row_span);
    bool columns_apart = row_stride && column_stride >= column_span;
    if (access == WS_ARG_WRITE && !rows_apart && !columns_apart)
        return ws_fail(WS_INVALID, "`%s` is an output, but strides of %zu and %zu overlap its rows",
                       name, row_stride, column_stride);

    call->settings.row_strides[table] = row_stride;
    call->settings.column_strides[table] = column_stride;
    call->args[WS_PARAMETER_FIRST_TABLE + table] =
        ws_arg_range(access, given->buffer, given->offset, bytes);
    return WS_OK;
}

static uintptr_t start_of(const ws_arg *range)
{
    return (uintptr_t)ws_buffer_native(range->value.buffer) + range->offset;
}

static bool is_dense(const ws_plan *plan, const ws_call *call, int table)
{
    size_t width = ws_table_columns(plan, table, call->settings.columns == 1);
    return call->args[WS_PARAMETER_FIRST_TABLE + table].size ==
           call->settings.row_count * width * ws_table_element_bytes(plan, table);
}

/* Strided tables may interleave, so only an overlap that is certain is refused. */
static ws_status check_outputs_apart(const ws_plan *plan, const ws_call *call)
{
    const ws_arg *ranges = call->args + WS_PARAMETER_FIRST_TABLE;
    for (int output = WS_FIRST_OUTPUT; output < WS_TABLE_COUNT; output++) {
        for (int other = 0; other < output && ranges[output].value.buffer; other++) {
            if (!ranges[other].value.buffer)
                continue;

            uintptr_t ours = start_of(&ranges[output]);
            uintptr_t theirs = start_of(&ranges[other]);
            if (ours == theirs ||
                (theirs - ours < ranges[output].size && is_dense(plan, call, output)) ||
                (ours - theirs < ranges[other].size && is_dense(plan, call, other)))
                return ws_fail(WS_INVALID, "`%s` is an output, but overlaps `%s`",
                               TABLES[output].name, TABLES[other].name);
        }
    }
    return WS_OK;
}

ws_status ws_plan_evaluate(ws_plan *plan, ws_stream *stream, const ws_evaluation *evaluation)
{
    WS_REQUIRE(plan);
    WS_REQUIRE(stream);
    WS_REQUIRE(evaluation);
    if (ws_stream_device(stream) != plan->device)
        return ws_fail(WS_INVALID, "the stream is not on the plan's device, %s",
                       plan->device_info.name);

    ws_evaluation request;
    WS_TRY(ws_sized_read(&request, evaluation));
    WS_TRY(check_request(plan, &request));
    if (request.rows == 0)
        return WS_OK;

    ws_call call = {.settings = plan->settings};
    call.gradients = request.grad_true.buffer || request.grad_false.buffer;
    call.settings.input = request.input;
    call.settings.columns = ws_table_columns(plan, WS_TABLE_LOG_Z, request.root.buffer != NULL);
    call.settings.row_count = request.rows;
    call.args[WS_PARAMETER_SETTINGS] = ws_arg_bytes(&call.settings, sizeof call.settings);
    call.args[WS_PARAMETER_PROGRAM] = ws_arg_read(plan->program);
    WS_TRY(bind_workspace(plan, request.workspace, &call.args[WS_PARAMETER_WORKSPACE]));
    for (int table = 0; table < WS_TABLE_COUNT; table++)
        WS_TRY(bind_table(plan, &request, table, &call));
    WS_TRY(check_outputs_apart(plan, &call));

    return plan->runner->enqueue(plan->runner, stream, &call);
}
