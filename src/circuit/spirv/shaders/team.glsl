// Joining what the threads of each row have found, in a fixed order. It needs no subgroup
// operations, whose width and layout differ between devices.
#ifndef TEAM_GLSL
#define TEAM_GLSL

#include "machine.glsl"

shared u64vec4 exchange[WS_EXCHANGE_PARTS];

// Defines u64vec4 name(u64vec4 part, uint members), which the whole workgroup calls. Each thread
// gets the `join` of its row's parts. Those past the first `members` of a team must be neutral.
#define DEFINE_TEAM_JOIN(name, join)                                                               \
    u64vec4 name(u64vec4 part, uint members)                                                       \
    {                                                                                              \
        uint thread = gl_LocalInvocationIndex;                                                     \
        uint busy = clamp(members, 1, group_team().size) << machine.tile_shift;                    \
        uint width = min(WS_EXCHANGE_PARTS, 1u << findMSB(2 * busy - 1));                          \
        uint next = width;                                                                         \
        barrier();                                                                                 \
        if (thread < width)                                                                        \
            exchange[thread] = part;                                                               \
        barrier();                                                                                 \
                                                                                                   \
        /* First the other threads take turns to add theirs, and then the array folds in two. */   \
        while (next < busy || width > 1u << machine.tile_shift) {                                  \
            bool folds = next >= busy;                                                             \
            width >>= folds ? 1 : 0;                                                               \
            uint at = thread - (folds ? width : next);                                             \
            if (at < width)                                                                        \
                exchange[at] = join(exchange[at], folds ? exchange[thread] : part);                \
            next += width;                                                                         \
            barrier();                                                                             \
        }                                                                                          \
        return exchange[row_in_tile()];                                                            \
    }

#endif
