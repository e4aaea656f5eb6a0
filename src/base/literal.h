/* Where a literal of C++ ends, for every scanner of source text. All text ends in NUL. */
#ifndef WS_BASE_LITERAL_H
#define WS_BASE_LITERAL_H

#include <stdbool.h>

bool ws_continues_word(char letter);

/* `text` is at the start of a token. Gives the end of the number, character or string that is
 * there, or `text` if none is. Only a raw string is taken with its prefix.
 *
 * A quote that is never closed, as in the text of an #error, ends with its line. */
const char *ws_skip_literal(const char *text);

/* Whether the token here is a string such as R"tag(...)tag" or u8R"(...)". */
bool ws_is_raw_string(const char *text);

#endif
