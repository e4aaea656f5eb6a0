/* One 16-bit type and its pair. Included once for each, with these defined: WS_ONE, WS_TWO, WS_WORD
 * and WS_FRACTION_BITS. */

#define WS_RAW WS_JOIN(WS_ONE, _raw, )
#define WS_RAW_TWO WS_JOIN(WS_TWO, _raw, )

struct WS_RAW {
    unsigned short x;
};

struct alignas(4) WS_RAW_TWO {
    unsigned short x, y;
};

struct WS_ONE {
    typedef __warmstart::small_format<WS_FRACTION_BITS> __format;
    unsigned short __x;

    WS_ONE() = default;
    constexpr WS_ONE(WS_RAW raw) : __x(raw.x)
    {
    }
    WS_ONE(double value, __warmstart::rounding mode = __warmstart::rn)
        : __x(__format::narrow(value, mode))
    {
    }
    template <class Integer, class = decltype(Integer() % 1)>
    WS_ONE(Integer value, __warmstart::rounding mode = __warmstart::rn)
        : WS_ONE(__warmstart::odd_double(+value), mode)
    {
    }

    operator float() const
    {
        return __format::widen(__x);
    }
    operator WS_RAW() const
    {
        return {__x};
    }
};

struct alignas(4) WS_TWO {
    WS_ONE x, y;

    WS_TWO() = default;
    constexpr WS_TWO(WS_ONE x, WS_ONE y) : x(x), y(y)
    {
    }
    constexpr WS_TWO(WS_RAW_TWO raw) : x(WS_RAW{raw.x}), y(WS_RAW{raw.y})
    {
    }

    operator WS_RAW_TWO() const
    {
        return {x.__x, y.__x};
    }
};

/* Conversions. */

#define WS_NARROW(name, mode, From) WS_DEFINE(WS_ONE, name, (From x), WS_ONE(x, mode))
#define WS_EACH_ROUNDING_OF(define, name, ...) WS_EACH_ROUNDING(define, name, __VA_ARGS__)
#define WS_SMALL_TO_INTEGER(name, mode, To)                                                        \
    WS_DEFINE(To, name, (WS_ONE x), __warmstart::to_integer<To, mode>(float(x)))
#define WS_SMALL_CONVERSIONS(name, Integer)                                                        \
    WS_EACH_ROUNDING_OF(WS_NARROW, WS_NAMED(__##name##2, ), Integer)                               \
    WS_EACH_ROUNDING_OF(WS_SMALL_TO_INTEGER, WS_NAMED(__, 2##name), Integer)

WS_SMALL_CONVERSIONS(short, short)
WS_SMALL_CONVERSIONS(ushort, unsigned short)
WS_SMALL_CONVERSIONS(int, int)
WS_SMALL_CONVERSIONS(uint, unsigned)
WS_SMALL_CONVERSIONS(ll, long long)
WS_SMALL_CONVERSIONS(ull, unsigned long long)
WS_EACH_ROUNDING_OF(WS_NARROW, WS_NAMED(__float2, ), float)
WS_NARROW(WS_NAMED(__float2, ), __warmstart::rn, float)
WS_NARROW(WS_NAMED(__double2, ), __warmstart::rn, double)
WS_DEFINE(float, WS_NAMED(__, 2float), (WS_ONE x), x)

WS_BIT_CAST(WS_NAMED(__, _as_short), short, WS_ONE)
WS_BIT_CAST(WS_NAMED(__, _as_ushort), unsigned short, WS_ONE)
WS_BIT_CAST(WS_NAMED(__short_as_, ), WS_ONE, short)
WS_BIT_CAST(WS_NAMED(__ushort_as_, ), WS_ONE, unsigned short)

WS_DEFINE(WS_TWO, WS_NAMED(make_, 2), (WS_ONE x, WS_ONE y), {x, y})
WS_DEFINE(WS_TWO, WS_NAMED(__halves2, 2), (WS_ONE x, WS_ONE y), {x, y})
WS_DEFINE(WS_TWO, WS_JOIN(WS_NAMED(__, 2), WS_WORD, 2), (WS_ONE x), {x, x})
WS_DEFINE(WS_TWO, WS_NAMED(__float2, 2_rn), (float x), {x, x})
WS_DEFINE(WS_TWO, WS_NAMED(__floats2, 2_rn), (float x, float y), {x, y})
WS_DEFINE(WS_TWO, WS_NAMED(__float22, 2_rn), (float2 a), {a.x, a.y})
WS_DEFINE(float2, WS_NAMED(__, 22float2), (WS_TWO a), {a.x, a.y})
WS_DEFINE(float, __low2float, (WS_TWO a), a.x)
WS_DEFINE(float, __high2float, (WS_TWO a), a.y)
WS_DEFINE(WS_ONE, WS_NAMED(__low2, ), (WS_TWO a), a.x)
WS_DEFINE(WS_ONE, WS_NAMED(__high2, ), (WS_TWO a), a.y)
WS_DEFINE(WS_TWO, WS_NAMED(__low2, 2), (WS_TWO a), {a.x, a.x})
WS_DEFINE(WS_TWO, WS_NAMED(__high2, 2), (WS_TWO a), {a.y, a.y})
WS_DEFINE(WS_TWO, WS_NAMED(__lows2, 2), (WS_TWO a, WS_TWO b), {a.x, b.x})
WS_DEFINE(WS_TWO, WS_NAMED(__highs2, 2), (WS_TWO a, WS_TWO b), {a.y, b.y})
WS_DEFINE(WS_TWO, __lowhigh2highlow, (WS_TWO a), {a.y, a.x})

/* Arithmetic. Each result is an expression in the doubles x, y and z. */

#define WS_SMALL_1(one, two, ...)                                                                  \
    WS_FUNCTION WS_ONE one(WS_ONE a)                                                               \
    {                                                                                              \
        double x = a;                                                                              \
        return __VA_ARGS__;                                                                        \
    }                                                                                              \
    WS_DEFINE(WS_TWO, two, (WS_TWO a), {one(a.x), one(a.y)})

#define WS_SMALL_2(Result, one, two, ...)                                                          \
    WS_FUNCTION Result one(WS_ONE a, WS_ONE b)                                                     \
    {                                                                                              \
        double x = a, y = b;                                                                       \
        return __VA_ARGS__;                                                                        \
    }                                                                                              \
    WS_DEFINE(WS_TWO, two, (WS_TWO a, WS_TWO b), {one(a.x, b.x), one(a.y, b.y)})

#define WS_SMALL_FMA(one, two, ...)                                                                \
    WS_FUNCTION WS_ONE one(WS_ONE a, WS_ONE b, WS_ONE c)                                           \
    {                                                                                              \
        double x = __warmstart::odd_fma(a, b, c);                                                  \
        return __VA_ARGS__;                                                                        \
    }                                                                                              \
    WS_DEFINE(WS_TWO, two, (WS_TWO a, WS_TWO b, WS_TWO c), {one(a.x, b.x, c.x), one(a.y, b.y, c.y)})

#define WS_SMALL_OPERATION(name, op)                                                               \
    WS_SMALL_2(WS_ONE, __h##name, __h##name##2, x op y)                                            \
    WS_SMALL_2(WS_ONE, __h##name##_rn, __h##name##2_rn, x op y)                                    \
    WS_SMALL_2(WS_ONE, __h##name##_sat, __h##name##2_sat, __warmstart::clamp_to_unit(x op y))

WS_SMALL_OPERATION(add, +)
WS_SMALL_OPERATION(sub, -)
WS_SMALL_OPERATION(mul, *)
WS_SMALL_2(WS_ONE, __hdiv, __h2div, x / y)
WS_SMALL_2(WS_ONE, __hmin, __hmin2, fmin(x, y))
WS_SMALL_2(WS_ONE, __hmax, __hmax2, fmax(x, y))
WS_SMALL_2(WS_ONE, __hmin_nan, __hmin2_nan, isnan(x) || isnan(y) ? x + y : fmin(x, y))
WS_SMALL_2(WS_ONE, __hmax_nan, __hmax2_nan, isnan(x) || isnan(y) ? x + y : fmax(x, y))
WS_SMALL_FMA(__hfma, __hfma2, x)
WS_SMALL_FMA(__hfma_sat, __hfma2_sat, __warmstart::clamp_to_unit(x))
WS_SMALL_FMA(__hfma_relu, __hfma2_relu, x <= 0 ? 0 : x)
WS_SMALL_1(__hneg, __hneg2, -x)
WS_SMALL_1(__habs, __habs2, fabs(x))
WS_SMALL_1(hrcp, h2rcp, 1 / x)

#define WS_SMALL_MATHS(name) WS_SMALL_1(h##name, h2##name, name(x))

WS_SMALL_MATHS(ceil)
WS_SMALL_MATHS(cos)
WS_SMALL_MATHS(exp)
WS_SMALL_MATHS(exp10)
WS_SMALL_MATHS(exp2)
WS_SMALL_MATHS(floor)
WS_SMALL_MATHS(log)
WS_SMALL_MATHS(log10)
WS_SMALL_MATHS(log2)
WS_SMALL_MATHS(rint)
WS_SMALL_MATHS(rsqrt)
WS_SMALL_MATHS(sin)
WS_SMALL_MATHS(sqrt)
WS_SMALL_MATHS(tanh)
WS_SMALL_MATHS(trunc)

#define WS_SMALL_OPERATOR(T, op, function)                                                         \
    WS_DEFINE(T, operator op, (T a, T b), function(a, b))                                          \
    WS_DEFINE(T &, operator op##=, (T & a, T b), a = function(a, b))

WS_SMALL_OPERATOR(WS_ONE, +, __hadd)
WS_SMALL_OPERATOR(WS_ONE, -, __hsub)
WS_SMALL_OPERATOR(WS_ONE, *, __hmul)
WS_SMALL_OPERATOR(WS_ONE, /, __hdiv)
WS_SMALL_OPERATOR(WS_TWO, +, __hadd2)
WS_SMALL_OPERATOR(WS_TWO, -, __hsub2)
WS_SMALL_OPERATOR(WS_TWO, *, __hmul2)
WS_SMALL_OPERATOR(WS_TWO, /, __h2div)
WS_DEFINE(WS_ONE, operator+, (WS_ONE a), a)
WS_DEFINE(WS_TWO, operator+, (WS_TWO a), a)
WS_DEFINE(WS_ONE, operator-, (WS_ONE a), __hneg(a))
WS_DEFINE(WS_TWO, operator-, (WS_TWO a), __hneg2(a))

/* Comparisons. A name that ends in "u" is also true if either operand is NaN. */

#define WS_SMALL_TEST(name, ...)                                                                   \
    WS_SMALL_2(bool, __h##name, __h##name##2, __VA_ARGS__)                                         \
    WS_DEFINE(bool, __hb##name##2, (WS_TWO a, WS_TWO b),                                           \
              __h##name(a.x, b.x) && __h##name(a.y, b.y))                                          \
    WS_DEFINE(unsigned, __h##name##2_mask, (WS_TWO a, WS_TWO b),                                   \
              0xffffu * __h##name(a.x, b.x) + 0xffff0000 * __h##name(a.y, b.y))

#define WS_SMALL_COMPARISON(name, op, meaning)                                                     \
    WS_SMALL_TEST(name, x op y && !isnan(x) && !isnan(y))                                          \
    WS_SMALL_TEST(name##u, x op y || isnan(x) || isnan(y))                                         \
    WS_DEFINE(bool, operator op, (WS_ONE a, WS_ONE b), __h##meaning(a, b))                         \
    WS_DEFINE(bool, operator op, (WS_TWO a, WS_TWO b), __hb##meaning##2(a, b))

WS_SMALL_COMPARISON(eq, ==, eq)
WS_SMALL_COMPARISON(ne, !=, neu)
WS_SMALL_COMPARISON(lt, <, lt)
WS_SMALL_COMPARISON(le, <=, le)
WS_SMALL_COMPARISON(gt, >, gt)
WS_SMALL_COMPARISON(ge, >=, ge)
WS_DEFINE(bool, __hisnan, (WS_ONE a), isnan(float(a)))
WS_DEFINE(WS_TWO, __hisnan2, (WS_TWO a), {__hisnan(a.x), __hisnan(a.y)})
WS_DEFINE(int, __hisinf, (WS_ONE a), !isinf(float(a)) ? 0 : float(a) < 0 ? -1 : 1)

WS_SHUFFLES(WS_ONE)
WS_SHUFFLES(WS_TWO)
WS_UPDATE(atomicAdd, WS_ONE, old + value)
WS_UPDATE(atomicAdd, WS_TWO, old + value)

#undef WS_ONE
#undef WS_TWO
#undef WS_WORD
#undef WS_FRACTION_BITS
