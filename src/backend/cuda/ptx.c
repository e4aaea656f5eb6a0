#include "backend/cuda/ptx.h"

#include <ctype.h>
#include <string.h>

#include "base/hash.h"
#include "base/map.h"
#include "base/text.h"

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$%"

bool ws_ptx_name_is_compilers(const char *name)
{
    return ws_starts_with(name, "$str") || ws_starts_with(name, "__cudart") ||
           ws_starts_with(name, "__unnamed_");
}

/* A state space that follows a letter is part of an instruction, and one after .ptr of a parameter.
 */
static bool begins_declaration(const char *ptx, const char *word, const char *previous)
{
    return (ws_starts_with(word, ".global") || ws_starts_with(word, ".const")) &&
           (word == ptx || !isalnum((unsigned char)word[-1])) && !ws_starts_with(previous, ".ptr");
}

bool ws_ptx_uses_variables(const char *ptx)
{
    ws_map declared = {0};
    bool is_declaring = false;
    bool found = false;
    const char *previous = "";
    for (const char *at = ptx; *at && !found;) {
        size_t length = (*at == '.') + strspn(at + (*at == '.'), WORD_CHARACTERS);
        is_declaring = *at != ';' && (is_declaring || begins_declaration(ptx, at, previous));
        if (length && *at != '.' && !isdigit((unsigned char)*at) && !ws_ptx_name_is_compilers(at)) {
            uint64_t name = ws_hash(at, length);
            found = ws_map_get(&declared, name) != WS_MAP_ABSENT ||
                    (is_declaring && ws_map_add(&declared, name, 0) != WS_OK);
        }
        previous = length ? at : previous;
        at += length ? length : 1;
    }
    ws_map_free(&declared);
    return found;
}
