// Numbers with the precision of a double and an exponent that cannot run out: numeric/wide.h, for
// devices that promise less.
//
// Vulkan has no exp or log of doubles, may divide them as roughly as floats, and need not keep NaN,
// infinity or subnormal numbers or fuse an fma. So the caller's numbers travel as bits, and only
// normal doubles are ever added or multiplied.
#ifndef WIDE_GLSL
#define WIDE_GLSL

#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require

// fraction * 2^exponent. The fraction's size is in [1, 2), or it is 0 with ZERO_EXPONENT.
struct Wide {
    double fraction;
    int64_t exponent;
};

const int64_t ZERO_EXPONENT = -(1L << 60);
const Wide WIDE_ZERO = Wide(0.0LF, ZERO_EXPONENT);
const Wide WIDE_ONE = Wide(1.0LF, 0L);
const Wide WIDE_ENDLESS = Wide(1.0LF, 1L << 20); // Infinite in any result.

const int F64_FRACTION_BITS = 52;
const int F64_BIAS = 1023;
const int F32_FRACTION_BITS = 23;
const int F32_BIAS = 127;
const uint64_t SIGN_BIT = 1UL << 63;
const uint64_t FRACTION_MASK = (1UL << F64_FRACTION_BITS) - 1;
const uint64_t ONE_BITS = uint64_t(F64_BIAS) << F64_FRACTION_BITS;
const uint64_t INFINITY_BITS = 0x7ff0000000000000UL;
const uint64_t NAN_BITS = 0x7ff8000000000000UL;

const double LOG2_E = 1.4426950408889634LF;
const double LN2 = 0.6931471805599453LF;

// The bits of 2^exponent.
#define POWER_BITS(exponent) (uint64_t(F64_BIAS + (exponent)) << F64_FRACTION_BITS)

uint64_t size_bits(uint64_t bits)
{
    return bits & ~SIGN_BIT;
}

bool is_nan(uint64_t bits)
{
    return size_bits(bits) > INFINITY_BITS;
}

bool is_finite(uint64_t bits)
{
    return size_bits(bits) < INFINITY_BITS;
}

bool is_negative(uint64_t bits)
{
    return bits > SIGN_BIT;
}

int biased_exponent(uint64_t bits)
{
    return int(size_bits(bits) >> F64_FRACTION_BITS);
}

double fraction_of(uint64_t bits)
{
    return uint64BitsToDouble((bits & (SIGN_BIT | FRACTION_MASK)) | ONE_BITS);
}

// For an exponent of at most 1023. Gives 0 where the result would be subnormal.
double power_of_two(int exponent)
{
    return packDouble2x32(uvec2(0, max(exponent + F64_BIAS, 0) << (F64_FRACTION_BITS - 32)));
}

// Far enough each way for any double to overflow or vanish.
int short_exponent(int64_t exponent)
{
    return int(clamp(exponent, -4096L, 4096L));
}

// For a divisor whose size is within the range of a float.
double quotient(double a, double b)
{
    precise double inverse = double(1.0 / float(b));
    inverse = fma(fma(-b, inverse, 1.0LF), inverse, inverse);
    inverse = fma(fma(-b, inverse, 1.0LF), inverse, inverse);
    precise double result = a * inverse;
    result = fma(fma(-b, result, a), inverse, result);
    return a == b ? 1.0LF : result;
}

// value * 2^exponent. A subnormal value counts as 0.
Wide wide_scaled(double value, int64_t exponent)
{
    uint64_t bits = doubleBitsToUint64(value);
    int biased = biased_exponent(bits);
    return biased == 0 ? WIDE_ZERO : Wide(fraction_of(bits), exponent + (biased - F64_BIAS));
}

// For any finite double. A subnormal one's fraction is found as a difference of normal ones.
Wide wide_of_bits(uint64_t bits)
{
    double value = uint64BitsToDouble(bits);
    bool subnormal = biased_exponent(bits) == 0;
    precise double excess = fraction_of(bits) - fraction_of(bits & SIGN_BIT);
    return wide_scaled(subnormal ? excess : value, subnormal ? 1 - F64_BIAS : 0);
}

// The bits of a double for those of a float.
uint64_t widen(uint bits)
{
    const uint infinity = 0x7f800000;
    const uint least_normal = 1 << F32_FRACTION_BITS;
    uint size = bits & 0x7fffffff;
    int lift = size < least_normal ? F32_FRACTION_BITS - findMSB(size) : 0;
    int rebias = size >= infinity ? 2 * (F64_BIAS - F32_BIAS) : F64_BIAS - F32_BIAS - lift;
    uint64_t wider = (uint64_t(size << lift) << (F64_FRACTION_BITS - F32_FRACTION_BITS)) +
                     (uint64_t(rebias) << F64_FRACTION_BITS);
    return uint64_t(bits >> 31) << 63 | (size == 0 ? 0UL : wider);
}

// The bits of the nearest float or double, which may be subnormal or infinite.
uint64_t wide_to_bits(Wide value, bool as_f32)
{
    int fraction_bits = as_f32 ? F32_FRACTION_BITS : F64_FRACTION_BITS;
    int bias = as_f32 ? F32_BIAS : F64_BIAS;
    int biased = min(short_exponent(value.exponent), bias + 1) + bias;
    int dropped = min(F64_FRACTION_BITS - fraction_bits + max(1 - biased, 0), 63);

    // The leading 1 adds to the exponent's field, and so does a carry from the rounding.
    uint64_t bits = doubleBitsToUint64(value.fraction);
    uint64_t digits = (bits & FRACTION_MASK) + FRACTION_MASK + 1;
    uint64_t size = (digits + (1UL << dropped >> 1) >> dropped) +
                    (uint64_t(max(biased - 1, 0)) << fraction_bits);
    size = min(size, uint64_t(2 * bias + 1) << fraction_bits);
    return size | (bits & SIGN_BIT) >> (as_f32 ? 32 : 0);
}

// For shares and probabilities. Saturates where a product of two results is still finite.
double wide_to_double(Wide value)
{
    return value.fraction * power_of_two(min(short_exponent(value.exponent), 500));
}

Wide wide_multiply(Wide a, Wide b)
{
    return wide_scaled(a.fraction * b.fraction, a.exponent + b.exponent);
}

// Dividing by zero gives zero.
Wide wide_divide(Wide a, Wide b)
{
    bool by_zero = b.fraction == 0;
    double fraction = quotient(a.fraction, by_zero ? 1.0LF : b.fraction);
    return wide_scaled(by_zero ? 0.0LF : fraction, a.exponent - b.exponent);
}

Wide wide_add(Wide a, Wide b)
{
    int lead = short_exponent(a.exponent - b.exponent);
    precise double sum = fma(a.fraction, power_of_two(min(lead, 0)),
                             b.fraction * power_of_two(min(-lead, 0)));
    return wide_scaled(sum, lead < 0 ? b.exponent : a.exponent);
}

Wide wide_subtract(Wide a, Wide b)
{
    return wide_add(a, Wide(-b.fraction, b.exponent));
}

// power - count * ln 2, for a whole count of up to 2^51. The count and the leading bits of ln 2 are
// cut in halves whose products are exact, which keeps marginals right beside log weights of 1e9.
double reduce_by_ln2(double power, double count)
{
    const double ln2_high = 46516320.0LF / 67108864.0LF;
    const double ln2_middle = -8577800.0LF / 4503599627370496.0LF;
    const double ln2_low = -8.783183432405266e-17LF;

    precise double high = roundEven(count * power_of_two(-26)) * power_of_two(26);
    precise double low = count - high;
    precise double rest = fma(-low, ln2_high, fma(-high, ln2_high, power));
    rest = fma(-low, ln2_middle, fma(-high, ln2_middle, rest));
    rest = fma(-count, ln2_low, rest);
    return rest;
}

// e^power, to the last bit or two, for a power of size up to 2^50.
Wide wide_exp(double power)
{
    precise double count = roundEven(power * LOG2_E);
    double x = reduce_by_ln2(power, count);

    // Taylor's series up to x^13, as even and odd halves that run side by side.
    double square = x * x;
    double even = fma(square, 1.0LF / 479001600.0LF, 1.0LF / 3628800.0LF);
    double odd = fma(square, 1.0LF / 6227020800.0LF, 1.0LF / 39916800.0LF);
    even = fma(even, square, 1.0LF / 40320.0LF);
    odd = fma(odd, square, 1.0LF / 362880.0LF);
    even = fma(even, square, 1.0LF / 720.0LF);
    odd = fma(odd, square, 1.0LF / 5040.0LF);
    even = fma(even, square, 1.0LF / 24.0LF);
    odd = fma(odd, square, 1.0LF / 120.0LF);
    even = fma(even, square, 1.0LF / 2.0LF);
    odd = fma(odd, square, 1.0LF / 6.0LF);
    precise double result = 1.0LF + fma(fma(odd, x, even), square, x);
    return wide_scaled(result, int64_t(count));
}

// For a positive value. A value just under 1 keeps its relative accuracy.
double wide_log(Wide value)
{
    bool high = value.fraction > 1.4142135623730951LF;
    precise double x = value.fraction * (high ? 0.5LF : 1.0LF) - 1.0LF;

    // log(1 + x) is 2s + s * (2s^2/3 + 2s^4/5 + ...) for s = x / (2 + x), and 2s is x - s * x.
    double s = quotient(x, 2.0LF + x);
    double square = s * s;
    double series = fma(square, 2.0LF / 21.0LF, 2.0LF / 19.0LF);
    series = fma(series, square, 2.0LF / 17.0LF);
    series = fma(series, square, 2.0LF / 15.0LF);
    series = fma(series, square, 2.0LF / 13.0LF);
    series = fma(series, square, 2.0LF / 11.0LF);
    series = fma(series, square, 2.0LF / 9.0LF);
    series = fma(series, square, 2.0LF / 7.0LF);
    series = fma(series, square, 2.0LF / 5.0LF);
    series = fma(series, square, 2.0LF / 3.0LF);
    precise double result =
        fma(double(value.exponent + (high ? 1 : 0)), LN2, fma(-s, fma(-series, square, x), x));
    return result;
}

#endif
