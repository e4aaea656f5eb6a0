/* A list of strings in one ws_text, each followed by a NUL. A string may be empty. */
#ifndef WS_BASE_WORD_LIST_H
#define WS_BASE_WORD_LIST_H

#include "base/array.h"
#include "base/text.h"

typedef WS_ARRAY(const char *) ws_string_array;

/* Appends one formatted word, and gives the list's status. It evaluates `list` twice. */
#define ws_add_word(list, ...) (ws_text_print(list, __VA_ARGS__), ws_text_append(list, "", 1))

/* The word after `word`, or the first if that is NULL; NULL after the last. */
static inline const char *ws_next_word(const ws_text *list, const char *word)
{
    size_t at = word ? (size_t)(word - list->items) + strlen(word) + 1 : 0;
    return at < list->count ? list->items + at : NULL;
}

/* Appends a pointer to each word, which lasts until the list changes. */
static inline ws_status ws_split_words(const ws_text *list, ws_string_array *words)
{
    WS_TRY(list->status);
    for (const char *word = NULL; (word = ws_next_word(list, word));)
        WS_TRY(ws_array_push(words, word));
    return WS_OK;
}

#endif
