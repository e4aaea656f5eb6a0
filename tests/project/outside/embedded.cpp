// Runs an embedded kernel on the CPU, and prints what it wrote.
#include <cstdio>
#include <warmstart/warmstart.h>

int main()
{
    int answer = 0;
    ws_device *device;
    ws_buffer *buffer = nullptr;
    ws_kernel *kernel;
    ws_stream *stream;
    bool passed = ws_device_open("cpu", &device) == WS_OK &&
                  ws_buffer_wrap(device, &answer, sizeof answer, nullptr, &buffer) == WS_OK &&
                  ws_kernel_load_embedded(device, "answer", nullptr, &kernel) == WS_OK &&
                  ws_stream_create(device, nullptr, &stream) == WS_OK;

    ws_arg out = ws_arg_write(buffer);
    ws_launch launch{};
    launch.struct_size = sizeof launch;
    launch.grid.x = 1;
    launch.args = &out;
    launch.arg_count = 1;
    passed = passed && ws_stream_launch(stream, kernel, &launch) == WS_OK &&
             ws_stream_synchronize(stream) == WS_OK;

    if (passed)
        std::printf("%d\n", answer);
    else
        std::puts(ws_last_error());
    return !passed;
}
