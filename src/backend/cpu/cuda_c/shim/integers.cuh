/* Integer intrinsics, and min, max and abs of integers. */
#pragma once

#define WS_EXTREMES(minimum, maximum, Result, A, B)                                                \
    WS_DEFINE(Result, minimum, (A a, B b), (Result)a < (Result)b ? a : b)                          \
    WS_DEFINE(Result, maximum, (A a, B b), (Result)a > (Result)b ? a : b)

/* With one operand of each sign, the comparison is unsigned. */
#define WS_EXTREMES_OF_WIDTH(T)                                                                    \
    WS_EXTREMES(min, max, T, T, T)                                                                 \
    WS_EXTREMES(min, max, unsigned T, unsigned T, unsigned T)                                      \
    WS_EXTREMES(min, max, unsigned T, T, unsigned T)                                               \
    WS_EXTREMES(min, max, unsigned T, unsigned T, T)

WS_EXTREMES_OF_WIDTH(int)
WS_EXTREMES_OF_WIDTH(long)
WS_EXTREMES_OF_WIDTH(long long)
WS_EXTREMES(umin, umax, unsigned, unsigned, unsigned)
WS_EXTREMES(llmin, llmax, long long, long long, long long)
WS_EXTREMES(ullmin, ullmax, unsigned long long, unsigned long long, unsigned long long)

WS_DEFINE(int, abs, (int x), x < 0 ? -x : x)
WS_DEFINE(long, abs, (long x), x < 0 ? -x : x)
WS_DEFINE(long long, abs, (long long x), x < 0 ? -x : x)
WS_DEFINE(long, labs, (long x), x < 0 ? -x : x)
WS_DEFINE(long long, llabs, (long long x), x < 0 ? -x : x)

WS_DEFINE(int, __popc, (unsigned x), __builtin_popcount(x))
WS_DEFINE(int, __popcll, (unsigned long long x), __builtin_popcountll(x))
WS_DEFINE(int, __clz, (int x), x ? __builtin_clz(x) : 32)
WS_DEFINE(int, __clzll, (long long x), x ? __builtin_clzll(x) : 64)
WS_DEFINE(int, __ffs, (int x), __builtin_ffs(x))
WS_DEFINE(int, __ffsll, (long long x), __builtin_ffsll(x))

WS_FUNCTION unsigned long long __brevll(unsigned long long x)
{
    x = (x & 0x5555555555555555) << 1 | (x >> 1 & 0x5555555555555555);
    x = (x & 0x3333333333333333) << 2 | (x >> 2 & 0x3333333333333333);
    x = (x & 0x0f0f0f0f0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f0f0f0f0f);
    return __builtin_bswap64(x);
}

WS_DEFINE(unsigned, __brev, (unsigned x), __brevll(x) >> 32)

/* The position of the offset-th set bit, counting up or down from `base`; all ones if none. */
WS_FUNCTION unsigned __fns(unsigned mask, unsigned base, int offset)
{
    if (offset == 0)
        return base < 32 && (mask >> base & 1) ? base : ~0u;

    int step = offset > 0 ? 1 : -1;
    for (unsigned at = base; at < 32; at += step)
        if ((mask >> at & 1) && (offset -= step) == 0)
            return at;
    return ~0u;
}

WS_DEFINE(int, __mulhi, (int a, int b), (long long)a *b >> 32)
WS_DEFINE(unsigned, __umulhi, (unsigned a, unsigned b), (unsigned long long)a *b >> 32)
WS_DEFINE(long long, __mul64hi, (long long a, long long b), (__int128)a *b >> 64)
WS_DEFINE(unsigned long long, __umul64hi, (unsigned long long a, unsigned long long b),
          (unsigned __int128)a *b >> 64)
WS_DEFINE(int, __mul24, (int a, int b), (a * 256 >> 8) * (b * 256 >> 8))
WS_DEFINE(unsigned, __umul24, (unsigned a, unsigned b), (a & 0xffffff) * (b & 0xffffff))

WS_DEFINE(int, __hadd, (int a, int b), ((long long)a + b) >> 1)
WS_DEFINE(int, __rhadd, (int a, int b), ((long long)a + b + 1) >> 1)
WS_DEFINE(unsigned, __uhadd, (unsigned a, unsigned b), ((long long)a + b) >> 1)
WS_DEFINE(unsigned, __urhadd, (unsigned a, unsigned b), ((long long)a + b + 1) >> 1)
WS_DEFINE(unsigned, __sad, (int a, int b, unsigned sum), sum + (a > b ? a - b : b - a))
WS_DEFINE(unsigned, __usad, (unsigned a, unsigned b, unsigned sum), sum + (a > b ? a - b : b - a))

namespace __warmstart {
WS_DEFINE(unsigned long long, join, (unsigned low, unsigned high),
          (unsigned long long)high << 32 | low)

/* `sum` plus the products of the parts of `a` with the bytes of `b`, from the byte `first` on. */
template <class Part, class Byte>
inline unsigned dot(unsigned a, unsigned b, unsigned sum, int first)
{
    for (unsigned part = 0; part < sizeof a / sizeof(Part); part++)
        sum += Part(a >> 8 * sizeof(Part) * part) * Byte(b >> 8 * (first + part));
    return sum;
}
} // namespace __warmstart

WS_DEFINE(unsigned, __funnelshift_l, (unsigned low, unsigned high, unsigned shift),
          __warmstart::join(low, high) << shift % 32 >> 32)
WS_DEFINE(unsigned, __funnelshift_lc, (unsigned low, unsigned high, unsigned shift),
          __warmstart::join(low, high) << min(shift, 32u) >> 32)
WS_DEFINE(unsigned, __funnelshift_r, (unsigned low, unsigned high, unsigned shift),
          __warmstart::join(low, high) >> shift % 32)
WS_DEFINE(unsigned, __funnelshift_rc, (unsigned low, unsigned high, unsigned shift),
          __warmstart::join(low, high) >> min(shift, 32u))

WS_FUNCTION unsigned __byte_perm(unsigned low, unsigned high, unsigned selector)
{
    unsigned result = 0;
    for (int byte = 0; byte < 4; byte++)
        result |= (__warmstart::join(low, high) >> 8 * (selector >> 4 * byte & 7) & 0xff)
                  << 8 * byte;
    return result;
}

#define WS_DOT(name, T, Vector, Bytes, Part, Byte, first)                                          \
    WS_DEFINE(T, name, (T a, T b, T sum), __warmstart::dot<Part, Byte>(a, b, sum, first))          \
    WS_DEFINE(T, name, (Vector a, Bytes b, T sum),                                                 \
              name(__warmstart::bit_cast<T>(a), __warmstart::bit_cast<T>(b), sum))

WS_DOT(__dp4a, int, char4, char4, signed char, signed char, 0)
WS_DOT(__dp4a, unsigned, uchar4, uchar4, unsigned char, unsigned char, 0)
WS_DOT(__dp2a_lo, int, short2, char4, short, signed char, 0)
WS_DOT(__dp2a_lo, unsigned, ushort2, uchar4, unsigned short, unsigned char, 0)
WS_DOT(__dp2a_hi, int, short2, char4, short, signed char, 2)
WS_DOT(__dp2a_hi, unsigned, ushort2, uchar4, unsigned short, unsigned char, 2)
