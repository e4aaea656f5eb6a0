/* Running a program, and reading what it wrote. */
#ifndef WS_TESTS_PROCESS_H
#define WS_TESTS_PROCESS_H

#include <sys/types.h>

#include "support/support.h"

typedef struct test_process {
    const char *input;  /* A file for standard input; the default is /dev/null. */
    const char *output; /* A file for standard output, which is then not captured. */

    /* The results. The texts are valid until the next run. */
    int status; /* The exit status, or 128 plus the signal that ended it. */
    const char *out;
    const char *err;
} test_process;

/* Runs words[0], searched for in $PATH, with no shell. The words end with NULL. */
void test_run(test_process *process, const char *const *words);

/* Waits for a child to end, and gives its status as above. */
int test_wait(pid_t child);

/* The path of a file in the build folder that holds this test, such as "warmstart". */
void test_build_path(char path[TEST_PATH_BYTES], const char *relative);

/* A file's content and a NUL, for free(). `size` may be NULL. */
char *test_file_content(const char *path, size_t *size);

#endif
