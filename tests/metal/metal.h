/* The tests of what only the Metal back end does, and of its double. */
#ifndef WS_TESTS_METAL_METAL_H
#define WS_TESTS_METAL_METAL_H

#include "backend/metal/runtime.h"
#include "conformance/suite.h"
#include "metal/double/double.h"

#define SOURCE(...) ((ws_kernel_source){.struct_size = sizeof(ws_kernel_source), __VA_ARGS__})
#define WORDS(...) (const char *const[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__}))

/* A kernel `k` that stores an expression. */
#define STORE(value) "kernel void k(device int *out [[buffer(0)]])\n{\n    *out = " value ";\n}\n"

/* Loads past every cache. Without a language or an entry, it is Metal source with a kernel `k`. */
ws_status try_load(ws_kernel_source source, ws_kernel **kernel);
ws_kernel *must_load(ws_kernel_source source);
#define assert_refused(source, status, text)                                                       \
    assert_fails(try_load(source, &(ws_kernel *){NULL}), status, text)

/* The value of an event's MTLSharedEvent. */
uint64_t shared_value(ws_event *event);

/* The latest warning since the last call, or "". */
const char *take_warning(void);

int make_mistake(int number);

int run_source_tests(void);
int run_constant_tests(void);
int run_layout_tests(void);
int run_archive_tests(void);
int run_work_tests(void);
int run_native_object_tests(void);
int run_double_tests(void);

#endif
