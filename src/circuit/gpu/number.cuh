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

struct Format {
    ws_u32 spare_bits;
    int bias;
};

#if WS_FORMAT == WS_FORMAT_PLAIN

typedef double Stored;
typedef double Number;

WS_INLINE Number multiply(Format, Stored a, Stored b)
{
    return __dmul_rn(a, b);
}

WS_INLINE Number add(Number a, Number b)
{
    return __dadd_rn(a, b);
}

WS_INLINE Stored store(Format, Number value)
{
    return value;
}

WS_INLINE Stored from_wide(Format, ws_wide value)
{
    return value.fraction * ws_power_of_two(ws_at_most(value.exponent, WS_F64_BIAS));
}

WS_INLINE ws_wide to_wide(Format, Stored value)
{
    return ws_wide_of(value);
}

#else

// fraction * 2^(exponent - 2 * bias): a product, or a sum of them, not yet normalised.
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

// How far a double is from being in [1, 2).
WS_INLINE int excess_exponent(double value)
{
    return (int)(((ws_u32)__double2hiint(value) & ~SIGN) >> HIGH_FRACTION_BITS) - WS_F64_BIAS;
}

// The fraction bits of `high` and `low`, as a double whose size is in [1, 2).
WS_INLINE double fraction_of(ws_u32 sign, ws_u32 high, ws_u32 low)
{
    return __hiloint2double((int)((sign & SIGN) | HIGH_ONE | (high & HIGH_FRACTION)), (int)low);
}

#if WS_FORMAT == WS_FORMAT_PACKED

// From the top: the sign if there is one, the biased exponent, 52 - spare_bits of fraction.
typedef ws_u64 Stored;

WS_INLINE int exponent_of(Format format, Stored value)
{
    return (int)(((ws_u32)(value >> 32) & ~SIGN) >> (HIGH_FRACTION_BITS - format.spare_bits));
}

WS_INLINE double fraction_of(Format format, Stored value)
{
    ws_u32 high = (ws_u32)(value >> 32);
    ws_u32 low = (ws_u32)value;
    return fraction_of(high, __funnelshift_l(low, high, format.spare_bits),
                       low << format.spare_bits);
}

// Rounds to nearest. A carry out of the fraction lands in the exponent, as it should.
WS_INLINE Stored assemble(Format format, double fraction, int exponent)
{
    ws_u32 high = (ws_u32)__double2hiint(fraction);
    ws_u64 bits = (ws_u64)(high & HIGH_FRACTION) << 32 | (ws_u32)__double2loint(fraction);
    bits = (bits + (1u << format.spare_bits >> 1)) >> (format.spare_bits & 31);
    ws_u32 top = (ws_u32)exponent << (HIGH_FRACTION_BITS - format.spare_bits) | (high & SIGN);
    return bits + ((ws_u64)top << 32);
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

WS_INLINE Stored assemble(Format, double fraction, int exponent)
{
    ws_u32 high = (ws_u32)__double2hiint(fraction);
    return Stored{fraction_of(high, high, (ws_u32)__double2loint(fraction)), exponent};
}

#endif

// Exponents wrap in a row that overflows, whose results are never used.
WS_INLINE int wrapping_sum(int a, int b)
{
    return (int)((ws_u32)a + (ws_u32)b);
}

WS_INLINE Number multiply(Format format, Stored a, Stored b)
{
    return Number{__dmul_rn(fraction_of(format, a), fraction_of(format, b)),
                  wrapping_sum(exponent_of(format, a), exponent_of(format, b))};
}

// 2^(exponent - largest), or 0 if that is negligible.
WS_INLINE double alignment(int exponent, int largest)
{
    int biased = max((int)((ws_u32)exponent - (ws_u32)largest + WS_F64_BIAS), 0);
    return __hiloint2double((int)((ws_u32)biased << HIGH_FRACTION_BITS), 0);
}

WS_INLINE Number add(Number a, Number b)
{
    int largest = max(a.exponent, b.exponent);
    double first = __dmul_rn(a.fraction, alignment(a.exponent, largest));
    return Number{fma(b.fraction, alignment(b.exponent, largest), first), largest};
}

WS_INLINE Stored store(Format format, Number value)
{
    int exponent = wrapping_sum(value.exponent, excess_exponent(value.fraction) - format.bias);
    return assemble(format, value.fraction, max(exponent, 0));
}

WS_INLINE Stored from_wide(Format format, ws_wide value)
{
    return assemble(format, value.fraction, max(__double2int_rz(value.exponent + format.bias), 0));
}

WS_INLINE ws_wide to_wide(Format format, Stored value)
{
    return ws_wide{fraction_of(format, value), (double)exponent_of(format, value) - format.bias};
}

#endif
