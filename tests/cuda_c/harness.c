#include "harness.h"

ws_device *device;

int run_on_device(const char *device_name, const struct CMUnitTest *tests, size_t count)
{
    if (ws_device_open(device_name, &device) != WS_OK) {
        print_error("cannot open %s: %s\n", device_name, ws_last_error());
        return 1;
    }

    int failures = _cmocka_run_group_tests(device_name, tests, count, NULL, NULL);
    ws_device_release(device);
    return failures;
}

ws_kernel *load_source(ws_kernel_source source)
{
    ws_kernel *kernel;
    source.struct_size = sizeof source;
    assert_ok(ws_kernel_load(device, &source, NULL, &kernel));
    return kernel;
}

ws_kernel *load_file(const char *path, const char *entry)
{
    return load_source((ws_kernel_source){.path = path, .entry = entry});
}

ws_status run_kernel(ws_kernel *kernel, ws_launch shape, void *data, size_t size,
                     const ws_arg *extra)
{
    ws_stream *stream;
    ws_buffer *buffer;
    ws_buffer_options options = {.struct_size = sizeof options, .contents = data};
    assert_ok(ws_stream_create(device, NULL, &stream));
    assert_ok(ws_buffer_create(device, size, &options, &buffer));

    ws_arg args[] = {ws_arg_write(buffer), extra ? *extra : ws_arg_i32(0)};
    shape.struct_size = sizeof shape;
    shape.args = args;
    shape.arg_count = extra ? 2 : 1;

    ws_status status = ws_stream_launch(stream, kernel, &shape);
    if (status == WS_OK)
        status = ws_stream_synchronize(stream);
    if (status == WS_OK)
        assert_ok(ws_buffer_read(buffer, 0, data, size));

    ws_buffer_release(buffer);
    ws_stream_release(stream);
    return status;
}
