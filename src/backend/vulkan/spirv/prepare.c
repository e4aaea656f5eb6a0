#include <string.h>

#include "backend/vulkan/spirv/module.h"

#define NO_BOUNDS_CHECKS "--no-bounds-checks"

static ws_status read_options(const ws_kernel_source *source, ws_spv_entry *entry)
{
    for (size_t index = 0; index < source->option_count; index++)
        if (strcmp(source->options[index], NO_BOUNDS_CHECKS) != 0)
            return ws_fail(WS_INVALID, "%s is not an option for SPIR-V, whose only one is %s",
                           source->options[index], NO_BOUNDS_CHECKS);
    entry->checks_bounds = source->option_count == 0;
    return WS_OK;
}

static ws_status copy_words(const ws_kernel_source *source, ws_u32_array *words)
{
    uint32_t magic = 0;
    memcpy(&magic, source->code, WS_MIN(source->code_size, sizeof magic));
    if (magic == __builtin_bswap32(SpvMagicNumber))
        return ws_fail(WS_BAD_INPUT, "the SPIR-V has the wrong byte order for this machine");
    if (magic != SpvMagicNumber)
        return ws_fail(WS_BAD_INPUT, "it is not SPIR-V: it lacks the magic number");

    size_t count = source->code_size / sizeof magic;
    if (source->code_size % sizeof magic || count <= WS_SPV_HEADER_WORDS)
        return ws_fail(WS_BAD_INPUT, "the SPIR-V is cut short, at %zu bytes", source->code_size);

    WS_TRY(ws_array_reserve(words, count));
    memcpy(words->items, source->code, source->code_size);
    words->count = count;
    return WS_OK;
}

/* The validator does not check the types in an OpSpecConstantOp. It does check them when the same
 * operation is an instruction, so this appends a function that repeats each as one. */
static ws_status append_operations(const ws_spv_module *module, ws_u32_array *words)
{
    const uint32_t *entry = module->ids[module->entry].definition;
    uint32_t id = module->id_count;
    const uint32_t start[] = {5 << SpvWordCountShift | SpvOpFunction, entry[1], id, 0, entry[4],
                              2 << SpvWordCountShift | SpvOpLabel,    id + 1};
    const uint32_t end[] = {1 << SpvWordCountShift | SpvOpReturn,
                            1 << SpvWordCountShift | SpvOpFunctionEnd};
    id += 2;

    WS_TRY(ws_array_reserve(words, module->words.count + WS_COUNT_OF(start) + WS_COUNT_OF(end)));
    uint32_t *out = mempcpy(words->items + words->count, start, sizeof start);
    WS_SPV_EACH (at, module) {
        if (ws_spv_op(at) != SpvOpSpecConstantOp)
            continue;
        const uint32_t head[] = {(ws_spv_length(at) - 1) << SpvWordCountShift | at[3], at[1], id++};
        out = mempcpy(out, head, sizeof head);
        out = mempcpy(out, at + 4, (ws_spv_length(at) - 4) * sizeof *at);
    }
    out = mempcpy(out, end, sizeof end);

    words->count = (size_t)(out - words->items);
    words->items[WS_SPV_BOUND_WORD] = id;
    return WS_OK;
}

static ws_status specialise(const ws_vulkan_adapter *adapter, const ws_kernel_source *source,
                            ws_spv_module *module)
{
    ws_u32_array frozen = {0};
    ws_status status = ws_spv_specialise(module, source->defines, source->define_count, &frozen);
    size_t count = frozen.count;
    if (status == WS_OK && count)
        status = append_operations(module, &frozen);
    if (status != WS_OK || count == 0) {
        ws_array_free(&frozen);
        return status;
    }

    ws_spv_module_free(module);
    module->words = frozen;
    status = ws_spv_read(adapter, module);
    module->words.count = count;
    if (status == WS_BAD_INPUT)
        return ws_fail(source->define_count ? WS_INVALID : WS_BAD_INPUT,
                       "its specialisation constants make it %s", ws_last_error());
    return status == WS_OK ? ws_spv_choose_entry(module, source->entry) : status;
}

static ws_status prepare(const ws_vulkan_adapter *adapter, const ws_kernel_source *source,
                         ws_spv_module *module, ws_spv_entry *entry)
{
    WS_TRY(read_options(source, entry));
    WS_TRY(copy_words(source, &module->words));
    WS_TRY(ws_spv_read(adapter, module));
    WS_TRY(ws_spv_choose_entry(module, source->entry));
    WS_TRY(ws_spv_check_features(adapter, module));
    WS_TRY(specialise(adapter, source, module));
    WS_TRY(ws_spv_measure(adapter, module, entry));
    return ws_spv_reflect(adapter, module, source->entry, entry);
}

ws_status ws_spv_prepare(const ws_vulkan_adapter *adapter, const ws_kernel_source *source,
                         ws_u32_array *code, ws_spv_entry *entry)
{
    WS_TRY(ws_spv_load_tools());

    ws_spv_module module = {0};
    ws_status status = prepare(adapter, source, &module, entry);
    *code = module.words;
    module.words = (ws_u32_array){0};
    ws_spv_module_free(&module);
    return status == WS_OK ? WS_OK : ws_fail(status, "%s: %s", source->name, ws_last_error());
}

void ws_spv_entry_free(ws_spv_entry *entry)
{
    for (size_t index = 0; index < WS_COUNT_OF(entry->bindings); index++)
        ws_free((void *)entry->bindings[index].name);
    ws_array_free(&entry->fields);
}
