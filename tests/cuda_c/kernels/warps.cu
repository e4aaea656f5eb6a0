#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include "check.cuh"

namespace cg = cooperative_groups;

TEST(shuffles_keep_to_their_width)
{
    int own = lane(), base = rank() - own;
    for (int width = 1; width <= 32; width *= 2) {
        int first = own / width * width, place = own % width;
        for (int step = 0; step < 32; step += 1 + step / 4) {
            int up = place >= step ? own - step : own;
            int down = place + step < width ? own + step : own;
            int across = (own ^ step) < first + width ? own ^ step : own;
            SAME(__shfl_sync(all_lanes, rank(), step, width), base + first + step % width);
            SAME(__shfl_up_sync(all_lanes, rank(), step, width), base + up);
            SAME(__shfl_down_sync(all_lanes, rank(), step, width), base + down);
            SAME(__shfl_xor_sync(all_lanes, rank(), step, width), base + across);
        }
    }
    SAME(__shfl_sync(all_lanes, own, own - 1), (own + 31) % 32);
    SAME(__shfl_sync(all_lanes, own, own + 33), (own + 1) % 32);
}

TEST(shuffles_carry_every_type)
{
    unsigned other = lane() ^ 3;
    SAME(__shfl_xor_sync(all_lanes, lane() + 0.1, 3), other + 0.1);
    SAME(__shfl_xor_sync(all_lanes, lane() + 0.1f, 3), other + 0.1f);
    SAME(__shfl_xor_sync(all_lanes, -1ll - (1ll << lane() << 20), 3), -1ll - (1ll << other << 20));
    SAME(__shfl_xor_sync(all_lanes, size_t(lane()) << 40, 3), size_t(other) << 40);
    SAME(__shfl_xor_sync(all_lanes, short(-lane()), 3), -int(other));
}

TEST(halves_of_a_warp_meet_apart)
{
    unsigned value = lane();
    if (lane() % 2) {
        for (int round = 0; round < 3; round++)
            value += __shfl_sync(0xaaaaaaaa, value, 31);
        SAME(value, lane() + 31 * 7);
        SAME(__ballot_sync(0xaaaaaaaa, lane() < 8), 0xaa);
    } else {
        SAME(__shfl_xor_sync(0x55555555, value, 2), lane() ^ 2);
        CHECK(__all_sync(0x55555555, lane() % 2 == 0));
    }

    /* One meeting, reached by two calls. */
    if (lane() < 16)
        SAME(__shfl_sync(all_lanes, 100 + lane(), 20), 220);
    else
        SAME(__shfl_sync(all_lanes, 200 + lane(), 4), 104);
}

/* In blocks of 45 threads, so that the second warp has 13. */
TEST(warps_do_not_wait_for_absent_lanes)
{
    unsigned present = rank() < 32 ? all_lanes : (1 << 13) - 1;
    SAME(__ballot_sync(all_lanes, 1), present);
    CHECK(__all_sync(all_lanes, 1));
    if (lane() < 2 || lane() > 9)
        return;

    __syncwarp();
    SAME(__ballot_sync(all_lanes, 1), 0x3fc);
    SAME(__shfl_sync(all_lanes, rank(), 9), rank() / 32 * 32 + 9);
}

TEST(syncwarp_orders_shared_memory)
{
    __shared__ unsigned words[1024];
    words[rank()] = lane();
    for (unsigned distance = 1; distance < 32; distance *= 2) {
        __syncwarp();
        unsigned earlier = lane() >= distance ? words[rank() - distance] : 0;
        __syncwarp();
        words[rank()] += earlier;
    }
    SAME(words[rank()], lane() * (lane() + 1) / 2);
}

TEST(warps_vote_match_and_reduce)
{
    SAME(__ballot_sync(all_lanes, lane() % 4 * 256), 0xeeeeeeee);
    CHECK(__any_sync(all_lanes, lane() == 31) && !__any_sync(all_lanes, 0));
    CHECK(__all_sync(all_lanes, lane() + 1) && !__all_sync(all_lanes, lane()));
    CHECK(__uni_sync(all_lanes, 0) && __uni_sync(all_lanes, lane() + 1));
    CHECK(!__uni_sync(all_lanes, lane()));

    int same;
    SAME(__match_any_sync(all_lanes, lane() % 8), 0x01010101u << lane() % 8);
    SAME(__match_any_sync(all_lanes, 1ull << 40 << lane() / 16), 0xffffu << lane() / 16 * 16);
    SAME(__match_all_sync(all_lanes, 2.5, &same), all_lanes);
    CHECK(same);
    SAME(__match_all_sync(all_lanes, lane() / 31, &same), 0);
    CHECK(!same);

#if defined(__WARMSTART_CPU__) || __CUDA_ARCH__ >= 800
    int number = lane() - 20;
    SAME(__reduce_add_sync(all_lanes, number), 496 - 640);
    SAME(__reduce_min_sync(all_lanes, number), -20);
    SAME(__reduce_max_sync(all_lanes, number), 11);
    SAME(__reduce_min_sync(all_lanes, unsigned(number)), 0);
    SAME(__reduce_max_sync(all_lanes, unsigned(number)), all_lanes);
    SAME(__reduce_and_sync(all_lanes, lane() | 64), 64);
    SAME(__reduce_or_sync(all_lanes, lane()), 31);
    SAME(__reduce_xor_sync(all_lanes, 3u << lane()), 1);
#endif
}

__device__ int sum_over(cg::thread_block_tile<8> tile, int value)
{
    return cg::reduce(tile, value, cg::plus<int>());
}

TEST(cooperative_groups_partition_a_block)
{
    cg::thread_block block = cg::this_thread_block();
    auto warp = cg::tiled_partition<32>(block);
    auto tile = cg::tiled_partition<8>(warp);
    unsigned place = rank() % 8, first = rank() - place;
    CHECK(block.thread_rank() == rank() && block.size() == 64);
    CHECK(warp.meta_group_rank() == rank() / 32 && warp.meta_group_size() == 2);
    CHECK(tile.meta_group_rank() == lane() / 8 && tile.meta_group_size() == 4);
    CHECK(tile.thread_rank() == place && tile.size() == 8);
    SAME(cg::this_grid().thread_rank(), blockIdx.x * 64 + rank());

    SAME(tile.shfl(rank(), 3), first + 3);
    SAME(tile.shfl_down(make_int3(1, 2, rank()), 6).z, place < 2 ? rank() + 6 : rank());
    SAME(tile.ballot(place > 5), 0xc0);
    SAME(tile.match_any(place / 4), place < 4 ? 0x0f : 0xf0);
    CHECK(tile.any(place == 7) && !tile.all(place));
    SAME(sum_over(tile, rank()), 8 * first + 28);
    SAME(cg::reduce(warp, 5.0f - lane(), cg::less<float>()), -26);
    SAME(cg::inclusive_scan(tile, place), place * (place + 1) / 2);
    SAME(cg::exclusive_scan(warp, 0.5), lane() * 0.5);

    __shared__ unsigned words[64];
    words[rank()] = rank();
    tile.sync();
    SAME(words[first + 7], first + 7);
    cg::sync(block);
    SAME(words[63 - rank()], 63 - rank());
}

CHECKS
{
    RUN(shuffles_keep_to_their_width);
    RUN(shuffles_carry_every_type);
    RUN(halves_of_a_warp_meet_apart);
    RUN(warps_do_not_wait_for_absent_lanes);
    RUN(syncwarp_orders_shared_memory);
    RUN(warps_vote_match_and_reduce);
    RUN(cooperative_groups_partition_a_block);
}
