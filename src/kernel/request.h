/* A caller's source, checked and read, with its key. */
#ifndef WS_KERNEL_REQUEST_H
#define WS_KERNEL_REQUEST_H

#include "backend/backend.h"
#include "base/array.h"

/* The key's parts are digested apart, so that a miss can tell which one changed. Stored. */
typedef enum ws_key_part {
    WS_PART_NAMES, /* The source's and the entry's. Requests that share these are a family. */
    WS_PART_CODE,
    WS_PART_MEMORY_HEADERS,
    WS_PART_DEFINES,
    WS_PART_OPTIONS,
    WS_PART_INCLUDE_DIRS,
    WS_PART_TARGET,
    WS_PART_COUNT
} ws_key_part;

typedef struct ws_request {
    /* As ws_compile_request has it. Folders that options named with -I are among `include_dirs`. */
    ws_kernel_source source;
    const char *target;
    bool language_is_assumed; /* Nothing told it, so it is CUDA C. */
    ws_key parts[WS_PART_COUNT];
    /* Of the parts. Header files and the compiler are not in it: an entry lists those, and is
     * checked against them. */
    ws_key key;
    WS_ARRAY(void *) owned;
} ws_request;

/* Checks and reads a source, whose entry may be missing. The request borrows from it. Free the
 * request after a failure too. */
ws_status ws_request_read(ws_request *request, const ws_kernel_source *source);

/* Reads a source, checks that it suits the back end, and computes the key. `device` may be NULL. */
ws_status ws_request_prepare(ws_request *request, const ws_kernel_source *source,
                             const ws_backend_table *backend, const ws_device *device);

/* Copies all that the request borrows from its source. */
ws_status ws_request_detach(ws_request *request);

void ws_request_free(ws_request *request);

/* If `options[*at]` is one of `flags`, which end with NULL, and has a value joined to it or in the
 * next word, gives that value and leaves `*at` on the last word used. */
const char *ws_option_value(const ws_kernel_source *source, size_t *at, const char *const *flags);

#endif
