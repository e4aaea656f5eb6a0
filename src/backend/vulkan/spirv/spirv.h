/* What happens to SPIR-V before a driver sees it. A driver may do anything with a module that is
 * invalid, or that needs what the device lacks. */
#ifndef WS_BACKEND_VULKAN_SPIRV_SPIRV_H
#define WS_BACKEND_VULKAN_SPIRV_SPIRV_H

#include <warmstart/kernel.h>

#include "backend/vulkan/adapter.h"
#include "base/array.h"

/* An entry point. `layout` points into it, so it must not move. */
typedef struct ws_spv_entry {
    ws_signature layout;
    ws_binding bindings[WS_MAX_BINDINGS];
    WS_ARRAY(ws_scalar_field) fields;
    uint64_t declared; /* A bit for each binding that is not a gap. */
    uint32_t uniform_count;
    size_t shared_bytes;
    bool checks_bounds;
} ws_spv_entry;

static inline bool ws_spv_has_binding(const ws_spv_entry *entry, uint32_t binding)
{
    return entry->declared >> binding & 1;
}

/* Validates the source, fixes its specialisation constants, validates the result, which is `code`,
 * and checks that against the device. The caller frees both outputs, after a failure too. */
ws_status ws_spv_prepare(const ws_vulkan_adapter *adapter, const ws_kernel_source *source,
                         ws_u32_array *code, ws_spv_entry *entry);

void ws_spv_entry_free(ws_spv_entry *entry);

#endif
