/* From a checked call to the bindings and the push constants of a part of its rows. */
#include "circuit/spirv/spirv.h"

static const int TABLE_OF[WS_SPIRV_TABLES] = {
    [WS_SPIRV_WEIGHTS_TRUE] = WS_TABLE_WEIGHTS_TRUE,
    [WS_SPIRV_WEIGHTS_FALSE] = WS_TABLE_WEIGHTS_FALSE,
    [WS_SPIRV_EVIDENCE] = WS_TABLE_EVIDENCE,
    [WS_SPIRV_ROOT] = WS_TABLE_ROOT,
    [WS_SPIRV_UPSTREAM] = WS_TABLE_UPSTREAM,
    [WS_SPIRV_LOG_Z] = WS_TABLE_LOG_Z,
    [WS_SPIRV_STATUS] = WS_TABLE_STATUS,
    [WS_SPIRV_GRAD_TRUE] = WS_TABLE_GRAD_TRUE,
    [WS_SPIRV_GRAD_FALSE] = WS_TABLE_GRAD_FALSE,
};

enum { LEAST_PUSH_CONSTANT_BYTES = 128 };
_Static_assert(sizeof(ws_spirv_call) <= LEAST_PUSH_CONSTANT_BYTES, "every device must take a call");

/* One table of a call, in bytes. */
typedef struct extent {
    const ws_arg *range;
    size_t element, row_stride;
    size_t row_span; /* From a row's first byte to after its last. */
} extent;

static extent extent_of(const ws_call *call, int table)
{
    const ws_settings *settings = &call->settings;
    extent found = {&call->args[WS_PARAMETER_FIRST_TABLE + table],
                    .element = ws_element_bytes(settings, table)};
    if (found.range->value.buffer) {
        found.row_stride =
            settings->row_count > 1 ? settings->row_strides[table] * found.element : 0;
        found.row_span = found.range->size - (settings->row_count - 1) * found.row_stride;
    }
    return found;
}

/* A binding starts on the device's alignment, and on a whole word. */
static size_t alignment_of(const ws_device_info *device)
{
    return WS_MAX(device->binding_alignment, sizeof(uint64_t));
}

ws_status ws_spirv_fit_tables(const ws_device_info *device, const ws_call *call, size_t *rows)
{
    size_t room = WS_MIN(device->max_binding_bytes, UINT32_MAX) - 2 * alignment_of(device);
    for (int at = 0; at < WS_SPIRV_TABLES; at++) {
        extent table = extent_of(call, TABLE_OF[at]);
        if (table.row_span > room)
            return ws_fail(WS_OVER_LIMIT,
                           "one row of `%s` is spread over %zu bytes, but %s reaches only %zu; "
                           "make its column stride smaller",
                           ws_table_name(&call->settings, TABLE_OF[at]), table.row_span,
                           device->name, room);
        if (table.row_stride)
            *rows = WS_MIN(*rows, (room - table.row_span) / table.row_stride + 1);
    }
    return WS_OK;
}

void ws_spirv_bind_part(const ws_device_info *device, const ws_call *call, ws_buffer *settings,
                        size_t first_row, size_t rows, ws_spirv_part *part)
{
    *part = (ws_spirv_part){.call = {.input_kind = call->settings.input,
                                     .columns = call->settings.columns,
                                     .row_count = (uint32_t)rows},
                            .gradients = call->gradients};
    part->buffers[WS_BINDING_PROGRAM] = call->args[WS_PARAMETER_PROGRAM];
    part->buffers[WS_BINDING_WORKSPACE] = call->args[WS_PARAMETER_WORKSPACE];
    part->buffers[WS_BINDING_SETTINGS] = ws_arg_read(settings);

    for (unsigned at = 0; at < WS_SPIRV_TABLES; at++) {
        extent table = extent_of(call, TABLE_OF[at]);
        ws_arg *binding = &part->buffers[WS_BINDING_FIRST_TABLE + at];
        if (!table.range->value.buffer) {
            /* No binding may be empty. The shaders never touch these. */
            bool is_input = table.range->kind == WS_ARG_READ;
            *binding = part->buffers[is_input ? WS_BINDING_SETTINGS : WS_BINDING_WORKSPACE];
            continue;
        }

        size_t start = table.range->offset + first_row * table.row_stride;
        size_t skip = start % alignment_of(device);
        *binding = ws_arg_range(table.range->kind, table.range->value.buffer, start - skip,
                                skip + (rows - 1) * table.row_stride + table.row_span);

        /* A stride that does not fit 32 bits is only ever multiplied by 0. */
        part->call.row_strides[at] = (uint32_t)call->settings.row_strides[TABLE_OF[at]];
        part->call.column_strides[at] = (uint32_t)call->settings.column_strides[TABLE_OF[at]];
        part->call.skips[at / 4] |= (uint32_t)(skip / table.element) << at % 4 * 8;
        part->call.present |= 1U << at;
    }
}

ws_status ws_spirv_launch(ws_stream *stream, ws_kernel *kernel, const ws_spirv_part *part,
                          uint32_t groups, uint32_t tiles)
{
    ws_arg args[WS_SPIRV_BINDINGS + 1];
    memcpy(args, part->buffers, sizeof part->buffers);
    args[WS_SPIRV_BINDINGS] = ws_arg_bytes(&part->call, sizeof part->call);

    ws_launch launch = {.struct_size = sizeof launch,
                        .grid = {.x = groups, .y = tiles},
                        .args = args,
                        .arg_count = WS_COUNT_OF(args)};
    return ws_stream_launch(stream, kernel, &launch);
}
