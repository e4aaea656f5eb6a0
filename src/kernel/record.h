/* Compiled code with all that it was made from: the data of a kernel's entry in the store.
 *
 * A record is its head, and then the image, a NUL, the symbol, a NUL and the dependencies. */
#ifndef WS_KERNEL_RECORD_H
#define WS_KERNEL_RECORD_H

#include <warmstart/store.h>

#include "kernel/dependencies.h"
#include "kernel/request.h"

typedef struct ws_record_head {
    char magic[8];
    uint32_t version;
    uint32_t symbol_size;
    uint64_t image_size;
    uint64_t dependencies_size;
    uint64_t compile_nanoseconds;
    uint64_t created; /* Nanoseconds since 1970. */
    ws_key compiler;  /* Zero if code was added where there was no compiler. */
    ws_key parts[WS_PART_COUNT];
} ws_record_head;

/* All zero is an empty one. */
typedef struct ws_record {
    const ws_record_head *head;
    size_t size;
    const void *image;
    const char *symbol;
    const char *dependencies;
    bool is_from_store; /* Tells how `head` was allocated. */
    bool is_fleeting;   /* Its dependencies are not fully known, so no cache may keep it. */
} ws_record;

typedef struct ws_record_contents {
    const void *image;
    size_t image_size;
    const char *symbol;
    const ws_text *dependencies;
    ws_key compiler;
    uint64_t compile_nanoseconds;
} ws_record_contents;

ws_status ws_record_create(ws_record *record, const ws_request *request,
                           const ws_record_contents *contents);

/* WS_BAD_INPUT if the entry is damaged or is not a record. */
ws_status ws_record_read(ws_record *record, ws_store *store, ws_key key);

void ws_record_free(ws_record *record);

/* How many parts of the key differ. `reason` gets the first of them, if there is one. */
size_t ws_record_compare(const ws_record *record, const ws_request *request, ws_reason *reason);

#endif
