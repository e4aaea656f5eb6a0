// The inner loop over a program as it was lowered: levels of instructions on one tile of rows.
#pragma once

#include "number.cuh"

// The threads that work on one row, and this one's place among them.
struct Team {
    ws_u32 member, size;
};

WS_INLINE ws_u32 row_in_tile(ws_u32 tile_shift)
{
    return threadIdx.x & ((1u << tile_shift) - 1);
}

WS_INLINE Team block_team(ws_u32 tile_shift)
{
    return Team{threadIdx.x >> tile_shift, blockDim.x >> tile_shift};
}

// Over the first blocks of one grid row.
WS_INLINE Team grid_team(ws_u32 tile_shift, ws_u32 blocks)
{
    Team team = block_team(tile_shift);
    return Team{blockIdx.x * team.size + team.member, blocks * team.size};
}

// One thread's view of a tile. A slot holds the tile's rows side by side, and neighbouring threads
// take neighbouring rows, so a warp reads whole lines and shares each instruction.
template <typename Item> struct Slots {
    Item *base;        // At this thread's rows.
    ws_u32 tile_shift; // A slot has 2^tile_shift items.
    Format format;

    __device__ __forceinline__ Item &operator[](ws_u32 slot) const
    {
        return *(Item *)((char *)base + (ws_u64)slot * ((ws_u32)sizeof(Item) << tile_shift));
    }
};

typedef Slots<Stored> Values;

// What one thread works on in the levels: one row's value, or as many as one load can read.
#if WS_ROW_SHIFT

struct __align__(16) Element
{
    Stored rows[1 << WS_ROW_SHIFT];
};

template <int terms>
WS_INLINE Element sum_of_products(Format format, const Element (&left)[terms],
                                  const Element (&right)[terms])
{
    Element sums;
#pragma unroll
    for (int row = 0; row < 1 << WS_ROW_SHIFT; row++) {
        Stored lefts[terms], rights[terms];
#pragma unroll
        for (int term = 0; term < terms; term++) {
            lefts[term] = left[term].rows[row];
            rights[term] = right[term].rows[row];
        }
        sums.rows[row] = sum_of_products(format, lefts, rights);
    }
    return sums;
}

#else
typedef Stored Element;
#endif

WS_INLINE Slots<Element> elements_at(void *tile, ws_u32 tile_shift, Format format)
{
    ws_u32 thread_shift = tile_shift - WS_ROW_SHIFT;
    return Slots<Element>{(Element *)tile + row_in_tile(thread_shift), thread_shift, format};
}

struct Instructions {
    const ws_slot *operands;
    const ws_slot *targets;
    const ws_u32 *level_ends;
};

#if defined(WS_NARROW_SLOTS)

struct Instruction {
    uint4 pairs;
    ws_u32 target;
};

WS_INLINE Instruction fetch(Instructions program, ws_u32 index)
{
    return Instruction{__ldg((const uint4 *)program.operands + index),
                       __ldg(program.targets + index)};
}

WS_INLINE uint2 term_of(const Instruction &instruction, int term)
{
    const uint4 &pairs = instruction.pairs;
    ws_u32 pair = term == 0 ? pairs.x : term == 1 ? pairs.y : term == 2 ? pairs.z : pairs.w;
    return make_uint2(pair & 0xffff, pair >> 16);
}

#else

struct Instruction {
    uint4 halves[2];
    ws_u32 target;
};

WS_INLINE Instruction fetch(Instructions program, ws_u32 index)
{
    const uint4 *halves = (const uint4 *)program.operands + 2 * (ws_u64)index;
    return Instruction{{__ldg(halves), __ldg(halves + 1)}, __ldg(program.targets + index)};
}

WS_INLINE uint2 term_of(const Instruction &instruction, int term)
{
    const uint4 &half = instruction.halves[term / 2];
    return term % 2 ? make_uint2(half.z, half.w) : make_uint2(half.x, half.y);
}

#endif

// All the loads start before any arithmetic, so a long instruction waits for memory only once.
template <int terms>
WS_INLINE void execute_terms(const Instruction &instruction, Slots<Element> values)
{
    Element left[terms], right[terms];
#pragma unroll
    for (int term = 0; term < terms; term++) {
        left[term] = values[term_of(instruction, term).x];
        right[term] = values[term_of(instruction, term).y];
    }
    values[instruction.target] = sum_of_products(values.format, left, right);
}

template <typename View> WS_INLINE void execute(const Instruction &instruction, View values)
{
    if (term_of(instruction, 1).x == WS_SLOT_ZERO)
        execute_terms<1>(instruction, values);
    else if (term_of(instruction, 2).x == WS_SLOT_ZERO)
        execute_terms<2>(instruction, values);
    else
        execute_terms<4>(instruction, values);
}

// Waits for the kernel ahead, in a launch that may overlap it.
WS_INLINE void await_previous_kernel()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

WS_INLINE void let_next_kernel_start()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// A block's place in the program. A step is as much of one level as the block runs at once.
struct Cursor {
    ws_u32 start, level, level_end, next_level_end;
};

WS_INLINE Cursor cursor_at(Instructions program, ws_u32 level)
{
    const ws_u32 *ends = program.level_ends + level;
    return Cursor{level ? __ldg(ends - 1) : 0, level, __ldg(ends), __ldg(ends + 1)};
}

// Runs one step, while it fetches the next. Gives false after the last, without a barrier.
WS_INLINE bool run_step(Instructions program, Slots<Element> values, ws_u32 end_level, Cursor &at,
                        const Instruction &present, Instruction &next)
{
    Team team = block_team(values.tile_shift);
    bool has_work = at.start + team.member < at.level_end;
    bool ends_level = at.start + team.size >= at.level_end;
    at.start += team.size;
    if (ends_level)
        at = Cursor{at.level_end, at.level + 1, at.next_level_end,
                    __ldg(program.level_ends + at.level + 2)};

    bool goes_on = at.level < end_level;
    if (goes_on && at.start + team.member < at.level_end)
        next = fetch(program, at.start + team.member);
    if (has_work)
        execute(present, values);
    if (ends_level && goes_on)
        __syncthreads();
    return goes_on;
}

template <bool overlapped>
WS_INLINE void run_levels(Instructions program, Slots<Element> values, Cursor at, ws_u32 end_level)
{
    // The two take turns, which saves copying one to the other.
    Instruction even = {}, odd = {};
    ws_u32 first = at.start + block_team(values.tile_shift).member;
    if (first < at.level_end)
        even = fetch(program, first);
    if (overlapped)
        await_previous_kernel();

    bool goes_on = at.level < end_level;
    while (goes_on)
        goes_on = run_step(program, values, end_level, at, even, odd) &&
                  run_step(program, values, end_level, at, odd, even);
}
