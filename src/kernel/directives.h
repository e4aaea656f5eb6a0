/* Finding the places where C source names a header.
 *
 * This is no preprocessor. It follows no conditions and may report what stands in a comment or a
 * string, because a name too many costs one look at the disk and a name too few gives stale code.
 */
#ifndef WS_KERNEL_DIRECTIVES_H
#define WS_KERNEL_DIRECTIVES_H

#include "base/status.h"

typedef struct ws_directive {
    const char *name; /* NULL if a macro supplies it. */
    bool is_quoted;
    bool is_test; /* __has_include, which reads no file. */
    bool is_next; /* A form that goes on searching past the first match. */
} ws_directive;

typedef ws_status (*ws_directive_visitor)(void *context, const ws_directive *directive);

/* Stops at the visitor's first failure. */
ws_status ws_scan_directives(const char *text, size_t size, ws_directive_visitor visit,
                             void *context);

#endif
