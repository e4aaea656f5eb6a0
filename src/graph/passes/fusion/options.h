/* A source's options and defines, split into the macros that only its own text needs and the rest,
 * which hold for a whole fused kernel. */
#ifndef WS_GRAPH_PASSES_FUSION_OPTIONS_H
#define WS_GRAPH_PASSES_FUSION_OPTIONS_H

#include <warmstart/kernel.h>

typedef enum ws_setting_kind {
    WS_SETTING_OWN_DEFINE,
    WS_SETTING_SHARED_DEFINE, /* The compiler's own headers may read it. */
    WS_SETTING_OPTION
} ws_setting_kind;

/* The next setting of a kind, from `*at` on, which starts at 0; NULL after the last. */
const char *ws_next_setting(const ws_kernel_source *source, ws_setting_kind kind, size_t *at);

/* Why the options rule out fusion, or NULL. */
const char *ws_fusion_options_obstacle(const ws_kernel_source *source);

/* Whether all but their own defines is the same. */
bool ws_fusion_options_agree(const ws_kernel_source *a, const ws_kernel_source *b);

#endif
