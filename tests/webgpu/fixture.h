/* Helpers for the WebGPU back end's own tests, over the conformance suite's fixture. */
#ifndef WS_TESTS_WEBGPU_FIXTURE_H
#define WS_TESTS_WEBGPU_FIXTURE_H

#include "conformance/suite.h"

/* Each takes one line. */
#define OUT "@group(0) @binding(0) var<storage, read_write> out: array<i32>;\n"
#define MAIN "@compute @workgroup_size(1) fn main() "

#define DEFINES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Loads the entry `main` of a text called test.wgsl. `defines` is NULL, or ends with NULL. */
ws_status load_wgsl(const char *code, const char *const *defines, ws_kernel **kernel);
ws_kernel *new_wgsl(const char *code, const char *const *defines);

#define assert_refused(code, defines, status, text)                                                \
    assert_fails(load_wgsl(code, defines, &(ws_kernel *){NULL}), status, text)

/* Runs one workgroup of a kernel that takes only OUT, and compares what it wrote. */
#define assert_writes(kernel, ...)                                                                 \
    check_writes(kernel, (int[]){__VA_ARGS__}, sizeof((int[]){__VA_ARGS__}) / sizeof(int))
void check_writes(ws_kernel *kernel, const int *wanted, size_t count);

ws_kernel_info kernel_info(const ws_kernel *kernel);

int run_file_tests(void);
int run_hostile_tests(void);
int run_language_tests(void);
int run_webgpu_launch_tests(void);
int run_webgpu_native_tests(void);
int run_signature_tests(void);
int run_transfer_tests(void);

#endif
