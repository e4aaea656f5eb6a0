/* Atomics, and loads and stores with cache hints. Blocks run on many threads, so every scope gets
 * the processor's own atomic instructions. */
#pragma once

namespace __warmstart {

/* Replaces the value with `change` of it, and returns the old one. */
template <class T, class Change> WS_UNWATCHED inline T update(T *address, Change change)
{
    T before, after;
    __atomic_load(address, &before, __ATOMIC_RELAXED);
    do
        after = change(before);
    while (!__atomic_compare_exchange(address, &before, &after, true, __ATOMIC_SEQ_CST,
                                      __ATOMIC_RELAXED));

    poll(__builtin_memcmp(&before, &after, sizeof(T)) != 0);
    return before;
}

/* Unlike a loop, this does not slow down when blocks contend. */
template <class T> WS_UNWATCHED inline T fetch_add(T *address, T value)
{
    T before = __atomic_fetch_add(address, value, __ATOMIC_SEQ_CST);
    poll(value != 0);
    return before;
}

/* These hints skip the first cache, so programs use them to see what other threads write. */
template <class T> inline T load_afresh(const T *address)
{
    poll(true);
    __asm__ __volatile__("" ::: "memory");
    return *address;
}

} // namespace __warmstart

#define WS_EACH_SCOPE(define, name, ...)                                                           \
    define(name, __VA_ARGS__) define(name##_block, __VA_ARGS__) define(name##_system, __VA_ARGS__)

#define WS_UPDATE(name, T, result)                                                                 \
    WS_FUNCTION T name(T *address, T value)                                                        \
    {                                                                                              \
        return __warmstart::update(address, [=](T old) -> T { return result; });                   \
    }

#define WS_ADD(name, T, sign)                                                                      \
    WS_FUNCTION T name(T *address, T value)                                                        \
    {                                                                                              \
        return __warmstart::fetch_add<T>(address, sign value);                                     \
    }

#define WS_COMPARE_AND_SWAP(name, T)                                                               \
    WS_FUNCTION T name(T *address, T expected, T value)                                            \
    {                                                                                              \
        return __warmstart::update(address, [=](T old) { return old == expected ? value : old; }); \
    }

#define WS_BITWISE_ATOMICS(T)                                                                      \
    WS_EACH_SCOPE(WS_UPDATE, atomicMin, T, value < old ? value : old)                              \
    WS_EACH_SCOPE(WS_UPDATE, atomicMax, T, value > old ? value : old)                              \
    WS_EACH_SCOPE(WS_UPDATE, atomicAnd, T, old bitand value)                                       \
    WS_EACH_SCOPE(WS_UPDATE, atomicOr, T, old bitor value)                                         \
    WS_EACH_SCOPE(WS_UPDATE, atomicXor, T, old xor value)

#define WS_INTEGER_ATOMICS(T)                                                                      \
    WS_BITWISE_ATOMICS(T)                                                                          \
    WS_EACH_SCOPE(WS_ADD, atomicAdd, T, +)                                                         \
    WS_EACH_SCOPE(WS_UPDATE, atomicExch, T, value)                                                 \
    WS_EACH_SCOPE(WS_COMPARE_AND_SWAP, atomicCAS, T)

WS_INTEGER_ATOMICS(int)
WS_INTEGER_ATOMICS(unsigned)
WS_INTEGER_ATOMICS(unsigned long long)
WS_BITWISE_ATOMICS(long long)
WS_COMPARE_AND_SWAP(atomicCAS, unsigned short)
WS_EACH_SCOPE(WS_ADD, atomicSub, int, -)
WS_EACH_SCOPE(WS_ADD, atomicSub, unsigned, -)
WS_EACH_SCOPE(WS_UPDATE, atomicInc, unsigned, old >= value ? 0 : old + 1)
WS_EACH_SCOPE(WS_UPDATE, atomicDec, unsigned, old == 0 || old > value ? value : old - 1)
WS_EACH_SCOPE(WS_UPDATE, atomicExch, float, value)
WS_EACH_SCOPE(WS_UPDATE, atomicAdd, float, old + value)
WS_EACH_SCOPE(WS_UPDATE, atomicAdd, double, old + value)

/* As in CUDA, each element is atomic by itself. */
WS_FUNCTION float2 atomicAdd(float2 *address, float2 value)
{
    return {atomicAdd(&address->x, value.x), atomicAdd(&address->y, value.y)};
}

WS_FUNCTION float4 atomicAdd(float4 *address, float4 value)
{
    return {atomicAdd(&address->x, value.x), atomicAdd(&address->y, value.y),
            atomicAdd(&address->z, value.z), atomicAdd(&address->w, value.w)};
}

#define WS_LOAD(name, result)                                                                      \
    template <class T> inline T name(const T *address)                                             \
    {                                                                                              \
        return result;                                                                             \
    }

#define WS_STORE(name)                                                                             \
    template <class T> inline void name(T *address, typename __warmstart::identity<T>::type value) \
    {                                                                                              \
        *address = value;                                                                          \
    }

WS_LOAD(__ldg, *address)
WS_LOAD(__ldca, *address)
WS_LOAD(__ldcs, *address)
WS_LOAD(__ldlu, *address)
WS_LOAD(__ldcg, __warmstart::load_afresh(address))
WS_LOAD(__ldcv, __warmstart::load_afresh(address))
WS_STORE(__stwb)
WS_STORE(__stcg)
WS_STORE(__stcs)
WS_STORE(__stwt)
