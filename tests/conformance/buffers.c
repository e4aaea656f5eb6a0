#include "conformance/suite.h"

TEST(bytes_go_in_and_come_back)
{
    ws_buffer_options options = {.struct_size = sizeof options, .contents = "abcdefgh"};
    ws_buffer *buffer;
    assert_ok(ws_buffer_create(suite.device, 8, &options, &buffer));
    assert_ok(ws_buffer_write(own_buffer(buffer), 3, "XY", 2));

    char text[7] = "";
    assert_ok(ws_buffer_read(buffer, 1, text, 6));
    assert_string_equal(text, "bcXYfg");
    assert_int_equal(ws_buffer_size(buffer), 8);
    assert_ptr_equal(ws_buffer_device(buffer), suite.device);
}

TEST(every_buffer_is_aligned_even_an_empty_one)
{
    for (size_t size = 0; size < 4; size++) {
        ws_buffer_options options = {.struct_size = sizeof options, .memory = size % 2};
        ws_buffer *buffer;
        assert_ok(ws_buffer_create(suite.device, size, &options, &buffer));
        assert_int_not_equal(ws_buffer_address(own_buffer(buffer)), 0);
        assert_int_equal(ws_buffer_address(buffer) % 256, 0);
        if (!suite_binds())
            assert_int_equal((uintptr_t)ws_buffer_native(buffer), ws_buffer_address(buffer));
        assert_ok(ws_buffer_read(buffer, size, NULL, 0));
    }
}

TEST(a_range_outside_the_buffer_is_refused)
{
    ws_buffer *buffer = new_ints(2);
    char bytes[16] = "";
    assert_fails(ws_buffer_write(buffer, 4, bytes, 5), WS_INVALID, "5 bytes at offset 4");
    assert_fails(ws_buffer_read(buffer, 9, bytes, 0), WS_INVALID, "a buffer of 8");
    assert_fails(ws_buffer_read(buffer, 4, bytes, SIZE_MAX - 1), WS_INVALID, "do not fit");
    assert_fails(ws_buffer_write(buffer, 0, NULL, 1), WS_INVALID, "NULL");
}

TEST(impossible_requests_fail_cleanly)
{
    ws_buffer *buffer;
    ws_buffer_options options = {.struct_size = sizeof options, .memory = 9};
    assert_fails(ws_buffer_create(suite.device, 1, &options, &buffer), WS_INVALID,
                 "kind of memory");
    assert_fails(ws_buffer_create(suite.device, SIZE_MAX, NULL, &buffer), WS_NO_MEMORY,
                 "more than");
    assert_fails(ws_stream_allocate(suite.stream, SIZE_MAX, &buffer), WS_NO_MEMORY, "more than");
    assert_fails(ws_buffer_wrap(suite.device, NULL, 4, NULL, &buffer), WS_INVALID, "not a range");
    assert_fails(ws_buffer_wrap(suite.device, &options, SIZE_MAX, NULL, &buffer), WS_INVALID,
                 "not a range");
    assert_null(buffer);
}

TEST(the_host_and_kernels_share_pinned_memory)
{
    need_feature(WS_FEATURE_PINNED_ARGS, "memory that both the host and kernels can address");
    ws_buffer *pinned = new_pinned_ints(1);
    int *host = ws_buffer_host(pinned);
    *host = 4;
    assert_ok(ws_stream_launch(suite.stream, new_kernel("append"), APPEND(pinned, 2)));
    assert_ok(ws_stream_synchronize(suite.stream));
    assert_int_equal(*host, 42);

    bool addressable = suite.info.features & WS_FEATURE_HOST_MEMORY;
    assert_int_equal(ws_buffer_host(new_ints(1)) != NULL, addressable);
}

TEST(a_wrapped_buffer_is_the_same_memory)
{
    ws_buffer *storage;
    ws_buffer *wrapped = create_watched_ints(1, &storage);
    assert_ok(ws_buffer_write(wrapped, 0, &(int){5}, sizeof(int)));
    assert_int_equal(int_at(storage, 0), 5);

    ws_buffer_release(ws_buffer_retain(wrapped));
    assert_int_equal(watched_releases, 0);
    ws_buffer_release(wrapped);
    assert_int_equal(watched_releases, 1);
}

TEST(stream_ordered_buffers_can_be_released_at_once)
{
    enum { ROUNDS = 50, COUNT = 100000 };
    ws_kernel *add = new_add(8);
    ws_buffer *results = new_ints(ROUNDS);
    for (int round = 0; round < ROUNDS; round++) {
        ws_buffer *scratch;
        assert_ok(ws_stream_allocate(suite.stream, COUNT * sizeof round, &scratch));
        assert_ok(ws_stream_fill(suite.stream, scratch, 0, COUNT * sizeof round, &round, 4));
        assert_ok(
            ws_stream_launch(suite.stream, add,
                             LAUNCH(1, 8, ws_arg_write(scratch), ws_arg_i32(100), ws_arg_i32(8))));
        assert_ok(ws_stream_copy(suite.stream, results, round * sizeof round, scratch, 4, 4));
        ws_buffer_release(scratch);
    }

    ws_buffer *unused;
    assert_ok(ws_stream_allocate(suite.stream, 0, &unused));
    ws_buffer_release(unused);
    for (int round = 0; round < ROUNDS; round++)
        assert_int_equal(int_at(results, round), round + 100);
}

TEST(a_module_global_is_a_buffer)
{
    need_cuda_c("globals");
    ws_kernel *accumulate = new_kernel("accumulate");
    ws_buffer *total;
    ws_buffer *step;
    assert_ok(ws_kernel_global(accumulate, "total", &total));
    assert_ok(ws_kernel_global(accumulate, "step", &step));
    assert_ok(ws_buffer_write(own_buffer(total), 0, &(int){1}, sizeof(int)));
    assert_ok(ws_buffer_write(own_buffer(step), 0, &(int){20}, sizeof(int)));
    assert_ok(ws_stream_launch(suite.stream, accumulate, LAUNCH(1, 1, ws_arg_i32(3))));
    assert_int_equal(int_at(total, 0), 61);
}

int run_buffer_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(bytes_go_in_and_come_back),
        CASE(every_buffer_is_aligned_even_an_empty_one),
        CASE(a_range_outside_the_buffer_is_refused),
        CASE(impossible_requests_fail_cleanly),
        CASE(the_host_and_kernels_share_pinned_memory),
        CASE(a_wrapped_buffer_is_the_same_memory),
        CASE(stream_ordered_buffers_can_be_released_at_once),
        CASE(a_module_global_is_a_buffer),
    };
    return cmocka_run_group_tests_name("buffers", tests, NULL, NULL);
}
