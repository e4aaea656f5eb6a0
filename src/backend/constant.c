#include "backend/constant.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __APPLE__
#include <xlocale.h>
#endif

enum {
    HALF_FRACTION_BITS = 10,
    HALF_LEAST_EXPONENT = -14,
    HALF_INFINITY = 0x7c00,
    HALF_NAN = 0x7e00,
    HALF_SIGN = 0x8000
};

const char *ws_split_define(const char *define, size_t *name_length)
{
    *name_length = strcspn(define, "=");
    return define[*name_length] ? define + *name_length + 1 : "1";
}

bool ws_continues_line(const char *define)
{
    const char *last = strrchr(define, '\\');
    return last && !last[1 + strspn(last + 1, " \t\f\v")];
}

bool ws_define_names(const char *define, const char *name, uint64_t number)
{
    size_t length;
    ws_split_define(define, &length);
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, number);
    const char *wanted = isdigit((unsigned char)*define) ? digits : name;
    return wanted && strlen(wanted) == length && strncmp(define, wanted, length) == 0;
}

static bool read_bool(const char *text, uint64_t *bits)
{
    *bits = strcmp(text, "true") == 0 || strcmp(text, "1") == 0;
    return *bits || strcmp(text, "false") == 0 || strcmp(text, "0") == 0;
}

static bool read_integer(const char *text, bool is_signed, size_t size, uint64_t *bits)
{
    bool negative = *text == '-';
    text += negative || *text == '+';
    if (!isdigit((unsigned char)*text))
        return false;

    char *end;
    errno = 0;
    uint64_t magnitude = strtoull(text, &end, tolower((unsigned char)text[1]) == 'x' ? 16 : 10);
    uint64_t most = UINT64_MAX >> (64 - 8 * size + is_signed);
    if (negative)
        most = is_signed ? most + 1 : 0;
    *bits = negative ? 0 - magnitude : magnitude;
    return !*end && !errno && magnitude <= most;
}

/* Rounds to nearest, and a carry out of the fraction runs on into the exponent. */
static uint64_t half_bits(double value)
{
    uint64_t sign = signbit(value) ? HALF_SIGN : 0;
    if (!isfinite(value))
        return sign | (isnan(value) ? HALF_NAN : HALF_INFINITY);

    int exponent = fabs(value) < ldexp(1, HALF_LEAST_EXPONENT) ? HALF_LEAST_EXPONENT : ilogb(value);
    uint64_t bits = ((uint64_t)(exponent - HALF_LEAST_EXPONENT) << HALF_FRACTION_BITS) +
                    (uint64_t)rint(ldexp(fabs(value), HALF_FRACTION_BITS - exponent));
    return sign | (bits < HALF_INFINITY ? bits : HALF_INFINITY);
}

static bool read_float(const char *text, locale_t plain, size_t size, uint64_t *bits)
{
    char *end;
    errno = 0;
    double value = strtod_l(text, &end, plain);
    bool spells_infinity = isinf(value) && !errno;
    bool is_infinite = isinf(value);

    if (size == sizeof(double)) {
        memcpy(bits, &value, size);
    } else if (size == sizeof(float)) {
        float single = strtof_l(text, NULL, plain);
        uint32_t word;
        memcpy(&word, &single, size);
        *bits = word;
        is_infinite = isinf(single);
    } else {
        *bits = half_bits(value);
        is_infinite = (*bits & ~(uint64_t)HALF_SIGN) == HALF_INFINITY;
    }
    return end != text && !*end && is_infinite == spells_infinity;
}

ws_status ws_parse_constant(const char *define, ws_constant_kind kind, size_t size, void *bytes)
{
    size_t length;
    const char *text = ws_split_define(define, &length);
    uint64_t bits = 0;
    bool fits;
    if (kind == WS_CONSTANT_FLOAT) {
        locale_t plain = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0);
        if (!plain)
            return ws_fail(WS_NO_MEMORY, "out of host memory for a locale");
        fits = read_float(text, plain, size, &bits);
        freelocale(plain);
    } else {
        fits = kind == WS_CONSTANT_BOOL
                   ? read_bool(text, &bits)
                   : read_integer(text, kind == WS_CONSTANT_SIGNED, size, &bits);
    }

    if (!fits && kind == WS_CONSTANT_BOOL)
        return ws_fail(WS_INVALID, "the constant %.*s is true, false, 1 or 0, not \"%s\"",
                       (int)length, define, text);
    if (!fits)
        return ws_fail(WS_INVALID, "the constant %.*s is of type %c%zu, which cannot hold \"%s\"",
                       (int)length, define, "biuf"[kind], 8 * size, text);

    size_t unused = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 0 : sizeof bits - size;
    memcpy(bytes, (const char *)&bits + unused, size);
    return WS_OK;
}
