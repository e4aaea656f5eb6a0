/* What a ws_plan is, and what an executor must do for one. */
#ifndef WS_CIRCUIT_PLAN_H
#define WS_CIRCUIT_PLAN_H

#include <pthread.h>
#include <warmstart/plan.h>

#include "circuit/lowering/program.h"
#include "circuit/numeric/job.h"

/* The fast number formats of the GPU's kernels. */
typedef enum ws_format {
    WS_FORMAT_AUTO,
    WS_FORMAT_PLAIN,  /* A double. */
    WS_FORMAT_PACKED, /* 64 bits, with some of a double's fraction given to its exponent. */
    WS_FORMAT_SPLIT   /* A double and a 32-bit exponent. */
} ws_format;

/* The instruction sets of the CPU's executor. */
typedef enum ws_vectors {
    WS_VECTORS_AUTO,
    WS_VECTORS_BASELINE,
    WS_VECTORS_AVX2,
    WS_VECTORS_AVX512
} ws_vectors;

/* Choices that a plan makes by itself, for tests and tuning to force. Zero leaves one open. */
typedef struct ws_tuning {
    ws_format format;
    ws_vectors vectors;
    uint32_t tile_rows;
    uint32_t threads;
} ws_tuning;

ws_status ws_plan_create_tuned(ws_device *device, ws_circuit *circuit,
                               const ws_plan_options *options, ws_tuning tuning, ws_plan **plan);

/* The parameters of every kernel that sees the caller's tables. */
enum {
    WS_PARAMETER_SETTINGS,
    WS_PARAMETER_PROGRAM,
    WS_PARAMETER_WORKSPACE,
    WS_PARAMETER_FIRST_TABLE,
    WS_PARAMETER_COUNT = WS_PARAMETER_FIRST_TABLE + WS_TABLE_COUNT
};

/* One checked evaluation. The first argument points to `settings`. */
typedef struct ws_call {
    ws_settings settings;
    ws_arg args[WS_PARAMETER_COUNT];
    bool gradients;
} ws_call;

typedef struct ws_runner ws_runner;

/* An executor's own state starts with this. */
struct ws_runner {
    ws_status (*enqueue)(ws_runner *runner, ws_stream *stream, ws_call *call);
    void (*destroy)(ws_runner *runner); /* Accepts a half-built runner. */
};

struct ws_plan {
    ws_object object;
    ws_device *device;
    ws_device_info device_info;
    ws_plan_options options; /* With the defaults filled in. */
    ws_plan_info info;
    ws_settings settings; /* The part that is the same for every evaluation. */
    ws_buffer *program;
    ws_buffer *workspace; /* NULL if the caller brings it. */
    ws_runner *runner;

    /* For evaluations from host memory, made at the first. */
    pthread_mutex_t host_lock;
    ws_stream *host_stream;
    ws_buffer *host_workspace;
    ws_buffer *host_staging[WS_TABLE_COUNT];
};

/* Each sets the plan's `runner` and `program`, and its info's `executor` and `workspace_bytes`. */
ws_status ws_vector_prepare(ws_plan *plan, const ws_program *program, ws_tuning tuning);
ws_status ws_gpu_prepare(ws_plan *plan, const ws_program *program, ws_tuning tuning);

/* Puts the program on the device, with operands of 16 bits if `narrow`. */
ws_status ws_plan_upload(ws_plan *plan, const ws_program *program, bool narrow);

/* How many of something that takes `bytes` fit the plan's workspace: at least 1, at most `wanted`.
 */
ws_status ws_plan_fit(const ws_plan *plan, size_t bytes, size_t wanted, size_t *count);

/* The size of an element of a table, and the number of its columns. */
size_t ws_table_element_bytes(const ws_plan *plan, int table);
uint32_t ws_table_columns(const ws_plan *plan, int table, bool root_chosen);

/* The tables of an evaluation, by number. */
ws_table *ws_evaluation_table(ws_evaluation *evaluation, int table);

#endif
