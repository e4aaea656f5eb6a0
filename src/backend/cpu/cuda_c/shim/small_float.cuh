/* 16-bit floats, computed in doubles and rounded once. */
#pragma once

namespace __warmstart {

template <int fraction_bits> struct small_format {
    static constexpr int exponent_bits = 15 - fraction_bits;
    static constexpr int lowest_exponent = 2 - (1 << (exponent_bits - 1));
    static constexpr unsigned short sign = 0x8000, nan = 0x7fff;
    static constexpr unsigned short infinity = nan >> fraction_bits << fraction_bits;

    static double power_of_two(int exponent)
    {
        return __hiloint2double((exponent + 1023) << 20, 0);
    }

    static float widen(unsigned short bits)
    {
        int magnitude = bits & ~sign;
        if (magnitude > infinity)
            return __int_as_float(0x7fffffff);

        /* Subnormals have the spacing of the first binade. */
        int binade = max((magnitude >> fraction_bits) - 1, 0);
        float value = magnitude == infinity
                          ? __builtin_inff()
                          : (magnitude - (binade << fraction_bits)) *
                                power_of_two(binade + lowest_exponent - fraction_bits);
        return bits & sign ? -value : value;
    }

    static unsigned short narrow(double value, rounding mode)
    {
        bool negative = signbit(value);
        unsigned short sign_bit = negative ? sign : 0;
        if (!isfinite(value))
            return isnan(value) ? nan : sign_bit | infinity;

        int exponent = max((__double2hiint(value) >> 20 & 0x7ff) - 1023, lowest_exponent);
        double steps = fabs(value) * power_of_two(fraction_bits - exponent);
        bool inward = mode == rz || mode == (negative ? ru : rd);
        steps = mode == rn ? rint(steps) : inward ? floor(steps) : ceil(steps);

        int magnitude = ((exponent - lowest_exponent) << fraction_bits) + int(steps);
        return sign_bit | min(magnitude, inward ? infinity - 1 : +infinity);
    }
};

/* Rounding to odd keeps a trace of what was lost, so that the next rounding is still right. */
template <class Integer> inline double odd_double(Integer value)
{
    constexpr int lost_bits = 11;
    constexpr unsigned long long lost = (1 << lost_bits) - 1;
    unsigned long long magnitude = value < 0 ? -(unsigned long long)value : value;
    if (magnitude >> (64 - lost_bits) && magnitude & lost)
        magnitude = (magnitude & ~lost) | (lost + 1);
    return value < 0 ? -double(magnitude) : double(magnitude);
}

/* The product of two small floats is exact in a double, and so is the error of the sum. */
inline double odd_fma(double a, double b, double c)
{
    double product = a * b, sum = product + c;
    double from_c = sum - product;
    double error = (product - (sum - from_c)) + (c - from_c);
    if (!isfinite(sum) || error == 0 || __double_as_longlong(sum) & 1)
        return sum;
    return nextafter(sum, copysign(__builtin_inf(), error));
}

inline double clamp_to_unit(double value)
{
    return value >= 1 ? 1 : value > 0 ? value : 0;
}

} // namespace __warmstart

#define WS_JOIN_NOW(a, b, c) a##b##c
#define WS_JOIN(a, b, c) WS_JOIN_NOW(a, b, c)

/* CUDA names a function by putting the type's word, WS_WORD, between two pieces. */
#define WS_NAMED(before, after) WS_JOIN(before, WS_WORD, after)
