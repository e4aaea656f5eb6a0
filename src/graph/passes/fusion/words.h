/* Walking over C++ that has not been preprocessed. All text ends in NUL. */
#ifndef WS_GRAPH_PASSES_FUSION_WORDS_H
#define WS_GRAPH_PASSES_FUSION_WORDS_H

#include <stdbool.h>
#include <stddef.h>

typedef struct ws_name {
    const char *start;
    size_t length;
} ws_name;

/* The identifier that starts here; of no length if there is none. */
ws_name ws_name_at(const char *text);
bool ws_name_is(ws_name word, const char *spelling);

/* Passes blanks, comments and continued lines, and stops at the end of a line. */
const char *ws_skip_blanks(const char *text);

/* Passes an identifier, a number, a literal or one character. */
const char *ws_skip_token(const char *text);

/* The macro of prelude.cuh that takes its place in a stage, or NULL. */
const char *ws_name_stand_in(ws_name word);

/* Whether it is a function that every kernel has without a header, and that programs overload. */
bool ws_name_is_builtin(ws_name word);

/* Whether it stands for something that may not work on the address of a local variable, or
 * when the threads of a block take different paths. */
bool ws_name_needs_real_address(ws_name word);

#endif
