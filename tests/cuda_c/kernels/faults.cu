enum fault { none, trap, assertion, barrier, masks, own_lane, width, cast, shift, division };

extern "C" __global__ void faults(int *result, fault wanted)
{
    int zero = *result, thread = threadIdx.x;
    bool chosen = blockIdx.x == 1 && thread == 37;
    int kept[8] = {thread};
    __syncthreads();

    if (wanted == trap && chosen)
        __trap();
    assert(wanted != assertion || !chosen);
    if (wanted == barrier && thread % 2)
        __syncwarp();
    if (wanted == masks && thread < 3)
        __ballot_sync(thread ? 7 : 3, 1);
    if (wanted == own_lane && chosen)
        __shfl_sync(1, thread, 0);
    if (wanted == width)
        __shfl_sync(~0u, thread, 0, 3);
    if (wanted == cast && chosen)
        kept[1] = 1e30f + zero;
    if (wanted == shift && chosen)
        kept[1] = 1u << (32 + zero);
    if (wanted == division && chosen)
        kept[1] = thread / zero;

    __syncthreads();
    if (chosen)
        result[1] = kept[zero];
}
