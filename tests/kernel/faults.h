/* Failures of the system calls that the library makes on a store's files. */
#ifndef WS_TESTS_KERNEL_FAULTS_H
#define WS_TESTS_KERNEL_FAULTS_H

#include <stdint.h>

/* All zero means none. */
typedef struct fault_plan {
    int create_error; /* The errno of every call that would make a file or a folder. */
    int write_error;  /* The errno of every write. */
    uint64_t seed;    /* If not 0, one call in four fails with ESTALE or ENOENT. */
    int fatal_call;   /* If not 0, counts calls down, and the process is killed at the last. */
} fault_plan;

extern fault_plan faults;

#endif
