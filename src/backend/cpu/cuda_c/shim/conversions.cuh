/* Bit casts, and conversions and arithmetic with a stated rounding. */
#pragma once

extern "C" int __warmstart_set_rounding(int) noexcept __asm__("fesetround");

namespace __warmstart {

/* The values of <fenv.h>. */
#if defined(__x86_64__)
enum rounding { rn = 0, rd = 0x400, ru = 0x800, rz = 0xc00 };
#elif defined(__aarch64__)
enum rounding { rn = 0, ru = 0x400000, rd = 0x800000, rz = 0xc00000 };
#elif defined(__powerpc64__)
enum rounding { rn = 0, rz = 1, ru = 2, rd = 3 };
#elif defined(__riscv)
enum rounding { rn = 0, rz = 1, rd = 2, ru = 3 };
#elif defined(__loongarch__)
enum rounding { rn = 0, rz = 0x100, ru = 0x200, rd = 0x300 };
#else
#error "the CPU back end does not know this processor's rounding modes"
#endif

/* Keeps the compiler from computing with a value early, or late. */
template <class T> inline T pin(T value)
{
    __asm__ __volatile__("" : "+m"(value) : : "memory");
    return value;
}

template <rounding mode, class Operation, class... Operands>
inline auto rounded(Operation operation, Operands... operands)
{
    if constexpr (mode == rn) {
        return operation(operands...);
    } else {
        __warmstart_set_rounding(mode);
        auto result = pin(operation(pin(operands)...));
        __warmstart_set_rounding(rn);
        return result;
    }
}

/* Saturates. For NaN the GPU gives the top bit alone, except 0 from a float to 32 bits or less. */
template <class Integer, rounding mode, class Real> inline Integer to_integer(Real real)
{
    constexpr bool is_signed = Integer(-1) < 0;
    constexpr Integer top_bit = Integer(1ull << (8 * sizeof(Integer) - 1));
    constexpr Integer lowest = is_signed ? top_bit : 0;
    constexpr double past_highest = (is_signed ? -1.0 : 2.0) * top_bit;

    double whole = mode == rn   ? __builtin_rint(real)
                   : mode == rd ? __builtin_floor(real)
                   : mode == ru ? __builtin_ceil(real)
                                : __builtin_trunc(real);
    if (whole != whole)
        return sizeof(Real) == 8 || sizeof(Integer) == 8 ? top_bit : 0;
    return whole <= lowest ? lowest : whole >= past_highest ? Integer(~lowest) : Integer(whole);
}

/* Clang converts an unsigned integer by adding two parts, and rounding down then turns 0 into -0.
 */
template <class Real, class Integer> inline Real to_real(Integer integer)
{
    return Integer(-1) < 0 ? Real(integer) : __builtin_fabs(pin(Real(integer)));
}

} // namespace __warmstart

#define WS_BIT_CAST(name, To, From) WS_DEFINE(To, name, (From x), __warmstart::bit_cast<To>(x))

WS_BIT_CAST(__float_as_int, int, float)
WS_BIT_CAST(__float_as_uint, unsigned, float)
WS_BIT_CAST(__int_as_float, float, int)
WS_BIT_CAST(__uint_as_float, float, unsigned)
WS_BIT_CAST(__double_as_longlong, long long, double)
WS_BIT_CAST(__longlong_as_double, double, long long)
WS_DEFINE(int, __double2hiint, (double x), __double_as_longlong(x) >> 32)
WS_DEFINE(int, __double2loint, (double x), __double_as_longlong(x))
WS_DEFINE(double, __hiloint2double, (int high, int low),
          __longlong_as_double((unsigned long long)high << 32 | (unsigned)low))

#define WS_EACH_ROUNDING(define, name, ...)                                                        \
    define(name##_rn, __warmstart::rn, __VA_ARGS__)                                                \
        define(name##_rz, __warmstart::rz, __VA_ARGS__)                                            \
            define(name##_ru, __warmstart::ru, __VA_ARGS__)                                        \
                define(name##_rd, __warmstart::rd, __VA_ARGS__)

#define WS_TO_INTEGER(name, mode, To, From)                                                        \
    WS_DEFINE(To, name, (From x), __warmstart::to_integer<To, mode>(x))
#define WS_UNARY(name, mode, To, From, result)                                                     \
    WS_DEFINE(To, name, (From a),                                                                  \
              __warmstart::rounded<mode>([](From x) -> To { return result; }, a))
#define WS_BINARY(name, mode, T, op)                                                               \
    WS_DEFINE(T, name, (T a, T b),                                                                 \
              __warmstart::rounded<mode>([](T x, T y) { return x op y; }, a, b))
#define WS_FUSED(name, mode, T, fused)                                                             \
    WS_DEFINE(T, name, (T a, T b, T c),                                                            \
              __warmstart::rounded<mode>([](T x, T y, T z) { return fused(x, y, z); }, a, b, c))

#define WS_CONVERSIONS(name, Integer)                                                              \
    WS_EACH_ROUNDING(WS_TO_INTEGER, __float2##name, Integer, float)                                \
    WS_EACH_ROUNDING(WS_TO_INTEGER, __double2##name, Integer, double)                              \
    WS_EACH_ROUNDING(WS_UNARY, __##name##2float, float, Integer, __warmstart::to_real<float>(x))   \
    WS_EACH_ROUNDING(WS_UNARY, __##name##2double, double, Integer, __warmstart::to_real<double>(x))

WS_CONVERSIONS(int, int)
WS_CONVERSIONS(uint, unsigned)
WS_CONVERSIONS(ll, long long)
WS_CONVERSIONS(ull, unsigned long long)
WS_EACH_ROUNDING(WS_UNARY, __double2float, float, double, x)

#define WS_ARITHMETIC(letter, T, square_root)                                                      \
    WS_EACH_ROUNDING(WS_BINARY, __##letter##add, T, +)                                             \
    WS_EACH_ROUNDING(WS_BINARY, __##letter##sub, T, -)                                             \
    WS_EACH_ROUNDING(WS_BINARY, __##letter##mul, T, *)                                             \
    WS_EACH_ROUNDING(WS_BINARY, __##letter##div, T, /)                                             \
    WS_EACH_ROUNDING(WS_UNARY, __##letter##rcp, T, T, 1 / x)                                       \
    WS_EACH_ROUNDING(WS_UNARY, __##letter##sqrt, T, T, square_root(x))

WS_ARITHMETIC(f, float, __builtin_sqrtf)
WS_ARITHMETIC(d, double, __builtin_sqrt)
WS_EACH_ROUNDING(WS_FUSED, __fmaf, float, __builtin_fmaf)
WS_EACH_ROUNDING(WS_FUSED, __fmaf_ieee, float, __builtin_fmaf)
WS_EACH_ROUNDING(WS_FUSED, __fma, double, __builtin_fma)
