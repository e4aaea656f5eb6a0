/* Failing the n-th call of some kind, on whichever thread it is made.
 *
 * A test links test_allocation_faults, test_file_faults or test_backend_faults, and the linker
 * sends the library's calls through allocations.c, file_calls.c or backend_calls.c. */
#ifndef WS_TESTS_FAULTS_H
#define WS_TESTS_FAULTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum fault_kind {
    FAULT_ALLOCATION = 1, /* Of memory or of a thread. */
    FAULT_FILE,           /* Any call on a file or a folder gives `error`. */
    FAULT_CREATE,         /* Likewise, but only the calls that may make one. */
    FAULT_WRITE,          /* Only those that write. */
    FAULT_SPACE,          /* Those of both. The first write that fails still stores a half. */
    FAULT_INTERRUPT,      /* A call that can block gives EINTR. */
    FAULT_SHORT,          /* A read or a write does a half of what was asked. */
    FAULT_KILL,           /* The process dies at a call on a file, or halfway through a write. */
    FAULT_BACKEND,        /* A function of the back end's table gives the status `error`. */
    FAULT_WORK            /* Work is queued, and then fails with WS_DEVICE_ERROR. */
} fault_kind;

typedef struct fault_plan {
    fault_kind kind;
    size_t at;  /* Among the calls of that kind, from 1. */
    bool lasts; /* Every later one fails too. */
    int error;
    const char *path_part; /* If set, only the files whose path holds this count. */
    uint64_t stale_seed;   /* If not 0, one call in four on those also gives ESTALE or ENOENT. */
} fault_plan;

void faults_arm(fault_plan wanted);
void faults_disarm(void);

/* The name of the first call that failed since the plan was armed, or NULL. */
const char *faults_struck(void);

/* Between these, the calling thread's calls neither fail nor count. They nest. */
void faults_pause(void);
void faults_resume(void);

/* For the wrappers. The plan is all zero while none is armed, or the thread has paused. */
fault_plan faults_plan(void);
bool faults_strike(fault_kind kind, const char *call);

#define DECLARE_WRAPPED(name) __typeof__(name) __real_##name, __wrap_##name

#endif
