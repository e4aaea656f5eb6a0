/* A memory of compiles, for tests that go through a cold cache many times. */
#ifndef WS_TESTS_COMPILED_H
#define WS_TESTS_COMPILED_H

#include "backend/compiler.h"

/* Runs the compiler, with faults paused, unless it has had this request with the same headers. */
ws_status compile_once(const ws_compiler *compiler, const ws_compile_request *request,
                       ws_compile_result *result);

#endif
