#include "circuit/analysis/dyadic.h"

#include <string.h>

#include "circuit/analysis/digits.h"

enum { LIMB_BITS = GMP_NUMB_BITS, DECIMAL = 10, HEXADECIMAL = 16, HEX_DIGIT_BITS = 4 };
_Static_assert(GMP_NAIL_BITS == 0, "every bit of a limb is a digit");

ws_dyadic ws_power_of_two(int64_t exponent)
{
    static const mp_limb_t one = 1;
    return (ws_dyadic){.limbs = (mp_limb_t *)&one, .size = 1, .exponent = exponent};
}

void ws_dyadic_free(ws_arithmetic *arithmetic, ws_dyadic *number)
{
    if (number->capacity)
        ws_free(number->limbs);
    arithmetic->bytes -= number->capacity * sizeof(mp_limb_t);
    *number = (ws_dyadic){0};
}

int64_t ws_dyadic_bits(const ws_dyadic *number)
{
    if (!number->size)
        return 0;
    return number->exponent + (int64_t)mpn_sizeinbase(number->limbs, number->size, 2);
}

static bool is_power_of_two(const ws_dyadic *number)
{
    return number->size == 1 && number->limbs[0] == 1;
}

bool ws_dyadic_exceeds_one(const ws_dyadic *number)
{
    return ws_dyadic_bits(number) > (is_power_of_two(number) ? 1 : 0);
}

/* Zeroed. */
static mp_limb_t *take_scratch(ws_arithmetic *arithmetic, size_t size)
{
    if (ws_array_reserve(&arithmetic->scratch, size) != WS_OK)
        return NULL;
    return memset(arithmetic->scratch.items, 0, size * sizeof(mp_limb_t));
}

/* The old value is lost. */
static ws_status make_room(ws_arithmetic *arithmetic, ws_dyadic *number, size_t size)
{
    if (size <= number->capacity)
        return WS_OK;

    ws_dyadic_free(arithmetic, number);
    if (size * sizeof(mp_limb_t) > arithmetic->max_bytes - arithmetic->bytes)
        return ws_fail(WS_OVER_LIMIT, "the count's numbers need more than the limit of %zu bytes",
                       arithmetic->max_bytes);
    number->limbs = ws_reallocate(NULL, size, sizeof(mp_limb_t));
    if (!number->limbs)
        return WS_NO_MEMORY;

    number->capacity = (uint32_t)size;
    arithmetic->bytes += size * sizeof(mp_limb_t);
    return WS_OK;
}

/* Sets the target to limbs * 2^exponent, less the zeros at both ends. */
static ws_status store(ws_arithmetic *arithmetic, ws_dyadic *target, const mp_limb_t *limbs,
                       size_t size, int64_t exponent)
{
    while (size && !limbs[size - 1])
        size--;
    if (!size) {
        ws_dyadic_free(arithmetic, target);
        return WS_OK;
    }
    for (; !*limbs; limbs++, size--)
        exponent += LIMB_BITS;

    WS_TRY(make_room(arithmetic, target, size));
    unsigned zeros = (unsigned)__builtin_ctzll(*limbs);
    if (zeros)
        mpn_rshift(target->limbs, limbs, (mp_size_t)size, zeros);
    else
        memcpy(target->limbs, limbs, size * sizeof *limbs);
    target->size = (uint32_t)size - !target->limbs[size - 1];
    target->exponent = exponent + zeros;
    return WS_OK;
}

/* How many limbs `align` may write. */
static size_t aligned_size(const ws_dyadic *number, int64_t exponent)
{
    return (size_t)(number->exponent - exponent) / LIMB_BITS + number->size + 1;
}

/* Writes number / 2^exponent, which is whole and not 0, into zeroed limbs. */
static void align(mp_limb_t *limbs, const ws_dyadic *number, int64_t exponent)
{
    size_t shift = (size_t)(number->exponent - exponent);
    limbs += shift / LIMB_BITS;
    if (shift % LIMB_BITS)
        limbs[number->size] = mpn_lshift(limbs, number->limbs, number->size, shift % LIMB_BITS);
    else
        memcpy(limbs, number->limbs, number->size * sizeof *limbs);
}

ws_status ws_dyadic_set(ws_arithmetic *arithmetic, ws_dyadic *target, const ws_dyadic *operand)
{
    return store(arithmetic, target, operand->limbs, operand->size, operand->exponent);
}

static ws_status combine(ws_arithmetic *arithmetic, ws_dyadic *target, const ws_dyadic *operand,
                         bool subtract)
{
    if (!operand->size)
        return WS_OK;
    if (!target->size)
        return ws_dyadic_set(arithmetic, target, operand);

    /* Each aligned number leaves at least its top bit clear, so a sum has no carry out. */
    int64_t exponent = WS_MIN(target->exponent, operand->exponent);
    size_t size = WS_MAX(aligned_size(target, exponent), aligned_size(operand, exponent));
    mp_limb_t *limbs = take_scratch(arithmetic, 2 * size);
    if (!limbs)
        return WS_NO_MEMORY;

    align(limbs, target, exponent);
    align(limbs + size, operand, exponent);
    (subtract ? mpn_sub_n : mpn_add_n)(limbs, limbs, limbs + size, (mp_size_t)size);
    return store(arithmetic, target, limbs, size, exponent);
}

ws_status ws_dyadic_add(ws_arithmetic *arithmetic, ws_dyadic *target, const ws_dyadic *operand)
{
    return combine(arithmetic, target, operand, false);
}

ws_status ws_dyadic_subtract(ws_arithmetic *arithmetic, ws_dyadic *target, const ws_dyadic *operand)
{
    return combine(arithmetic, target, operand, true);
}

ws_status ws_dyadic_multiply(ws_arithmetic *arithmetic, ws_dyadic *target, const ws_dyadic *operand)
{
    if (!target->size || !operand->size) {
        ws_dyadic_free(arithmetic, target);
        return WS_OK;
    }
    if (is_power_of_two(operand)) {
        target->exponent += operand->exponent;
        return WS_OK;
    }

    const ws_dyadic *longer = target->size > operand->size ? target : operand;
    const ws_dyadic *shorter = longer == target ? operand : target;
    size_t size = (size_t)longer->size + shorter->size;
    mp_limb_t *limbs = take_scratch(arithmetic, size);
    if (!limbs)
        return WS_NO_MEMORY;

    for (size_t at = 0; at < shorter->size; at++)
        limbs[at + longer->size] =
            mpn_addmul_1(limbs + at, longer->limbs, longer->size, shorter->limbs[at]);
    return store(arithmetic, target, limbs, size, target->exponent + operand->exponent);
}

/* Modulo the limb's range. An odd number is its own inverse in the low three bits, and each of
 * Newton's steps doubles the bits that are right. */
static mp_limb_t invert_odd(mp_limb_t odd)
{
    mp_limb_t inverse = odd;
    while (inverse * odd != 1)
        inverse *= 2 - inverse * odd;
    return inverse;
}

/* With no remainder, the quotient follows from the low end: each of its limbs is the one multiple
 * of the divisor that clears the lowest limb left. */
ws_status ws_dyadic_divide(ws_arithmetic *arithmetic, ws_dyadic *target, const ws_dyadic *operand)
{
    size_t size = target->size - operand->size + 1;
    mp_limb_t *limbs = take_scratch(arithmetic, size);
    if (!limbs)
        return WS_NO_MEMORY;

    memcpy(limbs, target->limbs, size * sizeof *limbs);
    mp_limb_t inverse = invert_odd(operand->limbs[0]);
    for (size_t at = 0; at < size; at++) {
        mp_limb_t digit = limbs[at] * inverse;
        size_t width = WS_MIN(operand->size, size - at);
        mp_limb_t borrow = mpn_submul_1(limbs + at, operand->limbs, (mp_size_t)width, digit);
        mp_limb_t *rest = limbs + at + width;
        if (at + width < size)
            mpn_sub_1(rest, rest, (mp_size_t)(size - at - width), borrow);
        limbs[at] = digit;
    }
    return store(arithmetic, target, limbs, size, target->exponent - operand->exponent);
}

/* Writes the digits so that they end at `end`, and gives their start. It uses up the limbs. */
static char *write_digits(mp_limb_t *limbs, size_t size, unsigned base, char *end)
{
    mp_limb_t power = 1;
    int group_digits = 0;
    for (; power <= GMP_NUMB_MAX / DECIMAL; power *= DECIMAL)
        group_digits++;
    if (base == HEXADECIMAL)
        group_digits = LIMB_BITS / HEX_DIGIT_BITS;

    while (size) {
        mp_limb_t group;
        if (base == HEXADECIMAL) {
            group = *limbs++;
            size--;
        } else {
            group = mpn_divrem_1(limbs, 0, limbs, (mp_size_t)size, power);
        }
        while (size && !limbs[size - 1])
            size--;
        for (int digit = 0; digit < group_digits && (size || group); digit++, group /= base)
            *--end = "0123456789abcdef"[group % base];
    }
    return end;
}

ws_status ws_dyadic_print(ws_arithmetic *arithmetic, const ws_dyadic *number, int base, char *text,
                          size_t capacity)
{
    /* A digit holds over three bits, so three limbs of text have room for one limb's digits. */
    enum { TEXT_LIMBS = 3, FEWEST_LONG_LIMBS = 4096 };
    size_t size = number->size ? aligned_size(number, 0) : 1;
    mp_limb_t *limbs = take_scratch(arithmetic, size + TEXT_LIMBS * size);
    if (!limbs)
        return WS_NO_MEMORY;
    if (number->size)
        align(limbs, number, 0);

    char *end = (char *)(limbs + size + TEXT_LIMBS * size);
    char *start = end;
    if (base == DECIMAL && size >= FEWEST_LONG_LIMBS)
        WS_TRY(ws_write_long_decimal(limbs, size, &start));
    else
        start = write_digits(limbs, size, (unsigned)base, end);
    if (start == end)
        *--start = '0';

    size_t length = (size_t)(end - start);
    if (length >= capacity)
        return ws_fail(WS_INVALID, "the count and its NUL take %zu bytes, but `capacity` is %zu",
                       length + 1, capacity);
    memcpy(text, start, length);
    text[length] = '\0';
    return WS_OK;
}
