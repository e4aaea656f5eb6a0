#include "base/text.h"

#include <stdio.h>
#include <string.h>

#include "base/array.h"

static bool make_room(ws_text *text, size_t size)
{
    if (text->status == WS_OK)
        text->status = ws_array_reserve(text, size + 1);
    return text->status == WS_OK;
}

ws_status ws_text_append(ws_text *text, const void *data, size_t size)
{
    if (make_room(text, size)) {
        if (size)
            memcpy(text->items + text->count, data, size);
        text->count += size;
        text->items[text->count] = '\0';
    }
    return text->status;
}

ws_status ws_text_print(ws_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    if (length < 0)
        text->status = ws_fail(WS_OVER_LIMIT, "a formatted text is too long");
    if (make_room(text, (size_t)length)) {
        va_start(arguments, format);
        vsnprintf(text->items + text->count, (size_t)length + 1, format, arguments);
        va_end(arguments);
        text->count += (size_t)length;
    }
    return text->status;
}

void ws_text_free(ws_text *text)
{
    ws_free(text->items);
    *text = (ws_text){0};
}
