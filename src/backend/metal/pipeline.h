/* From source to a pipeline. The back end's `function` is a ws_metal_function. Functions here that
 * take or give an id run inside their caller's pool. */
#ifndef WS_BACKEND_METAL_PIPELINE_H
#define WS_BACKEND_METAL_PIPELINE_H

#include "backend/constant.h"
#include "backend/metal/device.h"
#include "backend/metal/source.h"
#include "base/array.h"

/* What Metal's validation asks of a bound buffer. All zero in a gap. */
typedef struct ws_metal_slot {
    size_t size;
    size_t alignment;
} ws_metal_slot;

typedef struct ws_metal_function {
    ws_id pipeline;
    ws_signature layout;
    ws_binding bindings[WS_METAL_BUFFER_SLOTS];
    ws_metal_slot slots[WS_METAL_BUFFER_SLOTS];
    WS_ARRAY(ws_scalar_field) fields;
    bool takes_shared; /* It has a [[threadgroup(0)]] argument. */
    bool needs_shared; /* And uses it. */
    size_t static_shared_bytes;
    uint32_t max_block_threads;
} ws_metal_function;

/* pipeline.c */

ws_status ws_metal_build_pipeline(void *device, ws_pipeline_build *build, void **function);
void ws_metal_describe_function(const void *function, ws_function_facts *facts);
void ws_metal_destroy_function(void *device, void *function);

/* library.c: gives the entry as an id<MTLFunction> that the caller owns. */

ws_status ws_metal_new_entry(ws_id device, ws_pipeline_build *build, ws_id *entry);

/* constants.c */

/* Makes an MTLFunctionConstantValues from the defines, which the caller owns, or nil if the
 * function has no constants. `unit` is NULL for a metallib. */
ws_status ws_metal_new_constants(const ws_kernel_source *source, const ws_metal_unit *unit,
                                 ws_id function, ws_id *values);

typedef struct ws_metal_number {
    size_t type; /* An MTLDataType. */
    ws_constant_kind kind;
    uint32_t size;
} ws_metal_number;

/* NULL unless the type is a single number. */
const ws_metal_number *ws_metal_number_of(size_t type);

/* layout.c */

ws_status ws_metal_reflect(ws_id reflection, const char *name, ws_metal_function *function);
ws_status ws_metal_check_launch(void *device, const ws_launch_command *launch);

/* archive.c: Metal reads and writes binary archives only as files. */

typedef struct ws_metal_archive {
    ws_id archive;
    ws_text path; /* In a folder of its own, which lasts as long as the archive. */
} ws_metal_archive;

/* NULL `bytes` makes an empty one. Close it after a failure too. */
ws_status ws_metal_archive_open(ws_id device, const void *bytes, size_t size,
                                ws_metal_archive *archive);
ws_status ws_metal_archive_save(ws_metal_archive *archive, ws_id descriptor, ws_text *bytes);
void ws_metal_archive_close(ws_metal_archive *archive);

#endif
