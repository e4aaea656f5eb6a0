/* What the tests of the command share. They run in a scratch folder. */
#ifndef WS_TESTS_CLI_H
#define WS_TESTS_CLI_H

#include "common/npy.h"
#include "support/process.h"

/* The latest run. Its `input` and `output` apply to the next one only. */
extern test_process last;

/* Runs `warmstart` with these arguments, split at blanks, and checks its exit status. */
#define assert_exits(status, line) run_command(__FILE__, __LINE__, status, line)
void run_command(const char *file, int line, int status, const char *arguments);

/* The run fails with this message, and prints no result. */
#define assert_refused(status, line, message)                                                      \
    (assert_exits(status, line), assert_has(last.err, message),                                    \
     assert_that(!*last.out, "it printed: %s", last.out))

/* The numbers under a key of the latest JSON, with nested lists flattened, are these. */
#define assert_json(key, tolerance, ...)                                                           \
    check_json(__FILE__, __LINE__, key, tolerance, (const double[]){__VA_ARGS__},                  \
               COUNT_OF(((const double[]){__VA_ARGS__})))
void check_json(const char *file, int line, const char *key, double tolerance, const double *wanted,
                size_t count);

void write_text(const char *path, const char *text);

/* Writes a .npy file from the text of its header, without the command's own writer. */
void write_npy(const char *path, const char *type, const char *order, const char *shape,
               const void *data, size_t size);

/* The file is what write_npy makes of these. */
void assert_npy(const char *path, const char *type, const char *shape, const void *data,
                size_t size);

int test_circuit_assign(void);
int test_circuit_eval(void);
int test_circuit_queries(void);
int test_common(void);
int test_kernel_run(void);
int test_shaders(const char *device_name);
int test_usage(void);

#endif
