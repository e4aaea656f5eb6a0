/* What a checking kernel tells its test. Both sides include this. */
#ifndef WS_TESTS_CUDA_C_REPORT_H
#define WS_TESTS_CUDA_C_REPORT_H

enum { REPORTED_FAILURES = 24, SCRATCH_WORDS = 4096, LAST_LINE = 512 };

typedef struct check_failure {
    unsigned line, block, thread;
    unsigned long long got, wanted; /* As bits. */
} check_failure;

typedef struct check_report {
    unsigned checks;
    unsigned failures; /* Each line counts once. */
    unsigned line_failed[LAST_LINE];
    check_failure first[REPORTED_FAILURES];
    unsigned long long scratch[SCRATCH_WORDS]; /* Global memory for the kernel, zeroed. */
} check_report;

#endif
