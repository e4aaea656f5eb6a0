/* A chain of launches as one: what may be joined, and the arguments of the kernel that results.
 *
 * Its parameters are, in order: the number of threads, or 0 if the stages must meet in memory;
 * a zero; a set bit for each stage; the address and the size of each range; each count; and each
 * stage's own arguments. */
#ifndef WS_GRAPH_PASSES_FUSION_LAYOUT_H
#define WS_GRAPH_PASSES_FUSION_LAYOUT_H

#include "command/dag.h"
#include "kernel/kernel.h"
#include "kernel/recipe.h"

enum { WS_FUSION_MAX_STAGES = 32 };

typedef enum ws_route_kind {
    WS_ROUTE_OWN,
    WS_ROUTE_RANGE, /* A range that some stage writes. */
    WS_ROUTE_COUNT  /* The number of elements, passed once so that the stages test it once. */
} ws_route_kind;

/* How an argument of a stage gets there. */
typedef struct ws_route {
    ws_route_kind kind;
    uint32_t index; /* Of the range or the count. */
} ws_route;

typedef struct ws_fused_range {
    const ws_span *span;
    uint32_t stage; /* Its first use, which gives its elements their type. */
    uint32_t argument;
    bool is_read; /* Whether what it holds beforehand matters. */
} ws_fused_range;

typedef struct ws_fused_count {
    size_t size;
    void *value;
} ws_fused_count;

typedef struct ws_fusion_layout {
    ws_command *const *stages;
    size_t stage_count;
    size_t first_routes[WS_FUSION_MAX_STAGES];
    WS_ARRAY(ws_route) routes;
    WS_ARRAY(ws_fused_range) ranges;
    WS_ARRAY(ws_fused_count) counts;
    ws_key key; /* Of all that decides the source. */
} ws_fusion_layout;

/* Why a launch can be fused with nothing, or NULL. */
const char *ws_fusion_obstacle(const ws_command *command);

/* Why these launches, which have no such obstacle, cannot follow each other in one kernel, or NULL.
 * It compares each of the first `split` with each of the rest. */
const char *ws_fusion_conflict(ws_command *const *stages, size_t split, size_t count);

/* Borrows the stages. Free the layout after a failure too. */
ws_status ws_fusion_layout_create(ws_command *const *stages, size_t count,
                                  ws_fusion_layout *layout);
void ws_fusion_layout_free(ws_fusion_layout *layout);

/* The stored launch of `kernel`, which was compiled for this layout. */
ws_status ws_fusion_launch(const ws_fusion_layout *layout, ws_kernel *kernel, ws_command **stored);

static inline const ws_recipe *ws_recipe_of(const ws_command *launch)
{
    return ((const ws_kernel *)launch->launch.kernel)->recipe;
}

static inline ws_route ws_route_of(const ws_fusion_layout *layout, size_t stage, size_t argument)
{
    return layout->routes.items[layout->first_routes[stage] + argument];
}

#endif
