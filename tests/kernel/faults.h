/* Failures of the library's allocations, and of its system calls on a store's files. */
#ifndef WS_TESTS_KERNEL_FAULTS_H
#define WS_TESTS_KERNEL_FAULTS_H

#include <stdint.h>

/* All zero means none. */
typedef struct fault_plan {
    int create_error; /* The errno of every call that would make a file or a folder. */
    int write_error;  /* The errno of every write. */
    uint64_t seed;    /* If not 0, one call in four fails with ESTALE or ENOENT. */
    int fatal_call;   /* If not 0, counts calls down, and the process is killed at the last. */
    int failing_allocation; /* If not 0, counts allocations down, and the last one fails. */
} fault_plan;

extern fault_plan faults;

#endif
