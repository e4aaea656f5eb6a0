/* An entry's workgroup, and the memory of its variables. SPIRV-Cross's C API tells neither. */
#include <inttypes.h>

#include "backend/vulkan/spirv/module.h"

enum {
    BOOL_BYTES = 4,
    POINTER_BYTES = 8,
    /* As in CUDA. Vulkan sets no limit, and a driver's compiler runs out of memory or of stack. */
    MOST_PRIVATE_BYTES = 512 << 10
};

/* Sizes stop growing here, far past every limit and far from overflow. */
static const uint64_t huge = (uint64_t)1 << 48;

typedef struct shape {
    uint64_t size;
    uint64_t alignment;
} shape;

static shape repeated(shape item, uint64_t count)
{
    uint64_t stride = ws_round_up(item.size, item.alignment);
    return (shape){stride && count > huge / stride ? huge : stride * count, item.alignment};
}

static void append(shape *whole, shape part)
{
    whole->size = WS_MIN(ws_round_up(whole->size, part.alignment) + part.size, huge);
    whole->alignment = WS_MAX(whole->alignment, part.alignment);
}

/* By the rules for storage buffers, which Vulkan makes the bound on what shared memory takes. */
static ws_status measure_type(const ws_spv_module *module, const uint32_t *at, shape *shapes)
{
    shape made = {0, 1};
    uint64_t count;
    switch (ws_spv_op(at)) {
    case SpvOpTypeBool:
        made = (shape){BOOL_BYTES, BOOL_BYTES};
        break;
    case SpvOpTypeInt:
    case SpvOpTypeFloat:
        made = (shape){at[2] / 8, at[2] / 8};
        break;
    case SpvOpTypePointer:
        made = (shape){POINTER_BYTES, POINTER_BYTES};
        break;
    case SpvOpTypeVector:
        made = (shape){shapes[at[2]].size * at[3], shapes[at[2]].size * (at[3] + at[3] % 2)};
        break;
    case SpvOpTypeMatrix:
        made = repeated(shapes[at[2]], at[3]);
        break;
    case SpvOpTypeArray:
        if (!ws_spv_constant(module, at[3], &count))
            return ws_fail(WS_UNSUPPORTED, "an array's length comes from an operation on "
                                           "specialisation constants that are not integers");
        made = repeated(shapes[at[2]], count);
        break;
    case SpvOpTypeStruct:
        for (uint32_t word = 2; word < ws_spv_length(at); word++)
            append(&made, shapes[at[word]]);
        made = repeated(made, 1);
        break;
    default:
        return WS_OK;
    }
    shapes[at[1]] = made;
    return WS_OK;
}

static ws_status measure_variables(const ws_spv_module *module, shape *shapes, shape *shared)
{
    for (uint32_t id = 0; id < module->id_count; id++)
        shapes[id] = (shape){0, 1};

    WS_SPV_EACH (at, module) {
        WS_TRY(measure_type(module, at, shapes));
        if (ws_spv_op(at) != SpvOpVariable)
            continue;

        shape variable = shapes[ws_spv_type_of(module, at[2])[3]];
        bool is_buffer = at[3] == SpvStorageClassStorageBuffer || at[3] == SpvStorageClassUniform;
        if (at[3] == SpvStorageClassWorkgroup) {
            if (module->ids[at[2]].is_used)
                append(shared, variable);
        } else if (!is_buffer && variable.size > MOST_PRIVATE_BYTES) {
            return ws_fail(WS_OVER_LIMIT,
                           "a variable has %" PRIu64 " bytes; the limit for a thread's own is %d",
                           variable.size, MOST_PRIVATE_BYTES);
        }
    }
    return WS_OK;
}

static ws_status read_sizes(const ws_spv_module *module, const uint32_t *ids, uint64_t *sizes)
{
    for (size_t axis = 0; axis < 3; axis++)
        if (!ids || !ws_spv_constant(module, ids[axis], &sizes[axis]))
            return ws_fail(WS_UNSUPPORTED, "its workgroup size is not three integer constants");
    return WS_OK;
}

/* The built-in constant, which comes later in a module, overrides the execution mode. */
static ws_status find_block(const ws_spv_module *module, uint64_t *sizes)
{
    WS_SPV_EACH (at, module) {
        SpvOp op = ws_spv_op(at);
        bool is_mode =
            (op == SpvOpExecutionMode || op == SpvOpExecutionModeId) && at[1] == module->entry;
        if (is_mode && at[2] == SpvExecutionModeLocalSize)
            for (size_t axis = 0; axis < 3; axis++)
                sizes[axis] = at[3 + axis];
        if (is_mode && at[2] == SpvExecutionModeLocalSizeId)
            WS_TRY(read_sizes(module, at + 3, sizes));

        if (op == SpvOpDecorate && at[2] == SpvDecorationBuiltIn &&
            at[3] == SpvBuiltInWorkgroupSize) {
            const uint32_t *vector = module->ids[at[1]].definition;
            bool is_plain =
                ws_spv_op(vector) == SpvOpConstantComposite && ws_spv_length(vector) == 3 + 3;
            WS_TRY(read_sizes(module, is_plain ? vector + 3 : NULL, sizes));
        }
    }
    return WS_OK;
}

static ws_status measure_block(const ws_vulkan_adapter *adapter, const ws_spv_module *module,
                               ws_dim3 *block)
{
    uint64_t sizes[3] = {0};
    WS_TRY(find_block(module, sizes));
    if (!sizes[0] || !sizes[1] || !sizes[2])
        return ws_fail(WS_INVALID, "its workgroup size has a side of 0");

    const uint32_t *most = adapter->v10.limits.maxComputeWorkGroupSize;
    uint32_t threads = adapter->v10.limits.maxComputeWorkGroupInvocations;
    if (sizes[0] > most[0] || sizes[1] > most[1] || sizes[2] > most[2] ||
        sizes[0] * sizes[1] > threads / sizes[2])
        return ws_fail(WS_OVER_LIMIT,
                       "its workgroup is %" PRIu64 " x %" PRIu64 " x %" PRIu64
                       "; the device's limits are %u x %u x %u, and %u threads in all",
                       sizes[0], sizes[1], sizes[2], most[0], most[1], most[2], threads);

    *block = (ws_dim3){(uint32_t)sizes[0], (uint32_t)sizes[1], (uint32_t)sizes[2]};
    return WS_OK;
}

ws_status ws_spv_measure(const ws_vulkan_adapter *adapter, const ws_spv_module *module,
                         ws_spv_entry *entry)
{
    WS_TRY(measure_block(adapter, module, &entry->layout.block));

    shape shared = {0, 1};
    shape *shapes = ws_allocate(module->id_count, sizeof *shapes);
    ws_status status = shapes ? measure_variables(module, shapes, &shared) : WS_NO_MEMORY;
    ws_free(shapes);
    WS_TRY(status);

    uint32_t most = adapter->v10.limits.maxComputeSharedMemorySize;
    if (shared.size > most)
        return ws_fail(WS_OVER_LIMIT,
                       "it has %" PRIu64 " bytes of shared memory; the device has %u", shared.size,
                       most);
    entry->shared_bytes = shared.size;
    return WS_OK;
}
