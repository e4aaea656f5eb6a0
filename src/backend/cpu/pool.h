/* The threads that run commands. One lock guards the pool and all that is scheduled on it. */
#ifndef WS_BACKEND_CPU_POOL_H
#define WS_BACKEND_CPU_POOL_H

#include "backend/cpu/cpu.h"
#include "backend/host.h"
#include "base/list.h"

typedef struct ws_cpu_job {
    ws_link link; /* Its owner's to use until it is posted. */
    const ws_command *command;
    /* Called with the lock. It may post jobs, and owns `failure`, which is NULL after success. */
    void (*on_end)(struct ws_cpu_job *job, ws_failure *failure);

    uint64_t parts;
    atomic_uint_fast64_t next_part;
    uint32_t workers; /* Those that are inside it. */
    ws_failure *failure;
} ws_cpu_job;

/* How many threads run kernels at once. */
uint32_t ws_cpu_pool_width(void);

void ws_cpu_pool_lock(void);

/* First ends the jobs that were skipped, and wakes threads for those that were posted. */
void ws_cpu_pool_unlock(void);

/* The rest need the lock. */

/* Makes sure of at least one thread, so that posted jobs will run. */
ws_status ws_cpu_pool_start(void);

/* Runs the job's command and then ends it. */
void ws_cpu_pool_post(ws_cpu_job *job, int priority);

/* Ends the job without running it: soon, but not inside this call, so chains do not recurse. */
void ws_cpu_pool_skip(ws_cpu_job *job);

/* Blocks until `flag` is true. Whoever sets it must then call ws_cpu_pool_notify, if `*watched`. */
void ws_cpu_pool_await(const atomic_bool *flag, bool *watched);
void ws_cpu_pool_notify(void);

/* In a forked child: forgets the parent's threads and jobs. */
void ws_cpu_pool_reset(void);

#endif
