/* Parses a circuit, which needs every library that warmstart links. Then loads the entry
 * "constant_value" of each file that is named, on the fastest device that can. */
#include <stdio.h>
#include <warmstart/warmstart.h>

static bool loads(const char *path)
{
    ws_device_needs needs = {sizeof needs, WS_LANGUAGE_BIT(ws_language_of_path(path)), 0};
    ws_kernel_source source = {
        .struct_size = sizeof source, .path = path, .entry = "constant_value"};
    ws_device *device;
    ws_kernel *kernel = NULL;
    bool is_loaded = ws_device_open_for(&needs, &device) == WS_OK &&
                     ws_kernel_load(device, &source, NULL, &kernel) == WS_OK;
    ws_kernel_release(kernel);
    ws_device_release(device);
    return is_loaded;
}

int main(int argc, char **argv)
{
    ws_circuit *circuit;
    bool passed = ws_circuit_parse("t 1 0", 5, NULL, &circuit) == WS_OK;
    ws_circuit_release(circuit);
    for (int index = 1; passed && index < argc; index++)
        passed = loads(argv[index]);

    puts(passed ? ws_version() : ws_last_error());
    return !passed;
}
