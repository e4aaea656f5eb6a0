// The steps that develop one colour plane of a camera's frame. All but the blur are element-wise.

__device__ int pixel()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

extern "C" __global__ void decode(float *light, const unsigned short *raw, float black, int count)
{
    if (pixel() < count)
        light[pixel()] = fmaxf(raw[pixel()] - black, 0.0f) / (4095.0f - black);
}

extern "C" __global__ void balance(float *light, float gain, int count)
{
    if (pixel() < count)
        light[pixel()] *= gain;
}

// A lens lets less light reach the corners.
extern "C" __global__ void devignette(float *light, int width, int count)
{
    float x = (float)(pixel() % width) / width - 0.5f;
    float y = (float)(pixel() / width) / (count / width) - 0.5f;
    if (pixel() < count)
        light[pixel()] *= 1.0f + 0.6f * (x * x + y * y);
}

// Five taps that lie `step` pixels apart, along lines of `length` taps.
extern "C" __global__ void blur(float *soft, const float *light, int step, int length, int count)
{
    if (pixel() >= count)
        return;

    int place = pixel() / step % length;
    float sum = 0;
    for (int tap = -2; tap <= 2; tap++) {
        int inside = min(max(place + tap, 0), length - 1) - place;
        sum += (tap == 0 ? 6 : tap == 1 || tap == -1 ? 4 : 1) * light[pixel() + inside * step];
    }
    soft[pixel()] = sum / 16;
}

extern "C" __global__ void sharpen(float *sharp, const float *light, const float *soft,
                                   float amount, int count)
{
    if (pixel() < count)
        sharp[pixel()] = fmaxf(light[pixel()] + amount * (light[pixel()] - soft[pixel()]), 0.0f);
}

extern "C" __global__ void tone_map(float *light, float exposure, int count)
{
    if (pixel() < count) {
        float exposed = light[pixel()] * exposure;
        light[pixel()] = exposed / (1.0f + exposed);
    }
}

extern "C" __global__ void encode(unsigned char *plane, const float *light, int count)
{
    if (pixel() < count)
        plane[pixel()] = (unsigned char)(sqrtf(light[pixel()]) * 255.0f + 0.5f);
}
