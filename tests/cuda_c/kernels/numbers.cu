#include <math_constants.h>

#include "check.cuh"

template <class T, size_t size, size_t alignment>
constexpr bool laid_out = sizeof(T) == size && alignof(T) == alignment;

TEST(vectors_have_the_layout_of_cuda)
{
    CHECK(laid_out<char2, 2, 2> && laid_out<uchar3, 3, 1> && laid_out<char4, 4, 4>);
    CHECK(laid_out<short2, 4, 4> && laid_out<short3, 6, 2> && laid_out<ushort4, 8, 8>);
    CHECK(laid_out<int1, 4, 4> && laid_out<int2, 8, 8> && laid_out<uint4, 16, 16>);
    CHECK(laid_out<float2, 8, 8> && laid_out<float3, 12, 4> && laid_out<float4, 16, 16>);
    CHECK(laid_out<double2, 16, 16> && laid_out<double3, 24, 8> && laid_out<dim3, 12, 4>);
    CHECK(laid_out<long2, 16, 16> && laid_out<ulonglong2, 16, 16>);
    SAME(make_char4(1, 2, 3, -4).w + 0, -4);

    __stcg((float2 *)report->scratch, make_float2(1, 2));
    SAME(__ldcg((float2 *)report->scratch).y, 2);
    SAME(__ldg((const int2 *)report->scratch + 1).x, 0);
}

TEST(integer_intrinsics_are_exact)
{
    unsigned low = hide(0x89abcdefu), high = hide(0x01234567u);
    unsigned long long both = (unsigned long long)high << 32 | low;
    CHECK(__popc(low) == 20 && __popcll(both) == 32);
    CHECK(__clz(high) == 7 && __clz(hide(0)) == 32 && __clzll(low) == 32 && __clzll(hide(0)) == 64);
    CHECK(__ffs(hide(0)) == 0 && __ffs(hide(8)) == 4 && __ffsll(both << 40) == 41);
    SAME(__brev(high), 0xe6a2c480);
    SAME(__brevll(both), 0xf7b3d591e6a2c480);
    SAME(__umulhi(low, 16), 8);
    SAME(__mulhi(low, 16), -8);
    SAME(__umul64hi(both, 1ull << 32), high);
    SAME(__mul64hi(-both, 1ll << 32), -1ll - high);
    SAME(__mul24(hide(0x7fffffff), 3), -3);
    SAME(__umul24(low, 0xff000002), 0x1579bde);
    SAME(__byte_perm(low, high, 0x7530), 0x014589ef);
    SAME(__byte_perm(low, high, hide(0xf8b9)), 0x01ef89cd);
    SAME(__funnelshift_l(low, high, hide(40)), 0x23456789);
    SAME(__funnelshift_r(low, high, hide(40)), 0x6789abcd);
    SAME(__funnelshift_lc(low, high, hide(40)), low);
    SAME(__funnelshift_rc(low, high, hide(40)), high);
    SAME(__hadd(hide(0x7fffffff), 0x7ffffffe), 0x7ffffffe);
    SAME(__rhadd(hide(-3), 0), -1);
    SAME(__urhadd(hide(~0u), ~1u), ~0u);
    SAME(__sad(hide(-5), 7, 100), 112);
    SAME(__usad(hide(~0u), 1, 1), ~0u);
    CHECK(__fns(hide(0xaa), 2, 2) == 5 && __fns(hide(0xaa), 4, -1) == 3);
    CHECK(__fns(hide(0xaa), 2, 0) == ~0u && __fns(hide(0xaa), 2, 4) == ~0u);
    SAME(__dp4a(hide(0x01ff0203), 0x7f02ff01, 1000), 1000 + 127 - 2 - 2 + 3);
    SAME(__dp4a(hide(0x01ff0203u), 0x7f02ff01u, 0u), 127 + 510 + 510 + 3);
    SAME(__dp2a_hi(hide(0x0100ffff), 0x02030000, 0), 512 - 3);
    SAME(hide(0x7fffffff) + hide(1), 0x80000000);
}

TEST(overloads_are_those_of_cuda)
{
    SAME(min(hide(-1), 1u), 1);
    SAME(max(hide(-1ll), 1ull), ~0ull);
    SAME(min(hide(size_t(1) << 40), size_t(1) << 41), 1ull << 40);
    SAME(max(hide(short(-3)), short(-4)) + 0ll, -3);
    CHECK(max(hide(0.5f), 0.25) == 0.5 && sizeof max(0.5f, 0.25) == 8);
    CHECK(abs(hide(-0.5f)) == 0.5f && abs(hide(-0.25)) == 0.25 &&
          abs(hide(-1ll << 40)) > 1ll << 39);
    CHECK(sizeof sqrt(1.0f) == 4 && sizeof exp(1.0f) == 4 && sizeof pow(1.0f, 1.0f) == 4);
    CHECK(sizeof rsqrt(1.0f) == 4 && sizeof fmax(1.0f, 1.0f) == 4 && sizeof ldexp(1.0f, 1) == 4);
    CHECK(sizeof sqrt(1.0) == 8 && sizeof fma(1.0f, 1.0f, 1.0f) == 4 && sizeof fabs(1.0f) == 4);

    float nan = hide(CUDART_NAN_F), zero = hide(0.0f);
    CHECK(min(nan, 2.0f) == 2 && max(2.0f, nan) == 2 && fmin(2.0, double(nan)) == 2);
    SAME(fminf(zero, -zero), -0.0f);
    SAME(fminf(-zero, zero), -0.0f);
    SAME(fmax(double(-zero), double(zero)), 0.0);
    SAME(fmax(double(zero), double(-zero)), 0.0);
    CHECK(isnan(nan) && isinf(1 / zero) && isfinite(zero) && signbit(-zero) && !signbit(zero));
    CHECK(__saturatef(nan) == 0 && __saturatef(hide(3.0f)) == 1 && __saturatef(hide(-3.0f)) == 0);
}

TEST(conversions_round_and_saturate)
{
    float tie = hide(-2.5f), huge = hide(1e30f), nan = hide(CUDART_NAN_F);
    CHECK(__float2int_rn(tie) == -2 && __float2int_rz(tie) == -2);
    CHECK(__float2int_rd(tie) == -3 && __float2int_ru(tie) == -2 && __float2uint_ru(-tie) == 3);
    SAME(__float2int_rz(huge), 0x7fffffff);
    SAME(__float2int_rz(-huge), 0x80000000);
    SAME(__float2uint_rz(tie), 0);
    SAME(__float2ull_rz(huge), ~0ull);
    SAME(__double2ll_rd(hide(0x1p63)), ~0ull >> 1);
    SAME(__double2ll_rd(hide(-CUDART_INF)), 1ull << 63);
    SAME(__double2uint_rn(hide(4294967294.5)), 4294967294);
    SAME(__double2ull_rz(hide(0x1.8p63)), 3ull << 62);
    SAME(__float2int_rz(nan), 0);
    SAME(__float2uint_rz(nan), 0);
    SAME(__float2ll_rz(nan), 1ull << 63);
    SAME(__float2ull_rz(nan), 1ull << 63);
    SAME(__double2int_rz(nan), 0x80000000);
    SAME(__double2uint_rz(nan), 0x80000000);
    SAME(__double2ll_rz(nan), 1ull << 63);
    SAME(__double2ull_rz(nan), 1ull << 63);
    CHECK(llrintf(tie) == -2 && llroundf(tie) == -3 && llrint(double(huge)) == ~0ull >> 1);

    int odd = hide(16777217);
    CHECK(__int2float_rn(odd) == 16777216 && __int2float_ru(odd) == 16777218);
    CHECK(__int2float_rd(-odd) == -16777218 && __int2float_rz(-odd) == -16777216);
    SAME(__ull2double_rz(hide(~0ull)), 0x1.fffffffffffffp63);
    SAME(__ull2double_rd(hide(0ull)), 0.0);
    SAME(__double2float_rz(hide(1e300)), CUDART_MAX_NORMAL_F);
    SAME(__double2float_ru(hide(1e-300)), CUDART_MIN_DENORM_F);

    double real = hide(-0x1.0000000000005p1);
    CHECK(__double2hiint(real) == int(0xc0000000) && __double2loint(real) == 5);
    SAME(__hiloint2double(hide(0x3ff00000), -1), 0x1.00000ffffffffp0);
    SAME(__longlong_as_double(__double_as_longlong(real) - 5), -2);
    SAME(__uint_as_float(__float_as_int(tie) & 0x7fffffff), 2.5f);
}

TEST(arithmetic_rounds_as_it_is_told)
{
    float one = hide(1.0f), tiny = hide(0x1p-30f), near_one = hide(1 + 0x1p-12f);
    CHECK(__fadd_rn(one, tiny) == 1 && __fadd_ru(one, tiny) == 1 + 0x1p-23f);
    CHECK(__fsub_rz(one, tiny) == 1 - 0x1p-24f && __fsub_rd(-one, tiny) == -1 - 0x1p-23f);
    SAME(__fsub_rd(one, one), -0.0f);
    SAME(__fdiv_ru(one, 3) - __fdiv_rd(one, 3), 0x1p-25f);
    SAME(__dsqrt_ru(hide(2.0)) - __dsqrt_rz(hide(2.0)), 0x1p-52);
    SAME(__drcp_ru(hide(3.0)) - __drcp_rd(hide(3.0)), 0x1p-54);
    SAME(__fma_ru(one, one, 1e-300), 1 + 0x1p-52);
    SAME(one + hide(0x1p-30f), 1);

    SAME(__fmaf_rn(near_one, near_one, -1), 0x1p-11f + 0x1p-24f);
    SAME(__fadd_rn(__fmul_rn(near_one, near_one), -1), 0x1p-11f);
    SAME(__dmul_rn(hide(1 + 0x1p-30), hide(1 + 0x1p-30)) - 1, 0x1p-29);
    SAME(hide(0x1p-126f) * hide(0x1p-3f), 0x1p-129f);
}

TEST(maths_functions_are_accurate)
{
    const double in_double = 2e-15, in_float = 1e-6;
    double half = hide(0.5);
    float narrow = hide(0.5f);
    NEAR(exp(half), 1.6487212707001282, in_double);
    NEAR(log1p(half), 0.4054651081081644, in_double);
    NEAR(exp10(half), 3.1622776601683795, in_double);
    NEAR(rsqrt(half), CUDART_SQRT_TWO, in_double);
    NEAR(rcbrt(half / 4), 2, in_double);
    NEAR(normcdf(-20 * half), 7.619853024160526e-24, in_double);
    NEAR(norm3d(2 * half, 2.0, 2.0), 3, in_double);
    NEAR(rhypot(6e200 * half, 4e200), 2e-201, in_double);
    NEAR(sinpi(half / 3), 0.5, in_double);
    NEAR(cospi(1e6 + 1.5 * half), -CUDART_SQRT_HALF, in_double);
    NEAR(sinpi(-2.5 * half), CUDART_SQRT_HALF, in_double);
    NEAR(__expf(narrow), 1.6487212707001282, in_float);
    NEAR(__logf(narrow), -CUDART_LN2, in_float);
    NEAR(__powf(narrow, 3), 0.125, in_float);
    NEAR(rsqrtf(narrow), CUDART_SQRT_TWO, in_float);
    NEAR(atan2f(narrow, narrow), CUDART_PIO4, in_float);
    NEAR(pow(narrow, 2), 0.25, in_float);
    NEAR(__fdividef(1, narrow), 2, in_float);

    float sine, cosine;
    sincospif(3 * narrow, &sine, &cosine);
    CHECK(sine == -1 && cosine == 0);
    sincos(narrow, &sine, &cosine);
    NEAR(sine / cosine, 0.5463024898437905, in_float);
    CHECK(sinpi(6 * half) == 0 && cospi(6 * half) == -1 && isnan(sinpi(hide(CUDART_INF))));

    int exponent;
    CHECK(frexp(24 * half, &exponent) == 0.75 && exponent == 4 && ldexp(half, 3) == 4);
}

CHECKS
{
    RUN(vectors_have_the_layout_of_cuda);
    RUN(integer_intrinsics_are_exact);
    RUN(overloads_are_those_of_cuda);
    RUN(conversions_round_and_saturate);
    RUN(arithmetic_rounds_as_it_is_told);
    RUN(maths_functions_are_accurate);
}
