/* Writing and compiling the source of a fused kernel. */
#ifndef WS_GRAPH_PASSES_FUSION_SOURCE_H
#define WS_GRAPH_PASSES_FUSION_SOURCE_H

#include <warmstart/kernel_cache.h>

#include "graph/passes/fusion/layout.h"

/* `cache` is NULL for the device's own. WS_UNSUPPORTED, with the reason in one line, if the stages
 * do not compile together. */
ws_status ws_fusion_load(const ws_fusion_layout *layout, ws_kernel_cache *cache,
                         ws_kernel **kernel);

/* Whether ws_fusion_load gave this kernel for a layout with the same key. */
bool ws_fusion_kernel_suits(const ws_fusion_layout *layout, const ws_kernel *kernel);

/* body.c: the fused kernel itself. It calls stage k as __ws_stage<k>, of type __ws_signature<k>. */
void ws_fusion_write_body(const ws_fusion_layout *layout, const char *entry, bool in_registers,
                          ws_text *code);

#endif
