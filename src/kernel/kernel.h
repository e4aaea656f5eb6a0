/* What a ws_kernel is, for the layers that launch one. What they read is immutable once made. */
#ifndef WS_KERNEL_KERNEL_H
#define WS_KERNEL_KERNEL_H

#include "backend/module.h"
#include "base/object.h"

struct ws_kernel {
    ws_object object;
    ws_device *device;
    void *module;   /* The back end's; NULL unless the kernel was loaded from an image. */
    void *function; /* The back end's. */
    ws_function_facts facts;
    char *name;
    size_t code_bytes;
    struct ws_recipe *recipe; /* NULL unless it was compiled from source; see recipe.h. */

    /* The cache's own; see references.h. The two counts are under the cache lock. */
    ws_key request; /* The key of what it was loaded from, or zero. */
    struct ws_lane_count *_Atomic lane_counts;
    size_t spreads;
    size_t cache_entries;
};

/* Loads an image on the device, and makes room for it there if need be. */
ws_status ws_kernel_from_image(ws_device *device, const void *image, size_t size,
                               const char *symbol, const char *name, ws_kernel **kernel);

/* Likewise, where the device's driver compiles. */
ws_status ws_kernel_from_pipeline(ws_device *device, ws_pipeline_build *build, ws_kernel **kernel);

#endif
