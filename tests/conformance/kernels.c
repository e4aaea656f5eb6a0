/* The suite's kernels, in the language of the device under test. */
#include <stdio.h>

#include "conformance/suite.h"
#include "support/process.h"

#define CUDA_FOLDER "tests/conformance/kernels/cuda/"

bool suite_binds(void)
{
    return suite.info.features & WS_FEATURE_BINDINGS;
}

void need_cuda_c(const char *what)
{
    char reason[128];
    snprintf(reason, sizeof reason, "kernels on %s have no %s", suite.info.name, what);
    if (suite_binds())
        test_skip(reason);
}

ws_kernel_source source_of_kernel(const char *entry)
{
    static _Thread_local char path[TEST_PATH_BYTES];
    bool has_own_file = strcmp(entry, "constant_value") == 0 || strcmp(entry, "sum") == 0;
    if (suite_binds())
        test_shader_path(path, suite.info.backend, entry);
    else
        snprintf(path, sizeof path, CUDA_FOLDER "%s.cu", has_own_file ? entry : "kernels");
    return (ws_kernel_source){
        .struct_size = sizeof(ws_kernel_source), .path = path, .entry = entry};
}

static ws_kernel *load(ws_kernel_source source, const char *define)
{
    source.defines = &define;
    source.define_count = define != NULL;
    ws_kernel *kernel;
    assert_ok(ws_kernel_load(suite.device, &source, NULL, &kernel));
    return own_kernel(kernel);
}

ws_kernel *new_add(uint32_t block)
{
    char define[32];
    snprintf(define, sizeof define, "BLOCK=%u", block);
    return load(source_of_kernel("add"), suite_binds() ? define : NULL);
}

ws_kernel *new_kernel(const char *entry)
{
    return strcmp(entry, "add") == 0 ? new_add(1) : load(source_of_kernel(entry), NULL);
}

ws_kernel *new_gpu_kernel(const char *entry, const char *macro)
{
    ws_kernel_source source = {
        .struct_size = sizeof source, .path = CUDA_FOLDER "gpu.cu", .entry = entry};
    return load(source, macro);
}

void check_launch_refused(ws_kernel *kernel, const ws_launch *launch, ws_status status,
                          const char *text)
{
    ws_graph *graph = new_graph();
    assert_fails(ws_stream_launch(suite.stream, kernel, launch), status, text);
    assert_fails(ws_graph_add_launch(graph, FIRST, kernel, launch, NULL), status, text);
    assert_int_equal(ws_graph_node_count(graph), 0);
    assert_ok(ws_stream_query(suite.stream));
}

int value_of(ws_kernel *kernel)
{
    ws_buffer *out = new_ints(1);
    assert_ok(ws_stream_launch(suite.stream, kernel, LAUNCH(1, 1, ws_arg_write(out))));
    return int_at(out, 0);
}

ws_kernel_cache *new_disk_cache(const char *name)
{
    char relative[128];
    char path[TEST_PATH_BYTES];
    snprintf(relative, sizeof relative, "%s-%s", name, suite.info.name);
    test_scratch_path(path, relative);

    ws_store_options disk = {.struct_size = sizeof disk, .path = path};
    ws_kernel_cache_options options = {.struct_size = sizeof options, .disk = &disk};
    ws_kernel_cache *cache;
    assert_ok(ws_kernel_cache_create(suite.device, &options, &cache));
    return own_kernel_cache(cache);
}
