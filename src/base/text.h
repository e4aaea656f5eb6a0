/* A growing string, or run of bytes. All zero is an empty one.
 *
 * A failure sticks, so append freely and check `status` once at the end. After any append that
 * succeeded, a NUL follows the content. */
#ifndef WS_BASE_TEXT_H
#define WS_BASE_TEXT_H

#include <string.h>

#include "base/status.h"

typedef struct ws_text {
    char *items;
    size_t count;
    size_t capacity;
    ws_status status;
} ws_text;

ws_status ws_text_append(ws_text *text, const void *data, size_t size);
ws_status ws_text_print(ws_text *text, const char *format, ...) WS_PRINTF(2, 3);
void ws_text_free(ws_text *text);

static inline bool ws_starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

#endif
