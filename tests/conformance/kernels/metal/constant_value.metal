#include <metal_stdlib>
using namespace metal;

constant int VALUE [[function_constant(1)]];

kernel void constant_value(device int *out [[buffer(0)]])
{
    out[0] = is_function_constant_defined(VALUE) ? VALUE : 7;
}
