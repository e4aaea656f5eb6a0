/* Checking a caller's tables, and turning them into a kernel's arguments. */
#ifndef WS_CIRCUIT_TABLES_H
#define WS_CIRCUIT_TABLES_H

#include <warmstart/plan.h>

#include "circuit/numeric/job.h"

/* What any of the public calls asks for. */
typedef struct ws_plan_request {
    size_t rows;
    ws_input input;
    ws_table tables[WS_TABLE_COUNT];
    ws_buffer *workspace;

    uint32_t samples; /* Assignments per row; 0 for an evaluation. */
    bool maximise;
    uint64_t seed, row_offset;
} ws_plan_request;

/* The parameters of every kernel that sees the caller's tables. */
enum {
    WS_PARAMETER_SETTINGS,
    WS_PARAMETER_PROGRAM,
    WS_PARAMETER_WORKSPACE,
    WS_PARAMETER_FIRST_TABLE,
    WS_PARAMETER_COUNT = WS_PARAMETER_FIRST_TABLE + WS_TABLE_COUNT
};

/* One checked request. The first argument points to `settings`. */
typedef struct ws_call {
    ws_settings settings;
    ws_arg args[WS_PARAMETER_COUNT];
    bool gradients;
} ws_call;

/* Adds the request's part to settings that already have the program's. */
void ws_describe_request(const ws_plan_request *request, bool roots_chosen, ws_settings *settings);

/* As the caller knows it. */
const char *ws_table_name(const ws_settings *settings, int table);

size_t ws_element_bytes(const ws_settings *settings, int table);
size_t ws_dense_row_bytes(const ws_settings *settings, int table);

/* Whether the kind of input has the tables that it needs. Those that are absent are NULL. */
ws_status ws_check_input(const ws_plan_request *request, const ws_settings *settings,
                         const void *const tables[WS_TABLE_COUNT]);

/* Describes the request in the call's settings, and sets all its arguments but the program and the
 * workspace. */
ws_status ws_bind_tables(const ws_device *device, const ws_plan_request *request, ws_call *call);

/* Gives a job that has its settings dense arrays in host memory as its tables. */
void ws_job_take_arrays(ws_job *job, const void *const arrays[WS_TABLE_COUNT]);

/* The way back, in a C kernel. */
ws_job ws_job_of_args(void *const *args);

#endif
