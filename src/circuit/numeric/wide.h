/* Numbers with the precision of a double and an exponent that cannot run out. Nothing here
 * branches, so loops over these functions vectorise. */
#ifndef WS_CIRCUIT_NUMERIC_WIDE_H
#define WS_CIRCUIT_NUMERIC_WIDE_H

#include "portable.h"

/* fraction * 2^exponent. The fraction's size is in [1, 2), or it is 0 with WS_ZERO_EXPONENT. */
typedef struct ws_wide {
    double fraction;
    double exponent; /* A whole number. */
} ws_wide;

#define WS_ZERO_EXPONENT (-0x1p62)
#define WS_LOG2_E 0x1.71547652b82fep0
#define WS_LN2 0x1.62e42fefa39efp-1
#define WS_LN2_REST 0x1.abc9e3b39803fp-56

enum { WS_F64_FRACTION_BITS = 52, WS_F64_BIAS = 1023, WS_F64_EXPONENT_MASK = 0x7ff };

/* Adding this to a whole number leaves it, biased, in the low bits of the sum. */
#define WS_EXPONENT_SHIFTER (0x1p52 + WS_F64_BIAS)

/* For a whole `exponent` of at most 1023. Gives 0 where the result would be subnormal. */
WS_INLINE double ws_power_of_two(double exponent)
{
    double shifted = ws_at_least(exponent, -WS_F64_BIAS) + WS_EXPONENT_SHIFTER;
    return ws_from_bits(ws_bits_of(shifted) << WS_F64_FRACTION_BITS);
}

/* value * 2^exponent, for a value that is finite and not subnormal. */
WS_INLINE ws_wide ws_wide_scaled(double value, double exponent)
{
    const ws_u64 mask = (ws_u64)WS_F64_EXPONENT_MASK << WS_F64_FRACTION_BITS;
    ws_u64 bits = ws_bits_of(value);
    double shifted = ws_from_bits((bits & mask) >> WS_F64_FRACTION_BITS | ws_bits_of(0x1p52));
    double fraction = ws_from_bits((bits & ~mask) | ws_bits_of(1));

    ws_wide result;
    result.fraction = value == 0 ? 0 : fraction;
    result.exponent = value == 0 ? WS_ZERO_EXPONENT : exponent + (shifted - WS_EXPONENT_SHIFTER);
    return result;
}

/* For any finite value. */
WS_INLINE ws_wide ws_wide_of(double value)
{
    bool tiny = fabs(value) < 0x1p-1000;
    return ws_wide_scaled(value * (tiny ? 0x1p100 : 1), tiny ? -100.0 : 0.0);
}

/* Overflows and underflows as a double does. */
WS_INLINE double ws_wide_to_double(ws_wide value)
{
    double first = ws_at_most(ws_at_least(value.exponent, 1 - WS_F64_BIAS), WS_F64_BIAS);
    double rest = ws_at_most(value.exponent - first, WS_F64_BIAS);
    return value.fraction * ws_power_of_two(first) * ws_power_of_two(rest);
}

WS_INLINE ws_wide ws_wide_select(bool condition, ws_wide chosen, ws_wide otherwise)
{
    ws_wide result;
    result.fraction = condition ? chosen.fraction : otherwise.fraction;
    result.exponent = condition ? chosen.exponent : otherwise.exponent;
    return result;
}

WS_INLINE ws_wide ws_wide_multiply(ws_wide a, ws_wide b)
{
    return ws_wide_scaled(a.fraction * b.fraction, a.exponent + b.exponent);
}

/* Dividing by zero gives zero. */
WS_INLINE ws_wide ws_wide_divide(ws_wide a, ws_wide b)
{
    double quotient = a.fraction / (b.fraction == 0 ? 1 : b.fraction);
    return ws_wide_scaled(b.fraction == 0 ? 0 : quotient, a.exponent - b.exponent);
}

WS_INLINE ws_wide ws_wide_add(ws_wide a, ws_wide b)
{
    double exponent = ws_at_least(a.exponent, b.exponent);
    double sum = a.fraction * ws_power_of_two(a.exponent - exponent) +
                 b.fraction * ws_power_of_two(b.exponent - exponent);
    return ws_wide_scaled(sum, exponent);
}

WS_INLINE ws_wide ws_wide_subtract(ws_wide a, ws_wide b)
{
    b.fraction = -b.fraction;
    return ws_wide_add(a, b);
}

/* Adding this rounds to a whole number, and leaves that in the low bits of the sum. */
#define WS_ROUNDER 0x1.8p52

/* e^power / 2^exponent, for the whole exponent that brings it nearest to 1. The fused steps make
 * the reduction by ln 2 exact, which is what keeps marginals right beside log weights of 1e9. */
WS_INLINE double ws_reduced_exp(double power, double exponent)
{
    double x = fma(-exponent, WS_LN2_REST, fma(-exponent, WS_LN2, power));

    /* Taylor's series up to x^13, as even and odd halves that run side by side. */
    double square = x * x;
    double even = WS_MULTIPLY_ADD(square, 1.0 / 479001600, 1.0 / 3628800);
    double odd = WS_MULTIPLY_ADD(square, 1.0 / 6227020800, 1.0 / 39916800);
    even = WS_MULTIPLY_ADD(even, square, 1.0 / 40320);
    odd = WS_MULTIPLY_ADD(odd, square, 1.0 / 362880);
    even = WS_MULTIPLY_ADD(even, square, 1.0 / 720);
    odd = WS_MULTIPLY_ADD(odd, square, 1.0 / 5040);
    even = WS_MULTIPLY_ADD(even, square, 1.0 / 24);
    odd = WS_MULTIPLY_ADD(odd, square, 1.0 / 120);
    even = WS_MULTIPLY_ADD(even, square, 1.0 / 2);
    odd = WS_MULTIPLY_ADD(odd, square, 1.0 / 6);
    double rest = WS_MULTIPLY_ADD(WS_MULTIPLY_ADD(odd, x, even), square, x);
    return 1 + rest;
}

/* e^power, to the last bit or two, for a power of size up to 2^50. */
WS_INLINE ws_wide ws_wide_exp(double power)
{
    double exponent = WS_MULTIPLY_ADD(power, WS_LOG2_E, WS_ROUNDER) - WS_ROUNDER;
    return ws_wide_scaled(ws_reduced_exp(power, exponent), exponent);
}

/* For a positive value. A value just under 1 keeps its relative accuracy. */
WS_INLINE double ws_wide_log(ws_wide value)
{
    bool high = value.fraction > 1.5;
    return WS_MULTIPLY_ADD(value.exponent + (high ? 1 : 0), WS_LN2,
                           log(value.fraction * (high ? 0.5 : 1)));
}

#endif
