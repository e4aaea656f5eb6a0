/* Plans: a circuit bound to a device, to evaluate log Z and its gradients for batches of weights.
 *
 * Each variable has a weight for true and one for false. Z sums, over the assignments of all of the
 * circuit's variables that satisfy a root, the product of their weights. A batch is many rows of
 * weights. docs/circuits.md states the numeric contract.
 *
 * Creating a plan lowers, compiles and allocates. Evaluating it only queues work.
 */
#ifndef WARMSTART_PLAN_H
#define WARMSTART_PLAN_H

#include <warmstart/circuit.h>
#include <warmstart/store.h>
#include <warmstart/stream.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ws_plan ws_plan;

#define WS_MAX_ROWS (1 << 30)

/* The type of every weight, log Z and gradient that a plan reads and writes. */
typedef enum ws_type { WS_F64 = 0, WS_F32 = 1 } ws_type;

/* How a plan shares out its work. All meet the same numeric contract. */
typedef enum ws_executor {
    WS_EXECUTOR_AUTO = 0,   /* Chosen from the shape of the circuit, the batch and the device. */
    WS_EXECUTOR_VECTOR = 1, /* CPU only: rows in vector lanes, tiles of rows across threads. */
    WS_EXECUTOR_SHARED = 2, /* One block per tile of rows, with the values in shared memory. */
    WS_EXECUTOR_GLOBAL = 3, /* The same, for values that need global memory. */
    WS_EXECUTOR_LEVELS = 4  /* The whole device works on each level of the circuit. */
} ws_executor;

/* What a plan is for. */
typedef enum ws_purpose {
    WS_FOR_GRADIENTS = 0,  /* log Z, with or without gradients. */
    WS_FOR_VALUES = 1,     /* log Z alone, which makes the plan smaller. */
    WS_FOR_ASSIGNMENTS = 2 /* The most probable assignment, and samples: see assignment.h. */
} ws_purpose;

typedef struct ws_plan_options {
    size_t struct_size;
    ws_type type;
    size_t max_rows; /* The largest batch; the default is 1. */
    ws_purpose purpose;
    bool as_written; /* No smoothing: a variable that a branch leaves out counts 1 there. */
    /* Allocate no workspace: each evaluation brings one of ws_plan_info.workspace_bytes. */
    bool caller_workspace;
    /* A batch that needs more is evaluated in parts. The default is a quarter of the device's
     * memory. WS_OVER_LIMIT if not even one row fits. */
    size_t max_workspace_bytes;
    ws_executor executor; /* WS_UNSUPPORTED if it cannot run this circuit on this device. */
    /* If set, the lowered circuit is kept there, and processes that share it lower only once. */
    ws_store *store;
} ws_plan_options;

/* Blocks while it lowers and compiles. The CPU and CUDA serve every purpose, and a Vulkan device
 * with f64 and int64 all but assignments. Otherwise WS_UNSUPPORTED. */
WS_API ws_status ws_plan_create(ws_device *device, ws_circuit *circuit,
                                const ws_plan_options *options, ws_plan **plan);
WS_API ws_plan *ws_plan_retain(ws_plan *plan);

/* Queued evaluations, and graphs that captured one, keep what they need. */
WS_API void ws_plan_release(ws_plan *plan);

typedef struct ws_plan_info {
    size_t struct_size;
    ws_executor executor; /* The one in use; never WS_EXECUTOR_AUTO. */
    uint32_t levels;      /* Steps that must run one after the other. */
    uint64_t products;    /* Multiplications per row. */
    size_t program_bytes;
    size_t workspace_bytes;
    bool from_store; /* The lowered circuit was read from the store. */
} ws_plan_info;

WS_API ws_status ws_plan_get_info(const ws_plan *plan, ws_plan_info *info);

/* Such as "levels"; NULL if `executor` is not one. */
WS_API const char *ws_executor_name(ws_executor executor);

/* What the input tables hold. Gradients are always those of log Z with respect to the inputs. */
typedef enum ws_input {
    /* Natural logs; -inf is an exact zero. The gradients are the literals' marginals. */
    WS_INPUT_LOG_WEIGHTS = 0,
    WS_INPUT_WEIGHTS = 1,
    /* One table, `weights_true`, of p; the false literal weighs 1 - p. */
    WS_INPUT_PROBABILITIES = 2,
    /* One table, `weights_true`, of log(p / (1 - p)). */
    WS_INPUT_LOGITS = 3
} ws_input;

typedef enum ws_row_status {
    WS_ROW_OK = 0,
    WS_ROW_ZERO = 1,      /* Z is 0: log Z is -inf, and this root adds 0 to the row's gradients. */
    WS_ROW_UNDEFINED = 2, /* A NaN, a negative weight, or infinity times zero: results are NaN. */
    WS_ROW_STALE = 3 /* The row's cached circuit is gone (see circuit_cache.h): results are NaN. */
} ws_row_status;

/* A stride that repeats one row, or one element, of an input. */
#define WS_BROADCAST SIZE_MAX

/* A matrix in a buffer, with a row for each row of the batch. A NULL buffer means it is absent. */
typedef struct ws_table {
    ws_buffer *buffer;
    size_t offset;        /* In bytes, a multiple of the element's size. */
    size_t row_stride;    /* In elements; the default puts each row right after the last. */
    size_t column_stride; /* In elements; the default is 1. */
} ws_table;

/* Outputs must not overlap each other or the inputs. */
typedef struct ws_evaluation {
    size_t struct_size;
    size_t rows;
    ws_input input;
    ws_table weights_true;  /* A column per variable, variable 1 first. */
    ws_table weights_false; /* The same; absent for probabilities and logits. */
    /* Optional. A column per variable, of int8_t: positive if it is known to be true, negative if
     * false, 0 if not known. Z is then the joint weight, and the marginals are conditional. */
    ws_table evidence;
    /* Optional. One column of int32_t: the row's root, from 0. The next three tables then have one
     * column, where they otherwise have one per root. A row that names no root is undefined. */
    ws_table root;
    /* Optional. Scales each root's gradients. Unless a row's sum is finite, they are NaN. */
    ws_table upstream;
    ws_table log_z;       /* Optional. */
    ws_table status;      /* Optional. Of ws_row_status, as int32_t. */
    ws_table grad_true;   /* Optional. A column per variable, summed over the roots. */
    ws_table grad_false;  /* Optional; absent for probabilities and logits. */
    ws_buffer *workspace; /* Only with `caller_workspace`; aligned to 256 bytes. */
} ws_evaluation;

/* Queues an evaluation: no allocation on the device, no transfer, no synchronisation. Every call
 * may name other buffers. Under any capture it emits nodes.
 *
 * A plan serves one stream at a time, whoever brings the workspace: before moving to another, make
 * that wait for the first. But with `caller_workspace`, a captured evaluation uses nothing of the
 * plan's that changes, so its graph may run beside the plan's other work.
 * WS_INVALID if a table is missing or too small, or if there are more rows than `max_rows`. */
WS_API ws_status ws_plan_evaluate(ws_plan *plan, ws_stream *stream,
                                  const ws_evaluation *evaluation);

/* The same tables as dense arrays in host memory, of the plan's type. */
typedef struct ws_host_evaluation {
    size_t struct_size;
    size_t rows;
    ws_input input;
    const void *weights_true;
    const void *weights_false;
    const int8_t *evidence;
    const int32_t *root;
    const void *upstream;
    void *log_z;
    int32_t *status;
    void *grad_true;
    void *grad_false;
} ws_host_evaluation;

/* Uploads, evaluates, downloads and waits, for any number of rows. It uses a stream of its own,
 * so first synchronise any that has this plan's work. WS_UNDEFINED names the first row whose status
 * is WS_ROW_UNDEFINED; every row is still written. */
WS_API ws_status ws_plan_evaluate_host(ws_plan *plan, const ws_host_evaluation *evaluation);

#ifdef __cplusplus
}
#endif

#endif
