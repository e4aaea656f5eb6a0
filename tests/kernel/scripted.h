/* A kernel cache with a compiler of the test's, whose "code" is the text of the header value.h. So
 * a case can script what happens during a compile, and run hundreds of them. */
#ifndef WS_TESTS_KERNEL_SCRIPTED_H
#define WS_TESTS_KERNEL_SCRIPTED_H

#include <stdatomic.h>
#include <sys/types.h>

#include "kernel/rig.h"

enum { CHILD_SECONDS = 120 };

extern atomic_int *compiles; /* Shared with every child. */
extern const char *build_id; /* NULL if there is no compiler. */
extern void (*during_compile)(void);

/* Each test starts with a new cache, and with a source whose header holds "one". */
extern ws_kernel_cache *cache;
extern ws_kernel_source source;

#define scripted_test(function)                                                                    \
    cmocka_unit_test_setup_teardown(function, scripted_enter, scripted_leave)
int scripted_enter(void **state);
int scripted_leave(void **state);

void replace_cache(ws_device *device, ws_kernel_cache_options options);

/* Whether the source's entry of this number builds to this code. It fills `report`. */
bool builds(int number, const char *code);
extern ws_load_report report;

/* False if it was killed; any other end but success fails the test. */
bool survives(pid_t child);

#endif
