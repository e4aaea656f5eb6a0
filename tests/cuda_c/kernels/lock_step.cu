/* Code that counts on the lanes of a warp moving together. */
#include "check.cuh"

TEST(threads_may_spin_on_volatile_flags)
{
    __shared__ volatile unsigned turn;
    if (rank() == 0)
        turn = blockDim.x - spinner_stride;
    __syncthreads();

    if (rank() % spinner_stride == 0) {
        SPIN_UNTIL(turn == rank());
        turn = rank() - spinner_stride;
    }
    __syncthreads();
    SAME(+turn, 0 - spinner_stride);
}

TEST(volatile_accesses_run_in_lock_step)
{
    __shared__ unsigned storage[4][64];
    volatile unsigned *words = storage[rank() / 32];
    unsigned own = lane();
    words[own] = 0;
    words[own + 32] = own;
    __syncthreads();

#pragma unroll
    for (unsigned distance = 1; distance < 32; distance *= 2)
        words[own + 32] = words[own + 32] + words[own + 32 - distance];
    __syncthreads();
    SAME(+words[own + 32], own * (own + 1) / 2);
}

/* One lane adds for all those that came with it. */
__device__ unsigned take_ticket(unsigned *counter)
{
    unsigned active = __activemask(), leader = __ffs(active) - 1, first = 0;
    if (lane() == leader)
        first = atomicAdd(counter, __popc(active));
    return __shfl_sync(active, first, leader) + __popc(active & ((1u << lane()) - 1));
}

TEST(active_mask_keeps_branches_apart)
{
    __shared__ unsigned counters[2], taken[2][128];
    counters[rank() % 2] = taken[0][rank()] = taken[1][rank()] = 0;
    __syncthreads();

    if (rank() % 3 == 0)
        SAME(atomicAdd(&taken[0][take_ticket(&counters[0])], 1), 0);
    else
        CHECK(atomicExch(&taken[1][take_ticket(&counters[1]) % 128], 7) == 0);
    __syncthreads();
    SAME(counters[0], 43);
    SAME(counters[1], 85);
}

TEST(active_mask_holds_the_converged_lanes)
{
    unsigned at_start = __activemask(), in_branch = 0;
    if (lane() < 5)
        in_branch = __activemask();
    __syncwarp();
    unsigned afterwards = __activemask();

    SAME(at_start, all_lanes);
    SAME(in_branch, lane() < 5 ? 0x1f : 0);
    SAME(afterwards, all_lanes);
}

TEST(active_mask_does_not_wait_for_lanes_that_ended)
{
    if (lane() == 3)
        SAME(__activemask(), 8);
}

CHECKS
{
    RUN(active_mask_does_not_wait_for_lanes_that_ended);
    RUN(threads_may_spin_on_volatile_flags);
    RUN(volatile_accesses_run_in_lock_step);
    RUN(active_mask_keeps_branches_apart);
    RUN(active_mask_holds_the_converged_lanes);
}
