#include "circuit/tables.h"

#include "circuit/lowering/program.h"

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
SAME(WS_RESULT_STALE, WS_ROW_STALE);

typedef enum columns { PER_VARIABLE, PER_ROOT, PER_SAMPLE_AND_VARIABLE, ONE_COLUMN } columns;

static const struct {
    const char *name;
    columns columns;
    size_t element_bytes; /* 0 for the type of the weights. */
} TABLES[WS_TABLE_COUNT] = {
    [WS_TABLE_WEIGHTS_TRUE] = {"weights_true", PER_VARIABLE, 0},
    [WS_TABLE_WEIGHTS_FALSE] = {"weights_false", PER_VARIABLE, 0},
    [WS_TABLE_EVIDENCE] = {"evidence", PER_VARIABLE, sizeof(int8_t)},
    [WS_TABLE_CIRCUIT] = {"device_handles", ONE_COLUMN, sizeof(uint64_t)},
    [WS_TABLE_ROOT] = {"root", ONE_COLUMN, sizeof(int32_t)},
    [WS_TABLE_UPSTREAM] = {"upstream", PER_ROOT, 0},
    [WS_TABLE_LOG_Z] = {"log_z", PER_ROOT, 0},
    [WS_TABLE_STATUS] = {"status", PER_ROOT, sizeof(int32_t)},
    [WS_TABLE_GRAD_TRUE] = {"grad_true", PER_VARIABLE, 0},
    [WS_TABLE_GRAD_FALSE] = {"grad_false", PER_VARIABLE, 0},
    [WS_TABLE_ASSIGNMENTS] = {"assignments", PER_SAMPLE_AND_VARIABLE, sizeof(int8_t)},
};

const char *ws_table_name(const ws_settings *settings, int table)
{
    if (table == WS_TABLE_SEED && settings->samples)
        return "seed";
    return table == WS_TABLE_LOG_Z && settings->samples ? "log_weight" : TABLES[table].name;
}

size_t ws_element_bytes(const ws_settings *settings, int table)
{
    if (TABLES[table].element_bytes)
        return TABLES[table].element_bytes;
    return settings->is_f32 ? sizeof(float) : sizeof(double);
}

static size_t width_of(const ws_settings *settings, int table)
{
    if (TABLES[table].columns == PER_VARIABLE)
        return settings->variables;
    if (TABLES[table].columns == PER_SAMPLE_AND_VARIABLE)
        return (size_t)settings->samples * settings->variables;
    return TABLES[table].columns == PER_ROOT ? settings->columns : 1;
}

size_t ws_dense_row_bytes(const ws_settings *settings, int table)
{
    return width_of(settings, table) * ws_element_bytes(settings, table);
}

void ws_describe_request(const ws_plan_request *request, bool roots_chosen, ws_settings *settings)
{
    settings->input = request->input;
    settings->columns = roots_chosen || request->samples ? 1 : settings->root_count;
    settings->row_count = request->rows;
    settings->maximise = request->maximise;
    settings->samples = request->samples;
    settings->seed = request->seed;
    settings->row_offset = request->row_offset;
}

ws_status ws_check_input(const ws_plan_request *request, const ws_settings *settings,
                         const void *const tables[WS_TABLE_COUNT])
{
    if ((unsigned)request->input > WS_INPUT_LOGITS)
        return ws_fail(WS_INVALID, "%d is not a ws_input", (int)request->input);

    bool two_tables = request->input == WS_INPUT_LOG_WEIGHTS || request->input == WS_INPUT_WEIGHTS;
    bool has_weights = request->rows && settings->variables;
    if (has_weights && !tables[WS_TABLE_WEIGHTS_TRUE])
        return ws_fail(WS_INVALID, "`weights_true` is missing");
    if (has_weights && two_tables && !tables[WS_TABLE_WEIGHTS_FALSE])
        return ws_fail(WS_INVALID, "`weights_false` is missing; only probabilities and logits "
                                   "come in one table");
    if (!two_tables && (tables[WS_TABLE_WEIGHTS_FALSE] || tables[WS_TABLE_GRAD_FALSE]))
        return ws_fail(WS_INVALID, "probabilities and logits come in one table, so there is no "
                                   "`weights_false` or `grad_false`");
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

static ws_status bind_table(const ws_device *device, const ws_plan_request *request, int table,
                            ws_call *call)
{
    const ws_table *given = &request->tables[table];
    const char *name = ws_table_name(&call->settings, table);
    size_t rows = request->rows;
    size_t width = width_of(&call->settings, table);
    size_t element = ws_element_bytes(&call->settings, table);
    ws_arg_kind access = table < WS_FIRST_OUTPUT ? WS_ARG_READ : WS_ARG_WRITE;

    call->args[WS_PARAMETER_FIRST_TABLE + table] = ws_arg_range(access, NULL, 0, 0);
    if (!given->buffer || !width || !rows)
        return WS_OK;
    if (ws_buffer_device(given->buffer) != device)
        return ws_fail(WS_INVALID, "`%s` is on another device than the circuit", name);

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
    if (((uintptr_t)ws_buffer_address(given->buffer) + given->offset) % element)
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
    return (uintptr_t)ws_buffer_address(range->value.buffer) + range->offset;
}

static bool is_dense(const ws_call *call, int table)
{
    return call->args[WS_PARAMETER_FIRST_TABLE + table].size ==
           call->settings.row_count * ws_dense_row_bytes(&call->settings, table);
}

/* Strided tables may interleave, so only an overlap that is certain is refused. */
static ws_status check_outputs_apart(const ws_call *call)
{
    const ws_arg *ranges = call->args + WS_PARAMETER_FIRST_TABLE;
    for (int output = WS_FIRST_OUTPUT; output < WS_TABLE_COUNT; output++) {
        for (int other = 0; other < output && ranges[output].value.buffer; other++) {
            if (!ranges[other].value.buffer)
                continue;

            uintptr_t ours = start_of(&ranges[output]);
            uintptr_t theirs = start_of(&ranges[other]);
            if (ours == theirs || (theirs - ours < ranges[output].size && is_dense(call, output)) ||
                (ours - theirs < ranges[other].size && is_dense(call, other)))
                return ws_fail(WS_INVALID, "`%s` is an output, but overlaps `%s`",
                               ws_table_name(&call->settings, output),
                               ws_table_name(&call->settings, other));
        }
    }
    return WS_OK;
}

ws_status ws_bind_tables(const ws_device *device, const ws_plan_request *request, ws_call *call)
{
    ws_describe_request(request, request->tables[WS_TABLE_ROOT].buffer != NULL, &call->settings);
    const void *buffers[WS_TABLE_COUNT];
    for (int table = 0; table < WS_TABLE_COUNT; table++)
        buffers[table] = request->tables[table].buffer;
    WS_TRY(ws_check_input(request, &call->settings, buffers));

    call->gradients =
        request->tables[WS_TABLE_GRAD_TRUE].buffer || request->tables[WS_TABLE_GRAD_FALSE].buffer;
    call->args[WS_PARAMETER_SETTINGS] = ws_arg_bytes(&call->settings, sizeof call->settings);
    for (int table = 0; table < WS_TABLE_COUNT; table++)
        WS_TRY(bind_table(device, request, table, call));
    return check_outputs_apart(call);
}

void ws_job_take_arrays(ws_job *job, const void *const arrays[WS_TABLE_COUNT])
{
    for (int table = 0; table < WS_TABLE_COUNT; table++) {
        job->tables[table] = (void *)arrays[table];
        job->settings.row_strides[table] = width_of(&job->settings, table);
        job->settings.column_strides[table] = 1;
    }
}

ws_job ws_job_of_args(void *const *args)
{
    ws_job job = {.settings = *(const ws_settings *)args[WS_PARAMETER_SETTINGS],
                  .program = *(const char **)args[WS_PARAMETER_PROGRAM]};
    for (int table = 0; table < WS_TABLE_COUNT; table++)
        job.tables[table] = *(void **)args[WS_PARAMETER_FIRST_TABLE + table];
    return job;
}
