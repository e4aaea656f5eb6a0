/* What a kernel is told about one evaluation, and how it reaches the caller's tables. */
#ifndef WS_CIRCUIT_NUMERIC_JOB_H
#define WS_CIRCUIT_NUMERIC_JOB_H

#include "portable.h"

/* Kernels for programs with few slots are compiled with 16-bit operands. */
#if defined(WS_NARROW_SLOTS)
typedef unsigned short ws_slot;
#else
typedef ws_u32 ws_slot;
#endif

/* Kernels cannot include the library's headers, so these repeat some of their constants.
 * tables.c asserts that they agree. */
enum { WS_SLOT_ZERO, WS_SLOT_ONE, WS_SLOT_FIRST_LITERAL };
enum { WS_OPERANDS = 8 };
enum { WS_FROM_LOGS, WS_FROM_WEIGHTS, WS_FROM_PROBABILITIES, WS_FROM_LOGITS };
enum { WS_RESULT_OK, WS_RESULT_ZERO, WS_RESULT_UNDEFINED, WS_RESULT_STALE, WS_RESULT_OUT_OF_RANGE };

/* In the order of a kernel's parameters. Inputs come first. */
enum {
    WS_TABLE_WEIGHTS_TRUE,
    WS_TABLE_WEIGHTS_FALSE,
    WS_TABLE_EVIDENCE,
    WS_TABLE_CIRCUIT,
    WS_TABLE_ROOT,
    WS_TABLE_UPSTREAM,
    WS_TABLE_LOG_Z,
    WS_TABLE_STATUS,
    WS_TABLE_GRAD_TRUE,
    WS_TABLE_GRAD_FALSE,
    WS_TABLE_ASSIGNMENTS,
    WS_TABLE_COUNT,
    WS_FIRST_OUTPUT = WS_TABLE_LOG_Z,
    WS_TABLE_SEED = WS_TABLE_CIRCUIT /* Assignments are of one circuit, so they have its place. */
};

/* What a fast number format can be trusted with. Exponents are of 2. */
typedef struct ws_limits {
    double lowest;  /* A smaller Z may have lost something to underflow. */
    double highest; /* A larger value may overflow. */
    double noise;   /* A bound on the rounding error of a marginal. */
} ws_limits;

typedef struct ws_settings {
    /* Where the parts of a ws_program start in its buffer, after the instructions. */
    ws_u64 targets_offset, level_ends_offset, root_slots_offset, adjoint_slots_offset;
    ws_u32 variables, root_count, seed_count, slot_count, level_count, forward_levels;
    ws_u32 is_f32, smooth;
    ws_u32 vectors;   /* For the CPU alone: a ws_vectors. */
    double f64_noise; /* As in ws_limits, for formats with all the fraction of a double. */

    /* For the GPU's kernels alone. */
    ws_limits limits;
    ws_u32 spare_bits; /* Of a packed number: how many bits of fraction it gives to the exponent. */
    int bias;          /* Of its exponent. */
    ws_u32 tile_shift; /* A tile has 2^tile_shift rows. */
    ws_u64 tile_bytes; /* From one tile's part of the workspace to the next. */
    ws_u64
        flags_offset; /* In the workspace: for each row, whether it is left for the full format. */

    /* From here on, of the call and not of the program. */
    ws_u32 input;
    ws_u32 columns; /* Of log Z: one per root, or one for the row's chosen root. */
    ws_u64 first_row, row_count;
    ws_u32 maximise; /* Take the largest term in place of each sum. */
    ws_u32 samples;  /* Assignments per row. */
    ws_u64 seed, row_offset;
    ws_u64 row_strides[WS_TABLE_COUNT], column_strides[WS_TABLE_COUNT];
} ws_settings;

typedef struct ws_job {
    ws_settings settings;
    const char *program;
    void *tables[WS_TABLE_COUNT]; /* Null where absent. */
} ws_job;

WS_INLINE const ws_slot *ws_job_operands(const ws_job *job)
{
    return (const ws_slot *)job->program;
}

WS_INLINE const ws_slot *ws_job_targets(const ws_job *job)
{
    return (const ws_slot *)(job->program + job->settings.targets_offset);
}

WS_INLINE const ws_u32 *ws_job_level_ends(const ws_job *job)
{
    return (const ws_u32 *)(job->program + job->settings.level_ends_offset);
}

WS_INLINE ws_u32 ws_job_root_slot(const ws_job *job, ws_u32 root)
{
    return ((const ws_u32 *)(job->program + job->settings.root_slots_offset))[root];
}

/* `side` is 0 for the variable's true literal and 1 for its false one, here and throughout. */
WS_INLINE ws_u32 ws_job_adjoint_slot(const ws_job *job, ws_u32 variable, ws_u32 side)
{
    const ws_u32 *slots = (const ws_u32 *)(job->program + job->settings.adjoint_slots_offset);
    return slots[2 * variable + side];
}

WS_INLINE ws_u32 ws_literal_slot(ws_u32 variable, ws_u32 side)
{
    return WS_SLOT_FIRST_LITERAL + 2 * variable + side;
}

WS_INLINE ws_u32 ws_job_seed_slot(const ws_job *job, ws_u32 root)
{
    return ws_literal_slot(job->settings.variables, 0) + root;
}

WS_INLINE bool ws_job_wants_gradients(const ws_job *job)
{
    return job->tables[WS_TABLE_GRAD_TRUE] || job->tables[WS_TABLE_GRAD_FALSE];
}

WS_INLINE ws_u64 ws_job_index(const ws_job *job, int table, ws_u64 row, ws_u32 column)
{
    return row * job->settings.row_strides[table] + column * job->settings.column_strides[table];
}

/* Gives `absent` if there is no such table. */
WS_INLINE double ws_job_read(const ws_job *job, int table, ws_u64 row, ws_u32 column, double absent)
{
    const void *elements = job->tables[table];
    if (!elements)
        return absent;

    ws_u64 index = ws_job_index(job, table, row, column);
    return job->settings.is_f32 ? ((const float *)elements)[index]
                                : ((const double *)elements)[index];
}

WS_INLINE void ws_job_write(const ws_job *job, int table, ws_u64 row, ws_u32 column, double value)
{
    void *elements = job->tables[table];
    ws_u64 index = ws_job_index(job, table, row, column);
    if (elements && job->settings.is_f32)
        ((float *)elements)[index] = (float)value;
    else if (elements)
        ((double *)elements)[index] = value;
}

WS_INLINE void ws_job_write_result(const ws_job *job, ws_u64 row, ws_u32 column, int result,
                                   double log_z)
{
    if (result != WS_RESULT_OK)
        log_z = result == WS_RESULT_ZERO ? -WS_INFINITY : WS_NAN;
    ws_job_write(job, WS_TABLE_LOG_Z, row, column, log_z);

    int *statuses = (int *)job->tables[WS_TABLE_STATUS];
    if (statuses)
        statuses[ws_job_index(job, WS_TABLE_STATUS, row, column)] = result;
}

/* The root whose log Z goes in this column. A bad choice by the caller gives `root_count` or more.
 */
WS_INLINE ws_u32 ws_job_root(const ws_job *job, ws_u64 row, ws_u32 column)
{
    const ws_u32 *chosen = (const ws_u32 *)job->tables[WS_TABLE_ROOT];
    return chosen ? chosen[ws_job_index(job, WS_TABLE_ROOT, row, 0)] : column;
}

/* One variable of one row, as the caller gave it. */
typedef struct ws_given {
    double first, second; /* From the two tables of weights. */
    double evidence;      /* Positive if it is known to be true, negative if false. */
} ws_given;

WS_INLINE ws_given ws_job_given(const ws_job *job, ws_u64 row, ws_u32 variable)
{
    const signed char *evidence = (const signed char *)job->tables[WS_TABLE_EVIDENCE];
    ws_given given;
    given.first = ws_job_read(job, WS_TABLE_WEIGHTS_TRUE, row, variable, 0);
    given.second = ws_job_read(job, WS_TABLE_WEIGHTS_FALSE, row, variable, 0);
    given.evidence = evidence ? evidence[ws_job_index(job, WS_TABLE_EVIDENCE, row, variable)] : 0;
    return given;
}

#endif
