// The GPU's inner loop: levels of instructions on one tile of rows.
#pragma once

#include "number.cuh"

// One thread's view of a tile. A slot holds the tile's rows side by side, and neighbouring threads
// take neighbouring rows, so a warp reads whole lines and shares each instruction.
struct Values {
    Stored *base; // At this thread's row.
    ws_u32 tile_shift;
    Format format;

    __device__ __forceinline__ Stored &operator[](ws_u32 slot) const
    {
        return *(Stored *)((char *)base + (ws_u64)slot * ((ws_u32)sizeof(Stored) << tile_shift));
    }
};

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

// Over all the blocks of one grid row.
WS_INLINE Team grid_team(ws_u32 tile_shift)
{
    Team team = block_team(tile_shift);
    return Team{blockIdx.x * team.size + team.member, gridDim.x * team.size};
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
WS_INLINE void execute(const Instruction &instruction, Values values)
{
    bool has_two = term_of(instruction, 1).x != WS_SLOT_ZERO;
    bool has_more = term_of(instruction, 2).x != WS_SLOT_ZERO;

    Stored left[4] = {}, right[4] = {};
#pragma unroll
    for (int term = 0; term < 4; term++) {
        if (term == 0 || (term == 1 ? has_two : has_more)) {
            left[term] = values[term_of(instruction, term).x];
            right[term] = values[term_of(instruction, term).y];
        }
    }

    Format format = values.format;
    Number sum = multiply(format, left[0], right[0]);
    if (has_two)
        sum = add(sum, multiply(format, left[1], right[1]));
    if (has_more)
        sum =
            add(sum, add(multiply(format, left[2], right[2]), multiply(format, left[3], right[3])));
    values[instruction.target] = store(format, sum);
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

// A team's place in the program, which is the same for all its members. A step is as much of one
// level as the team runs at once.
struct Cursor {
    ws_u32 start, level, level_end, next_level_end;
};

// Runs one step, while it fetches the next. Gives false after the last, without a barrier.
WS_INLINE bool run_step(Instructions program, Values values, Team team, ws_u32 end_level,
                        Cursor &at, const Instruction &present, Instruction &next)
{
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

// A team that is wider than a block may run only one level.
template <bool overlapped>
WS_INLINE void run_levels(Instructions program, Values values, Team team, ws_u32 first_level,
                          ws_u32 end_level)
{
    const ws_u32 *ends = program.level_ends + first_level;
    Cursor at = {first_level ? __ldg(ends - 1) : 0, first_level, __ldg(ends), __ldg(ends + 1)};

    // The two take turns, which saves copying one to the other.
    Instruction even = {}, odd = {};
    if (at.start + team.member < at.level_end)
        even = fetch(program, at.start + team.member);
    if (overlapped)
        await_previous_kernel();

    bool goes_on = first_level < end_level;
    while (goes_on)
        goes_on = run_step(program, values, team, end_level, at, even, odd) &&
                  run_step(program, values, team, end_level, at, odd, even);
}
