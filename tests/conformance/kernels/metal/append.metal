#include <metal_stdlib>
using namespace metal;

// Appends a decimal digit, so that the result spells the order of the launches.
kernel void append(device int *number [[buffer(0)]], constant int &digit [[buffer(1)]])
{
    *number = (*number * 10 + digit) % 100000007;
}
