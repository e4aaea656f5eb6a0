/* A program as the shared and the global executor read it: what their host and kernel agree on.
 *
 * A bundle is the instructions that one warp runs at once, all from one level. Bundles are dealt to
 * a block's warps in turn, straight on across levels. So where levels are narrow, a warp has its
 * next bundle long before it is due, and does nothing meanwhile but count barriers.
 *
 * There are three planes, each with an entry for each instruction. Slots are given as indices of
 * elements in the tile, of 16 bits in shared memory and of 32 in global memory.
 *
 *     heads:    target, control, first term
 *     rests:    third term, fourth term
 *     seconds:  second term
 *
 * A bundle that is not full repeats its last instruction. After the last bundle, each warp has one
 * more, which is never run. */
#ifndef WS_CIRCUIT_GPU_BUNDLE_H
#define WS_CIRCUIT_GPU_BUNDLE_H

typedef struct ws_bundling {
    ws_u32 shift;  /* A bundle has 2^shift entries. A warp with room for more repeats them. */
    ws_u32 stride; /* In entries, from a warp's bundle to its next. */
} ws_bundling;

enum { WS_PLANE_HEADS, WS_PLANE_RESTS, WS_PLANE_SECONDS, WS_PLANE_COUNT };

/* The control word. A warp reads only the planes that its next bundle needs. */
enum {
    WS_BUNDLE_BARRIERS = 0x3f,  /* From this bundle to the warp's next. */
    WS_BUNDLE_FIRST_SHIFT = 6,  /* In a warp's first bundle, the same from the start. */
    WS_BUNDLE_SECOND = 1 << 12, /* Some instruction has a second term. */
    WS_BUNDLE_REST = 1 << 13,
    WS_BUNDLE_NEXT_SHIFT = 2, /* The same two, for the warp's next bundle. */

    /* In global memory. */
    WS_BUNDLE_LATE = 1 << 16, /* Some operand outside the ring is too new to be read ahead. */
    WS_BUNDLE_TO_RING =
        1 << 17, /* This entry's result goes there too, at the index that follows. */
    WS_BUNDLE_RING_SHIFT = 18
};

enum { WS_BUNDLE_LEVELS_AHEAD = 6 };

/* Added to an operand's index in the ring. */
#define WS_IN_RING 0x80000000u

#endif
