/* Heaps, staging and fills. */
#include <stdlib.h>

#include "tests.h"

enum { MANY = 6000, SLOTS = 200, CHANGES = 3000, MEBIBYTE = 1 << 20, GUARD = 0xee };

static ws_status create(ws_memory memory, size_t size, ws_buffer **buffer)
{
    ws_buffer_options options = {.struct_size = sizeof options, .memory = memory};
    return ws_buffer_create(suite.device, size, &options, buffer);
}

TEST(thousands_of_buffers_take_a_few_allocations)
{
    static ws_buffer *buffers[MANY];
    for (int index = 0; index < MANY; index++) {
        assert_ok(create(WS_MEMORY_DEVICE, 1000, &buffers[index]));
        assert_ok(ws_stream_fill(suite.stream, buffers[index], 0, 1000, &index, sizeof index));
    }
    assert_in_range(spy.allocations, 2, 8);

    static int seen[MANY];
    for (int index = 0; index < MANY; index++)
        assert_ok(ws_stream_download(suite.stream, buffers[index], 996, &seen[index], sizeof(int)));
    assert_ok(ws_stream_synchronize(suite.stream));
    for (int index = 0; index < MANY; index++) {
        assert_int_equal(seen[index], index);
        ws_buffer_release(buffers[index]);
    }

    /* One block stays, for the table of bytes. */
    assert_ok(ws_device_synchronize(suite.device));
    ws_device_trim(suite.device);
    assert_int_equal(spy.allocations, 1);
}

static void check_and_release(ws_buffer *buffer, size_t slot)
{
    const unsigned char *bytes = ws_buffer_host(buffer);
    size_t size = ws_buffer_size(buffer);
    assert_that(!size || (bytes[0] == slot && memcmp(bytes, bytes + 1, size - 1) == 0),
                "buffer %zu was overwritten", slot);
    ws_buffer_release(buffer);
}

TEST(ranges_never_overlap_and_join_again_when_freed)
{
    ws_buffer *buffers[SLOTS] = {0};
    uint64_t seed = 2;
    for (int change = 0; change < CHANGES; change++) {
        size_t slot = test_random(&seed) % SLOTS;
        size_t size = 1 + test_random(&seed) % ((size_t)2 << test_random(&seed) % 18);
        check_and_release(buffers[slot], slot);
        assert_ok(create(WS_MEMORY_PINNED, size, &buffers[slot]));
        assert_int_equal((uintptr_t)ws_buffer_host(buffers[slot]) % 256, 0);
        memset(ws_buffer_host(buffers[slot]), (int)slot, size);
    }
    for (size_t slot = 0; slot < SLOTS; slot++)
        check_and_release(buffers[slot], slot);

    /* This fits the smallest block only if all its gaps have become one. */
    ws_device_trim(suite.device);
    int before = spy.all_allocations;
    new_pinned_ints(2 * (MEBIBYTE - 1024) / sizeof(int));
    assert_int_equal(spy.all_allocations, before);
}

TEST(a_freed_block_is_used_again)
{
    int before = spy.all_allocations;
    for (int round = 0; round < 10; round++) {
        ws_buffer *buffer;
        assert_ok(create(WS_MEMORY_DEVICE, 20 * MEBIBYTE, &buffer));
        ws_buffer_release(buffer);
    }
    assert_int_equal(spy.all_allocations, before + 1);
}

TEST(a_full_device_gives_a_status_and_works_again)
{
    ws_buffer *buffer;
    spy.has_no_memory = true;
    assert_fails(create(WS_MEMORY_DEVICE, 4, &buffer), WS_NO_MEMORY, "OUT_OF_DEVICE_MEMORY");
    assert_fails(create(WS_MEMORY_PINNED, 4 * MEBIBYTE, &buffer), WS_NO_MEMORY, "out of memory");
    spy.has_no_memory = false;
    assert_int_equal(int_at(new_ints(1), 0), 0);
}

TEST(the_driver_is_never_asked_for_more_than_its_heap)
{
    ws_vulkan_device *device = backend_of(suite.device);
    VkPhysicalDeviceMemoryProperties *memory = &device->foreign_adapter.memory;
    uint32_t type = device->memory.heaps[WS_MEMORY_DEVICE].type;
    memory->memoryHeaps[memory->memoryTypes[type].heapIndex].size = 64 * MEBIBYTE;

    ws_buffer *first;
    ws_buffer *second;
    assert_ok(create(WS_MEMORY_DEVICE, 40 * MEBIBYTE, &first));
    assert_fails(create(WS_MEMORY_DEVICE, 50 * MEBIBYTE, &second), WS_NO_MEMORY,
                 "of 67108864 bytes are in use");

    /* Neither a whole new block nor an idle one stands in the way of what fits. */
    assert_ok(create(WS_MEMORY_DEVICE, MEBIBYTE, &second));
    own_buffer(second);
    ws_buffer_release(first);
    assert_ok(create(WS_MEMORY_DEVICE, 50 * MEBIBYTE, &second));
    own_buffer(second);
}

TEST(device_memory_is_staged_even_where_the_host_could_map_it)
{
    const size_t size = 80 * MEBIBYTE + 3;
    unsigned char *sent = malloc(2 * size);
    assert_non_null(sent);
    for (size_t index = 0; index < size; index++)
        sent[index] = (unsigned char)(index % 251);

    ws_buffer *buffer;
    assert_ok(create(WS_MEMORY_DEVICE, size + 1, &buffer));
    assert_null(ws_buffer_host(own_buffer(buffer)));
    assert_ok(ws_stream_upload(suite.stream, buffer, 1, sent, size));
    assert_ok(ws_stream_download(suite.stream, buffer, 1, sent + size, size));
    assert_ok(ws_stream_synchronize(suite.stream));
    assert_int_equal(memcmp(sent, sent + size, size), 0);
    free(sent);
}

TEST(a_copy_through_a_pinned_pointer_is_ordered_with_kernels)
{
    ws_buffer *pinned = new_pinned_ints(2);
    ws_buffer *number = new_ints(1);
    int *host = ws_buffer_host(pinned);
    ws_kernel *append = new_kernel("append");

    close_gate(suite.stream);
    assert_ok(ws_stream_launch(suite.stream, append, APPEND(pinned, 1)));
    assert_ok(ws_stream_upload(suite.stream, number, 0, host, sizeof *host));
    assert_ok(ws_stream_launch(suite.stream, append, APPEND(number, 2)));
    assert_ok(ws_stream_download(suite.stream, number, 0, host, sizeof *host));
    assert_ok(ws_stream_launch(suite.stream, append, APPEND(pinned, 3)));
    open_gate();
    assert_int_equal(int_at(pinned, 0), 123);
}

static void check_fill(ws_buffer *buffer, size_t offset, size_t size, size_t width)
{
    const unsigned char pattern[] = {1, 2, 3, 4, 5, 6, 7, 8};
    size_t total = offset + size + 8;
    assert_ok(ws_stream_fill(suite.stream, buffer, 0, total, &(unsigned char){GUARD}, 1));
    assert_ok(ws_stream_fill(suite.stream, buffer, offset, size, pattern, width));
    assert_ok(ws_stream_synchronize(suite.stream));

    const unsigned char *bytes = ws_buffer_host(buffer);
    for (size_t at = 0; at < total; at++)
        assert_that(bytes[at] == (at - offset < size ? pattern[(at - offset) % width] : GUARD),
                    "byte %zu is wrong after %zu bytes at %zu, %zu at a time", at, size, offset,
                    width);
}

TEST(fills_of_every_shape_touch_only_their_range)
{
    ws_buffer *buffer = new_pinned_ints(MEBIBYTE);
    for (size_t width = 1; width <= 8; width *= 2)
        for (size_t offset = 0; offset < 5; offset++)
            for (size_t count = 1; count < 10; count++)
                check_fill(buffer, offset * width, count * width, width);

    const size_t sizes[] = {1024, 1032, 33 * 1024, 33 * 1024 + 8, 3 * MEBIBYTE + 8};
    for (size_t index = 0; index < COUNT_OF(sizes); index++)
        check_fill(buffer, 8, sizes[index], 8);
}

static void poke(ws_arg target, ws_arg source, uint32_t to, uint32_t from)
{
    assert_ok(ws_stream_launch(suite.stream, new_shader("poke", NULL),
                               LAUNCH(1, 1, target, source, ws_arg_u32(to), ws_arg_u32(from))));
}

TEST(a_kernel_cannot_reach_outside_its_ranges)
{
    if (!backend_of(suite.device)->adapter->features.robustness.robustBufferAccess2)
        test_skip("this device bounds a kernel only by the whole buffer");

    ws_buffer *source = new_ints(128);
    ws_buffer *target = new_ints(128);
    assert_ok(ws_stream_fill(suite.stream, source, 0, 512, &(int){7}, sizeof(int)));
    assert_ok(ws_stream_fill(suite.stream, target, 0, 512, &(int){9}, sizeof(int)));
    ws_arg from = ws_arg_range(WS_ARG_READ, source, 0, 256);
    ws_arg to = ws_arg_range(WS_ARG_WRITE, target, 0, 256);

    poke(to, from, 63, 63);
    poke(to, from, 64, 0);
    poke(to, from, 0, 64);
    poke(to, from, 1 << 28, 1 << 28);
    assert_int_equal(int_at(target, 63), 7);
    assert_int_equal(int_at(target, 64), 9);
    assert_int_equal(int_at(target, 0), 0);
}

TEST(a_kernel_that_reads_words_reaches_the_last_bytes)
{
    ws_buffer *bytes;
    ws_buffer_options options = {.struct_size = sizeof options, .contents = "\1\2\3\4\5"};
    assert_ok(ws_buffer_create(suite.device, 5, &options, &bytes));
    ws_buffer *word = new_ints(1);
    poke(ws_arg_write(word), ws_arg_read(own_buffer(bytes)), 0, 1);
    assert_int_equal(int_at(word, 0) & 0xff, 5);
    poke(ws_arg_write(word), ws_arg_range(WS_ARG_READ, bytes, 0, 1), 0, 0);
    assert_int_equal(int_at(word, 0) & 0xff, 1);
}

int run_memory_tests(void)
{
    const struct CMUnitTest tests[] = {
        SPIED(thousands_of_buffers_take_a_few_allocations),
        SPIED(ranges_never_overlap_and_join_again_when_freed),
        SPIED(a_freed_block_is_used_again),
        SPIED(a_full_device_gives_a_status_and_works_again),
        SPIED(the_driver_is_never_asked_for_more_than_its_heap),
        CASE(device_memory_is_staged_even_where_the_host_could_map_it),
        CASE(a_copy_through_a_pinned_pointer_is_ordered_with_kernels),
        CASE(fills_of_every_shape_touch_only_their_range),
        CASE(a_kernel_cannot_reach_outside_its_ranges),
        CASE(a_kernel_that_reads_words_reaches_the_last_bytes),
    };
    return cmocka_run_group_tests_name("memory", tests, NULL, NULL);
}
