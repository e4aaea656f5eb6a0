#include <pthread.h>
#include <string.h>

#include "conformance/suite.h"

TEST(work_runs_in_order_and_beside_the_host)
{
    static atomic_int calls;
    calls = 0;
    ws_kernel *append = new_kernel("append");
    ws_buffer *number = new_ints(1);
    ws_buffer *copy = new_ints(1);
    int *host = ws_buffer_host(new_pinned_ints(2));
    host[0] = 1;

    close_gate(suite.stream);
    assert_ok(ws_stream_upload(suite.stream, number, 0, &host[0], sizeof(int)));
    assert_ok(ws_stream_launch(suite.stream, append, APPEND(number, 2)));
    assert_ok(ws_stream_copy(suite.stream, copy, 0, number, 0, sizeof(int)));
    assert_ok(ws_stream_launch(suite.stream, append, APPEND(copy, 3)));
    assert_ok(ws_stream_download(suite.stream, copy, 0, &host[1], sizeof(int)));
    assert_ok(ws_stream_call(suite.stream, count_call, &calls));
    assert_fails(ws_stream_query(suite.stream), WS_NOT_READY, "not finished");
    assert_int_equal(calls, 0);

    open_gate();
    assert_ok(ws_stream_synchronize(suite.stream));
    assert_ok(ws_stream_query(suite.stream));
    assert_int_equal(host[1], 123);
    assert_int_equal(calls, 1);
}

TEST(large_copies_of_ordinary_memory_are_exact)
{
    enum { SIZE = 9 * 1000 * 1000 + 1 };
    static unsigned char sent[SIZE];
    static unsigned char received[SIZE];
    uint64_t seed = 1;
    for (size_t index = 0; index < SIZE; index++)
        sent[index] = (unsigned char)test_random(&seed);
    memset(received, 0, SIZE);

    ws_buffer *buffer = new_ints(SIZE / 2 + 2);
    assert_ok(ws_stream_upload(suite.stream, buffer, 3, sent, SIZE));
    assert_ok(ws_stream_copy(suite.stream, buffer, 3 + SIZE, buffer, 3, SIZE));
    assert_ok(ws_stream_download(suite.stream, buffer, 3 + SIZE, received, SIZE));
    assert_ok(ws_stream_synchronize(suite.stream));
    assert_that(memcmp(sent, received, SIZE) == 0, "the bytes differ");

    memset(received, 0, SIZE);
    ws_graph *graph = new_graph();
    assert_ok(ws_graph_add_upload(graph, FIRST, buffer, 0, sent, SIZE, NULL));
    assert_ok(ws_graph_add_download(graph, AFTER(0), buffer, 0, received, SIZE, NULL));
    replay(new_executable(graph));
    assert_ok(ws_stream_synchronize(suite.stream));
    assert_that(memcmp(sent, received, SIZE) == 0, "the bytes differ after a graph");
}

TEST(copies_and_fills_of_any_bytes_touch_no_other)
{
    enum { SIZE = 23 };
    ws_buffer *buffer;
    assert_ok(ws_buffer_create(suite.device, SIZE, NULL, &buffer));
    char wanted[] = "abcdefghijklmnopqrstuvw";
    assert_ok(ws_buffer_write(own_buffer(buffer), 0, wanted, SIZE));

    uint64_t seed = 1;
    for (int round = 0; round < 40; round++) {
        size_t size = 1 + test_random(&seed) % 7;
        size_t low = test_random(&seed) % 5;
        size_t high = SIZE - size - test_random(&seed) % 5;
        size_t from = round % 2 ? low : high;
        size_t to = round % 2 ? high : low;
        char mark = (char)('A' + round);
        assert_ok(ws_stream_copy(suite.stream, buffer, to, buffer, from, size));
        assert_ok(ws_stream_fill(suite.stream, buffer, from, (size + 1) / 2, &mark, 1));
        memcpy(wanted + to, wanted + from, size);
        memset(wanted + from, mark, (size + 1) / 2);

        char seen[SIZE];
        assert_ok(ws_stream_download(suite.stream, buffer, 0, seen, SIZE));
        assert_ok(ws_stream_synchronize(suite.stream));
        assert_memory_equal(seen, wanted, SIZE);
    }
}

TEST(an_upload_reads_what_an_earlier_download_wrote)
{
    static int ordinary;
    ws_kernel *append = new_kernel("append");
    ws_buffer *numbers[] = {new_ints(1), new_ints(1)};
    int *hosts[] = {&ordinary, ws_buffer_host(new_pinned_ints(1))};
    for (int digit = 1; digit <= 4; digit++) {
        int *host = hosts[digit > 2];
        ws_buffer *from = numbers[(digit + 1) % 2];
        assert_ok(ws_stream_launch(suite.stream, append, APPEND(from, digit)));
        assert_ok(ws_stream_download(suite.stream, from, 0, host, sizeof *host));
        assert_ok(ws_stream_upload(suite.stream, numbers[digit % 2], 0, host, sizeof *host));
    }
    assert_int_equal(int_at(numbers[0], 0), 1234);
}

static void check_fill(ws_buffer *buffer, const char *pattern, bool in_graph)
{
    enum { MARGIN = 8, SIZE = 1200008 };
    static char seen[SIZE + 2 * MARGIN];
    size_t width = strlen(pattern);
    assert_ok(ws_stream_fill(suite.stream, buffer, 0, sizeof seen, "", 1));
    if (in_graph) {
        ws_graph *graph = new_graph();
        assert_ok(ws_graph_add_fill(graph, FIRST, buffer, MARGIN, SIZE, pattern, width, NULL));
        replay(new_executable(graph));
    } else {
        assert_ok(ws_stream_fill(suite.stream, buffer, MARGIN, SIZE, pattern, width));
    }

    assert_ok(ws_stream_synchronize(suite.stream));
    assert_ok(ws_buffer_read(buffer, 0, seen, sizeof seen));
    for (size_t at = 0; at < sizeof seen; at++)
        assert_that(seen[at] == (at < MARGIN || at >= MARGIN + SIZE ? 0 : pattern[at % width]),
                    "byte %zu of \"%s\" is %d (graph: %d)", at, pattern, seen[at], in_graph);
}

static void check_fills(ws_buffer *buffer)
{
    const char *patterns[] = {"a", "ab", "abcd", "abcdabcd", "abcdefgh"};
    for (size_t index = 0; index < 2 * COUNT_OF(patterns); index++)
        check_fill(buffer, patterns[index / 2], index % 2);
}

TEST(fills_of_every_width_stay_in_their_range)
{
    check_fills(new_ints(400000));
}

TEST(pinned_memory_can_be_filled)
{
    check_fills(new_pinned_ints(400000));
}

TEST(wrong_copies_and_fills_are_named)
{
    ws_stream *stream = suite.stream;
    ws_buffer *buffer = new_ints(4);
    char host[32] = "";
    assert_fails(ws_stream_upload(stream, buffer, 1, host, 16), WS_INVALID, "16 bytes at offset 1");
    assert_fails(ws_stream_download(stream, buffer, 17, host, 0), WS_INVALID, "a buffer of 16");
    assert_fails(ws_stream_download(stream, buffer, 0, NULL, 4), WS_INVALID, "NULL");
    assert_fails(ws_stream_copy(stream, buffer, 0, NULL, 0, 4), WS_INVALID,
                 "source buffer is NULL");
    assert_fails(ws_stream_copy(stream, buffer, 0, buffer, 7, 8), WS_INVALID, "overlap");
    assert_fails(ws_stream_fill(stream, buffer, 0, 12, host, 3), WS_INVALID, "not 3");
    assert_fails(ws_stream_fill(stream, buffer, 2, 8, host, 4), WS_INVALID, "multiples");
    assert_fails(ws_stream_fill(stream, buffer, 0, 4, NULL, 4), WS_INVALID, "NULL");

    ws_buffer *alias;
    assert_ok(ws_buffer_wrap(suite.device, (char *)ws_buffer_native(buffer) + !suite_binds(), 8,
                             NULL, &alias));
    assert_fails(ws_stream_copy(stream, own_buffer(alias), 0, buffer, 0, 2), WS_INVALID, "overlap");
    if (!suite_binds())
        assert_fails(ws_stream_fill(stream, alias, 0, 4, host, 4), WS_INVALID, "not aligned");

    assert_ok(ws_stream_copy(stream, buffer, 16, buffer, 16, 0));
    assert_ok(ws_stream_upload(stream, buffer, 0, NULL, 0));
    assert_ok(ws_stream_fill(stream, buffer, 0, 0, host, 8));
    assert_ok(ws_stream_query(stream));
}

TEST(kernels_on_two_streams_run_at_once)
{
    need_concurrency();
    ws_kernel *meet = new_kernel("meet");
    ws_buffer *counts = new_ints(2);
    ws_stream *other = new_stream();
    assert_ok(ws_stream_launch(suite.stream, meet, LAUNCH(1, 1, ws_arg_write(counts))));
    assert_ok(ws_stream_launch(other, meet, LAUNCH(1, 1, ws_arg_write(counts))));
    assert_ok(ws_stream_synchronize(other));
    assert_int_equal(int_at(counts, 1), 2);
}

TEST(a_blocked_stream_holds_up_nothing_else)
{
    ws_kernel *append = new_kernel("append");
    ws_stream *blocked = new_stream();
    close_gate(blocked);

    ws_buffer *number;
    assert_ok(ws_buffer_create(suite.device, sizeof(int), NULL, &number));
    assert_ok(ws_buffer_write(number, 0, &(int){1}, sizeof(int)));
    assert_ok(ws_stream_launch(suite.stream, append, APPEND(number, 2)));
    assert_int_equal(int_at(number, 0), 12);
    ws_buffer_release(number);
    assert_int_equal(ws_stream_query(blocked), WS_NOT_READY);
}

TEST(streams_of_every_priority_work)
{
    ws_kernel *append = new_kernel("append");
    ws_buffer *number = new_ints(1);
    ws_stream *stream;
    ws_stream_options options = {.struct_size = sizeof options, .priority = WS_PRIORITY_LOW};
    for (; options.priority <= WS_PRIORITY_HIGH; options.priority++) {
        options.blocking = !options.blocking;
        assert_ok(ws_stream_create(suite.device, &options, &stream));
        assert_ok(
            ws_stream_launch(own_stream(stream), append, APPEND(number, options.priority + 2)));
        assert_ok(ws_stream_synchronize(stream));
    }
    assert_int_equal(int_at(number, 0), 123);
    assert_fails(ws_stream_create(suite.device, &options, &stream), WS_INVALID, "not a priority");
}

TEST(every_wrap_of_null_is_one_stream)
{
    ws_kernel *append = new_kernel("append");
    ws_buffer *number = new_ints(1);
    ws_stream *stream = NULL;
    for (int digit = 1; digit <= 5; digit++) {
        ws_stream_release(stream);
        assert_ok(ws_stream_wrap(suite.device, NULL, &stream));
        assert_ok(ws_stream_launch(stream, append, APPEND(number, digit)));
    }
    assert_ok(ws_stream_synchronize(own_stream(stream)));
    assert_int_equal(int_at(number, 0), 12345);
    assert_fails(ws_stream_begin_capture(stream, 0), WS_INVALID, "default stream");
}

enum { THREADS = 4, LAUNCHES = 300 };

typedef struct submitter {
    pthread_t thread;
    ws_kernel *add;
    ws_buffer *sum;
    ws_status status;
} submitter;

static void *submit_many(void *context)
{
    submitter *self = context;
    for (int round = 0; round < LAUNCHES && self->status == WS_OK; round++) {
        ws_buffer_wrap_options options = {sizeof options, count_call, &watched_releases};
        ws_buffer *view;
        self->status =
            ws_buffer_wrap(suite.device, ws_buffer_native(self->sum), 4, &options, &view);
        if (self->status == WS_OK)
            self->status =
                ws_stream_launch(suite.stream, self->add,
                                 LAUNCH(1, 1, ws_arg_write(view), ws_arg_i32(1), ws_arg_i32(1)));
        ws_buffer_release(view);
        if (self->status == WS_OK && round % 64 == 0)
            self->status = ws_stream_synchronize(suite.stream);
        if (self->status == WS_OK && round % 100 == 0)
            self->status = ws_device_synchronize(suite.device);
    }
    return NULL;
}

TEST(threads_can_share_a_stream)
{
    ws_kernel *add = new_kernel("add");
    ws_buffer *sum = new_ints(1);
    submitter submitters[THREADS];
    for (submitter *self = submitters; self < submitters + THREADS; self++) {
        *self = (submitter){.add = add, .sum = sum};
        assert_int_equal(pthread_create(&self->thread, NULL, submit_many, self), 0);
    }
    for (submitter *self = submitters; self < submitters + THREADS; self++)
        pthread_join(self->thread, NULL);

    for (submitter *self = submitters; self < submitters + THREADS; self++)
        assert_int_equal(self->status, WS_OK);
    assert_int_equal(int_at(sum, 0), THREADS * LAUNCHES);
    await_count(&watched_releases, THREADS * LAUNCHES);
}

int run_stream_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(work_runs_in_order_and_beside_the_host),
        CASE(large_copies_of_ordinary_memory_are_exact),
        CASE(copies_and_fills_of_any_bytes_touch_no_other),
        CASE(an_upload_reads_what_an_earlier_download_wrote),
        CASE(fills_of_every_width_stay_in_their_range),
        CASE(pinned_memory_can_be_filled),
        CASE(wrong_copies_and_fills_are_named),
        CASE(kernels_on_two_streams_run_at_once),
        CASE(a_blocked_stream_holds_up_nothing_else),
        CASE(streams_of_every_priority_work),
        CASE(every_wrap_of_null_is_one_stream),
        CASE(threads_can_share_a_stream),
    };
    return cmocka_run_group_tests_name("streams", tests, NULL, NULL);
}
