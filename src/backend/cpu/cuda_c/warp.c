#include "backend/cpu/cuda_c/warp.h"

#include "base/memory.h"

#define EACH_LANE(lane, mask)                                                                      \
    for (uint32_t rest_ = (mask), lane; rest_ && ((lane) = ws_lowest_bit(rest_), true);            \
         rest_ &= rest_ - 1)

static uint64_t combine(ws_warp_operation operation, uint64_t a, uint64_t b)
{
    switch (operation) {
    case WS_WARP_ADD:
        return a + b;
    case WS_WARP_MIN:
        return (int64_t)a < (int64_t)b ? a : b;
    case WS_WARP_MAX:
        return (int64_t)a > (int64_t)b ? a : b;
    case WS_WARP_AND:
        return a & b;
    case WS_WARP_XOR:
        return a ^ b;
    default:
        return a | b;
    }
}

static void reduce(ws_lane *lanes, uint32_t group, ws_warp_operation operation)
{
    uint64_t result = lanes[ws_lowest_bit(group)].value;
    EACH_LANE(lane, group & (group - 1))
    result = combine(operation, result, lanes[lane].value);
    EACH_LANE(lane, group)
    lanes[lane].value = result;
}

static void shuffle(ws_lane *lanes, uint32_t group)
{
    uint64_t brought[WS_CUDA_C_WARP_SIZE] = {0};
    EACH_LANE(lane, group)
    brought[lane] = lanes[lane].value;
    EACH_LANE(lane, group)
    lanes[lane].value = brought[lanes[lane].source];
}

static void match(ws_lane *lanes, uint32_t group)
{
    while (group) {
        uint64_t wanted = lanes[ws_lowest_bit(group)].value;
        uint32_t same = 0;
        EACH_LANE(lane, group)
        same |= (uint32_t)(lanes[lane].value == wanted) << lane;
        EACH_LANE(lane, same)
        lanes[lane].value = same;
        group &= ~same;
    }
}

void ws_warp_try_meeting(ws_warp *warp, unsigned lane)
{
    ws_lane *lanes = warp->lanes;
    uint32_t mask = lanes[lane].mask;
    uint32_t group = mask & warp->live;
    if (group & ~warp->meeting)
        return;

    ws_warp_operation operation = lanes[lane].operation;
    EACH_LANE(other, group)
    if (lanes[other].operation != operation || (lanes[other].mask & warp->live) != group)
        return;

    if (operation == WS_WARP_SHUFFLE)
        shuffle(lanes, group);
    else if (operation == WS_WARP_MATCH)
        match(lanes, group);
    else if (operation != WS_WARP_SYNC)
        reduce(lanes, group, operation);
    warp->meeting &= ~group;
    warp->ready |= group;
}

void ws_warp_retire(ws_warp *warp, uint32_t lanes)
{
    warp->live &= ~lanes;
    warp->ready &= ~lanes;
    EACH_LANE(lane, warp->meeting)
    if (warp->meeting >> lane & 1)
        ws_warp_try_meeting(warp, lane);
}

/* Paths are ordered by the outermost call at which they part. */
static int compare_paths(const ws_lane *first, const ws_lane *second)
{
    const ws_call_path *a = (const ws_call_path *)(uintptr_t)first->value;
    const ws_call_path *b = (const ws_call_path *)(uintptr_t)second->value;
    for (unsigned level = 1; level <= WS_MIN(a->depth, b->depth); level++) {
        uint64_t in_a = a->addresses[a->depth - level];
        uint64_t in_b = b->addresses[b->depth - level];
        if (in_a != in_b)
            return in_a < in_b ? -1 : 1;
    }
    return (int)a->depth - (int)b->depth;
}

void ws_warp_converge(ws_warp *warp)
{
    uint32_t group = 0;
    EACH_LANE(lane, warp->converging)
    {
        int order =
            group ? compare_paths(&warp->lanes[lane], &warp->lanes[ws_lowest_bit(group)]) : 0;
        if (order < 0)
            group = 0;
        if (order <= 0)
            group |= 1U << lane;
    }

    EACH_LANE(lane, group)
    warp->lanes[lane].value = group;
    warp->converging &= ~group;
    warp->ready |= group;
}

const char *ws_warp_operation_name(ws_warp_operation operation)
{
    switch (operation) {
    case WS_WARP_SYNC:
        return "__syncwarp";
    case WS_WARP_SHUFFLE:
        return "a warp shuffle";
    case WS_WARP_BALLOT:
        return "a warp vote";
    case WS_WARP_MATCH:
        return "a warp match";
    default:
        return "a warp reduction";
    }
}
