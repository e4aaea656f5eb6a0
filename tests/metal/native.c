/* Metal's own objects, going in and coming out; and machines that lack them. */
#include <stdio.h>
#include <stdlib.h>

#include "metal/metal.h"
#include "support/process.h"

enum { STORAGE_PRIVATE = 2 << 4, HAZARDS_UNTRACKED = 1 << 8 };

uint64_t shared_value(ws_event *event)
{
    void *pool = ws_metal.open_pool();
    uint64_t value = ws_mtl_signalled_value(ws_event_native(event));
    ws_metal.close_pool(pool);
    return value;
}

TEST(a_shared_event_counts_the_records_that_were_reached)
{
    ws_kernel *append = new_kernel("append");
    ws_event *event = new_event(false);
    size_t signals = double_count().signals;
    assert_ok(ws_stream_record(suite.stream, event));
    assert_int_equal(shared_value(event), 1);

    close_gate(suite.stream);
    assert_ok(ws_stream_launch(suite.stream, append, APPEND(new_ints(1), 1)));
    assert_ok(ws_stream_record(suite.stream, event));
    assert_int_equal(shared_value(event), 1);
    open_gate();
    assert_ok(ws_event_synchronize(event));
    assert_int_equal(shared_value(event), 2);
    assert_int_equal(double_count().signals, signals + 1);

    /* A later record that is reached first is not undone by the earlier one. */
    close_gate(suite.stream);
    assert_ok(ws_stream_record(suite.stream, event));
    assert_ok(ws_stream_record(new_stream(), event));
    open_gate();
    assert_ok(ws_stream_synchronize(suite.stream));
    assert_int_equal(shared_value(event), 4);
}

TEST(each_stream_has_a_queue_of_its_own)
{
    ws_id queues[] = {ws_stream_native(suite.stream), ws_stream_native(new_stream())};
    assert_ptr_not_equal(queues[0], queues[1]);

    void *pool = ws_metal.open_pool();
    ws_id device = ws_mtl_queue_device(queues[1]);
    size_t threads = ws_mtl_max_block_threads(ws_kernel_native(new_kernel("append")));
    ws_metal.close_pool(pool);
    assert_ptr_equal(device, ws_device_native(suite.device));
    assert_int_equal(threads, suite.info.max_block_threads);
}

/* Gives up the caller's reference at once, so the buffer must have its own. */
static ws_status wrap_new_buffer(ws_id device, size_t options, size_t size, ws_buffer **buffer)
{
    void *pool = ws_metal.open_pool();
    ws_id native = ws_mtl_new_buffer(device, 8, options);
    ws_metal.close_pool(pool);
    ws_status status = ws_buffer_wrap(suite.device, native, size, NULL, buffer);
    ws_metal_release(native);
    return status;
}

TEST(a_programs_own_device_and_buffers_can_be_used)
{
    void *pool = ws_metal.open_pool();
    ws_id devices = ws_metal.copy_devices();
    ws_id same = ws_mtl_array_at(devices, 0);
    ws_id other = ws_mtl_array_at(devices, 1);
    ws_metal.close_pool(pool);

    ws_device *wrapped;
    ws_device_info info = {.struct_size = sizeof info};
    assert_ok(ws_device_wrap(WS_BACKEND_METAL, other, &wrapped));
    assert_ok(ws_device_get_info(wrapped, &info));
    assert_string_equal(info.name, "metal:1");
    assert_ptr_equal(ws_device_native(wrapped), other);
    ws_device_release(wrapped);

    ws_buffer *buffer;
    assert_fails(wrap_new_buffer(other, 0, 8, &buffer), WS_INVALID, "another GPU");
    assert_fails(wrap_new_buffer(same, 0, 9, &buffer), WS_INVALID, "an MTLBuffer of 8");
    assert_fails(wrap_new_buffer(same, STORAGE_PRIVATE, 8, &buffer), WS_UNSUPPORTED, "shared");
    assert_fails(wrap_new_buffer(same, HAZARDS_UNTRACKED, 8, &buffer), WS_UNSUPPORTED, "hazard");
    assert_ok(wrap_new_buffer(same, 0, 8, &buffer));
    ws_metal_release(devices);

    assert_ok(ws_buffer_write(own_buffer(buffer), 0, &(int){4}, sizeof(int)));
    assert_ok(ws_stream_launch(suite.stream, new_kernel("append"), APPEND(buffer, 2)));
    assert_int_equal(int_at(buffer, 0), 42);
}

TEST(a_buffer_longer_than_metal_allows_is_refused)
{
    ws_buffer *buffer;
    assert_fails(ws_buffer_create(suite.device, suite.info.max_binding_bytes + 1, NULL, &buffer),
                 WS_NO_MEMORY, "that a Metal buffer holds");
}

/* What `warmstart devices` prints, with the library in this folder of the build. */
static const char *list_devices(const char *folder, const char *setting)
{
    char command[TEST_PATH_BYTES], path[TEST_PATH_BYTES], variable[2 * TEST_PATH_BYTES];
    test_build_path(command, "warmstart");
    test_build_path(path, folder);
    snprintf(variable, sizeof variable, "LD_LIBRARY_PATH=%s", path);

    test_process process = {0};
    test_run(&process, (const char *[]){"env", "-u", "WARMSTART_DEVICE", variable, setting, command,
                                        "devices", NULL});
    assert_int_equal(process.status, 0);
    return process.out;
}

TEST(a_machine_without_metal_says_why)
{
    const char *cases[][3] = {
        {"tests/metal", "METAL_DOUBLE_GPUS=1", "Metal's test double"},
        {"tests/metal", "METAL_DOUBLE_GPUS=0", "Metal lists no GPU"},
        {"tests/metal", "METAL_DOUBLE_MACOS=12", "needs macOS 13 or later"},
        {".", "METAL_DOUBLE_GPUS=1", "Metal is only on Apple"},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        const char *listing = list_devices(cases[index][0], cases[index][1]);
        assert_has(listing, cases[index][2]);
    }
}

TEST(the_real_library_has_nothing_of_metal_or_the_double)
{
    char path[TEST_PATH_BYTES];
    size_t size;
    test_build_path(path, "libwarmstart.so");
    char *content = test_file_content(path, &size);
    bool has_any = memmem(content, size, "MTLCopyAllDevices", strlen("MTLCopyAllDevices")) ||
                   memmem(content, size, "metal_double", strlen("metal_double"));
    free(content);
    assert_false(has_any);
}

int run_native_object_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_shared_event_counts_the_records_that_were_reached),
        CASE(each_stream_has_a_queue_of_its_own),
        CASE(a_programs_own_device_and_buffers_can_be_used),
        CASE(a_buffer_longer_than_metal_allows_is_refused),
        CASE(a_machine_without_metal_says_why),
        CASE(the_real_library_has_nothing_of_metal_or_the_double),
    };
    return cmocka_run_group_tests_name("native objects", tests, NULL, NULL);
}
