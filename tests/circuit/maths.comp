// Applies one function of the circuit shaders' arithmetic, for spirv_maths.c.
#version 460
#extension GL_GOOGLE_include_directive : require

#include "wide.glsl"

layout(local_size_x = 64) in;

// Two words of operands, which the result replaces.
layout(binding = 0) buffer Items { u64vec2 items[]; };
layout(push_constant) uniform Choice { uint function; };

const uint EXP = 0, LOG = 1, QUOTIENT = 2, ROUND = 3, WIDEN = 4;

u64vec2 words_of(Wide value)
{
    return u64vec2(doubleBitsToUint64(value.fraction), value.exponent);
}

u64vec2 apply(u64vec2 item)
{
    dvec2 numbers = uint64BitsToDouble(item);
    Wide wide = Wide(numbers.x, int64_t(item.y));
    if (function == EXP)
        return words_of(wide_exp(numbers.x));
    if (function == LOG)
        return u64vec2(doubleBitsToUint64(wide_log(wide)), 0);
    if (function == QUOTIENT)
        return u64vec2(doubleBitsToUint64(quotient(numbers.x, numbers.y)), 0);
    if (function == ROUND)
        return u64vec2(wide_to_bits(wide, false), wide_to_bits(wide, true));
    return u64vec2(wide_to_bits(wide_of_bits(item.x), false), widen(uint(item.y)));
}

void main()
{
    items[gl_GlobalInvocationID.x] = apply(items[gl_GlobalInvocationID.x]);
}
