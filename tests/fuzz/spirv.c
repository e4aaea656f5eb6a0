/* SPIR-V: specialisation, the checks against a device, and reflection. The entry is the first that
 * `kernel embed` finds. */
#include <stdio.h>
#include <stdlib.h>

#include "backend/vulkan/spirv/module.h"
#include "embed.h"
#include "fuzz.h"

enum { WORD = sizeof(uint32_t) };

static char entry_name[64];

static void allow_all(void *features, size_t size)
{
    for (size_t at = sizeof(VkBaseOutStructure); at < size; at += sizeof(VkBool32))
        memcpy((char *)features + at, &(VkBool32){VK_TRUE}, sizeof(VkBool32));
}

static ws_vulkan_adapter make_adapter(bool is_capable)
{
    ws_vulkan_adapter adapter = {.version = is_capable ? VK_API_VERSION_1_3 : VK_API_VERSION_1_2,
                                 .v10.limits = {.maxComputeWorkGroupSize = {1024, 1024, 64},
                                                .maxComputeWorkGroupInvocations = 1024,
                                                .maxComputeSharedMemorySize = 32768,
                                                .maxPerStageDescriptorUniformBuffers = 12,
                                                .maxPushConstantsSize = 128},
                                 .has_atomic_float = is_capable,
                                 .max_bindings = WS_MAX_BINDINGS};
    if (is_capable) {
        ws_vulkan_features *features = &adapter.features;
        allow_all(&features->v10, sizeof features->v10);
        allow_all(&features->v11, sizeof features->v11);
        allow_all(&features->v12, sizeof features->v12);
        allow_all(&features->v13, sizeof features->v13);
        allow_all(&features->atomic_float, sizeof features->atomic_float);
        adapter.v11.subgroupSupportedStages = adapter.v11.subgroupSupportedOperations = ~0U;
        adapter.v12.shaderDenormPreserveFloat32 = adapter.v12.shaderRoundingModeRTZFloat32 = true;
    }
    return adapter;
}

static cli_result note_entry(embed_plan *plan, embed_code *code, const char *entry)
{
    (void)plan, (void)code;
    snprintf(entry_name, sizeof entry_name, "%s", entry);
    return CLI_FAILED;
}

/* The core packs a launch's scalars by this. */
static void check_layout(const ws_signature *layout, const VkPhysicalDeviceLimits *limits)
{
    uint64_t threads = (uint64_t)layout->block.x * layout->block.y * layout->block.z;
    fuzz_check(threads > 0 && threads <= limits->maxComputeWorkGroupInvocations);
    fuzz_check(layout->binding_count <= WS_MAX_BINDINGS);
    fuzz_check(layout->scalar_bytes <= limits->maxPushConstantsSize);
    for (uint32_t index = 0; index < layout->field_count; index++) {
        ws_scalar_field field = layout->fields[index];
        fuzz_check((uint64_t)field.offset + field.size <= layout->scalar_bytes);
        fuzz_check(index == 0 || layout->fields[index - 1].offset < field.offset);
    }
}

/* What the driver is given is valid, and has nothing left to specialise. */
static void check_prepared(const ws_vulkan_adapter *adapter, const ws_u32_array *code,
                           const ws_spv_entry *entry)
{
    ws_kernel_source source = {
        .code = code->items, .code_size = code->count * WORD, .name = "again", .entry = entry_name};
    ws_u32_array again = {0};
    ws_spv_entry same = {0};
    fuzz_ok(ws_spv_prepare(adapter, &source, &again, &same));
    fuzz_check(again.count == code->count &&
               memcmp(again.items + WS_SPV_HEADER_WORDS, code->items + WS_SPV_HEADER_WORDS,
                      source.code_size - WS_SPV_HEADER_WORDS * WORD) == 0);
    fuzz_check(same.shared_bytes == entry->shared_bytes && same.declared == entry->declared);
    ws_spv_entry_free(&same);
    ws_array_free(&again);
}

void fuzz_spirv(char *data, size_t size)
{
    static const char *const defines[] = {"0=1", "1=-1", "2=0", "0=4294967295", "3=64", "1=true"};
    uint32_t *words = (uint32_t *)(void *)data;
    fuzz_ok(ws_spv_load_tools());

    /* The word that names the generator means nothing, so it chooses the device and the define. */
    uint32_t way = size >= WS_SPV_HEADER_WORDS * WORD ? words[2] : 0;
    ws_vulkan_adapter adapter = make_adapter(way % 8 != 1);
    size_t define = way / 8 % (2 * WS_COUNT_OF(defines));

    *entry_name = '\0';
    embed_find_entries(NULL, &(embed_code){.language = WS_LANGUAGE_SPIRV, .bytes = {data, size}},
                       note_entry);
    ws_kernel_source source = {.code = data,
                               .code_size = size,
                               .name = "module",
                               .entry = entry_name,
                               .defines = &defines[define / 2],
                               .define_count = define % 2};
    ws_u32_array code = {0};
    ws_spv_entry entry = {0};
    if (fuzz_accepts(ws_spv_prepare(&adapter, &source, &code, &entry))) {
        check_layout(&entry.layout, &adapter.v10.limits);
        check_prepared(&adapter, &code, &entry);
    }
    ws_spv_entry_free(&entry);
    ws_array_free(&code);
}

/* The start of some instruction that lies within the module, or 0. */
static size_t draw_instruction(const uint32_t *words, size_t count, uint64_t *state)
{
    size_t found = 0, seen = 0;
    for (size_t at = WS_SPV_HEADER_WORDS;
         at < count && ws_spv_length(words + at) && ws_spv_length(words + at) <= count - at;
         at += ws_spv_length(words + at))
        found = fuzz_draw(state, ++seen) ? found : at;
    return found;
}

size_t fuzz_mutate_spirv(uint8_t *data, size_t size, size_t capacity, uint64_t seed)
{
    enum { BYTES, WAY, REMOVE, REPEAT, OPCODE, EXTREME, NEARBY, BORROW, KINDS };
    static const uint32_t extremes[] = {0, 1, 2, 8, 16, 64, 1 << 16, 1U << 31, INT32_MAX, ~0U};
    uint32_t *words = (uint32_t *)(void *)data;
    size_t count = size / WORD;
    size_t at = draw_instruction(words, count, &seed);
    uint32_t kind = fuzz_draw(&seed, KINDS);
    if (!at || kind == BYTES)
        return LLVMFuzzerMutate(data, size, capacity);

    size_t length = ws_spv_length(words + at);
    uint32_t *operand = words + at + (length > 1 ? 1 + fuzz_draw(&seed, length - 1) : 0);
    if (kind == WAY) {
        words[2] = fuzz_draw(&seed, UINT32_MAX);
    } else if (kind == REMOVE) {
        memmove(words + at, words + at + length, (count - at - length) * WORD);
        count -= length;
    } else if (kind == REPEAT && (count + length) * WORD <= capacity) {
        memmove(words + at + length, words + at, (count - at) * WORD);
        count += length;
    } else if (kind == OPCODE) {
        words[at] += fuzz_draw(&seed, 9) - 4;
    } else if (kind == EXTREME) {
        *operand = extremes[fuzz_draw(&seed, WS_COUNT_OF(extremes))];
    } else if (kind == NEARBY) {
        *operand += fuzz_draw(&seed, 9) - 4;
    } else {
        *operand = fuzz_draw(&seed, words[WS_SPV_BOUND_WORD] | 1);
    }
    return count * WORD;
}
