// The full number format of numeric/full.h, which holds the weight of any log that a double can,
// and infinity.
#ifndef FULL_GLSL
#define FULL_GLSL

#include "wide.glsl"

// fine * e^(coarse * 2^COARSE_BITS) * infinity^order.
struct Full {
    Wide fine;
    double coarse;
    int order;
};

const int COARSE_BITS = 64;
const int LARGEST_FINE_LOG_BITS = 31;
const int LARGEST_EXP_POWER_BITS = 50;
const Full FULL_ZERO = Full(WIDE_ZERO, 0.0LF, 0);
const Full FULL_ONE = Full(WIDE_ONE, 0.0LF, 0);

// The upper half of the last word is free.
u64vec4 full_to_words(Full value)
{
    return u64vec4(doubleBitsToUint64(value.fine.fraction), value.fine.exponent,
                   doubleBitsToUint64(value.coarse), uint(value.order));
}

Full full_of_words(u64vec4 words)
{
    return Full(Wide(uint64BitsToDouble(words.x), int64_t(words.y)), uint64BitsToDouble(words.z),
                int(words.w));
}

Full full_of_wide(Wide value)
{
    return Full(value, 0.0LF, 0);
}

bool full_is_zero(Full value)
{
    return value.fine.fraction == 0;
}

bool full_is_infinite(Full value)
{
    return !full_is_zero(value) && value.order > 0;
}

// For any double but NaN and minus infinity.
Full full_of_bits(uint64_t bits)
{
    return is_finite(bits) ? full_of_wide(wide_of_bits(bits)) : Full(WIDE_ONE, 0.0LF, 1);
}

// For any power but NaN. A huge one keeps 33 bits in `coarse`, so that sums of like masks are
// exact. The other bits go in `fine` if they fit: past 1e19 they are dropped, at 2e-10 of the log.
Full full_exp(uint64_t bits)
{
    if (!is_finite(bits))
        return is_negative(bits) ? FULL_ZERO : full_of_bits(bits);

    const uint64_t low_bits = (1 << 20) - 1;
    bool huge = size_bits(bits) > POWER_BITS(LARGEST_FINE_LOG_BITS);
    double high = huge ? uint64BitsToDouble(bits & ~low_bits) : 0.0LF;
    precise double low = size_bits(bits) < POWER_BITS(63) ? uint64BitsToDouble(bits) - high : 0.0LF;
    return Full(wide_exp(low), high * power_of_two(-COARSE_BITS), 0);
}

Full full_multiply(Full a, Full b)
{
    precise double coarse = a.coarse + b.coarse;
    return Full(wide_multiply(a.fine, b.fine), coarse, a.order + b.order);
}

// Dividing by zero gives zero.
Full full_divide(Full a, Full b)
{
    precise double coarse = a.coarse - b.coarse;
    return Full(wide_divide(a.fine, b.fine), coarse, a.order - b.order);
}

// The log that `coarse` stands for, or at most 2^bits in size.
double coarse_log(double coarse, int bits)
{
    double most = power_of_two(bits - COARSE_BITS);
    return clamp(coarse, -most, most) * power_of_two(COARSE_BITS);
}

// Saturates, far outside the range of a double.
Wide full_to_wide(Full value)
{
    if (value.order == 0 && value.coarse == 0)
        return value.fine;

    double coarse = value.order == 0 ? value.coarse : double(value.order);
    return wide_multiply(value.fine, wide_exp(coarse_log(coarse, LARGEST_EXP_POWER_BITS)));
}

// The same for a value with no coarse part.
Wide linear_to_wide(Full value)
{
    int64_t shift = int64_t(sign(value.order)) << LARGEST_EXP_POWER_BITS;
    return wide_scaled(value.fine.fraction, value.fine.exponent + shift);
}

double full_to_double(Full value)
{
    return wide_to_double(full_to_wide(value));
}

// Restates the smaller in the terms of the larger.
Full full_add(Full a, Full b)
{
    precise double apart = a.coarse - b.coarse;
    double lead =
        coarse_log(apart, COARSE_BITS) * LOG2_E + double(a.fine.exponent - b.fine.exponent);
    bool a_leads = a.order == b.order ? lead >= 0 : a.order > b.order;
    if (full_is_zero(a) || full_is_zero(b))
        a_leads = full_is_zero(b);

    Full larger = a_leads ? a : b;
    Full smaller = a_leads ? b : a;
    smaller.coarse = a_leads ? -apart : apart;
    smaller.order -= larger.order;
    larger.fine = wide_add(larger.fine, full_to_wide(smaller));
    return larger;
}

// For a positive value.
Wide full_log(Full value)
{
    if (value.order > 0)
        return WIDE_ENDLESS;
    return wide_add(wide_scaled(value.coarse, COARSE_BITS), wide_scaled(wide_log(value.fine), 0));
}

#endif
