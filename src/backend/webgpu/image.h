/* What the WGSL compiler answers, and the disk store keeps. It is one ws_wgsl_image, then
 * `field_count` of ws_scalar_field, then a text and a NUL. The text is WGSL that is known to build,
 * or the message if `status` is not WS_OK. */
#ifndef WS_BACKEND_WEBGPU_IMAGE_H
#define WS_BACKEND_WEBGPU_IMAGE_H

#include "backend/bindings.h"
#include "base/text.h"

enum {
    WS_WGSL_IMAGE_VERSION = 1,
    WS_WGSL_NAME_BYTES = 60,
    /* The compiler's stack. What builds on it is built again on one with room to spare. */
    WS_WGSL_STACK_BYTES = 8 << 20
};

typedef struct ws_wgsl_binding {
    uint64_t least_size; /* 0 if the entry does not use it. */
    bool is_read_only;
    bool is_written;
    bool is_uniform;
    char name[WS_WGSL_NAME_BYTES + 1];
} ws_wgsl_binding;

typedef struct ws_wgsl_image {
    uint32_t version;
    ws_status status;
    ws_dim3 block;
    uint32_t shared_bytes;
    uint32_t scalar_bytes; /* Of the uniform after the bindings, with its padding; 0 for none. */
    uint32_t field_count;
    uint32_t binding_count;
    ws_wgsl_binding bindings[WS_MAX_BINDINGS];
} ws_wgsl_image;

/* Checks that nothing in an image leads outside it, and gives its text; or NULL. */
const char *ws_wgpu_image_text(const ws_text *image);

#endif
