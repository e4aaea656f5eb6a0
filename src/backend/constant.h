/* Reading a define, "NAME" or "NAME=VALUE", as the value of a shader's typed constant. */
#ifndef WS_BACKEND_CONSTANT_H
#define WS_BACKEND_CONSTANT_H

#include "base/status.h"

typedef enum ws_constant_kind {
    WS_CONSTANT_BOOL,
    WS_CONSTANT_SIGNED,
    WS_CONSTANT_UNSIGNED,
    WS_CONSTANT_FLOAT
} ws_constant_kind;

/* Gives the VALUE, which is "1" if there is none, and the length of the NAME. */
const char *ws_split_define(const char *define, size_t *name_length);

/* Whether a backslash ends it, blanks apart. In a #define, that would take in the next line. */
bool ws_continues_line(const char *define);

/* Whether the define's NAME is `name`, which may be NULL, or is `number` in decimal. */
bool ws_define_names(const char *define, const char *name, uint64_t number);

/* Writes the VALUE as `size` bytes: 1, 2, 4 or 8, and for a float at least 2. Integers are decimal,
 * or hexadecimal after 0x. The program's locale has no effect. WS_INVALID if it is not such a
 * number, or does not fit. */
ws_status ws_parse_constant(const char *define, ws_constant_kind kind, size_t size, void *bytes);

#endif
