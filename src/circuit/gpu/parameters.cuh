#pragma once

#include "job.h"

// The parameters of every kernel that sees the caller's tables, and the job that they make.
#define WS_JOB_PARAMETERS                                                                          \
    const ws_settings settings, const char *program, char *workspace, void *weights_true,          \
        void *weights_false, void *evidence, void *circuit, void *root, void *upstream,            \
        void *log_z, void *status, void *grad_true, void *grad_false, void *assignments
#define WS_JOB                                                                                     \
    (ws_job{settings,                                                                              \
            program,                                                                               \
            {weights_true, weights_false, evidence, circuit, root, upstream, log_z, status,        \
             grad_true, grad_false, assignments}})

// The whole block calls this, for a job to pass to functions that are not inlined. In shared memory
// it stays off each thread's stack, which the driver would reserve for every thread of the device.
WS_INLINE ws_job *share_job(const ws_job &job)
{
    __shared__ ws_job shared_job;
    __syncthreads();
    if (threadIdx.x == 0)
        shared_job = job;
    __syncthreads();
    return &shared_job;
}
