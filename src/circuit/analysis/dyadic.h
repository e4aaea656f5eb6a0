/* Exact numbers of the form m * 2^e, with m a natural number of any size.
 *
 * GMP aborts when it cannot allocate, and its products, quotients and conversions allocate for long
 * operands. So only its single-pass functions are used here, on memory of our own. */
#ifndef WS_ANALYSIS_DYADIC_H
#define WS_ANALYSIS_DYADIC_H

#include <gmp.h>

#include "base/array.h"

/* All zero is the number 0. In any other number, m is odd. */
typedef struct ws_dyadic {
    mp_limb_t *limbs;
    uint32_t size;
    uint32_t capacity; /* 0 if the limbs are borrowed. */
    int64_t exponent;
} ws_dyadic;

/* Scratch space, and the account of the limbs that numbers hold. */
typedef struct ws_arithmetic {
    WS_ARRAY(mp_limb_t) scratch;
    size_t bytes;
    size_t max_bytes;
} ws_arithmetic;

/* It owns no memory, until it is an operation's target. */
ws_dyadic ws_power_of_two(int64_t exponent);

/* Leaves 0. */
void ws_dyadic_free(ws_arithmetic *arithmetic, ws_dyadic *number);

/* The least n for which the number is below 2^n; 0 for the number 0. */
int64_t ws_dyadic_bits(const ws_dyadic *number);

bool ws_dyadic_exceeds_one(const ws_dyadic *number);

/* Each changes `target`, which is not `operand`. */
ws_status ws_dyadic_set(ws_arithmetic *arithmetic, ws_dyadic *target, const ws_dyadic *operand);
ws_status ws_dyadic_add(ws_arithmetic *arithmetic, ws_dyadic *target, const ws_dyadic *operand);
ws_status ws_dyadic_multiply(ws_arithmetic *arithmetic, ws_dyadic *target,
                             const ws_dyadic *operand);

/* The operand is at most the target. */
ws_status ws_dyadic_subtract(ws_arithmetic *arithmetic, ws_dyadic *target,
                             const ws_dyadic *operand);

/* Neither is 0, and the quotient is a number of this form. */
ws_status ws_dyadic_divide(ws_arithmetic *arithmetic, ws_dyadic *target, const ws_dyadic *operand);

/* Writes a whole number in base 10 or 16. WS_INVALID if it and its NUL do not fit. */
ws_status ws_dyadic_print(ws_arithmetic *arithmetic, const ws_dyadic *number, int base, char *text,
                          size_t capacity);

#endif
