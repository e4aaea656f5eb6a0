/* The CUDA driver as another library would call it. */
#ifndef WS_TESTS_CONFORMANCE_DRIVER_H
#define WS_TESTS_CONFORMANCE_DRIVER_H

#include <cuda.h>

#include "conformance/suite.h"

void *driver_symbol(const char *name);
void driver_check(const char *file, int line, const char *name, CUresult result);

/* The name is expanded before it is quoted, which gives the symbol that the header means. */
#define DRIVER_QUOTE(name) #name
#define DRIVER(name) ((__typeof__(&(name)))driver_symbol(DRIVER_QUOTE(name)))
#define assert_driver(name, ...) driver_check(__FILE__, __LINE__, #name, DRIVER(name)(__VA_ARGS__))

/* Skips the test on other devices, and otherwise makes the device's context current. */
void enter_context(void);

/* Sets a test up as CASE does, and leaves no context current after it. */
#define DRIVER_CASE(name) cmocka_unit_test_setup_teardown(name, suite_before, leave_context)
int leave_context(void **state);

/* Launches the kernel `append` behind the library's back. */
void append_natively(CUstream stream, ws_buffer *number, int digit);

/* Instantiates a graph, destroys it, and launches the executable on the test's stream. */
CUgraphExec launch_natively(CUgraph graph);

#endif
