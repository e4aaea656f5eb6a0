// How a bundle reaches values that are all in shared memory.
#pragma once

#include "entry.cuh"

#ifdef __WARMSTART_CPU__

typedef Element *Address;

WS_INLINE Address address_of(Element *value)
{
    return value;
}

WS_INLINE Address address_at(Address base, Pair pair, int side)
{
    return base + index_of(pair, side);
}

WS_INLINE Element read_at(Address address)
{
    return *address;
}

WS_INLINE void write_at(Address address, Element value)
{
    *address = value;
}

#else

typedef ws_u32 Address;

WS_INLINE Address address_of(Element *value)
{
    return in_register((Address)__cvta_generic_to_shared(value));
}

WS_INLINE Address address_at(Address base, Pair pair, int side)
{
#if __CUDA_ARCH__ >= 610
    // One instruction picks the index, scales it and adds the base.
    return __dp2a_lo(pair, (ws_u32)sizeof(Element) << 8 * side, base);
#else
    return base + index_of(pair, side) * (ws_u32)sizeof(Element);
#endif
}

// A pointer made with __cvta_shared_to_generic sends CUDA 13.0's compiler into an endless loop
// here.
WS_INLINE Element read_at(Address address)
{
    ws_u64 words[2];
    if (sizeof(Element) == sizeof words)
        asm volatile("ld.shared.v2.b64 {%0, %1}, [%2];"
                     : "=l"(words[0]), "=l"(words[1])
                     : "r"(address)
                     : "memory");
    else
        asm volatile("ld.shared.b64 %0, [%1];" : "=l"(words[0]) : "r"(address) : "memory");

    Element value;
    memcpy(&value, words, sizeof value);
    return value;
}

WS_INLINE void write_at(Address address, Element value)
{
    ws_u64 words[2] = {};
    memcpy(words, &value, sizeof value);
    if (sizeof(Element) == sizeof words)
        asm volatile("st.shared.v2.b64 [%0], {%1, %2};" ::"r"(address), "l"(words[0]), "l"(words[1])
                     : "memory");
    else
        asm volatile("st.shared.b64 [%0], %1;" ::"r"(address), "l"(words[0]) : "memory");
}

#endif

struct Memory {
    static constexpr ws_u32 BARRIERS_AHEAD = 1;
    Address base;

    __device__ __forceinline__ Memory(Slots<Element> values, void *) : base(address_of(values.base))
    {
    }

    // All that can be done before the last barrier is, so that only the arithmetic follows it.
    template <int terms>
    __device__ __forceinline__ void execute(const Entry &entry, Format format, ws_u32 waits) const
    {
        Address operands[2][terms];
#pragma unroll
        for (int at = 0; at < 2 * terms; at++)
            operands[at % 2][at / 2] = address_at(base, entry.term(at / 2), at % 2);
        Address target = address_at(base, pair_of(entry.head, 0), 0);
        if (waits)
            pass_barrier();

        Element factors[2][terms];
#pragma unroll
        for (int at = 0; at < 2 * terms; at++)
            factors[at % 2][at / 2] = read_at(operands[at % 2][at / 2]);
        write_at(target, sum_of_products(format, factors[0], factors[1]));
    }
};
