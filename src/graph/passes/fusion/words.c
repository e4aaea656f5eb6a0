#include "graph/passes/fusion/words.h"

#include <ctype.h>
#include <string.h>

#include "base/literal.h"
#include "base/memory.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

ws_name ws_name_at(const char *text)
{
    return (ws_name){text, isdigit((unsigned char)*text) ? 0 : strspn(text, LETTERS)};
}

static bool starts_with(ws_name word, const char *start)
{
    return word.length >= strlen(start) && memcmp(word.start, start, strlen(start)) == 0;
}

static bool starts_with_any(ws_name word, const char *const *starts, size_t count)
{
    for (size_t index = 0; index < count; index++)
        if (starts_with(word, starts[index]))
            return true;
    return false;
}

bool ws_name_is(ws_name word, const char *spelling)
{
    return word.length == strlen(spelling) && starts_with(word, spelling);
}

/* The length of the backslash and line ending that are here, or 0. */
static size_t continuation(const char *text)
{
    if (*text != '\\')
        return 0;
    size_t length = 1 + (text[1] == '\r');
    return text[length] == '\n' ? length + 1 : 0;
}

const char *ws_skip_blanks(const char *text)
{
    for (;;) {
        text += strspn(text, " \t\r\f\v");
        if (continuation(text)) {
            text += continuation(text);
        } else if (text[0] == '/' && text[1] == '*') {
            const char *close = strstr(text + 2, "*/");
            text = close ? close + 2 : text + strlen(text);
        } else if (text[0] == '/' && text[1] == '/') {
            while (*text && *text != '\n')
                text += WS_MAX(continuation(text), 1);
        } else {
            return text;
        }
    }
}

const char *ws_skip_token(const char *text)
{
    const char *end = ws_skip_literal(text);
    return end != text ? end : text + WS_MAX(ws_name_at(text).length, 1);
}

static const char *skip_to_token(const char *text)
{
    while (*(text = ws_skip_blanks(text)) == '\n')
        text++;
    return text;
}

const char *ws_skip_kernel(const char *text, ws_name *name)
{
    size_t depth = 0;
    *name = (ws_name){text, 0};
    for (; *(text = skip_to_token(text)) && (depth || *text != ';'); text = ws_skip_token(text)) {
        ws_name word = ws_name_at(text);
        if (!depth && word.length && *skip_to_token(text + word.length) == '(')
            *name = word;

        if (*text == '(' || *text == '{')
            depth++;
        else if (depth && (*text == ')' || *text == '}') && --depth == 0 && *text == '}')
            break;
    }
    return text;
}

static bool is_among(ws_name word, const char *list)
{
    for (; *list; list += strcspn(list, " ") + 1)
        if (strcspn(list, " ") == word.length && memcmp(list, word.start, word.length) == 0)
            return true;
    return false;
}

const char *ws_name_stand_in(ws_name word)
{
    static const char *const pairs[][2] = {{"__global__", "__WS_STAGE"},
                                           {"__launch_bounds__", "__WS_IGNORE"},
                                           {"__maxnreg__", "__WS_IGNORE"},
                                           {"__grid_constant__", "__WS_NOTHING"},
                                           {"__ldg", "__WS_LOAD"}};
    for (size_t index = 0; index < WS_COUNT_OF(pairs); index++)
        if (ws_name_is(word, pairs[index][0]))
            return pairs[index][1];
    return NULL;
}

bool ws_name_is_builtin(ws_name word)
{
    static const char plain[] = "abs min max isnan isinf isfinite signbit make_float2 make_float3 "
                                "make_float4 make_int2 make_int3 make_int4 make_uint2 make_uint3 "
                                "make_uint4 make_double2 make_uchar4 ";
    /* Each also has a form that ends in f. */
    static const char maths[] =
        "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh cospi erf erfc exp "
        "exp10 "
        "exp2 expm1 fabs fdim floor fma fmax fmin fmod frexp hypot ldexp lgamma log log10 log1p "
        "log2 "
        "logb lrint lround modf nearbyint nextafter normcdf pow rcbrt remainder rhypot rint round "
        "rsqrt scalbn sin sincos sinh sinpi sqrt tan tanh tgamma trunc ";
    return is_among(word, plain) || is_among(word, maths) ||
           (word.start[word.length - 1] == 'f' &&
            is_among((ws_name){word.start, word.length - 1}, maths));
}

ws_name ws_name_overloaded_after(ws_name type)
{
    static const char rare[] =
        "cyl_bessel_i0 cyl_bessel_i1 erfcinv erfcx erfinv fdivide ilogb j0 j1 jn labs llabs llmax "
        "llmin llrint llround norm3d norm4d normcdfinv remquo rnorm3d rnorm4d scalbln sincospi "
        "ullmax ullmin umax umin y0 y1 yn ";
    ws_name name = ws_name_at(skip_to_token(type.start + type.length));
    const char *end = name.start + name.length;
    if (name.length < 2 || *skip_to_token(end) != '(' || is_among(type, "return else do "))
        return (ws_name){name.start, 0};

    bool is_intrinsic = starts_with(name, "__") && end[-1] != '_';
    bool is_rare = is_among(name, rare) ||
                   (end[-1] == 'f' && is_among((ws_name){name.start, name.length - 1}, rare));
    return (ws_name){name.start, is_intrinsic || is_rare ? name.length : 0};
}

bool ws_name_needs_real_address(ws_name word)
{
    static const char *const starts[] = {"atomic", "__nv_atomic", "__asm",  "__ldc",     "__ldlu",
                                         "__stc",  "__stw",       "__cvta", "__isGlobal"};
    return starts_with_any(word, starts, WS_COUNT_OF(starts)) ||
           is_among(word, "asm volatile uintptr_t intptr_t cub cuda thrust cooperative_groups ");
}

bool ws_token_needs_own_kernel(const char *text)
{
    static const char *const starts[] = {"__sync", "__shfl",   "__ballot",  "__any_",
                                         "__all_", "__match_", "__reduce_", "__activemask"};
    static const char *const instructions[] = {"exit;",  "bar.",   "barrier.",    "shfl.", "vote.",
                                               "match.", "redux.", "activemask.", ".nc."};
    if (*text != '"' && !ws_is_raw_string(text)) {
        ws_name word = ws_name_at(text);
        return starts_with_any(word, starts, WS_COUNT_OF(starts)) ||
               is_among(word, "sync tiled_partition coalesced_threads WarpReduce WarpScan ");
    }

    for (const char *end = ws_skip_literal(text); text < end; text++)
        if (starts_with_any((ws_name){text, (size_t)(end - text)}, instructions,
                            WS_COUNT_OF(instructions)))
            return true;
    return false;
}

bool ws_pragma_is_harmless(const char *text)
{
    static const char *const starts[] = {"nv_diag", "diag_"};
    ws_name word = ws_name_at(ws_skip_blanks(text));
    if (is_among(word, "GCC clang "))
        word = ws_name_at(ws_skip_blanks(word.start + word.length));
    return starts_with_any(word, starts, WS_COUNT_OF(starts)) ||
           is_among(word, "once unroll nounroll diagnostic message region endregion "
                          "nv_exec_check_disable hd_warning_disable ");
}
