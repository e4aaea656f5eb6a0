/* What the circuit cache's tests share. */
#ifndef WS_TESTS_CIRCUIT_CACHES_H
#define WS_TESTS_CIRCUIT_CACHES_H

#include "circuit/cache/cache.h"
#include "engines.h"

/* A test's cache and stream, which the tear-down releases. */
extern ws_circuit_cache *cache;
extern ws_stream *stream;

int open_stream(void **state);
int close_cache(void **state);
#define with_stream(test) cmocka_unit_test_setup_teardown(test, open_stream, close_cache)

/* Replaces `cache`. */
void open_cache(ws_circuit_cache_options options);

/* At most `k` of the first `count` variables, with `variables` in all. */
ws_circuit *at_most(size_t k, int32_t count, uint32_t variables);

/* Claims the key, which must be a miss, and stores the circuit, which it releases. */
ws_cached put(uint64_t key, ws_circuit *circuit);

ws_buffer *buffer_of(const void *contents, size_t size);
ws_circuit_cache_stats cache_stats(void);

/* Ends the capture on `stream`. */
ws_executable *instantiate_capture(void);

#endif
