/* What a ws_kernel is, for the layers that launch one. Immutable once made. */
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
};

#endif
