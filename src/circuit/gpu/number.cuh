// The fast number formats; WS_FORMAT picks one. A value is a Stored in memory and a Number in
// registers.
//
// The two formats with a wide exponent have no zero. Their least number stands for it and for
// everything smaller, which takes one `max` where an exact zero would take a test per term.
#pragma once

#include "job.h"
#include "wide.h"

#define WS_FORMAT_PLAIN 1
#define WS_FORMAT_PACKED 2
#define WS_FORMAT_SPLIT 3
#define WS_FORMAT_COMPACT 4

// fraction * 2^exponent, not normalised. Unlike a ws_wide's, its exponent takes integer arithmetic,
// which a GPU does in a third of the instructions.
struct Number {
    double fraction;
    int exponent;
};

// Of the upper half of a double.
constexpr int HIGH_FRACTION_BITS = 20;
constexpr ws_u32 HIGH_FRACTION = (1u << HIGH_FRACTION_BITS) - 1;
constexpr ws_u32 HIGH_ONE = WS_F64_BIAS << HIGH_FRACTION_BITS;
constexpr ws_u32 HIGH_SIGN = 1u << 31;

// Only programs with several roots have negative values, and the others save the sign's bit and
// work.
constexpr ws_u32 SIGN = WS_MANY_ROOTS ? HIGH_SIGN : 0;

struct Format {
    ws_u32 spare_bits;
    int bias;
    // Worked out once, for the inner loops.
    ws_u32 spare_factor = 1u << spare_bits;
    ws_u32 exponent_shift = HIGH_FRACTION_BITS - spare_bits;
};

// Exponents wrap in a row that overflows, whose results are never used.
WS_INLINE int wrapping_sum(int a, int b)
{
    return (int)((ws_u32)a + (ws_u32)b);
}

// How far a double is from being in [1, 2).
WS_INLINE int excess_exponent(double value)
{
    return (int)(((ws_u32)__double2hiint(value) & ~SIGN) >> HIGH_FRACTION_BITS) - WS_F64_BIAS;
}

// The upper half of 2^exponent, for an exponent of at most 1023; 0 where that is subnormal.
WS_INLINE ws_u32 high_power(int exponent)
{
    return (ws_u32)max(wrapping_sum(exponent, WS_F64_BIAS), 0) << HIGH_FRACTION_BITS;
}

WS_INLINE double to_double(Number value)
{
    return value.fraction * __hiloint2double((int)high_power(min(value.exponent, WS_F64_BIAS)), 0);
}

// The sign of `sign`, the exponent of `power`, and the fraction bits of `high` and `low`.
WS_INLINE double compose(ws_u32 sign, ws_u32 power, ws_u32 high, ws_u32 low)
{
    return __hiloint2double((int)((sign & SIGN) | power | (high & HIGH_FRACTION)), (int)low);
}

WS_INLINE double with_power(double value, ws_u32 power)
{
    ws_u32 high = (ws_u32)__double2hiint(value);
    return compose(high, power, high, (ws_u32)__double2loint(value));
}

#if WS_FORMAT == WS_FORMAT_PLAIN

typedef double Stored;

template <int terms>
WS_INLINE Stored sum_of_products(Format, const Stored (&left)[terms], const Stored (&right)[terms])
{
    double sum = left[0] * right[0];
#pragma unroll
    for (int term = 1; term < terms; term++)
        sum = fma(left[term], right[term], sum);
    return sum;
}

WS_INLINE Stored store(Format, Number value)
{
    return to_double(value);
}

WS_INLINE Number load(Format, Stored value)
{
    return Number{value, 0};
}

WS_INLINE ws_wide to_wide(Format, Stored value)
{
    return ws_wide_of(value);
}

#elif WS_FORMAT == WS_FORMAT_COMPACT

// The 32 bits of a double that follow its first 3, which are 0. So 0 is exact, and values near it
// fade as a double's do. That double is the value times 2^(bias - 1023).
typedef ws_u32 Stored;

constexpr int DROPPED_BITS = 29;

WS_INLINE double widen(Stored value)
{
    return __hiloint2double((int)(value >> (32 - DROPPED_BITS)), (int)(value << DROPPED_BITS));
}

WS_INLINE Stored shorten(double scaled)
{
    return (Stored)((ws_bits_of(scaled) + (1u << (DROPPED_BITS - 1))) >> DROPPED_BITS);
}

WS_INLINE double value_of(Format format, Stored value)
{
    return widen(value) * __hiloint2double((int)high_power(WS_F64_BIAS - format.bias), 0);
}

template <int terms>
WS_INLINE Stored sum_of_products(Format format, const Stored (&left)[terms],
                                 const Stored (&right)[terms])
{
    double sum = value_of(format, left[0]) * widen(right[0]);
#pragma unroll
    for (int term = 1; term < terms; term++)
        sum = fma(value_of(format, left[term]), widen(right[term]), sum);
    return shorten(sum);
}

WS_INLINE Stored store(Format format, Number value)
{
    return shorten(
        to_double(Number{value.fraction, wrapping_sum(value.exponent, format.bias - WS_F64_BIAS)}));
}

WS_INLINE Number load(Format format, Stored value)
{
    return Number{value_of(format, value), 0};
}

WS_INLINE ws_wide to_wide(Format format, Stored value)
{
    return ws_wide_of(value_of(format, value));
}

#else

#if WS_FORMAT == WS_FORMAT_PACKED

// From the top: the sign if there is one, the biased exponent, 52 - spare_bits of fraction.
typedef ws_u64 Stored;

WS_INLINE int exponent_of(Format format, Stored value)
{
    return (int)(((ws_u32)(value >> 32) & ~SIGN) >> format.exponent_shift);
}

WS_INLINE double fraction_of(Format format, Stored value, ws_u32 power)
{
    ws_u32 high = (ws_u32)(value >> 32);
    ws_u32 low = (ws_u32)value;
    return compose(high, power, __funnelshift_l(low, high, format.spare_bits),
                   low * format.spare_factor);
}

WS_INLINE double fraction_of(Format format, Stored value)
{
    return fraction_of(format, value, HIGH_ONE);
}

// Rounds to nearest. A carry out of the fraction lands in the exponent, as it should.
WS_INLINE Stored assemble(Format format, double fraction, int exponent)
{
    ws_u32 high = (ws_u32)__double2hiint(fraction);
    ws_u64 bits = (ws_u64)(high & HIGH_FRACTION) << 32 | (ws_u32)__double2loint(fraction);
    bits = (bits + format.spare_factor / 2) >> (format.spare_bits & 31);
    ws_u32 top = (ws_u32)exponent << format.exponent_shift | (high & SIGN);
    return bits + ((ws_u64)top << 32);
}

// For a sum of at least 1, whose own exponent is simply added to the other.
WS_INLINE Stored assemble_sum(Format format, double sum, int exponent)
{
    ws_u64 bits = ws_bits_of(sum) + format.spare_factor / 2;
    ws_u32 high = (ws_u32)(bits >> 32);
    ws_u32 top = ((ws_u32)exponent - WS_F64_BIAS) << format.exponent_shift;
    return (ws_u64)((high >> format.spare_bits) + top) << 32 |
           __funnelshift_r((ws_u32)bits, high, format.spare_bits);
}

#else

struct __align__(16) Stored
{
    double fraction;
    long long exponent;
};

WS_INLINE int exponent_of(Format, Stored value)
{
    return (int)value.exponent;
}

WS_INLINE double fraction_of(Format, Stored value)
{
    return value.fraction;
}

WS_INLINE double fraction_of(Format, Stored value, ws_u32 power)
{
    return with_power(value.fraction, power);
}

WS_INLINE Stored assemble(Format, double fraction, int exponent)
{
    return Stored{with_power(fraction, HIGH_ONE), exponent};
}

WS_INLINE Stored assemble_sum(Format format, double sum, int exponent)
{
    return assemble(format, sum, wrapping_sum(exponent, excess_exponent(sum)));
}

#endif

WS_INLINE Stored normalise(Format format, double fraction, int biased_exponent)
{
    int exponent = wrapping_sum(biased_exponent, excess_exponent(fraction));
    return assemble(format, fraction, max(exponent, 0));
}

// Each term is aligned with the largest through the exponent that its left factor is unpacked with.
template <int terms>
WS_INLINE Stored sum_of_products(Format format, const Stored (&left)[terms],
                                 const Stored (&right)[terms])
{
    int exponents[terms];
    int largest = 0;
#pragma unroll
    for (int term = 0; term < terms; term++) {
        exponents[term] =
            wrapping_sum(exponent_of(format, left[term]), exponent_of(format, right[term]));
        largest = term ? max(largest, exponents[term]) : exponents[term];
    }

    double sum = 0;
#pragma unroll
    for (int term = 0; term < terms; term++) {
        int below = (int)((ws_u32)exponents[term] - (ws_u32)largest);
        double first = terms == 1 ? fraction_of(format, left[term])
                                  : fraction_of(format, left[term], high_power(below));
        double second = fraction_of(format, right[term]);
        sum = term ? fma(first, second, sum) : first * second;
    }

    // Only terms of both signs can cancel.
    int exponent = wrapping_sum(largest, -format.bias);
    return SIGN ? normalise(format, sum, exponent) : assemble_sum(format, sum, max(exponent, 0));
}

WS_INLINE Stored store(Format format, Number value)
{
    return normalise(format, value.fraction, wrapping_sum(value.exponent, format.bias));
}

WS_INLINE Number load(Format format, Stored value)
{
    return Number{fraction_of(format, value),
                  wrapping_sum(exponent_of(format, value), -format.bias)};
}

WS_INLINE ws_wide to_wide(Format format, Stored value)
{
    return ws_wide{fraction_of(format, value), (double)exponent_of(format, value) - format.bias};
}

#endif

// Below what any format holds, yet two exponents of a format can be added to it.
constexpr int ZERO_EXPONENT = -(1 << 30);

WS_INLINE Number number_of(ws_wide value)
{
    return Number{value.fraction, max(__double2int_rz(value.exponent), ZERO_EXPONENT)};
}

WS_INLINE ws_wide wide_of(Number value)
{
    return ws_wide_scaled(value.fraction, value.exponent);
}

WS_INLINE Number multiply(Number a, Number b)
{
    return Number{a.fraction * b.fraction, wrapping_sum(a.exponent, b.exponent)};
}
