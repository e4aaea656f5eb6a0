#include "check.cuh"

extern __shared__ int outer_words[];
extern __shared__ int outer_words[];

namespace tiles {
extern __shared__ __align__(16) float outer_words[];
__shared__ short counts[3];
} // namespace tiles

__device__ inline unsigned block_threads()
{
    return blockDim.x * blockDim.y * blockDim.z;
}

/* In a grid of 3 x 2 x 4 blocks of 5 x 3 x 7 threads. */
TEST(every_thread_of_a_3d_launch_runs_once)
{
    CHECK(gridDim.x == 3 && gridDim.y == 2 && gridDim.z == 4);
    CHECK(blockDim.x == 5 && blockDim.y == 3 && blockDim.z == 7);
    CHECK(threadIdx.x < 5 && threadIdx.y < 3 && threadIdx.z < 7);

    unsigned block = blockIdx.x + 3 * (blockIdx.y + 2 * blockIdx.z);
    uint3 before = threadIdx;
    SAME(atomicAdd(&report->scratch[block * 105 + rank()], 1), 0);
    SAME(__syncthreads_count(1), 105);
    CHECK(threadIdx.x == before.x && threadIdx.y == before.y && threadIdx.z == before.z);
}

TEST(barriers_order_shared_memory)
{
    __shared__ unsigned ring[2][1024];
    unsigned count = block_threads(), value = rank() + 10000 * blockIdx.x;
#pragma unroll 2
    for (int step = 0; step < 20; step++) {
        ring[step % 2][rank()] = value;
        __syncthreads();
        value = ring[step % 2][(rank() + 37) % count];
    }
    SAME(value, (rank() + 20 * 37) % count + 10000 * blockIdx.x);
}

__device__ __noinline__ unsigned long long reread(unsigned long long *word)
{
    unsigned long long before = *word;
    __syncthreads();
    if (rank() == 40)
        *word = 9;
    __syncthreads();
    return *word - before;
}

TEST(barriers_order_global_memory)
{
    SAME(reread(&report->scratch[blockIdx.x]), 9);
}

TEST(barriers_count_votes)
{
    SAME(__syncthreads_count(rank() % 3 == 0), (block_threads() + 2) / 3);
    SAME(__syncthreads_count(256), block_threads());
    CHECK(__syncthreads_and(rank() + 1));
    CHECK(!__syncthreads_and(rank() != 33));
    CHECK(__syncthreads_or(rank() == 33));
    CHECK(!__syncthreads_or(0));
}

/* In blocks of 200. The first thread, the last and a whole warp are among those that leave. */
TEST(barriers_do_not_wait_for_threads_that_ended)
{
    __shared__ unsigned seen[200];
    if (rank() % 3 != 2 || rank() / 32 == 2)
        return;

    seen[rank()] = rank();
    __syncthreads();
    SAME(seen[197] + seen[101], 298);
    if (rank() > 100)
        return;

    seen[rank()] = 7;
    __syncthreads();
    SAME(seen[98] + seen[2], 14);
}

template <class T> __device__ T *dynamic_as()
{
    extern __shared__ __align__(16) unsigned char bytes[];
    return reinterpret_cast<T *>(bytes);
}

template <int tag> __device__ int &own_word()
{
    static __shared__ int word;
    return word;
}

/* With 40,000 bytes. */
TEST(dynamic_shared_arrays_are_one_memory)
{
    extern __shared__ unsigned words[], same_words[];
    __shared__ extern double rows[][5];
    CHECK((void *)words == same_words && (void *)words == rows && (void *)words == &words);
    CHECK((void *)words == outer_words && (void *)words == tiles::outer_words);
    CHECK((void *)words == dynamic_as<double2>() && size_t(words) % 16 == 0);

    for (unsigned at = rank(); at < 10000; at += block_threads())
        words[at] = at + blockIdx.x;
    __syncthreads();
    SAME(outer_words[9999 - rank()], 9999 - rank() + blockIdx.x);
    SAME(dynamic_as<uint2>()[rank()].y, 2 * rank() + 1 + blockIdx.x);
}

TEST(static_shared_variables_are_apart)
{
    struct pair {
        float2 point;
        char tag;
    };
    __shared__ pair pairs[2], single;
    alignas(128) __shared__ char line[3];
    extern __shared__ int dynamic[];

    if (rank() == 5) {
        pairs[1] = {make_float2(1, 2), 'a'};
        single = {make_float2(3, 4), 'b'};
        own_word<1>() = 1 + blockIdx.x;
        own_word<2>() = 2;
        line[2] = 3;
        tiles::counts[2] = 4;
        dynamic[0] = 5;
    }
    __syncthreads();

    CHECK(pairs[1].point.y == 2 && pairs[1].tag == 'a' && single.point.x == 3);
    SAME(own_word<1>(), 1 + blockIdx.x);
    CHECK(own_word<2>() == 2 && line[2] == 3 && tiles::counts[2] == 4 && dynamic[0] == 5);
    SAME(hide(size_t(line)) % 128, 0);
}

TEST(local_arrays_survive_barriers)
{
    unsigned local[2000];
    for (unsigned at = 0; at < 2000; at++)
        local[at] = at * rank();
    __syncthreads();
    SAME(local[hide(1999)], 1999 * rank());
}

__device__ bool is_last_block(check_report *report)
{
    __threadfence();
    __syncthreads();
    unsigned *finished = (unsigned *)&report->scratch[100];
    return __syncthreads_or(rank() == 0 && atomicInc(finished, gridDim.x) == gridDim.x - 1);
}

TEST(atomics_lose_nothing_between_blocks)
{
    unsigned long long *words = report->scratch;
    unsigned global = blockIdx.x * blockDim.x + threadIdx.x, total = gridDim.x * blockDim.x;
    for (int round = 0; round < 8; round++) {
        atomicAdd(&words[0], 1ull << 33);
        atomicAdd((float *)&words[1], 1.0f);
        atomicAdd((double *)&words[2], 0.5);
        atomicSub((int *)&words[3], 2);
        atomicInc((unsigned *)&words[4], 999);
    }
    atomicMax((int *)&words[5], global);
    atomicMin((long long *)&words[6], -(long long)global);
    if (rank() == 1)
        for (unsigned long long seen = 0, old;
             (old = atomicCAS(&words[7], seen, seen + 3)) != seen;)
            seen = old;

    if (!is_last_block(report))
        return;
    SAME(__ldcg(&words[0]), 8ull * total << 33);
    SAME(__ldcg((float *)&words[1]), 8 * total);
    SAME(__ldcg((double *)&words[2]), 4 * total);
    SAME(__ldcg((int *)&words[3]), -16 * int(total));
    SAME(__ldcg(&words[4]), 8 * total % 1000);
    SAME(__ldcg(&words[5]), total - 1);
    SAME(__ldcv(&words[6]), 1ull - total);
    SAME(__ldcv(&words[7]), 3 * gridDim.x);
}

TEST(atomics_return_the_old_value)
{
    __shared__ unsigned word;
    __shared__ int number;
    __shared__ float real;
    __shared__ unsigned short narrow[2];
    word = 1, number = -1, real = 1, narrow[0] = 1, narrow[1] = 2;

    SAME(atomicDec(&word, 7), 1);
    SAME(atomicDec(&word, 7), 0);
    SAME(atomicDec(&word, 5), 7);
    SAME(atomicInc(&word, 4), 5);
    SAME(atomicOr(&word, 0xf0), 0);
    SAME(atomicAnd_block(&word, 0x3c), 0xf0);
    SAME(atomicXor(&word, 0xff), 0x30);
    SAME(atomicMax(&word, 0x80000000), 0xcf);
    SAME(atomicMin(&word, 3), 0x80000000);
    SAME(atomicCAS(&word, 4, 9), 3);
    SAME(atomicExch(&word, 6), 3);
    SAME(word, 6);
    SAME(atomicMax(&number, 1), -1);
    SAME(atomicMin(&number, -5), 1);
    SAME(number, -5);
    SAME(atomicExch(&real, -0.0f), 1);
    SAME(real, -0.0f);
    SAME(atomicCAS(&narrow[1], (unsigned short)2, (unsigned short)8), 2);
    CHECK(narrow[0] == 1 && narrow[1] == 8);
}

TEST(threads_may_spin_on_atomics)
{
    __shared__ unsigned turn, lock, total;
    bool spins = rank() % spinner_stride == 0;
    if (rank() == 0)
        turn = block_threads() - spinner_stride, lock = 0, total = 0;
    __syncthreads();

    if (spins) {
        SPIN_UNTIL(atomicAdd(&turn, 0) == rank());
        atomicSub(&turn, spinner_stride);
    }
    __syncthreads();

    if (spins) {
        SPIN_UNTIL(atomicCAS(&lock, 0, 1) == 0);
        unsigned before = atomicAdd(&total, 0);
        __nanosleep(10);
        atomicExch(&total, before + 1);
        __threadfence_block();
        atomicExch(&lock, 0);
    }
    __syncthreads();
    SAME(total, block_threads() / spinner_stride);
}

/* Some lane of the first warp can always run, so that warp must be made to give way. */
TEST(a_warp_may_spin_on_another)
{
    __shared__ unsigned flag;
    if (rank() == 0)
        flag = 0;
    __syncthreads();

    if (rank() < 32)
        SPIN_UNTIL(__shfl_sync(all_lanes, lane() == 5 ? atomicOr(&flag, 0) : 0, 5));
    else if (rank() == block_threads() - 1)
        atomicExch(&flag, 1);
    SAME(__syncthreads_count(1), block_threads());
}

CHECKS
{
    RUN(every_thread_of_a_3d_launch_runs_once);
    RUN(barriers_order_shared_memory);
    RUN(barriers_order_global_memory);
    RUN(barriers_count_votes);
    RUN(barriers_do_not_wait_for_threads_that_ended);
    RUN(dynamic_shared_arrays_are_one_memory);
    RUN(static_shared_variables_are_apart);
    RUN(local_arrays_survive_barriers);
    RUN(atomics_lose_nothing_between_blocks);
    RUN(atomics_return_the_old_value);
    RUN(threads_may_spin_on_atomics);
    RUN(a_warp_may_spin_on_another);
}
