/* What a ws_plan is, and what an executor must do for one. */
#ifndef WS_CIRCUIT_PLAN_H
#define WS_CIRCUIT_PLAN_H

#include <pthread.h>
#include <warmstart/plan.h>

#include "circuit/lowering/program.h"
#include "circuit/tables.h"

/* The fast number formats of the GPU's kernels. */
typedef enum ws_format {
    WS_FORMAT_AUTO,
    WS_FORMAT_PLAIN,  /* A double. */
    WS_FORMAT_PACKED, /* 64 bits, with some of a double's fraction given to its exponent. */
    WS_FORMAT_SPLIT,  /* A double and a 32-bit exponent. */
    WS_FORMAT_COMPACT /* A float whose sign bit is given to its exponent. CUDA's levels only. */
} ws_format;

/* The instruction sets of the CPU's executor. */
typedef enum ws_vectors {
    WS_VECTORS_AUTO,
    WS_VECTORS_BASELINE,
    WS_VECTORS_AVX2,
    WS_VECTORS_AVX512
} ws_vectors;

typedef enum ws_switch { WS_SWITCH_AUTO, WS_SWITCH_OFF, WS_SWITCH_ON } ws_switch;

/* Choices that a plan makes by itself, for tests and tuning to force. Zero leaves one open. */
typedef struct ws_tuning {
    ws_format format;
    ws_vectors vectors;
    uint32_t tile_rows;
    uint32_t threads;
    uint32_t most_turns;  /* Of a SPIR-V shader's loops in one dispatch. */
    bool wide_operands;   /* Even where 16 bits would do. */
    uint32_t thread_rows; /* For each instruction that a CUDA thread runs. */
    ws_switch flows;      /* As in ws_gpu_choice. */
} ws_tuning;

ws_status ws_plan_create_tuned(ws_device *device, ws_circuit *circuit,
                               const ws_plan_options *options, ws_tuning tuning, ws_plan **plan);

/* How a plan with these options lowers its circuit. */
ws_lowering ws_plan_lowering(const ws_device_info *device, const ws_plan_options *options);

/* Makes a plan of a program that was lowered in that way. Its slots may be assigned again, if the
 * workspace is short. */
ws_status ws_plan_of_program(ws_device *device, ws_program *program, const ws_plan_options *options,
                             ws_tuning tuning, ws_plan **plan);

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
ws_status ws_spirv_prepare(ws_plan *plan, const ws_program *program, ws_tuning tuning);
ws_status ws_assigner_prepare(ws_plan *plan, const ws_program *program);

/* Allocates the workspace, unless the caller brings it or it is there already. */
ws_status ws_plan_create_workspace(ws_plan *plan);

/* Runs a job whose tables are the host's own memory, on this thread and on the `host_stream`. */
ws_status ws_vector_evaluate_host(ws_plan *plan, const ws_job *job, ws_buffer *workspace);

/* Puts the program on the device, with operands of 16 bits if `narrow`. */
ws_status ws_plan_upload(ws_plan *plan, const ws_program *program, bool narrow);

/* How many parts of `bytes` fit the plan's workspace beside `extra_bytes`: at least 1, and at most
 * `wanted`. */
ws_status ws_plan_fit(const ws_plan *plan, size_t bytes, size_t extra_bytes, size_t wanted,
                      size_t *count);

ws_status ws_read_evaluation(const ws_evaluation *evaluation, ws_plan_request *request);

/* Whether the plan was made for what is asked of it. */
ws_status ws_plan_check_purpose(const ws_plan *plan, bool assignments, bool gradients);

/* Checks a request against the plan, and queues it. */
ws_status ws_plan_submit(ws_plan *plan, ws_stream *stream, const ws_plan_request *request);

/* Runs a request of any number of rows on dense arrays in host memory, which stand for its tables.
 */
ws_status ws_plan_submit_host(ws_plan *plan, ws_plan_request request,
                              const void *const arrays[WS_TABLE_COUNT]);

#endif
