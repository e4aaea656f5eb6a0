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

/* `text` is just past __global__. Gives the kernel's name, and the end of its body if it has one.
 */
const char *ws_skip_kernel(const char *text, ws_name *name);

/* The macro of prelude.cuh that takes its place in a stage, or NULL. */
const char *ws_name_stand_in(ws_name word);

/* Whether it is a function that every kernel has without a header, and that programs overload. */
bool ws_name_is_builtin(ws_name word);

/* The intrinsic or rarer built-in function that is declared with `type` as its result, or a name of
 * no length. A mere use of such a name may be a variable, or need a header that comes later. */
ws_name ws_name_overloaded_after(ws_name type);

/* Whether it stands for something that may not work on the address of a local variable. */
bool ws_name_needs_real_address(ws_name word);

/* Whether the token here, a name or assembly text, works only in a kernel of its own: it meets
 * other threads, which must really have ended if they returned, ends the thread, or may read stale
 * data. */
bool ws_token_needs_own_kernel(const char *text);

/* Whether the pragma whose words start here leaves the meaning of later code alone. */
bool ws_pragma_is_harmless(const char *text);

#endif
