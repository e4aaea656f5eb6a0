/* What the host and the shaders agree on. This compiles as C and as GLSL. */
#ifndef WS_CIRCUIT_SPIRV_SHADERS_INTERFACE_H
#define WS_CIRCUIT_SPIRV_SHADERS_INTERFACE_H

/* WS_REPEAT gives the shaders a constant of the library's, and has C check it. */
#ifdef VULKAN
#define ws_u32 uint
#define WS_CONSTANT(name, value) const uint name = value
#define WS_REPEAT(name, value) const uint name = value
#else
#include "circuit/plan.h"
#define WS_CONSTANT(name, value) enum { name = (value) }
#define WS_REPEAT(name, value) _Static_assert((name) == (value), #name " must be " #value)
typedef struct ws_span ws_span;
typedef struct ws_machine ws_machine;
typedef struct ws_spirv_settings ws_spirv_settings;
typedef struct ws_spirv_call ws_spirv_call;
typedef struct ws_spirv_stage ws_spirv_stage;
#endif

WS_REPEAT(WS_SLOT_ZERO, 0);
WS_REPEAT(WS_SLOT_ONE, 1);
WS_REPEAT(WS_SLOT_FIRST_LITERAL, 2);
WS_REPEAT(WS_MAX_TERMS, 4);
WS_REPEAT(WS_FROM_LOGS, 0);
WS_REPEAT(WS_FROM_PROBABILITIES, 2);
WS_REPEAT(WS_FROM_LOGITS, 3);
WS_REPEAT(WS_RESULT_OK, 0);
WS_REPEAT(WS_RESULT_ZERO, 1);
WS_REPEAT(WS_RESULT_UNDEFINED, 2);
WS_REPEAT(WS_RESULT_OUT_OF_RANGE, 4);
WS_REPEAT(WS_FORMAT_PLAIN, 1);
WS_REPEAT(WS_FORMAT_PACKED, 2);
WS_REPEAT(WS_FORMAT_SPLIT, 3);

/* The caller's tables, in the order of their bindings. */
WS_CONSTANT(WS_SPIRV_WEIGHTS_TRUE, 0);
WS_CONSTANT(WS_SPIRV_WEIGHTS_FALSE, 1);
WS_CONSTANT(WS_SPIRV_EVIDENCE, 2);
WS_CONSTANT(WS_SPIRV_ROOT, 3);
WS_CONSTANT(WS_SPIRV_UPSTREAM, 4);
WS_CONSTANT(WS_SPIRV_LOG_Z, 5);
WS_CONSTANT(WS_SPIRV_STATUS, 6);
WS_CONSTANT(WS_SPIRV_GRAD_TRUE, 7);
WS_CONSTANT(WS_SPIRV_GRAD_FALSE, 8);
WS_CONSTANT(WS_SPIRV_TABLES, 9);

/* The specialisation constants. */
WS_CONSTANT(WS_SPECIAL_THREADS, 0);
WS_CONSTANT(WS_SPECIAL_FORMAT, 1);
WS_CONSTANT(WS_SPECIAL_WIDE_OPERANDS, 2);
WS_CONSTANT(WS_SPECIAL_MANY_ROOTS, 3);
WS_CONSTANT(WS_SPECIAL_SHARED_WORDS, 4);
WS_CONSTANT(WS_SPECIAL_ONE_LEVEL, 5);

WS_CONSTANT(WS_BINDING_PROGRAM, 0);
WS_CONSTANT(WS_BINDING_WORKSPACE, 1);
WS_CONSTANT(WS_BINDING_SETTINGS, 2);
WS_CONSTANT(WS_BINDING_FIRST_TABLE, 3);

/* Sizes in words, which in the workspace and in shared memory have 64 bits. */
WS_CONSTANT(WS_FULL_WORDS, 4);       /* Of a number in the full format. */
WS_CONSTANT(WS_PART_WORDS, 4);       /* Of what one thread adds to a sum over its row. */
WS_CONSTANT(WS_FULL_STATE_WORDS, 5); /* Of what a row in the full format keeps between steps. */
WS_CONSTANT(WS_EXCHANGE_PARTS, 128); /* How many parts a workgroup has room for. */

/* A row in the full format takes these rounds, each of these steps. A phase is one step of one
 * round. */
WS_CONSTANT(WS_ROUND_INFINITIES, 0);
WS_CONSTANT(WS_ROUND_VALUES, 1);
WS_CONSTANT(WS_ROUND_EXACT_SUMS, 2);
WS_CONSTANT(WS_ROUND_GRADIENTS, 3);
WS_CONSTANT(WS_ROUNDS, 4);
WS_CONSTANT(WS_STEP_LOAD, 0);
WS_CONSTANT(WS_STEP_RUN, 1);
WS_CONSTANT(WS_STEP_READ, 2);
WS_CONSTANT(WS_STEPS, 3);

/* Instructions from `first` to before `end`. The first is in `level`. */
struct ws_span {
    ws_u32 first, end, level;
};

/* What it takes to run instructions on a tile. Places in the program count 32-bit words. */
struct ws_machine {
    ws_u32 targets_at, level_ends_at;
    ws_u32 tile_words, tile_shift;
    ws_u32 spare_bits;
    int bias;
};

/* The same for every evaluation of a plan. Most are as in ws_settings and ws_limits. */
struct ws_spirv_settings {
    double noise, f64_noise;
    int lowest, highest;
    ws_machine machine;
    ws_u32 root_slots_at, adjoint_slots_at;
    ws_u32 variables, root_count, seed_count, slot_count;
    ws_u32 forward_levels, forward_instructions, instruction_count;
    ws_u32 is_f32, smoothed, narrow;
    ws_u32 full_row_words;
    /* In the workspace: a summary for each row and each workgroup that loads it, and for each row
     * whether it is left for the full format. */
    ws_u32 summaries_at, loading_groups, flags_at;
};

/* The push constants of a shader that sees the caller's tables. They must fit 128 bytes. */
struct ws_spirv_call {
    ws_u32 row_strides[WS_SPIRV_TABLES], column_strides[WS_SPIRV_TABLES];
    ws_u32 skips[3]; /* A byte for each table: the elements from its binding's start to its own. */
    ws_u32 present;  /* A bit for each table. */
    ws_u32 input_kind, columns, row_count;
    ws_u32 seeding; /* Set the seeds, in place of writing results. */

    /* The share of the full format's work that this dispatch does. */
    ws_u32 first_row;
    ws_u32 first_phase, end_phase;
    ws_span span;
};

/* The push constants of a dispatch that only runs instructions. */
struct ws_spirv_stage {
    ws_machine machine;
    ws_span span;
};

#endif
