/* Sharing the device with a program that calls wgpu-native itself. */
#include <dlfcn.h>
#include <webgpu.h>

#include "support/process.h"
#include "webgpu/fixture.h"

static void *find(const char *name)
{
    char path[TEST_PATH_BYTES];
    test_build_path(path, "warmstart-webgpu/libwgpu_native.so");
    void *library = dlopen(path, RTLD_NOW | RTLD_NOLOAD);
    if (!library)
        test_skip("the library runs with another copy of wgpu-native");
    return dlsym(library, name);
}

#define WGPU(name) ((WGPUProc##name)find("wgpu" #name))

static const WGPUBufferUsage usable =
    WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst;

static ws_status wrap_new(WGPUBufferUsage usage, size_t size, ws_buffer **buffer)
{
    WGPUBufferDescriptor descriptor = {.usage = usage, .size = 2 * sizeof(int)};
    WGPUBuffer native = WGPU(DeviceCreateBuffer)(ws_device_native(suite.device), &descriptor);
    ws_status status = ws_buffer_wrap(suite.device, native, size, NULL, buffer);
    WGPU(BufferRelease)(native);
    return status;
}

TEST(a_buffer_of_the_callers_can_be_wrapped)
{
    ws_buffer *buffer;
    assert_fails(wrap_new(WGPUBufferUsage_Storage, 8, &buffer), WS_INVALID, "CopySrc");
    assert_fails(wrap_new(usable, 9, &buffer), WS_INVALID, "9 bytes do not fit");
    assert_ok(wrap_new(usable, 8, &buffer));
    assert_ok(ws_stream_launch(suite.stream, new_kernel("append"), APPEND(own_buffer(buffer), 4)));
    assert_int_equal(int_at(buffer, 0), 4);
}

TEST(work_that_wgpu_finds_invalid_fails_its_stream_alone)
{
    ws_kernel *append = new_kernel("append");
    ws_buffer *destroyed = new_ints(1);
    ws_stream *doomed = new_stream();
    WGPU(BufferDestroy)(ws_buffer_native(destroyed));

    ws_status status = ws_stream_launch(doomed, append, APPEND(destroyed, 1));
    assert_fails(status == WS_OK ? ws_stream_synchronize(doomed) : status, WS_DEVICE_ERROR,
                 "destroyed");
    assert_writes(new_kernel("constant_value"), 7);
}

/* It spoils the device, so it comes last. */
TEST(a_lost_device_gives_errors)
{
    ws_kernel *append = new_kernel("append");
    ws_buffer *number = new_ints(1);
    ws_stream *doomed = new_stream();
    assert_ok(ws_device_synchronize(suite.device));
    WGPU(DeviceDestroy)(ws_device_native(suite.device));

    ws_status status = ws_stream_launch(doomed, append, APPEND(number, 1));
    assert_fails(status == WS_OK ? ws_stream_synchronize(doomed) : status, WS_DEVICE_ERROR, "lost");
    assert_fails(ws_buffer_read(number, 0, &(int){0}, sizeof(int)), WS_DEVICE_ERROR, "lost");
    assert_fails(ws_buffer_create(suite.device, 4, NULL, &number), WS_DEVICE_ERROR, "lost");
    assert_refused(MAIN "{ /* late */ }", NULL, WS_DEVICE_ERROR, "lost");
}

int run_webgpu_native_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_buffer_of_the_callers_can_be_wrapped),
        CASE(work_that_wgpu_finds_invalid_fails_its_stream_alone),
        CASE(a_lost_device_gives_errors),
    };
    return cmocka_run_group_tests_name("native handles", tests, NULL, NULL);
}
