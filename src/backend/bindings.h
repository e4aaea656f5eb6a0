/* For back ends that bind buffers: the n-th buffer of a launch is binding n, and its scalars are
 * packed into one block. */
#ifndef WS_BACKEND_BINDINGS_H
#define WS_BACKEND_BINDINGS_H

#include "command/command.h"

enum { WS_MAX_BINDINGS = 64, WS_MAX_SCALAR_BYTES = 4096 };

typedef struct ws_binding {
    const char *name;  /* For messages, or NULL. */
    size_t least_size; /* With one element of an array that has no length. */
    bool is_read_only; /* As declared. */
    bool is_written;   /* The entry is known to store to it, so a read mark is an error. */
    bool is_uniform;   /* A uniform buffer, which has limits of its own. */
    bool rounds_up;    /* A range's last bytes may be read as one whole word of four. */
} ws_binding;

/* One number in the scalar block. A vector is one for each component. */
typedef struct ws_scalar_field {
    uint32_t offset;
    uint32_t size;
    bool is_float;
} ws_scalar_field;

/* What a function takes. The core checks every launch against it. */
typedef struct ws_signature {
    /* Bindings 0 to `binding_count` - 1, without the scalars'. A gap is all zero: a launch passes a
     * buffer for it, which the back end leaves unbound. */
    const ws_binding *bindings;
    uint32_t binding_count;
    uint32_t scalar_bytes;        /* Up to the end of the last field; 0 if it takes none. */
    uint32_t padded_scalar_bytes; /* With the padding after that, which a launch may pass too. */
    /* The last binding may be given as scalars instead, because the language cannot tell them from
     * a buffer. `scalar_bytes` is then 0, and the scalars have at least the binding's `least_size`.
     */
    bool last_may_be_scalars;
    const ws_scalar_field *fields; /* By offset. NULL if the back end cannot tell. */
    uint32_t field_count;
    ws_dim3 block; /* The workgroup size, or all zero if each launch chooses it. */
} ws_signature;

/* A launch as such a back end needs it. The spans are borrowed from the launch, and each has a
 * `handle` and a size above 0. */
typedef struct ws_bound_launch {
    const ws_span *buffers[WS_MAX_BINDINGS];
    uint32_t buffer_count;
    uint32_t scalar_bytes; /* Zeros follow, up to the next multiple of 16. */
    _Alignas(16) unsigned char scalars[WS_MAX_SCALAR_BYTES];
} ws_bound_launch;

/* For a launch that the core has checked. */
void ws_bind_launch(const ws_launch_command *launch, ws_bound_launch *bound);

static inline bool ws_argument_is_buffer(const ws_argument *argument)
{
    return argument->kind >= WS_ARG_READ;
}

/* Where a scalar goes in a block that has `used` bytes so far. */
size_t ws_scalar_offset(size_t used, size_t size);

/* A new `address` for a ws_allocation that has none. It is aligned to 256, and the range neither
 * overlaps nor touches host memory or another such range. */
char *ws_make_up_address(size_t size);

#endif
