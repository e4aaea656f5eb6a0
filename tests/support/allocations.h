/* Failing one allocation of one thread. A test links allocations.c, with --wrap for calloc, realloc
 * and posix_memalign. */
#ifndef WS_TESTS_ALLOCATIONS_H
#define WS_TESTS_ALLOCATIONS_H

#include <stddef.h>

/* The allocation that brings this to zero fails. */
extern _Thread_local size_t allocation_countdown;

#endif
