/* Failing and counting allocations, for a test that links test_allocation_faults. A plan of
 * faults.h covers every thread; the countdown here covers one. */
#ifndef WS_TESTS_ALLOCATIONS_H
#define WS_TESTS_ALLOCATIONS_H

#include <stddef.h>

/* The allocation that brings this to zero fails. */
extern _Thread_local size_t allocation_countdown;

/* The blocks that the library and the test have allocated, less those that they have freed. */
long allocations_live(void);

#endif
