/* Launches a kernel that the build embedded, with its header: the program reads no source file. */
#include <stdio.h>
#include <stdlib.h>
#include <warmstart/warmstart.h>

static void check(ws_status status)
{
    if (status != WS_OK) {
        fprintf(stderr, "%s\n", ws_last_error());
        exit(1);
    }
}

int main(void)
{
    enum { COUNT = 3 };
    float degrees[COUNT] = {32, 212, -40};

    ws_device *device;
    ws_kernel *kernel;
    ws_load_report report = {.struct_size = sizeof report};
    check(ws_device_open(NULL, &device));
    check(ws_kernel_load_embedded(device, "to_celsius", &report, &kernel));

    ws_buffer *buffer;
    ws_stream *stream;
    ws_buffer_options filled = {.struct_size = sizeof filled, .contents = degrees};
    check(ws_buffer_create(device, sizeof degrees, &filled, &buffer));
    check(ws_stream_create(device, NULL, &stream));

    ws_arg args[] = {ws_arg_write(buffer), ws_arg_i32(COUNT)};
    ws_launch launch = {.struct_size = sizeof launch,
                        .grid = {.x = 1},
                        .block = {.x = COUNT},
                        .args = args,
                        .arg_count = 2};
    check(ws_stream_launch(stream, kernel, &launch));
    check(ws_stream_download(stream, buffer, 0, degrees, sizeof degrees));
    check(ws_stream_synchronize(stream));

    printf("%g %g %g (%s)\n", degrees[0], degrees[1], degrees[2],
           report.origin == WS_ORIGIN_COMPILED ? "compiled" : "not compiled again");

    ws_stream_release(stream);
    ws_buffer_release(buffer);
    ws_kernel_release(kernel);
    ws_device_release(device);
    return 0;
}
