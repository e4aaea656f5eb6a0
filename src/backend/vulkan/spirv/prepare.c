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

static ws_status specialise(const ws_vulkan_adapter *adapter, const ws_kernel_source *source,
                            ws_spv_module *module)
{
    ws_u32_array frozen = {0};
    ws_status status = ws_spv_specialise(module, source->defines, source->define_count, &frozen);
    if (status != WS_OK || frozen.count == 0) {
        ws_array_free(&frozen);
        return status;
    }

    ws_spv_module_free(module);
    module->words = frozen;
    status = ws_spv_read(adapter, module);
    if (status == WS_BAD_INPUT)
        return ws_fail(source->define_count ? WS_INVALID : WS_BAD_INPUT,
                       "the values of its specialisation constants make it %s", ws_last_error());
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
