// The fast number formats; FORMAT picks one.
//
// The two with a wide exponent have no zero. Their least number stands for it and for everything
// smaller, which takes one `max` where an exact zero would take a test per term.
#ifndef NUMBER_GLSL
#define NUMBER_GLSL

#include "machine.glsl"

// A value in memory. Plain: a double. Packed, from the top: the sign if there is one, the biased
// exponent, 52 - spare_bits of fraction. Split: a double, and the biased exponent in a second word.
#define Stored u64vec2

// A product or a sum of them, not yet normalised: fraction * 2^(exponent - 2 * bias). Plain numbers
// have only the fraction. Exponents wrap in a row that overflows, whose results are never used.
struct Number {
    double fraction;
    int exponent;
};

uint64_t sign_mask()
{
    return MANY_ROOTS != 0 ? SIGN_BIT : 0UL;
}

uint packed_exponent_shift()
{
    return F64_FRACTION_BITS - 32 - machine.spare_bits;
}

Number unpack(Stored value)
{
    if (FORMAT != WS_FORMAT_PACKED)
        return Number(uint64BitsToDouble(value.x), int(value.y));

    uint64_t digits = value.x << (machine.spare_bits & 31) & FRACTION_MASK;
    return Number(uint64BitsToDouble(digits | ONE_BITS | (value.x & sign_mask())),
                  int(unpackUint2x32(value.x & ~sign_mask()).y >> packed_exponent_shift()));
}

// Uses only the sign and the digits of `fraction`. A packed number is rounded to nearest, and a
// carry out of its fraction lands in the exponent, as it should.
Stored assemble(double fraction, int exponent)
{
    uint64_t bits = doubleBitsToUint64(fraction);
    if (FORMAT == WS_FORMAT_SPLIT)
        return Stored(doubleBitsToUint64(fraction_of(bits)), uint(exponent));

    uint64_t digits = (bits & FRACTION_MASK) + (1u << machine.spare_bits >> 1);
    uint64_t top = packUint2x32(uvec2(0, exponent << packed_exponent_shift()));
    return Stored((digits >> (machine.spare_bits & 31)) + (top | (bits & sign_mask())), 0);
}

Number multiply(Stored left, Stored right)
{
    Number a = unpack(left);
    Number b = unpack(right);
    return Number(a.fraction * b.fraction, a.exponent + b.exponent);
}

Number add(Number a, Number b)
{
    if (FORMAT == WS_FORMAT_PLAIN)
        return Number(a.fraction + b.fraction, 0);

    int largest = max(a.exponent, b.exponent);
    double first = a.fraction * power_of_two(a.exponent - largest);
    return Number(fma(b.fraction, power_of_two(b.exponent - largest), first), largest);
}

Stored to_stored(Number value)
{
    uint64_t bits = doubleBitsToUint64(value.fraction);
    if (FORMAT == WS_FORMAT_PLAIN)
        return Stored(bits, 0);

    int excess = biased_exponent(bits) - F64_BIAS;
    return assemble(value.fraction, max(value.exponent + excess - machine.bias, 0));
}

Stored from_wide(Wide value)
{
    if (FORMAT != WS_FORMAT_PLAIN)
        return assemble(value.fraction, int(max(value.exponent + machine.bias, 0L)));

    double power = power_of_two(min(short_exponent(value.exponent), F64_BIAS));
    return Stored(doubleBitsToUint64(value.fraction * power), 0);
}

Wide to_wide(Stored value)
{
    Number number = unpack(value);
    if (FORMAT == WS_FORMAT_PLAIN)
        return wide_scaled(number.fraction, 0);
    return Wide(number.fraction, int64_t(number.exponent) - machine.bias);
}

#endif
