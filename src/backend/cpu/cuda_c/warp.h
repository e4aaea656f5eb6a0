/* The lanes of one warp, meeting for shuffles, votes and reductions. */
#ifndef WS_CUDA_C_WARP_H
#define WS_CUDA_C_WARP_H

#include "backend/cpu/cuda_c/cuda_c.h"
#include "backend/cpu/cuda_c/shim/contract.h"

typedef struct ws_lane {
    uint64_t value; /* What it brought, and afterwards its result. */
    uint32_t mask;
    uint8_t operation;
    uint8_t source;
} ws_lane;

/* Each mask has a bit per lane. A live lane is running, ready, meeting or at the barrier. */
typedef struct ws_warp {
    uint32_t live;
    uint32_t ready;
    uint32_t meeting;    /* Waiting for the lanes of a mask. */
    uint32_t converging; /* Waiting in __activemask for whichever lanes come. */
    ws_lane *lanes;
} ws_warp;

static inline unsigned ws_lowest_bit(uint32_t mask)
{
    return (unsigned)__builtin_ctz(mask);
}

/* If all the live lanes that `lane` is meeting have come, gives them results and makes them ready.
 */
void ws_warp_try_meeting(ws_warp *warp, unsigned lane);

/* Lanes that have ended are waited for no longer. */
void ws_warp_retire(ws_warp *warp, uint32_t lanes);

/* Makes ready the converging lanes that are earliest in the code, so that they can catch up. */
void ws_warp_converge(ws_warp *warp);

/* The CUDA functions behind an operation. */
const char *ws_warp_operation_name(ws_warp_operation operation);

#endif
