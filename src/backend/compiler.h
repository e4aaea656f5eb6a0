/* A back end's compiler. It needs no device, and any thread may call it. */
#ifndef WS_BACKEND_COMPILER_H
#define WS_BACKEND_COMPILER_H

#include <string.h>
#include <warmstart/kernel.h>

#include "base/text.h"

/* Windows editors start a file with this. The loader takes it off a source, but not a header. */
#define WS_BYTE_ORDER_MARK "\xef\xbb\xbf"

static inline size_t ws_byte_order_mark_size(const char *text)
{
    size_t size = strlen(WS_BYTE_ORDER_MARK);
    return strncmp(text, WS_BYTE_ORDER_MARK, size) == 0 ? size : 0;
}

/* Checked by the loader: the language is known, and the code has been read. */
typedef struct ws_compile_request {
    /* `code` is followed by a NUL that `code_size` leaves out; `name` and `entry` are never NULL.
     * `path` is where the code was read from, or NULL. */
    const ws_kernel_source *source;
    const char *target; /* Such as "sm_90": `source->target`, or the device's if that is NULL. */
} ws_compile_request;

/* The caller frees each text, after a failure too. */
typedef struct ws_compile_result {
    ws_text image;  /* What the back end's `load_module` takes. */
    ws_text symbol; /* What its `find_function` takes: the entry's lowered name. */
    ws_text log;    /* Warnings. */
    /* The path of each header file that was read, each followed by a NUL, where the compiler can
     * tell. Those of the compiler itself are left out: its identity covers them. */
    ws_text included;
    bool lists_included;
    /* The compiler's own headers that were read, by the names that #include takes, each followed by
     * a NUL. A file of such a name that appears in an include folder would be read instead. */
    ws_text own_included;
} ws_compile_result;

typedef struct ws_compiler {
    const char *name;

    /* A digest that changes whenever the compiler could write other code. It does not load or run
     * the compiler, because a cache hit needs it. WS_UNAVAILABLE says what is missing. */
    ws_status (*identify)(ws_key *identity);

    /* Optional. The target of a compiler that has no other. */
    void (*name_only_target)(char *target, size_t size);

    /* WS_COMPILE_ERROR leaves the whole log as the message. WS_NOT_FOUND if there is no such entry.
     */
    ws_status (*compile)(const ws_compile_request *request, ws_compile_result *result);

    /* For code in a binary language of the back end's, which is its own image, this gives the
     * entry's symbol. */
    ws_status (*inspect)(const ws_kernel_source *source, ws_text *symbol);
} ws_compiler;

static inline void ws_compile_result_free(ws_compile_result *result)
{
    ws_text_free(&result->image);
    ws_text_free(&result->symbol);
    ws_text_free(&result->log);
    ws_text_free(&result->included);
    ws_text_free(&result->own_included);
    result->lists_included = false;
}

#endif
