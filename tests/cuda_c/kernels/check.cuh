/* A file of checks has one kernel, so that it is compiled once. The kernel runs the function that
 * the test names. */
#pragma once

#include "report.h"

struct test_name {
    char text[64];
};

constexpr unsigned all_lanes = 0xffffffff;

__device__ inline unsigned rank()
{
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

__device__ inline unsigned lane()
{
    return rank() % warpSize;
}

/* Keeps the compiler from working a result out itself: the device is what is being tested. */
template <class T> __device__ __noinline__ T hide(T value)
{
    T copy;
    for (unsigned byte = 0; byte < sizeof(T); byte++)
        ((char *)&copy)[byte] = ((const char *)&value)[byte] + (gridDim.z > 60000);
    return copy;
}

template <class T> __device__ unsigned long long bits_of(T value)
{
    static_assert(sizeof(T) <= 8, "the value fits a report");
    unsigned long long bits = 0;
    memcpy(&bits, &value, sizeof value);
    return bits;
}

__device__ __noinline__ void record(check_report *report, unsigned line, bool passed,
                                    unsigned long long got, unsigned long long wanted)
{
    atomicAdd(&report->checks, 1);
    if (passed || atomicExch(&report->line_failed[line % LAST_LINE], 1))
        return;

    unsigned slot = atomicAdd(&report->failures, 1);
    if (slot < REPORTED_FAILURES)
        report->first[slot] = {line, blockIdx.x, rank(), got, wanted};
}

template <class T, class Wanted>
__device__ void record_same(check_report *report, unsigned line, T got, Wanted wanted)
{
    record(report, line, bits_of(got) == bits_of(T(wanted)), bits_of(got), bits_of(T(wanted)));
}

__device__ inline void record_near(check_report *report, unsigned line, double got, double wanted,
                                   double tolerance)
{
    record(report, line, fabs(got - wanted) <= tolerance * fabs(wanted), bits_of(got),
           bits_of(wanted));
}

/* The same bits, after `wanted` is converted to the type of `got`. */
#define SAME(got, ...) record_same(report, __LINE__, got, __VA_ARGS__)
#define NEAR(got, wanted, tolerance) record_near(report, __LINE__, got, wanted, tolerance)
#define CHECK(...) SAME(bool(__VA_ARGS__), true)

/* Gives up in the end, so that no device can hang. */
#define SPIN_UNTIL(condition)                                                                      \
    do {                                                                                           \
        unsigned tries_left = 1 << 20;                                                             \
        while (!(condition) && --tries_left)                                                       \
            continue;                                                                              \
        CHECK(tries_left);                                                                         \
    } while (0)

/* A GPU's compiler may hold a lane at the end of a loop until the rest of its warp is there. So on
 * a GPU, only one lane of each warp takes part in a test where threads spin on each other. */
#ifdef __WARMSTART_CPU__
constexpr unsigned spinner_stride = 1;
#else
constexpr unsigned spinner_stride = 32;
#endif

__device__ __noinline__ bool is_named(const test_name &name, const char *text)
{
    for (int at = 0; name.text[at] == text[at]; at++)
        if (!text[at])
            return true;
    return false;
}

#define TEST(function) __device__ __noinline__ void function(check_report *report)
#define CHECKS                                                                                     \
    extern "C" __global__ __launch_bounds__(1024) void checks(                                     \
        check_report *report, const __grid_constant__ test_name name)
#define RUN(function)                                                                              \
    if (is_named(name, #function))                                                                 \
    function(report)
