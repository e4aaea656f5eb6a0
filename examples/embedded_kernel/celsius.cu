#include "units.h"

__global__ void to_celsius(float *degrees, int count)
{
    int at = blockIdx.x * blockDim.x + threadIdx.x;
    if (at < count)
        degrees[at] = (degrees[at] - FREEZING_FAHRENHEIT) * 5 / 9;
}
