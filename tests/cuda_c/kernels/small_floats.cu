#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "check.cuh"

__device__ __half half_of(unsigned bits)
{
    return __ushort_as_half(hide(bits));
}

__device__ __nv_bfloat16 bfloat_of(unsigned bits)
{
    return __ushort_as_bfloat16(hide(bits));
}

/* Each finite value, and the midpoint between it and the next, in every rounding. */
TEST(every_half_converts_exactly)
{
    for (unsigned bits = rank(); bits < 0x7bff; bits += blockDim.x) {
        unsigned exponent = bits >> 10, fraction = bits & 1023;
        float step = ldexpf(1, max(exponent, 1u) - 25);
        float value = (exponent ? 1024 + fraction : fraction) * step, middle = value + step / 2;
        SAME(__half2float(half_of(bits)), value);
        SAME(__half_as_ushort(__float2half(middle)), bits + bits % 2);
        SAME(__half_as_ushort(__float2half_rz(-middle)), bits | 0x8000);
        SAME(__half_as_ushort(__float2half_rd(-middle)), (bits + 1) | 0x8000);
        SAME(__half_as_ushort(__float2half_ru(middle)), bits + 1);
        SAME(__half_as_ushort(__double2half(middle * (1 + 0x1p-40))), bits + 1);
    }
}

TEST(every_bfloat16_converts_exactly)
{
    for (unsigned bits = rank(); bits < 0x7f80; bits += blockDim.x) {
        float middle = __uint_as_float(bits << 16 | 0x8000);
        SAME(__float_as_uint(__bfloat162float(bfloat_of(bits))), bits << 16);
        SAME(__bfloat16_as_ushort(__float2bfloat16(middle)), bits + bits % 2);
        SAME(__bfloat16_as_ushort(__float2bfloat16_rd(middle)), bits);
        SAME(__bfloat16_as_ushort(__float2bfloat16_ru(middle)), bits + 1);
    }
}

TEST(small_floats_round_once)
{
    __half one = hide(1.0f), nan = half_of(0x7e00), most = half_of(0x7bff);
    CHECK(sizeof(half) == 2 && alignof(half2) == 4 && sizeof(nv_bfloat162) == 4);
    SAME(one + half(0x1p-11f), one);
    SAME(one / half(3), half_of(0x3555));
    SAME(most + most, half_of(0x7c00));
    SAME(__float2half_rz(hide(1e9f)), most);
    SAME(__float2half(__half2float(nan)), half_of(0x7fff));
    SAME(__int2half_rn(hide(2049)), half(2048.0f));
    SAME(__ll2bfloat16_rn(hide((257ll << 54) + 1)), bfloat_of(0x5e81));
    SAME(__half2short_rz(most), 32767);
    SAME(__half2int_rn(half(-2.5f) * one), -2);

    /* The product is a tie, which only the tiny addend breaks. */
    SAME(__hfma(half_of(0x3c03), half(1.5f), half_of(0x0001)), half_of(0x3e05));
    SAME(__hfma(bfloat_of(0x3f83), __nv_bfloat16(1.5f), bfloat_of(0x0100)), bfloat_of(0x3fc5));
    SAME(__hfma(bfloat_of(0x3f83), __nv_bfloat16(1.5f), bfloat_of(0)), bfloat_of(0x3fc4));

    CHECK(nan != one && !(nan < one) && __hltu(nan, one) && !__hne(nan, one) && __hisnan(nan));
    CHECK(__hmax(nan, one) == one && __hisnan(__hmax_nan(nan, one)) &&
          __hisinf(-most - most) == -1);
    SAME(__hadd_sat(one, one), one);
    SAME(hsqrt(half(9) * one), half(3));
    SAME(__hadd(hide(3), 6), 4);
}

TEST(small_floats_come_in_pairs)
{
    half2 pair = __floats2half2_rn(lane(), 2), other = __shfl_xor_sync(all_lanes, pair, 1);
    SAME(__half22float2(__hfma2(pair, other, pair)).x, lane() * (lane() ^ 1) + lane());
    SAME(__high2float(pair * other - pair), 2);
    SAME(__low2float(__lowhigh2highlow(pair)), 2);
    SAME(__hlt2_mask(pair, other), lane() % 2 ? 0 : 0xffff);
    SAME(__low2float(__hlt2(pair, other)), lane() % 2 == 0);

    __shared__ half2 sums;
    __shared__ __nv_bfloat16 counts[2];
    if (rank() == 0)
        sums = __float2half2_rn(0), counts[0] = counts[1] = 0.0f;
    __syncthreads();
    atomicAdd(&sums, pair);
    atomicAdd(&counts[1], __float2bfloat16(1));
    __syncthreads();
    SAME(sums, make_half2(992, 128));
    CHECK(__bfloat162float(counts[0]) == 0 && __bfloat162float(counts[1]) == 64);
}

CHECKS
{
    RUN(every_half_converts_exactly);
    RUN(every_bfloat16_converts_exactly);
    RUN(small_floats_round_once);
    RUN(small_floats_come_in_pairs);
}
