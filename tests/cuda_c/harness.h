/* Loading and running the kernels in kernels/, on one device at a time. */
#ifndef WS_TESTS_CUDA_C_HARNESS_H
#define WS_TESTS_CUDA_C_HARNESS_H

#include "support/support.h"

#define KERNELS "tests/cuda_c/kernels/"

extern ws_device *device;

/* Runs a group of tests with `device` open. Returns how many failed. */
int run_on_device(const char *device_name, const struct CMUnitTest *tests, size_t count);

/* Fails the test unless the kernel loads. */
ws_kernel *load_file(const char *path, const char *entry);
ws_kernel *load_source(ws_kernel_source source);

/* Launches on a new stream, and waits. The first argument is a buffer that starts as `data` and is
 * copied back to it; `extra`, if not NULL, is the second. */
ws_status run_kernel(ws_kernel *kernel, ws_launch shape, void *data, size_t size,
                     const ws_arg *extra);

#endif
