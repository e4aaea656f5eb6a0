__global__ void blur(float *out, const float *in)
{
    out[threadIdx.x] = (in[threadIdx.x] + in[threadIdx.x + 1]) / 2;
}
