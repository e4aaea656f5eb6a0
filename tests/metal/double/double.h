/* A stand-in for Metal, as real classes in GNU's Objective-C runtime.
 *
 * It runs command buffers on threads of their own, and kernels as C++ (see compile.py). It aborts,
 * as Metal's validation layer does, at a wrong use; and also at a message to an object that is
 * gone, or outside an autorelease pool. If objects are left at exit, it lists them and fails the
 * process.
 *
 * METAL_DOUBLE_GPUS (default 2) and METAL_DOUBLE_MACOS (default 15) describe the machine. A library
 * for it is "MTLB" and then source text. */
#ifndef WS_TESTS_METAL_DOUBLE_H
#define WS_TESTS_METAL_DOUBLE_H

#include <stdbool.h>
#include <stddef.h>

#define DOUBLE_API __attribute__((visibility("default")))

/* Of the calls that Metal can fail, the one that follows `skipped` others does, and no more. With a
 * selector, only its calls count. A "commit" that fails gives its command buffer an error. */
DOUBLE_API void double_fail(const char *selector, size_t skipped);

/* The same, but the failure comes with this error code, or for -1, with no NSError. */
DOUBLE_API void double_fail_with(const char *selector, size_t skipped, long code);

/* Gives the selector that failed, or NULL, and lets no other fail. */
DOUBLE_API const char *double_stop_failing(void);

/* While it is held, no command buffer starts. */
DOUBLE_API void double_hold(bool held);

/* Whether the number of live objects falls to `count` within $METAL_DOUBLE_PATIENCE seconds, or 5.
 */
DOUBLE_API bool double_settles_at(size_t count);

typedef struct double_counts {
    size_t objects; /* That are alive. */
    size_t commits;
    size_t encoders;
    size_t blits;
    size_t signals;  /* Of a shared event, by a command buffer. */
    size_t compiles; /* Of pipelines that no archive had. */
    bool fast_math;  /* These two are the options of the latest library from source. */
    size_t language_version;
} double_counts;

DOUBLE_API double_counts double_count(void);

/* The type encoding of an instance's or a class's method, or NULL. */
DOUBLE_API const char *double_encoding(const char *class_name, const char *selector);

#endif
