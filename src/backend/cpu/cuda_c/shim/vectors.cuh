/* Vector types, with CUDA's sizes and alignments. */
#pragma once

#define WS_VECTOR4(name, type, alignment)                                                          \
    struct alignas(alignment) name {                                                               \
        type x, y, z, w;                                                                           \
    };                                                                                             \
    WS_FUNCTION name make_##name(type x, type y, type z, type w)                                   \
    {                                                                                              \
        return {x, y, z, w};                                                                       \
    }

#define WS_VECTORS(name, type)                                                                     \
    struct name##1                                                                                 \
    {                                                                                              \
        type x;                                                                                    \
    };                                                                                             \
    struct alignas(2 * sizeof(type)) name##2                                                       \
    {                                                                                              \
        type x, y;                                                                                 \
    };                                                                                             \
    struct name##3                                                                                 \
    {                                                                                              \
        type x, y, z;                                                                              \
    };                                                                                             \
    WS_FUNCTION name##1 make_##name##1(type x)                                                     \
    {                                                                                              \
        return {x};                                                                                \
    }                                                                                              \
    WS_FUNCTION name##2 make_##name##2(type x, type y)                                             \
    {                                                                                              \
        return {x, y};                                                                             \
    }                                                                                              \
    WS_FUNCTION name##3 make_##name##3(type x, type y, type z)                                     \
    {                                                                                              \
        return {x, y, z};                                                                          \
    }                                                                                              \
    WS_VECTOR4(name##4, type, sizeof(type) < 4 ? 4 * sizeof(type) : 16)

#define WS_WIDE_VECTORS(name, type)                                                                \
    WS_VECTORS(name, type)                                                                         \
    WS_VECTOR4(name##4_16a, type, 16)                                                              \
    WS_VECTOR4(name##4_32a, type, 32)

WS_VECTORS(char, signed char)
WS_VECTORS(uchar, unsigned char)
WS_VECTORS(short, short)
WS_VECTORS(ushort, unsigned short)
WS_VECTORS(int, int)
WS_VECTORS(uint, unsigned)
WS_VECTORS(float, float)
WS_WIDE_VECTORS(long, long)
WS_WIDE_VECTORS(ulong, unsigned long)
WS_WIDE_VECTORS(longlong, long long)
WS_WIDE_VECTORS(ulonglong, unsigned long long)
WS_WIDE_VECTORS(double, double)

struct dim3 {
    unsigned x, y, z;

    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z)
    {
    }
    constexpr dim3(uint3 from) : x(from.x), y(from.y), z(from.z)
    {
    }
    constexpr operator uint3() const
    {
        return {x, y, z};
    }
};
