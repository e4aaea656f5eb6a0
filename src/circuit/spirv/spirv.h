/* The executors that run SPIR-V shaders. A batch is cut into parts that fit the workspace and the
 * device's bindings. Each part runs in a fast format, and then its leftovers in the full one. */
#ifndef WS_CIRCUIT_SPIRV_SPIRV_H
#define WS_CIRCUIT_SPIRV_SPIRV_H

#include <warmstart/executable.h>

#include "circuit/spirv/shaders/interface.h"

enum {
    WS_SPIRV_BINDINGS = WS_BINDING_FIRST_TABLE + WS_SPIRV_TABLES,
    WS_SPIRV_LEAST_THREADS = 32,
    WS_SPIRV_MOST_THREADS = 1024,
    WS_SPIRV_MOST_TILE_SHIFT = 5
};

typedef struct ws_spirv_choice {
    ws_format format;
    bool narrow;         /* Operands take 16 bits. */
    uint32_t most_turns; /* Of all the loops of one thread in one dispatch. */

    ws_executor executor;
    uint32_t tile_shift;
    uint32_t threads;
    uint32_t most_threads; /* Of a workgroup that has a tile or a row to itself. */
    uint32_t shared_words; /* 0 unless the values are in shared memory. */
} ws_spirv_choice;

/* Picks what a model of the device expects to be fastest. The first three fields are set already.
 */
ws_status ws_spirv_choose(const ws_plan *plan, const ws_program *program, ws_tuning tuning,
                          ws_spirv_choice *choice);

/* The fast format's values for one tile. */
static inline size_t ws_spirv_tile_words(const ws_program *program, const ws_spirv_choice *choice)
{
    size_t words = choice->format == WS_FORMAT_SPLIT ? 2 : 1;
    return program->slot_count * words << choice->tile_shift;
}

/* Whether one workgroup per tile is through a level before a dispatch of its own would be. */
bool ws_spirv_level_is_narrow(const ws_program *program, const ws_spirv_choice *choice,
                              uint32_t level);

/* The turns that a team takes through a program's variables and roots, at most. */
size_t ws_spirv_row_turns(const ws_program *program, size_t team);

typedef enum ws_shader {
    WS_SHADER_TILE,
    WS_SHADER_LOAD,
    WS_SHADER_WIDE_STAGE,
    WS_SHADER_NARROW_STAGE,
    WS_SHADER_FINISH,
    WS_SHADER_LEFTOVERS
} ws_shader;

/* A kernel depends on the choice but not on the circuit, so a few of them serve every plan. */
ws_status ws_spirv_load_kernel(const ws_plan *plan, const ws_spirv_choice *choice, ws_shader which,
                               uint32_t threads, ws_kernel **kernel);

/* One part of a batch, as the arguments of a shader that sees the caller's tables. */
typedef struct ws_spirv_part {
    ws_spirv_call call;
    ws_arg buffers[WS_SPIRV_BINDINGS];
    uint32_t tiles;
    bool gradients;
} ws_spirv_part;

/* Lowers `rows` until a part's share of each table fits a binding. WS_OVER_LIMIT if one row's does
 * not. */
ws_status ws_spirv_fit_tables(const ws_device_info *device, const ws_call *call, size_t *rows);

/* Sets all but `tiles`. */
void ws_spirv_bind_part(const ws_device_info *device, const ws_call *call, ws_buffer *settings,
                        size_t first_row, size_t rows, ws_spirv_part *part);

ws_status ws_spirv_launch(ws_stream *stream, ws_kernel *kernel, const ws_spirv_part *part,
                          uint32_t groups, uint32_t tiles);

/* The levels executor. */

typedef struct ws_spirv_dispatch {
    ws_kernel *kernel; /* Borrowed. */
    ws_span span;
    uint32_t groups;
} ws_spirv_dispatch;

/* Levels that run without a look at the roots between them. */
typedef struct ws_spirv_stages {
    WS_ARRAY(ws_spirv_dispatch) dispatches;
    ws_executable *executable; /* For the most tiles, in the plan's own workspace; or NULL. */
} ws_spirv_stages;

typedef struct ws_spirv_levels {
    ws_kernel *load, *wide_stage, *narrow_stage, *finish;
    ws_machine machine;
    ws_spirv_stages forward;
    ws_spirv_stages gradients; /* What follows the seeds, or else every level. */
    bool has_seeds;
    uint32_t most_tiles, loading_groups, finishing_groups;
} ws_spirv_levels;

/* The counts of tiles and of groups are set already, and so is the plan's workspace if it has one.
 */
ws_status ws_spirv_levels_prepare(const ws_plan *plan, const ws_program *program,
                                  const ws_spirv_choice *choice, ws_spirv_levels *levels);
ws_status ws_spirv_levels_run(const ws_spirv_levels *levels, ws_stream *stream,
                              ws_spirv_part *part);
void ws_spirv_levels_free(ws_spirv_levels *levels);

/* The rows that are left for the full format. */

typedef WS_ARRAY(ws_span) ws_span_array;

typedef struct ws_spirv_leftovers {
    ws_kernel *kernel;
    uint32_t groups;
    size_t rows_per_group; /* In one dispatch. With 0, a row takes several, by way of the slices. */
    ws_span_array forward_slices, backward_slices;
} ws_spirv_leftovers;

/* `groups` is set already. */
ws_status ws_spirv_leftovers_prepare(const ws_plan *plan, const ws_program *program,
                                     const ws_spirv_choice *choice, ws_spirv_leftovers *leftovers);
ws_status ws_spirv_leftovers_run(const ws_spirv_leftovers *leftovers, ws_stream *stream,
                                 ws_spirv_part *part);
void ws_spirv_leftovers_free(ws_spirv_leftovers *leftovers);

#endif
