// Kernels that use what only a GPU has. Each needs its macro, so that it alone pays for its header.

#ifdef WITH_HALF
#include <cuda_fp16.h>

extern "C" __global__ void round_to_half(int *value)
{
    *value = __half2int_rn(__int2half_rn(*value));
}
#endif

#ifdef WITH_CUB
#include <cub/block/block_reduce.cuh>

extern "C" __global__ void sum_ranks(int *sum)
{
    using reduction = cub::BlockReduce<int, 128>;
    __shared__ reduction::TempStorage storage;
    int result = reduction(storage).Sum((int)threadIdx.x);
    if (threadIdx.x == 0)
        *sum = result;
}
#endif

#ifdef WITH_GROUPS
#include <cooperative_groups.h>

// Each block reads the shared memory of the next in its cluster.
extern "C" __global__ void pass_round(int *received)
{
#if __CUDA_ARCH__ >= 900
    __shared__ int mine;
    cooperative_groups::cluster_group cluster = cooperative_groups::this_cluster();
    mine = blockIdx.x;
    cluster.sync();
    received[blockIdx.x] =
        *cluster.map_shared_rank(&mine, (cluster.block_rank() + 1) % cluster.num_blocks());
    cluster.sync();
#endif
}

// state[1] counts the blocks that saw every block's arrival.
extern "C" __global__ void count_arrivals(int *state)
{
    atomicAdd(&state[0], 1);
    cooperative_groups::this_grid().sync();
    if (atomicAdd(&state[0], 0) == (int)gridDim.x)
        atomicAdd(&state[1], 1);
}
#endif
