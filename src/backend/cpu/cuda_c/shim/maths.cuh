/* The maths library, with CUDA's overloads: a float argument gives a float result. */
#pragma once

namespace __warmstart {

/* The type in which a call with these arguments computes. Integers count as doubles. */
float promote(float);
double promote(double);
template <class T, class = decltype(T() % 1)> double promote(T);
template <class... T> using common_real = decltype((promote(T()) + ...));

template <class T> struct float_test {
};
template <> struct float_test<float> {
    typedef void passed;
};
template <class T> using only_float = typename float_test<T>::passed;

constexpr double pi = 3.14159265358979323846;

} // namespace __warmstart

/* These take their arguments by pack, and so give way to the templates of <cmath>. */
#define WS_MIXED(name)                                                                             \
    template <class... A, class Real = __warmstart::common_real<A...>>                             \
    inline auto name(A... a)->decltype(name##f(a...), Real())                                      \
    {                                                                                              \
        if constexpr (sizeof(Real) == sizeof(float))                                               \
            return name##f(a...);                                                                  \
        else                                                                                       \
            return name(double(a)...);                                                             \
    }

#define WS_LIBRARY_1(name)                                                                         \
    extern "C" double name(double) noexcept;                                                       \
    extern "C" float name##f(float) noexcept;                                                      \
    WS_MIXED(name)

#define WS_LIBRARY_2(name)                                                                         \
    extern "C" double name(double, double) noexcept;                                               \
    extern "C" float name##f(float, float) noexcept;                                               \
    WS_MIXED(name)

WS_LIBRARY_1(acos)
WS_LIBRARY_1(acosh)
WS_LIBRARY_1(asin)
WS_LIBRARY_1(asinh)
WS_LIBRARY_1(atan)
WS_LIBRARY_1(atanh)
WS_LIBRARY_1(cbrt)
WS_LIBRARY_1(ceil)
WS_LIBRARY_1(cos)
WS_LIBRARY_1(cosh)
WS_LIBRARY_1(erf)
WS_LIBRARY_1(erfc)
WS_LIBRARY_1(exp)
WS_LIBRARY_1(exp10)
WS_LIBRARY_1(exp2)
WS_LIBRARY_1(expm1)
WS_LIBRARY_1(fabs)
WS_LIBRARY_1(floor)
WS_LIBRARY_1(j0)
WS_LIBRARY_1(j1)
WS_LIBRARY_1(lgamma)
WS_LIBRARY_1(log)
WS_LIBRARY_1(log10)
WS_LIBRARY_1(log1p)
WS_LIBRARY_1(log2)
WS_LIBRARY_1(logb)
WS_LIBRARY_1(nearbyint)
WS_LIBRARY_1(rint)
WS_LIBRARY_1(round)
WS_LIBRARY_1(sin)
WS_LIBRARY_1(sinh)
WS_LIBRARY_1(sqrt)
WS_LIBRARY_1(tan)
WS_LIBRARY_1(tanh)
WS_LIBRARY_1(tgamma)
WS_LIBRARY_1(trunc)
WS_LIBRARY_1(y0)
WS_LIBRARY_1(y1)
WS_LIBRARY_2(atan2)
WS_LIBRARY_2(copysign)
WS_LIBRARY_2(fdim)
WS_LIBRARY_2(fmod)
WS_LIBRARY_2(hypot)
WS_LIBRARY_2(nextafter)
WS_LIBRARY_2(pow)
WS_LIBRARY_2(remainder)

extern "C" double fma(double, double, double) noexcept;
extern "C" float fmaf(float, float, float) noexcept;
WS_MIXED(fma)

#define WS_LIBRARY_OF(T, f)                                                                        \
    extern "C" {                                                                                   \
    T frexp##f(T, int *) noexcept;                                                                 \
    int ilogb##f(T) noexcept;                                                                      \
    T jn##f(int, T) noexcept;                                                                      \
    T ldexp##f(T, int) noexcept;                                                                   \
    T modf##f(T, T *) noexcept;                                                                    \
    T nan##f(const char *) noexcept;                                                               \
    T remquo##f(T, T, int *) noexcept;                                                             \
    T scalbln##f(T, long) noexcept;                                                                \
    T scalbn##f(T, int) noexcept;                                                                  \
    void sincos##f(T, T *, T *) noexcept;                                                          \
    T yn##f(int, T) noexcept;                                                                      \
    }

WS_LIBRARY_OF(double, )
WS_LIBRARY_OF(float, f)

/* An overload that takes exactly a float, and leaves other types to the function for doubles. */
#define WS_FLOAT_OVERLOAD(Result, name, parameters, ...)                                           \
    template <class F, class = __warmstart::only_float<F>> inline Result name parameters           \
    {                                                                                              \
        return name##f(__VA_ARGS__);                                                               \
    }

WS_FLOAT_OVERLOAD(float, frexp, (F x, int *exponent), x, exponent)
WS_FLOAT_OVERLOAD(float, jn, (int order, F x), order, x)
WS_FLOAT_OVERLOAD(float, ldexp, (F x, int exponent), x, exponent)
WS_FLOAT_OVERLOAD(float, modf, (F x, float *whole), x, whole)
WS_FLOAT_OVERLOAD(float, remquo, (F x, F y, int *quotient), x, y, quotient)
WS_FLOAT_OVERLOAD(float, scalbln, (F x, long exponent), x, exponent)
WS_FLOAT_OVERLOAD(float, scalbn, (F x, int exponent), x, exponent)
WS_FLOAT_OVERLOAD(float, yn, (int order, F x), order, x)
WS_DEFINE(void, sincos, (float x, float *sine, float *cosine), sincosf(x, sine, cosine))

WS_DEFINE(float, abs, (float x), fabsf(x))
WS_DEFINE(double, abs, (double x), fabs(x))

#define WS_CLASSIFIER(name)                                                                        \
    template <class... A, class Real = __warmstart::common_real<A...>> inline bool name(A... a)    \
    {                                                                                              \
        return __builtin_##name(Real(a)...);                                                       \
    }

WS_CLASSIFIER(isfinite)
WS_CLASSIFIER(isinf)
WS_CLASSIFIER(isnan)
WS_CLASSIFIER(signbit)

/* A NaN gives way to a number, and -0 is below +0. The C library leaves the second open. */
#define WS_REAL_EXTREMES(T, f)                                                                     \
    WS_DEFINE(T, fmin##f, (T a, T b), a < b || b != b || (a == b && signbit(a)) ? a : b)           \
    WS_DEFINE(T, fmax##f, (T a, T b), a > b || b != b || (a == b && signbit(b)) ? a : b)           \
    WS_DEFINE(T, min, (T a, T b), fmin##f(a, b))                                                   \
    WS_DEFINE(T, max, (T a, T b), fmax##f(a, b))

WS_REAL_EXTREMES(double, )
WS_REAL_EXTREMES(float, f)
WS_DEFINE(double, min, (float a, double b), min(double(a), b))
WS_DEFINE(double, min, (double a, float b), min(a, double(b)))
WS_DEFINE(double, max, (float a, double b), max(double(a), b))
WS_DEFINE(double, max, (double a, float b), max(a, double(b)))

#define WS_MIXED_EXTREME(name, extreme)                                                            \
    template <class... A, class Real = __warmstart::common_real<A...>> inline Real name(A... a)    \
    {                                                                                              \
        return extreme(Real(a)...);                                                                \
    }

WS_MIXED_EXTREME(fmin, min)
WS_MIXED_EXTREME(fmax, max)

/* The C library's do not saturate. */
#define WS_TO_WHOLE(Integer, name, rounder)                                                        \
    WS_DEFINE(Integer, name, (double x), __double2ll_rz(rounder(x)))                               \
    WS_DEFINE(Integer, name##f, (float x), __double2ll_rz(rounder(double(x))))

WS_TO_WHOLE(long, lrint, rint)
WS_TO_WHOLE(long, lround, round)
WS_TO_WHOLE(long long, llrint, rint)
WS_TO_WHOLE(long long, llround, round)

/* Reduces the angle exactly, so that whole and half turns give exact zeros. */
WS_FUNCTION void sincospi(double x, double *sine, double *cosine)
{
    double turn = fmod(fabs(x), 2.0), quarters = rint(2 * turn);
    double rest = (turn - quarters / 2) * __warmstart::pi;
    double near = sin(rest), far = cos(rest);

    bool swapped = quarters == 1 || quarters == 3;
    double upper = (swapped ? far : near) * (quarters == 2 || quarters == 3 ? -1 : 1);
    double right = (swapped ? near : far) * (quarters == 1 || quarters == 2 ? -1 : 1);
    *sine = (upper + 0.0) * copysign(1.0, x);
    *cosine = right + 0.0;
}

WS_FUNCTION void sincospif(float x, float *sine, float *cosine)
{
    double wide_sine, wide_cosine;
    sincospi(x, &wide_sine, &wide_cosine);
    *sine = wide_sine;
    *cosine = wide_cosine;
}

WS_DEFINE(void, sincospi, (float x, float *sine, float *cosine), sincospif(x, sine, cosine))

WS_FUNCTION double sinpi(double x)
{
    double sine, cosine;
    sincospi(x, &sine, &cosine);
    return sine;
}

WS_FUNCTION double cospi(double x)
{
    double sine, cosine;
    sincospi(x, &sine, &cosine);
    return cosine;
}

/* In long double where one rounding of a double would be magnified, or would be one too many. */
WS_DEFINE(double, rsqrt, (double x), 1 / __builtin_sqrtl(x))
WS_DEFINE(double, rcbrt, (double x), 1 / __builtin_cbrtl(x))
WS_DEFINE(double, normcdf, (double x), __builtin_erfcl(-x *__builtin_sqrtl(0.5L)) / 2)

#define WS_THROUGH_DOUBLE(name, result)                                                            \
    WS_DEFINE(float, name##f, (float x), result)                                                   \
    WS_FLOAT_OVERLOAD(float, name, (F x), x)

WS_THROUGH_DOUBLE(rsqrt, 1 / sqrt(double(x)))
WS_THROUGH_DOUBLE(rcbrt, 1 / cbrt(double(x)))
WS_THROUGH_DOUBLE(sinpi, sinpi(double(x)))
WS_THROUGH_DOUBLE(cospi, cospi(double(x)))
WS_THROUGH_DOUBLE(normcdf, normcdf(double(x)))

namespace __warmstart {
template <class T> inline long double length(int count, const T *coordinates)
{
    long double sum = 0;
    for (int index = 0; index < count; index++)
        sum = __builtin_hypotl(sum, coordinates[index]);
    return sum;
}

template <class... T> inline long double length_of(T... coordinates)
{
    const long double all[] = {coordinates...};
    return length(sizeof...(T), all);
}
} // namespace __warmstart

#define WS_NORMS(T, f)                                                                             \
    WS_DEFINE(T, norm##f, (int count, const T *all), __warmstart::length(count, all))              \
    WS_DEFINE(T, rnorm##f, (int count, const T *all), 1 / __warmstart::length(count, all))         \
    WS_DEFINE(T, rhypot##f, (T a, T b), 1 / __warmstart::length_of(a, b))                          \
    WS_DEFINE(T, norm3d##f, (T a, T b, T c), __warmstart::length_of(a, b, c))                      \
    WS_DEFINE(T, rnorm3d##f, (T a, T b, T c), 1 / __warmstart::length_of(a, b, c))                 \
    WS_DEFINE(T, norm4d##f, (T a, T b, T c, T d), __warmstart::length_of(a, b, c, d))              \
    WS_DEFINE(T, rnorm4d##f, (T a, T b, T c, T d), 1 / __warmstart::length_of(a, b, c, d))

WS_NORMS(double, )
WS_NORMS(float, f)

WS_DEFINE(float, fdividef, (float a, float b), a / b)
WS_DEFINE(float, __fdividef, (float a, float b), a / b)
WS_DEFINE(float, __frsqrt_rn, (float x), rsqrt(double(x)))
WS_DEFINE(float, __saturatef, (float x), x >= 1 ? 1 : x > 0 ? x : 0)
