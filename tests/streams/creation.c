/* Priorities, default streams, batches and groups. */
#include "streams/streams.h"

static ws_stream_options with_priority(ws_priority priority)
{
    return (ws_stream_options){.struct_size = sizeof(ws_stream_options), .priority = priority};
}

static ws_stream *default_stream(ws_priority priority)
{
    ws_stream *stream;
    assert_ok(ws_stream_default(suite.device, priority, &stream));
    return own_stream(stream);
}

TEST(effective_priorities_are_in_order_however_a_stream_is_got)
{
    ws_stream_pool *pool = create_pool(1);
    int32_t levels[3];
    for (ws_priority priority = WS_PRIORITY_LOW; priority <= WS_PRIORITY_HIGH; priority++) {
        ws_stream_options options = with_priority(priority);
        ws_stream *created;
        assert_ok(ws_stream_create(suite.device, &options, &created));
        ws_stream *streams[] = {own_stream(created), default_stream(priority),
                                own_stream(lease(pool, priority))};

        levels[priority + 1] = info_of(created).effective_priority;
        for (size_t index = 0; index < COUNT_OF(streams); index++) {
            assert_int_equal(info_of(streams[index]).priority, priority);
            assert_int_equal(info_of(streams[index]).effective_priority, levels[priority + 1]);
        }
    }
    ws_stream_pool_release(pool);

    int32_t low = suite.info.backend == WS_BACKEND_CUDA ? 0 : -1;
    assert_that(levels[0] == low && levels[1] == 0 && levels[2] > 0,
                "low, normal and high are %d, %d and %d", levels[0], levels[1], levels[2]);
}

TEST(default_streams_are_shared_and_run_work)
{
    ws_kernel *append = new_kernel("append");
    ws_buffer *number = new_ints(1);
    for (ws_priority priority = WS_PRIORITY_LOW; priority <= WS_PRIORITY_HIGH; priority++) {
        ws_stream *stream = default_stream(priority);
        assert_ptr_equal(default_stream(priority), stream);
        assert_ok(ws_stream_follow(stream, suite.stream));
        assert_ok(ws_stream_launch(stream, append, APPEND(number, priority + 2)));
        assert_ok(ws_stream_follow(suite.stream, stream));
    }
    assert_int_equal(int_at(number, 0), 123);
    if (suite.info.backend != WS_BACKEND_METAL)
        assert_null(ws_stream_native(default_stream(WS_PRIORITY_NORMAL)));

    ws_stream *stream;
    assert_fails(ws_stream_default(suite.device, 2, &stream), WS_INVALID, "2 is not a priority");
}

static bool gets_sound_default_streams(void)
{
    bool passed = true;
    for (ws_priority priority = WS_PRIORITY_LOW; priority <= WS_PRIORITY_HIGH; priority++) {
        ws_stream *stream;
        passed = passed && ws_stream_default(suite.device, priority, &stream) == WS_OK &&
                 ws_stream_call(stream, count_call, &watched_releases) == WS_OK &&
                 ws_stream_synchronize(stream) == WS_OK;
    }
    return passed;
}

TEST(a_forked_child_gets_fresh_default_streams_for_those_that_were_busy)
{
    need_cpu();
    for (ws_priority priority = WS_PRIORITY_LOW; priority <= WS_PRIORITY_HIGH; priority++)
        close_gate(default_stream(priority));
    in_forked_child(gets_sound_default_streams);
}

TEST(a_batch_has_distinct_streams_or_none)
{
    ws_stream *streams[3];
    ws_stream_options options = with_priority(WS_PRIORITY_HIGH);
    uint64_t before = device_stats().streams;
    assert_ok(ws_stream_create_many(suite.device, &options, COUNT_OF(streams), streams));
    assert_int_equal(device_stats().streams, before + COUNT_OF(streams));
    for (size_t index = 0; index < COUNT_OF(streams); index++)
        assert_int_equal(info_of(own_stream(streams[index])).priority, WS_PRIORITY_HIGH);

    options.priority = 7;
    assert_fails(ws_stream_create_many(suite.device, &options, COUNT_OF(streams), streams),
                 WS_INVALID, "7 is not a priority");
    assert_true(!streams[0] && !streams[1] && !streams[2]);
    assert_ok(ws_stream_create_many(suite.device, NULL, 0, NULL));
}

TEST(a_group_is_found_by_name_until_its_last_handle_goes)
{
    ws_stream_group *group;
    ws_stream_group *found;
    assert_ok(ws_stream_group_create(suite.device, "decode", 0, NULL, &group));
    assert_in_range(ws_stream_group_count(group), 2, 8);
    assert_int_equal(device_stats().groups, 1);
    assert_fails(ws_stream_group_create(suite.device, "decode", 1, NULL, &found), WS_INVALID,
                 "already has a stream group \"decode\"");
    assert_fails(ws_stream_group_create(suite.device, "", 1, NULL, &found), WS_INVALID, "empty");

    assert_ok(ws_stream_group_find(suite.device, "decode", &found));
    assert_ptr_equal(found, group);
    ws_stream_group_release(group);
    assert_string_equal(ws_stream_group_name(found), "decode");
    ws_stream_group_release(found);
    assert_fails(ws_stream_group_find(suite.device, "decode", &found), WS_NOT_FOUND, "decode");
    assert_int_equal(device_stats().groups, 0);
}

TEST(a_group_deals_its_streams_in_turn_and_waits_for_all)
{
    ws_kernel *append = new_kernel("append");
    ws_buffer *number = new_ints(1);
    ws_stream_options options = with_priority(WS_PRIORITY_HIGH);
    ws_stream_group *group;
    assert_ok(ws_stream_group_create(suite.device, "three", 3, &options, &group));
    for (size_t turn = 0; turn < 7; turn++)
        assert_ptr_equal(ws_stream_group_next(group), ws_stream_group_at(group, turn % 3));
    assert_null(ws_stream_group_at(group, 3));

    ws_stream *last = ws_stream_group_at(group, 2);
    assert_int_equal(info_of(last).priority, WS_PRIORITY_HIGH);
    close_gate(last);
    assert_ok(ws_stream_launch(last, append, APPEND(number, 4)));
    assert_fails(ws_stream_group_synchronize_for(group, MILLISECONDS(5)), WS_TIMED_OUT,
                 "stream 2 of the group \"three\"");
    open_gate();
    assert_ok(ws_stream_group_synchronize(group));
    assert_int_equal(int_at(number, 0), 4);
    ws_stream_group_release(group);
}

TEST(null_handles_are_refused_or_ignored)
{
    ws_future *future;
    ws_stream *stream;
    assert_fails(ws_stream_watch(NULL, &future), WS_INVALID, "`stream` is NULL");
    assert_fails(ws_stream_notify(suite.stream, NULL, NULL, NULL), WS_INVALID, "`callback`");
    assert_fails(ws_future_wait(NULL, 0), WS_INVALID, "`future` is NULL");
    assert_fails(ws_stream_follow(suite.stream, NULL), WS_INVALID, "`other` is NULL");
    assert_fails(ws_stream_pool_lease(NULL, 0, 0, &stream), WS_INVALID, "`pool` is NULL");
    assert_fails(ws_task_graph_run(NULL, suite.stream), WS_INVALID, "`graph` is NULL");
    assert_false(ws_future_cancel(NULL) || ws_lease_request_cancel(NULL));
    assert_int_equal(ws_stream_pool_trim(NULL, 0) + ws_stream_group_count(NULL), 0);
    assert_null(ws_stream_group_next(NULL));
    ws_lease_request_release(NULL);
}

int run_creation_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(effective_priorities_are_in_order_however_a_stream_is_got),
        CASE(default_streams_are_shared_and_run_work),
        CASE(a_forked_child_gets_fresh_default_streams_for_those_that_were_busy),
        CASE(a_batch_has_distinct_streams_or_none),
        CASE(a_group_is_found_by_name_until_its_last_handle_goes),
        CASE(a_group_deals_its_streams_in_turn_and_waits_for_all),
        CASE(null_handles_are_refused_or_ignored),
    };
    return cmocka_run_group_tests_name("creation", tests, NULL, NULL);
}
