/* The runtime's parts that no device here reaches through the public API. */
#include <stdlib.h>
#include <string.h>

#include "backend/cpu/cpu.h"
#include "base/hash.h"
#include "conformance/suite.h"
#include "device/device.h"

#ifdef WS_HAVE_CUDA
#include "backend/cuda/image.h"
#endif

TEST(a_quota_is_rounded_up_to_whole_processors)
{
    assert_int_equal(ws_cpu_parse_quota("200000 100000"), 2);
    assert_int_equal(ws_cpu_parse_quota("150000 100000\n"), 2);
    assert_int_equal(ws_cpu_parse_quota("1000 100000"), 1);
    assert_int_equal(ws_cpu_parse_quota("9223372036854775807 1"), WS_CPU_MAX_THREADS);

    const char *unlimited[] = {"max 100000", "-1 100000", "100000 0", "100000", " ", ""};
    for (size_t index = 0; index < COUNT_OF(unlimited); index++)
        assert_int_equal(ws_cpu_parse_quota(unlimited[index]), 0);
}

TEST(the_environment_sets_the_thread_count_if_it_is_sensible)
{
    setenv("WARMSTART_CPU_THREADS", "", 1);
    uint32_t natural = ws_cpu_count_threads();
    const char *senseless[] = {"0", "-4", "77x", "100000"};
    ws_set_log(WS_LOG_ERROR, NULL, NULL);
    for (size_t index = 0; index < COUNT_OF(senseless); index++) {
        setenv("WARMSTART_CPU_THREADS", senseless[index], 1);
        assert_int_equal(ws_cpu_count_threads(), natural);
    }
    setenv("WARMSTART_CPU_THREADS", "77", 1);
    assert_int_equal(ws_cpu_count_threads(), 77);
}

static struct {
    ws_pressure_hook hook;
    int calls;
} pressure;

static void relieve_once(ws_pressure_hook *hook)
{
    pressure.calls++;
    ws_device_remove_hook(suite.device, hook);
}

static const ws_backend_table *real;
static ws_backend_table altered;

/* Memory is short until the hook has run and the watched buffer has gone. */
static ws_status allocate_after_relief(void *device, ws_memory memory, size_t size,
                                       ws_allocation *allocation)
{
    if (!pressure.calls || !watched_releases)
        return ws_fail(WS_NO_MEMORY, "none left");
    return real->memory.allocate(device, memory, size, allocation);
}

TEST(a_failed_allocation_waits_for_released_buffers_and_runs_the_hooks)
{
    ws_buffer *storage;
    ws_buffer *watched = create_watched_ints(1, &storage);
    ws_buffer *buffer;
    pressure.calls = 0;
    altered.memory.allocate = allocate_after_relief;
    assert_fails(ws_buffer_create(suite.device, 4, NULL, &buffer), WS_NO_MEMORY, "4 bytes");

    assert_ok(ws_stream_call(suite.stream, pause_for_a_while, NULL));
    assert_ok(ws_stream_fill(suite.stream, watched, 0, 4, "", 1));
    ws_buffer_release(watched);
    pressure.hook.relieve = relieve_once;
    ws_device_add_hook(suite.device, &pressure.hook);
    ws_status status = ws_buffer_create(suite.device, 4, NULL, &buffer);
    altered.memory = real->memory;

    assert_ok(status);
    ws_buffer_release(buffer);
    assert_int_equal(pressure.calls, 1);
}

TEST(a_back_end_without_graphs_replays_node_by_node_and_in_turn)
{
    altered.graphs = (ws_graph_table){0};
    ws_buffer *number = new_ints(1);
    ws_graph *graph = new_graph();
    assert_ok(ws_graph_add_launch(graph, FIRST, new_kernel("append"), APPEND(number, 1), NULL));
    assert_ok(ws_graph_add_empty(graph, AFTER(0), NULL));
    assert_ok(ws_graph_add_launch(graph, AFTER(1), new_kernel("append"), APPEND(number, 2), NULL));
    ws_executable *executable = new_executable(graph);
    altered.graphs = real->graphs;

    replay_twice_in_turn(executable);
    assert_int_equal(int_at(number, 0), 1212);
}

#ifdef WS_HAVE_CUDA
/* Checks a copy of exactly that size, so that a sanitizer sees any read past it. */
static ws_status check_image(const void *bytes, size_t size, ws_cuda_image *image)
{
    char *copy = calloc(size + 1, 1);
    assert_that(copy, "out of memory");
    memcpy(copy, bytes, size);
    ws_map spans = {0};
    ws_status status = ws_cuda_image_check(copy, size, image);
    if (status == WS_OK && image->kind == WS_CUDA_IMAGE_CUBIN)
        status = ws_cuda_cubin_parameters(copy, size, &spans);
    ws_map_free(&spans);
    free(copy);
    return status;
}

static ws_text compile_cubin(void)
{
    static const char code[] = "extern \"C\" __global__ void k(char a, int *b, short c) {"
                               " __shared__ int s[9000]; s[a] = c; __syncthreads(); *b = s[c]; }";
    ws_kernel_source source = {.struct_size = sizeof source,
                               .language = WS_LANGUAGE_CUDA,
                               .code = code,
                               .code_size = sizeof code - 1,
                               .name = "k.cu",
                               .entry = "k"};
    const ws_backend_table *cuda;
    ws_compile_result result = {0};
    assert_ok(ws_backend_find(WS_BACKEND_CUDA, &cuda));
    ws_status status = cuda->compiler->compile(
        &(ws_compile_request){.source = &source, .target = "sm_90"}, &result);
    ws_text image = result.image;
    result.image = (ws_text){0};
    ws_compile_result_free(&result);
    if (status == WS_UNAVAILABLE)
        test_skip(ws_last_error());
    assert_ok(status);
    return image;
}

TEST(a_cubin_is_checked_to_its_last_byte)
{
    ws_text cubin = compile_cubin();
    ws_cuda_image image;
    ws_map spans = {0};
    assert_ok(check_image(cubin.items, cubin.count, &image));
    assert_ok(ws_cuda_cubin_parameters(cubin.items, cubin.count, &spans));
    assert_int_equal(ws_map_get(&spans, ws_hash("k", 1)), 18);
    ws_map_free(&spans);

    for (size_t size = 0; size < cubin.count; size++)
        assert_int_equal(check_image(cubin.items, size, &image), WS_BAD_INPUT);
    for (size_t at = 0; at < cubin.count; at++) {
        cubin.items[at] = (char)~cubin.items[at];
        ws_status status = check_image(cubin.items, cubin.count, &image);
        assert_true(status == WS_OK || status == WS_BAD_INPUT);
        cubin.items[at] = (char)~cubin.items[at];
    }
    ws_text_free(&cubin);
}

TEST(a_fatbin_is_checked_entry_by_entry)
{
    /* The magic, version 1, a header of 16 bytes and a body of 24: one entry, of 16 and 8. */
    uint32_t words[] = {0xba55ed50, 0x00100001, 24, 0, 2, 16, 8, 0, 0, 0};
    ws_cuda_image image;
    assert_ok(check_image(words, sizeof words, &image));
    assert_int_equal(image.kind, WS_CUDA_IMAGE_FATBIN);
    for (size_t size = 4; size < sizeof words; size++)
        assert_fails(check_image(words, size, &image), WS_BAD_INPUT, "truncated");

    words[6] = 9;
    assert_fails(check_image(words, sizeof words, &image), WS_BAD_INPUT, "an entry");
    words[5] = 0;
    assert_fails(check_image(words, sizeof words, &image), WS_BAD_INPUT, "damaged");
}

TEST(ptx_must_start_with_its_version)
{
    static const char good[] = "// a\r\n/* .version 1.1 */\n\t.version 8.12\n.target sm_90\n\0";
    ws_cuda_image image;
    assert_ok(check_image(good, sizeof good, &image));
    assert_int_equal(image.ptx_major * 100 + image.ptx_minor, 812);

    assert_fails(check_image(".version 8.0\0x", 14, &image), WS_BAD_INPUT, "NUL byte at offset 12");
    assert_fails(check_image("/* .version 8.0", 15, &image), WS_BAD_INPUT, "not a cubin");
    /* The wrapper that the CUDA runtime puts round a fatbin, whose pointers the driver follows. */
    assert_fails(check_image("\xb1\x43\x62\x46.version", 12, &image), WS_BAD_INPUT, "not a cubin");
}
#endif

static int run_internal_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_quota_is_rounded_up_to_whole_processors),
        CASE(the_environment_sets_the_thread_count_if_it_is_sensible),
        CASE(a_failed_allocation_waits_for_released_buffers_and_runs_the_hooks),
        CASE(a_back_end_without_graphs_replays_node_by_node_and_in_turn),
#ifdef WS_HAVE_CUDA
        CASE(a_cubin_is_checked_to_its_last_byte),
        CASE(a_fatbin_is_checked_entry_by_entry),
        CASE(ptx_must_start_with_its_version),
#endif
    };

    /* No background thread has seen the device yet, so its table can be swapped for a copy. */
    real = suite.device->backend;
    altered = *real;
    suite.device->backend = &altered;
    return cmocka_run_group_tests_name("internals", tests, NULL, NULL);
}

int main(void)
{
    static int (*const groups[])(void) = {run_internal_tests};
    setenv("WARMSTART_DEVICE", "cpu", 1);
    return suite_main(groups, COUNT_OF(groups));
}
