/* Shuffles, votes, matches and reductions. */
#pragma once

/* The linker's names for the start of the module and the end of its code. */
extern "C" __attribute__((visibility("hidden"))) const char __ehdr_start[], __etext[];

namespace __warmstart {

template <class T> inline unsigned long long widen(T value)
{
    unsigned long long bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    return bits;
}

enum class shuffle_kind { index, up, down, butterfly };

/* As the hardware does it, which reads five bits of `operand`. */
static inline unsigned source_lane(shuffle_kind kind, unsigned operand, int width)
{
    if (width < 1 || width > warpSize || (width & (width - 1)))
        fail(nullptr, 0, "the width of a shuffle is not a power of two from 1 to 32");

    int own = lane(), step = operand % warpSize;
    int first = own & -width, last = first + width - 1;
    switch (kind) {
    case shuffle_kind::index:
        return first + (step & (width - 1));
    case shuffle_kind::up:
        return own - step >= first ? own - step : own;
    case shuffle_kind::down:
        return own + step <= last ? own + step : own;
    default:
        return (own ^ step) <= last ? own ^ step : own;
    }
}

template <class T>
inline T shuffle(shuffle_kind kind, unsigned mask, T value, unsigned operand, int width)
{
    unsigned long long bits =
        meet(WS_WARP_SHUFFLE, mask, widen(value), source_lane(kind, operand, width));
    __builtin_memcpy((void *)&value, &bits, sizeof value);
    return value;
}

} // namespace __warmstart

WS_FUNCTION void __syncwarp(unsigned mask = ~0u)
{
    __warmstart::meet(WS_WARP_SYNC, mask, 0);
}

WS_FUNCTION unsigned __ballot_sync(unsigned mask, int predicate)
{
    return __warmstart::meet(WS_WARP_BALLOT, mask, predicate ? 1u << __warmstart::lane() : 0);
}

WS_FUNCTION int __any_sync(unsigned mask, int predicate)
{
    return __ballot_sync(mask, predicate) != 0;
}

WS_FUNCTION int __all_sync(unsigned mask, int predicate)
{
    return __ballot_sync(mask, !predicate) == 0;
}

WS_FUNCTION int __uni_sync(unsigned mask, int predicate)
{
    constexpr unsigned some_true = 1, some_false = 2;
    return __warmstart::meet(WS_WARP_BALLOT, mask, predicate ? some_true : some_false) !=
           (some_true | some_false);
}

/* A kernel that names this is compiled with frame pointers, and with each call as it was written.
 */
WS_FUNCTION unsigned __activemask()
{
    struct frame {
        const frame *caller;
        const char *return_address;
    };

    ws_call_path path = {};
    for (auto at = (const frame *)__builtin_frame_address(0);
         path.depth < WS_CALL_PATH_DEPTH && at->return_address >= +__ehdr_start &&
         at->return_address < +__etext;
         at = at->caller)
        path.addresses[path.depth++] = (size_t)at->return_address;
    return __warmstart::meet(WS_WARP_ACTIVE, ~0u, (size_t)&path);
}

#define WS_SHUFFLE(name, kind, T, Operand)                                                         \
    WS_FUNCTION T name(unsigned mask, T value, Operand operand, int width = warpSize)              \
    {                                                                                              \
        return __warmstart::shuffle(__warmstart::shuffle_kind::kind, mask, value, operand, width); \
    }

#define WS_SHUFFLES(T)                                                                             \
    WS_SHUFFLE(__shfl_sync, index, T, int)                                                         \
    WS_SHUFFLE(__shfl_up_sync, up, T, unsigned)                                                    \
    WS_SHUFFLE(__shfl_down_sync, down, T, unsigned)                                                \
    WS_SHUFFLE(__shfl_xor_sync, butterfly, T, int)

#define WS_EXCHANGES(T)                                                                            \
    WS_SHUFFLES(T)                                                                                 \
    WS_FUNCTION unsigned __match_any_sync(unsigned mask, T value)                                  \
    {                                                                                              \
        return __warmstart::meet(WS_WARP_MATCH, mask, __warmstart::widen(value));                  \
    }                                                                                              \
    WS_FUNCTION unsigned __match_all_sync(unsigned mask, T value, int *all_same)                   \
    {                                                                                              \
        unsigned same = __match_any_sync(mask, value);                                             \
        *all_same = same == __ballot_sync(mask, 1);                                                \
        return *all_same ? same : 0;                                                               \
    }

WS_EXCHANGES(int)
WS_EXCHANGES(unsigned)
WS_EXCHANGES(long)
WS_EXCHANGES(unsigned long)
WS_EXCHANGES(long long)
WS_EXCHANGES(unsigned long long)
WS_EXCHANGES(float)
WS_EXCHANGES(double)

#define WS_REDUCTION(name, operation, T)                                                           \
    WS_FUNCTION T __reduce_##name##_sync(unsigned mask, T value)                                   \
    {                                                                                              \
        return __warmstart::meet(WS_WARP_##operation, mask, (long long)value);                     \
    }

WS_REDUCTION(add, ADD, int)
WS_REDUCTION(add, ADD, unsigned)
WS_REDUCTION(min, MIN, int)
WS_REDUCTION(min, MIN, unsigned)
WS_REDUCTION(max, MAX, int)
WS_REDUCTION(max, MAX, unsigned)
WS_REDUCTION(and, AND, unsigned)
WS_REDUCTION(or, OR, unsigned)
WS_REDUCTION(xor, XOR, unsigned)
