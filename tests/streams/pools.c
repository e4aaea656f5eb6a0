#include "streams/streams.h"

#define NORMAL WS_PRIORITY_NORMAL

static ws_lease_request *request_lease(ws_stream_pool *pool)
{
    ws_lease_request *request;
    assert_ok(ws_stream_pool_request(pool, NORMAL, &request));
    return request;
}

TEST(live_leases_are_distinct_and_a_wait_for_more_ends_at_its_limit)
{
    ws_stream_pool *pool = create_pool(3);
    ws_stream *leases[] = {own_stream(lease(pool, NORMAL)), own_stream(lease(pool, NORMAL)),
                           lease(pool, NORMAL)};
    assert_true(leases[0] != leases[1] && leases[0] != leases[2] && leases[1] != leases[2]);
    assert_true(info_of(leases[0]).leased);

    /* An idle stream of another priority is no substitute. */
    ws_stream_release(lease(pool, WS_PRIORITY_HIGH));
    ws_stream *extra;
    double start = seconds_now();
    assert_fails(ws_stream_pool_lease(pool, NORMAL, MILLISECONDS(20), &extra), WS_TIMED_OUT,
                 "normal priority, 3 in all, were out for 0.02 s");
    assert_true(seconds_now() - start >= 0.02);
    assert_null(extra);

    ws_stream_release(ws_stream_retain(leases[2]));
    assert_int_equal(ws_stream_pool_lease(pool, NORMAL, 0, &extra), WS_TIMED_OUT);
    ws_stream_release(leases[2]);
    assert_ptr_equal(own_stream(lease(pool, NORMAL)), leases[2]);

    ws_stream_pool_stats stats = pool_stats(pool);
    assert_true(stats.leased == 3 && stats.kept == 1 && stats.waiting == 0);
    assert_true(stats.hits == 1 && stats.misses == 4 && stats.waits == 2 && stats.timeouts == 1);
    assert_true(stats.wait_seconds >= 0.02);
    assert_fails(ws_stream_pool_lease(pool, 5, 0, &extra), WS_INVALID, "5 is not a priority");
    ws_stream_pool_release(pool);
}

TEST(requests_are_served_in_order_and_a_cancelled_one_passes_its_turn)
{
    ws_stream_pool *pool = create_pool(1);
    ws_stream *stream = lease(pool, NORMAL);
    ws_lease_request *line[] = {request_lease(pool), request_lease(pool), request_lease(pool)};
    ws_stream_release(stream);
    assert_int_equal(ws_stream_pool_lease(pool, NORMAL, 0, &stream), WS_TIMED_OUT);
    ws_stream_pool_release(pool);
    assert_int_equal(ws_lease_request_wait(line[1], 0, &stream), WS_TIMED_OUT);

    assert_true(ws_lease_request_cancel(line[0]));
    assert_fails(ws_lease_request_wait(line[0], WS_FOREVER, &stream), WS_CANCELED, "cancelled");
    assert_int_equal(ws_lease_request_wait(line[2], 0, &stream), WS_TIMED_OUT);
    assert_ok(ws_lease_request_wait(line[1], 0, &stream));
    own_stream(stream);
    assert_false(ws_lease_request_cancel(line[1]));
    assert_fails(ws_lease_request_wait(line[1], 0, &stream), WS_INVALID, "already given");
    for (size_t index = 0; index < COUNT_OF(line); index++)
        ws_lease_request_release(line[index]);
}

static void *cancel_soon(void *request)
{
    sleep_milliseconds(5);
    ws_lease_request_cancel(request);
    return NULL;
}

TEST(cancelling_wakes_a_thread_that_waits_for_a_lease)
{
    ws_stream_pool *pool = create_pool(1);
    ws_stream *stream = own_stream(lease(pool, NORMAL));
    ws_lease_request *request = request_lease(pool);
    pthread_t thread = start_thread(cancel_soon, request);
    assert_int_equal(ws_lease_request_wait(request, WS_FOREVER, &stream), WS_CANCELED);
    pthread_join(thread, NULL);
    ws_lease_request_release(request);
    ws_stream_pool_release(pool);
}

TEST(a_lease_never_starts_behind_an_earlier_leases_work)
{
    ws_kernel *append = new_kernel("append");
    ws_buffer *number = new_ints(1);
    ws_stream_pool *pool = create_pool(1);
    ws_stream *stream = lease(pool, NORMAL);
    close_gate(stream);
    assert_ok(ws_stream_launch(stream, append, APPEND(number, 6)));
    ws_stream_release(stream);

    assert_ok(ws_stream_query(own_stream(lease(pool, NORMAL))));
    assert_int_equal(pool_stats(pool).kept, 0);
    open_gate();
    assert_ok(ws_device_synchronize(suite.device));
    assert_int_equal(int_at(number, 0), 6);
    ws_stream_pool_release(pool);
}

TEST(a_lease_that_ends_in_a_capture_leaves_a_working_stream)
{
    ws_kernel *append = new_kernel("append");
    ws_buffer *number = new_ints(1);
    ws_stream_pool *pool = create_pool(1);
    ws_stream *stream = lease(pool, NORMAL);
    assert_ok(ws_stream_begin_capture(stream, WS_CAPTURE_THREAD_LOCAL));
    assert_ok(ws_stream_launch(stream, append, APPEND(number, 1)));
    ws_stream_release(stream);

    stream = own_stream(lease(pool, NORMAL));
    assert_ok(ws_stream_launch(stream, append, APPEND(number, 2)));
    assert_ok(ws_stream_synchronize(stream));
    assert_int_equal(int_at(number, 0), 2);
    assert_int_equal(pool_stats(pool).hits, 1);
    ws_stream_pool_release(pool);
}

TEST(trimming_spares_leased_busy_and_recent_streams)
{
    ws_stream_pool *pool = create_pool(3);
    ws_stream *held = own_stream(lease(pool, NORMAL));
    ws_stream *busy = lease(pool, NORMAL);
    ws_stream_release(lease(pool, NORMAL));
    close_gate(busy);
    assert_ok(ws_stream_follow(held, busy));
    ws_stream_release(busy);

    assert_int_equal(ws_stream_pool_trim(pool, PATIENCE), 0);
    assert_int_equal(ws_stream_pool_trim(pool, 0), 1);
    assert_int_equal(pool_stats(pool).kept, 1);
    open_gate();
    assert_ok(ws_stream_synchronize(held));
    assert_ok(ws_device_synchronize(suite.device));

    ws_device_trim(suite.device);
    ws_stream_pool_stats stats = pool_stats(pool);
    assert_true(stats.kept == 0 && stats.trimmed == 2 && stats.leased == 1);
    ws_stream_pool_release(pool);
}

TEST(streams_that_stay_idle_are_trimmed_unasked)
{
    ws_stream_pool_options options = {.struct_size = sizeof options, .max_idle = MILLISECONDS(2)};
    ws_stream_pool *pool;
    assert_ok(ws_stream_pool_create(suite.device, &options, &pool));
    ws_stream *held = lease(pool, NORMAL);
    ws_stream_release(lease(pool, NORMAL));
    sleep_milliseconds(3);
    assert_int_equal(pool_stats(pool).trimmed, 0);
    ws_stream_release(held);
    assert_true(pool_stats(pool).trimmed >= 1);
    ws_stream_pool_release(pool);
}

enum { THREADS = 6, ROUNDS = 200, SLOTS = 2 };

static struct {
    ws_stream_pool *pool;
    ws_kernel *add;
    _Atomic(ws_stream *) holding[THREADS];
    ws_buffer *totals[THREADS];
    atomic_int faults;
} crowd;

static bool is_exclusive(size_t thread, ws_stream *stream)
{
    crowd.holding[thread] = stream;
    bool alone = true;
    for (size_t other = 0; other < THREADS; other++)
        alone &= other == thread || crowd.holding[other] != stream;
    return alone;
}

static void *lease_repeatedly(void *context)
{
    size_t thread = (uintptr_t)context;
    ws_launch *launch =
        LAUNCH(1, 1, ws_arg_write(crowd.totals[thread]), ws_arg_i32(1), ws_arg_i32(1));
    for (int round = 0; round < ROUNDS; round++) {
        ws_stream *stream;
        crowd.faults += ws_stream_pool_lease(crowd.pool, NORMAL, PATIENCE, &stream) != WS_OK ||
                        !is_exclusive(thread, stream) ||
                        ws_stream_launch(stream, crowd.add, launch) != WS_OK ||
                        ws_stream_synchronize_for(stream, PATIENCE) != WS_OK;
        crowd.holding[thread] = NULL;
        ws_stream_release(stream);
        if (round % 50 == 0)
            ws_stream_pool_trim(crowd.pool, 0);
    }
    return NULL;
}

TEST(many_threads_share_few_streams_and_never_one_at_once)
{
    crowd.pool = create_pool(SLOTS);
    crowd.add = new_kernel("add");
    pthread_t threads[THREADS];
    for (size_t thread = 0; thread < THREADS; thread++)
        crowd.totals[thread] = new_ints(1);
    for (size_t thread = 0; thread < THREADS; thread++)
        threads[thread] = start_thread(lease_repeatedly, (void *)thread);
    for (size_t thread = 0; thread < THREADS; thread++)
        pthread_join(threads[thread], NULL);

    assert_int_equal(crowd.faults, 0);
    for (size_t thread = 0; thread < THREADS; thread++)
        assert_int_equal(int_at(crowd.totals[thread], 0), ROUNDS);
    ws_stream_pool_stats stats = pool_stats(crowd.pool);
    assert_int_equal(stats.hits + stats.misses, THREADS * ROUNDS);
    assert_true(stats.leased == 0 && stats.waiting == 0);
    ws_stream_pool_release(crowd.pool);
}

static ws_stream *parents_lease;

static bool child_is_not_behind_the_parents_request(void)
{
    ws_stream *stream;
    ws_stream_release(parents_lease);
    return ws_stream_pool_lease(crowd.pool, NORMAL, 0, &stream) == WS_OK &&
           ws_stream_synchronize(stream) == WS_OK;
}

TEST(a_forked_child_forgets_those_who_wait_for_a_lease)
{
    need_cpu();
    crowd.pool = create_pool(1);
    parents_lease = own_stream(lease(crowd.pool, NORMAL));
    static ws_lease_request *request;
    request = request_lease(crowd.pool);
    in_forked_child(child_is_not_behind_the_parents_request);
    assert_int_equal(pool_stats(crowd.pool).waiting, 1);
    ws_lease_request_release(request);
    ws_stream_pool_release(crowd.pool);
}

int run_pool_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(live_leases_are_distinct_and_a_wait_for_more_ends_at_its_limit),
        CASE(requests_are_served_in_order_and_a_cancelled_one_passes_its_turn),
        CASE(cancelling_wakes_a_thread_that_waits_for_a_lease),
        CASE(a_lease_never_starts_behind_an_earlier_leases_work),
        CASE(a_lease_that_ends_in_a_capture_leaves_a_working_stream),
        CASE(trimming_spares_leased_busy_and_recent_streams),
        CASE(streams_that_stay_idle_are_trimmed_unasked),
        CASE(many_threads_share_few_streams_and_never_one_at_once),
        CASE(a_forked_child_forgets_those_who_wait_for_a_lease),
    };
    return cmocka_run_group_tests_name("pools", tests, NULL, NULL);
}
