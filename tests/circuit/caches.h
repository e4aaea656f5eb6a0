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

ws_claim claim(uint64_t key, ws_cached *handle);

ws_circuit_cache_tables tables_of_cache(void);

/* Waits for the stream, and reads an element of the slot's row. */
double read_table(ws_buffer *table, ws_cached handle, size_t column);

/* The weights of three true literals. Until they are set, all are 1 and Z is a count of models: at
 * most one of n variables has n + 1. */
void set_weights(ws_cached handle, double first, double second, double third);

/* Evaluates the slot, with gradients. */
double z_of(ws_cached handle);

#define assert_near(got, wanted)                                                                   \
    assert_that(is_close(got, wanted, 1e-9, 1), "%.17g is not %g", got, (double)(wanted))

/* Ends the capture on `stream`. */
ws_executable *instantiate_capture(void);

#endif
