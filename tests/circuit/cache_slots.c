/* The circuit cache's keys, slots and evictions. */
#include <time.h>

#include "caches.h"

TEST(each_key_evaluates_its_own_circuit_through_evictions)
{
    const int32_t keys[] = {3, 3, 4, 5, 3, 5};
    const bool misses[] = {true, false, true, true, true, false};
    open_cache((ws_circuit_cache_options){.slots = 2});
    for (size_t step = 0; step < COUNT_OF(keys); step++) {
        ws_cached handle;
        assert_int_equal(claim((uint64_t)keys[step], &handle),
                         misses[step] ? WS_CLAIM_EMPTY : WS_CLAIM_HIT);
        if (misses[step])
            assert_int_equal(put((uint64_t)keys[step], at_most(1, keys[step], 0)), handle);
        assert_near(z_of(handle), keys[step] + 1);
    }

    ws_circuit_cache_stats stats = cache_stats();
    assert_true(stats.hits == 2 && stats.stores == 4 && stats.evictions == 2 &&
                stats.resident == 2);
}

TEST(a_stale_handle_is_refused_by_every_call)
{
    open_cache((ws_circuit_cache_options){.slots = 1});
    ws_cached old = put(1, at_most(1, 3, 0));
    ws_cached present = put(2, at_most(1, 4, 0));
    ws_circuit *circuit = at_most(1, 5, 0);
    ws_buffer *weights = tables_of_cache().grad_true;
    assert_int_equal(ws_cached_slot(old), ws_cached_slot(present));

    assert_fails(ws_circuit_cache_query(cache, old), WS_STALE, "evicted");
    assert_fails(ws_circuit_cache_evaluate(cache, stream, old, NULL), WS_STALE, "evicted");
    assert_fails(ws_circuit_cache_store(cache, stream, old, circuit), WS_STALE, "evicted");
    assert_fails(ws_circuit_cache_set_weights(cache, stream, old, weights, weights), WS_STALE,
                 "evicted");
    assert_fails(ws_circuit_cache_set_free_mask(cache, stream, old, NULL), WS_STALE, "evicted");
    assert_fails(ws_circuit_cache_pin(cache, old), WS_STALE, "evicted");
    assert_fails(ws_circuit_cache_evict(cache, stream, old), WS_STALE, "evicted");
    assert_fails(ws_circuit_cache_query(cache, 0), WS_INVALID, "not a handle");
    assert_near(z_of(present), 5);

    open_cache((ws_circuit_cache_options){.slots = 1});
    put(1, at_most(1, 3, 0));
    assert_fails(ws_circuit_cache_query(cache, old), WS_STALE, "another cache's");
    ws_circuit_release(circuit);
}

TEST(a_key_does_not_hit_until_its_store_succeeds)
{
    ws_cached handle, again;
    ws_circuit *large = at_most(2, 9, 0);
    const ws_circuit_cache_options limits[] = {{.max_variables = 8}, {.max_nodes = 20},
                                               {.max_edges = 30},    {.max_levels = 4},
                                               {.max_bytes = 1000},  {.workspace_bytes = 3000}};
    const char *const causes[] = {"9 variables", "max_nodes",   "max_edges",
                                  "max_levels",  "whole cache", "workspace"};
    for (size_t at = 0; at < COUNT_OF(limits); at++) {
        open_cache(limits[at]);
        assert_int_equal(claim(1, &handle), WS_CLAIM_EMPTY);
        assert_fails(ws_circuit_cache_store(cache, stream, handle, large), WS_OVER_LIMIT,
                     causes[at]);
        assert_fails(ws_circuit_cache_lookup(cache, 1, &again), WS_NOT_FOUND, "key 1");
        assert_fails(ws_circuit_cache_evaluate(cache, stream, handle, NULL), WS_NOT_READY,
                     "not stored");
        assert_int_equal(claim(1, &again), WS_CLAIM_EMPTY);
        assert_int_equal(again, handle);
    }
    ws_circuit_release(large);
}

TEST(eviction_spares_pinned_slots_and_those_in_a_graph)
{
    open_cache((ws_circuit_cache_options){.slots = 3});
    ws_cached pinned = put(1, at_most(1, 3, 0));
    ws_cached captured = put(2, at_most(1, 4, 0));
    ws_cached handle;
    ws_claim outcome;
    assert_ok(ws_circuit_cache_pin(cache, pinned));
    assert_ok(ws_stream_begin_capture(stream, WS_CAPTURE_GLOBAL));
    assert_int_equal(claim(2, &handle), WS_CLAIM_HIT);
    assert_ok(ws_circuit_cache_evaluate(cache, stream, captured, NULL));
    assert_fails(ws_circuit_cache_claim(cache, stream, 9, &handle, &outcome), WS_INVALID,
                 "capture");
    ws_executable *executable = instantiate_capture();

    for (uint64_t key = 3; key < 6; key++)
        handle = put(key, at_most(1, 9, 0));
    assert_ok(ws_circuit_cache_pin(cache, handle));
    assert_int_equal(cache_stats().pinned, 2);
    assert_fails(ws_circuit_cache_claim(cache, stream, 9, &handle, &outcome), WS_OVER_LIMIT,
                 "pinned or in a graph");
    assert_fails(ws_circuit_cache_evict(cache, stream, pinned), WS_INVALID, "pinned");
    assert_fails(ws_circuit_cache_evict(cache, stream, captured), WS_INVALID, "by a graph");

    assert_ok(ws_stream_replay(stream, executable));
    assert_near(exp(read_table(tables_of_cache().log_values, captured, 0)), 5);
    ws_executable_release(executable);
    assert_int_equal(claim(9, &handle), WS_CLAIM_EMPTY);
    assert_fails(ws_circuit_cache_query(cache, captured), WS_STALE, "evicted");

    assert_ok(ws_circuit_cache_unpin(cache, pinned));
    assert_fails(ws_circuit_cache_unpin(cache, pinned), WS_INVALID, "0 pins");
    assert_ok(ws_circuit_cache_evict(cache, stream, pinned));
}

TEST(queued_work_outlasts_the_eviction_that_follows_it)
{
    enum { KEYS = 20 };
    double log_z[KEYS];
    ws_cached_evaluation evaluation = {.struct_size = sizeof evaluation,
                                       .log_z = buffer_of(NULL, sizeof log_z)};
    open_cache((ws_circuit_cache_options){.slots = 2});
    for (int32_t key = 0; key < KEYS; key++, evaluation.log_z_offset += sizeof *log_z)
        assert_ok(ws_circuit_cache_evaluate(
            cache, stream, put((uint64_t)key, at_most(1, 500 + key, 0)), &evaluation));
    open_cache((ws_circuit_cache_options){0});

    assert_ok(ws_stream_synchronize(stream));
    assert_ok(ws_buffer_read(evaluation.log_z, 0, log_z, sizeof log_z));
    for (int key = 0; key < KEYS; key++)
        assert_near(exp(log_z[key]), 501 + key);
    ws_buffer_release(evaluation.log_z);
}

static size_t bytes_of(int32_t variables)
{
    open_cache((ws_circuit_cache_options){0});
    put(0, at_most(2, variables, 0));
    return cache_stats().bytes;
}

TEST(the_byte_limit_evicts_the_least_recently_used)
{
    size_t bytes = bytes_of(30);
    int32_t many = 60;
    while (bytes_of(many) <= 2 * bytes)
        many += 8;

    ws_cached handle;
    open_cache((ws_circuit_cache_options){.max_bytes = 3 * bytes});
    for (uint64_t key = 0; key < 3; key++)
        put(key, at_most(2, 30, 0));
    assert_ok(ws_circuit_cache_lookup(cache, 0, &handle));
    put(3, at_most(2, 30, 0));
    assert_int_equal(cache_stats().bytes, 3 * bytes);
    assert_fails(ws_circuit_cache_lookup(cache, 1, &handle), WS_NOT_FOUND, "key 1");
    assert_ok(ws_circuit_cache_lookup(cache, 0, &handle));

    /* This fits the cache, but not beside a pinned circuit, so its failure must evict nothing. */
    ws_circuit *large = at_most(2, many, 0);
    assert_ok(ws_circuit_cache_pin(cache, handle));
    assert_int_equal(claim(4, &handle), WS_CLAIM_EMPTY);
    assert_fails(ws_circuit_cache_store(cache, stream, handle, large), WS_OVER_LIMIT, "pinned");
    assert_int_equal(cache_stats().resident, 3);
    ws_circuit_release(large);
}

static void linger(void *context)
{
    (void)context;
    nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
}

TEST(a_batch_being_claimed_survives_a_host_that_runs_ahead)
{
    open_cache((ws_circuit_cache_options){.slots = 3});
    for (uint64_t step = 0; step < 4; step++) {
        ws_cached handles[2];
        handles[0] = put(2 * step, at_most(1, 3, 0));
        handles[1] = put(2 * step + 1, at_most(1, 4, 0));
        assert_ok(ws_stream_call(stream, linger, NULL));
        for (int at = 0; at < 2; at++)
            assert_ok(ws_circuit_cache_evaluate(cache, stream, handles[at], NULL));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        with_stream(each_key_evaluates_its_own_circuit_through_evictions),
        with_stream(a_stale_handle_is_refused_by_every_call),
        with_stream(a_key_does_not_hit_until_its_store_succeeds),
        with_stream(eviction_spares_pinned_slots_and_those_in_a_graph),
        with_stream(queued_work_outlasts_the_eviction_that_follows_it),
        with_stream(the_byte_limit_evicts_the_least_recently_used),
        with_stream(a_batch_being_claimed_survives_a_host_that_runs_ahead),
    };
    return run_on_each_device(tests);
}
