/* The validator knows what Vulkan allows. This knows what one device has. Whatever is not listed
 * here is refused. */
#include <string.h>

#include "backend/vulkan/spirv/module.h"

enum { WIDE = 64 };

typedef struct need {
    const char *name;
    uint32_t id;
    bool is_met;
} need;

#define CAPABILITY(name, is_met)                                                                   \
    {                                                                                              \
#name, SpvCapability##name, is_met                                                         \
    }

static ws_status fail_lacks(const ws_vulkan_adapter *adapter, const char *kind, const char *name)
{
    return ws_fail(WS_UNSUPPORTED, "it needs %s%s, which %s lacks", kind, name,
                   adapter->v10.deviceName);
}

static bool has_subgroup(const ws_vulkan_adapter *adapter, VkSubgroupFeatureFlags operations)
{
    return (adapter->v11.subgroupSupportedStages & VK_SHADER_STAGE_COMPUTE_BIT) &&
           (adapter->v11.subgroupSupportedOperations & operations);
}

#define SUBGROUP(name, bit)                                                                        \
    CAPABILITY(GroupNonUniform##name, has_subgroup(adapter, VK_SUBGROUP_FEATURE_##bit##_BIT))

#define FLOAT_MODE(name)                                                                           \
    CAPABILITY(name, adapter->v12.shader##name##Float16 || adapter->v12.shader##name##Float32 ||   \
                         adapter->v12.shader##name##Float64)

static ws_status check_capability(const ws_vulkan_adapter *adapter, uint32_t capability)
{
    const ws_vulkan_features *has = &adapter->features;
    const VkPhysicalDeviceShaderAtomicFloatFeaturesEXT *atomic = &has->atomic_float;
    const need needs[] = {
        CAPABILITY(Matrix, true),
        CAPABILITY(Shader, true),
        CAPABILITY(DeviceGroup, true),
        CAPABILITY(Float64, has->v10.features.shaderFloat64),
        CAPABILITY(Float16, has->v12.shaderFloat16),
        CAPABILITY(Int64, has->v10.features.shaderInt64),
        CAPABILITY(Int16, has->v10.features.shaderInt16),
        CAPABILITY(Int8, has->v12.shaderInt8),
        CAPABILITY(StorageBuffer16BitAccess, has->v11.storageBuffer16BitAccess),
        CAPABILITY(UniformAndStorageBuffer16BitAccess, has->v11.uniformAndStorageBuffer16BitAccess),
        CAPABILITY(StoragePushConstant16, has->v11.storagePushConstant16),
        CAPABILITY(StorageBuffer8BitAccess, has->v12.storageBuffer8BitAccess),
        CAPABILITY(UniformAndStorageBuffer8BitAccess, has->v12.uniformAndStorageBuffer8BitAccess),
        CAPABILITY(StoragePushConstant8, has->v12.storagePushConstant8),
        CAPABILITY(VariablePointersStorageBuffer, has->v11.variablePointersStorageBuffer),
        CAPABILITY(VariablePointers, has->v11.variablePointers),
        CAPABILITY(VulkanMemoryModel, has->v12.vulkanMemoryModel),
        CAPABILITY(VulkanMemoryModelDeviceScope, has->v12.vulkanMemoryModelDeviceScope),
        CAPABILITY(Int64Atomics,
                   has->v12.shaderBufferInt64Atomics || has->v12.shaderSharedInt64Atomics),
        CAPABILITY(AtomicFloat32AddEXT,
                   atomic->shaderBufferFloat32AtomicAdd || atomic->shaderSharedFloat32AtomicAdd),
        CAPABILITY(AtomicFloat64AddEXT,
                   atomic->shaderBufferFloat64AtomicAdd || atomic->shaderSharedFloat64AtomicAdd),
        CAPABILITY(DotProduct, has->v13.shaderIntegerDotProduct),
        CAPABILITY(DotProductInputAll, has->v13.shaderIntegerDotProduct),
        CAPABILITY(DotProductInput4x8Bit, has->v13.shaderIntegerDotProduct),
        CAPABILITY(DotProductInput4x8BitPacked, has->v13.shaderIntegerDotProduct),
        CAPABILITY(GroupNonUniform, has_subgroup(adapter, VK_SUBGROUP_FEATURE_BASIC_BIT)),
        SUBGROUP(Vote, VOTE),
        SUBGROUP(Arithmetic, ARITHMETIC),
        SUBGROUP(Ballot, BALLOT),
        SUBGROUP(Shuffle, SHUFFLE),
        SUBGROUP(ShuffleRelative, SHUFFLE_RELATIVE),
        SUBGROUP(Clustered, CLUSTERED),
        SUBGROUP(Quad, QUAD),
        FLOAT_MODE(DenormPreserve),
        FLOAT_MODE(DenormFlushToZero),
        FLOAT_MODE(SignedZeroInfNanPreserve),
        FLOAT_MODE(RoundingModeRTE),
        FLOAT_MODE(RoundingModeRTZ),
    };

    for (const need *item = needs; item < needs + WS_COUNT_OF(needs); item++)
        if (item->id == capability)
            return item->is_met ? WS_OK : fail_lacks(adapter, "the capability ", item->name);
    if (capability == SpvCapabilityPhysicalStorageBufferAddresses)
        return ws_fail(WS_UNSUPPORTED, "it uses buffer addresses, but a kernel only binds buffers");
    return ws_fail(WS_UNSUPPORTED, "it needs SPIR-V capability %u, which warmstart does not enable",
                   capability);
}

static ws_status check_extension(const ws_vulkan_adapter *adapter, const char *name)
{
    bool is_1_3 = adapter->version >= VK_API_VERSION_1_3;
    const need needs[] = {
        {"SPV_KHR_16bit_storage", 0, true},
        {"SPV_KHR_8bit_storage", 0, true},
        {"SPV_KHR_device_group", 0, true},
        {"SPV_KHR_float_controls", 0, true},
        {"SPV_KHR_storage_buffer_storage_class", 0, true},
        {"SPV_KHR_variable_pointers", 0, true},
        {"SPV_KHR_vulkan_memory_model", 0, true},
        {"SPV_EXT_descriptor_indexing", 0, true},
        {"SPV_KHR_integer_dot_product", 0, is_1_3},
        {"SPV_KHR_non_semantic_info", 0, is_1_3},
        {"SPV_EXT_shader_atomic_float_add", 0, adapter->has_atomic_float},
    };

    for (const need *item = needs; item < needs + WS_COUNT_OF(needs); item++)
        if (strcmp(item->name, name) == 0)
            return item->is_met ? WS_OK : fail_lacks(adapter, "the extension ", name);
    return ws_fail(WS_UNSUPPORTED, "it needs the extension %s, which warmstart does not enable",
                   name);
}

#define BY_WIDTH(name)                                                                             \
    {                                                                                              \
#name, SpvExecutionMode##name,                                                             \
            width == WIDE ? adapter->v12.shader##name##Float64 : width == WS_SPV_WORD_BITS         \
            ? adapter->v12.shader##name##Float32 : adapter->v12.shader##name##Float16              \
    }

static ws_status check_float_mode(const ws_vulkan_adapter *adapter, uint32_t mode, uint32_t width)
{
    const need needs[] = {BY_WIDTH(DenormPreserve), BY_WIDTH(DenormFlushToZero),
                          BY_WIDTH(SignedZeroInfNanPreserve), BY_WIDTH(RoundingModeRTE),
                          BY_WIDTH(RoundingModeRTZ)};
    for (const need *item = needs; item < needs + WS_COUNT_OF(needs); item++)
        if (item->id == mode && !item->is_met)
            return ws_fail(WS_UNSUPPORTED, "it needs %s for floats of %u bits, which %s lacks",
                           item->name, width, adapter->v10.deviceName);
    return WS_OK;
}

/* A device may tie the modes of some widths together. */
static ws_status check_independence(const ws_vulkan_adapter *adapter, const ws_spv_module *module,
                                    VkShaderFloatControlsIndependence independence,
                                    SpvExecutionMode one, SpvExecutionMode other)
{
    if (independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL)
        return WS_OK;

    bool has_one = false;
    bool has_other = false;
    WS_SPV_EACH (at, module) {
        if (ws_spv_op(at) != SpvOpExecutionMode || at[1] != module->entry ||
            (at[2] != one && at[2] != other))
            continue;
        bool is_tied =
            independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE || at[3] != WS_SPV_WORD_BITS;
        has_one |= is_tied && at[2] == one;
        has_other |= is_tied && at[2] == other;
    }
    return has_one && has_other ? fail_lacks(adapter, "", "a float mode for each width") : WS_OK;
}

static ws_status check_atomic(const ws_vulkan_adapter *adapter, const ws_spv_module *module,
                              const uint32_t *at)
{
    const uint32_t *pointer = ws_spv_type_of(module, ws_spv_atomic_pointer(at));
    const uint32_t *type = module->ids[pointer[3]].definition;
    bool is_shared = pointer[2] == SpvStorageClassWorkgroup;
    bool is_wide = type[2] == WIDE;

#define BY_PLACE(group, name)                                                                      \
    (is_shared ? adapter->features.group.shaderShared##name                                        \
               : adapter->features.group.shaderBuffer##name)

    bool is_met;
    if (ws_spv_op(type) == SpvOpTypeInt)
        is_met = !is_wide || BY_PLACE(v12, Int64Atomics);
    else if (type[2] < WS_SPV_WORD_BITS)
        is_met = false;
    else if (ws_spv_op(at) == SpvOpAtomicFAddEXT)
        is_met = is_wide ? BY_PLACE(atomic_float, Float64AtomicAdd)
                         : BY_PLACE(atomic_float, Float32AtomicAdd);
    else
        is_met = is_wide ? BY_PLACE(atomic_float, Float64Atomics)
                         : BY_PLACE(atomic_float, Float32Atomics);

    if (is_met)
        return WS_OK;
    return ws_fail(WS_UNSUPPORTED, "it needs atomics on %s of %u bits in %s, which %s lacks",
                   ws_spv_op(type) == SpvOpTypeInt ? "integers" : "floats", type[2],
                   is_shared ? "shared memory" : "buffers", adapter->v10.deviceName);
}

static ws_status check_instruction(const ws_vulkan_adapter *adapter, const ws_spv_module *module,
                                   const uint32_t *at)
{
    switch (ws_spv_op(at)) {
    case SpvOpCapability:
        return check_capability(adapter, at[1]);
    case SpvOpExtension:
        return check_extension(adapter, (const char *)&at[1]);
    case SpvOpExecutionMode:
        return ws_spv_length(at) == 4 ? check_float_mode(adapter, at[2], at[3]) : WS_OK;
    case SpvOpDecorationGroup:
        return ws_fail(WS_UNSUPPORTED, "it has decoration groups, which SPIR-V has deprecated; "
                                       "spirv-opt --flatten-decorations removes them");
    case SpvOpVariable:
        if (at[3] == SpvStorageClassWorkgroup && ws_spv_length(at) > 4 &&
            !adapter->features.v13.shaderZeroInitializeWorkgroupMemory)
            return fail_lacks(adapter, "", "shared memory that starts as zero");
        return WS_OK;
    default:
        return ws_spv_atomic_pointer(at) ? check_atomic(adapter, module, at) : WS_OK;
    }
}

ws_status ws_spv_check_features(const ws_vulkan_adapter *adapter, const ws_spv_module *module)
{
    WS_SPV_EACH (at, module)
        WS_TRY(check_instruction(adapter, module, at));
    WS_TRY(check_independence(adapter, module, adapter->v12.denormBehaviorIndependence,
                              SpvExecutionModeDenormPreserve, SpvExecutionModeDenormFlushToZero));
    return check_independence(adapter, module, adapter->v12.roundingModeIndependence,
                              SpvExecutionModeRoundingModeRTE, SpvExecutionModeRoundingModeRTZ);
}
