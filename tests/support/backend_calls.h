/* Failing and counting a back end's calls, for a test that links test_backend_faults. */
#ifndef WS_TESTS_BACKEND_CALLS_H
#define WS_TESTS_BACKEND_CALLS_H

#include <warmstart/device.h>

#define BACKEND_FAULT_MESSAGE "the test failed this call of the back end"

/* Devices and caches of this back end that are made from now on get a table whose functions obey
 * faults.h. So that a scenario can run thousands of times, each source is really compiled once, and
 * a device other than the CPU is really opened once, until backend_unwrap. */
void backend_wrap(ws_backend backend);
void backend_unwrap(void);

/* While this is set and a plan is armed, every compile is a real one, and meets the faults. */
extern bool backend_exposes_compiler;

/* The devices, allocations, streams, events, modules, functions and executables that exist. */
long backend_objects_live(void);

#endif
