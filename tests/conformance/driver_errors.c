/* What the CUDA driver refuses, and how that is reported. */
#include <string.h>

#include "conformance/driver.h"

static ws_status load_ptx(const char *text, ws_kernel **kernel)
{
    ws_kernel_source source = {
        .struct_size = sizeof source, .language = WS_LANGUAGE_PTX, .code = text, .entry = "store"};
    return ws_kernel_load(suite.device, &source, NULL, kernel);
}

#define PTX(version, statement)                                                                    \
    ".version " version "\n.target sm_50\n.address_size 64\n"                                      \
    ".visible .entry store(.param .u64 out) {\n"                                                   \
    ".reg .u64 %out; ld.param.u64 %out, [out];\n" statement "\nret; }\n"

TEST(ptx_is_loaded_and_its_parameters_are_known)
{
    need_cuda();
    ws_kernel *kernel;
    ws_buffer *number = new_ints(1);
    assert_ok(load_ptx(PTX("7.0", "st.u32 [%out], 5;"), &kernel));
    assert_ok(
        ws_stream_launch(suite.stream, own_kernel(kernel), LAUNCH(1, 1, ws_arg_write(number))));
    assert_int_equal(int_at(number, 0), 5);
    assert_fails(ws_stream_launch(suite.stream, kernel, APPEND(number, 1)), WS_INVALID, "takes 1");

    ws_buffer *global;
    assert_fails(ws_kernel_global(kernel, "absent", &global), WS_NOT_FOUND, "absent");
}

TEST(bad_ptx_is_explained)
{
    need_cuda();
    ws_kernel *kernel;
    assert_fails(load_ptx(PTX("7.0", "frobnicate;"), &kernel), WS_COMPILE_ERROR, "line 6");
    assert_fails(load_ptx(PTX("99.1", ""), &kernel), WS_UNSUPPORTED, "version 99.1");
    assert_has(ws_last_error(), suite.info.driver);
}

TEST(a_native_function_can_be_wrapped)
{
    need_cuda();
    ws_kernel *wrapped;
    ws_buffer *number = new_ints(1);
    assert_ok(ws_kernel_wrap(suite.device, ws_kernel_native(new_kernel("append")), &wrapped));
    assert_ok(ws_stream_launch(suite.stream, own_kernel(wrapped), APPEND(number, 4)));
    assert_int_equal(int_at(number, 0), 4);
}

static size_t free_bytes(void)
{
    size_t available = 0;
    size_t total = 0;
    assert_driver(cuMemGetInfo, &available, &total);
    return available;
}

TEST(memory_pressure_frees_what_only_queued_work_holds)
{
    enter_context();
    ws_device_trim(suite.device);
    size_t before = free_bytes();
    size_t most = before / 5 * 3;
    for (int round = 0; round < 4; round++) {
        ws_buffer *buffer;
        assert_ok(round % 2 ? ws_stream_allocate(new_stream(), most, &buffer)
                            : ws_buffer_create(suite.device, most, NULL, &buffer));
        assert_ok(ws_device_synchronize(suite.device));
        assert_ok(ws_stream_fill(suite.stream, buffer, 0, most, "", 1));
        ws_buffer_release(buffer);
    }

    ws_buffer *first;
    ws_buffer *second;
    assert_ok(ws_buffer_create(suite.device, most, NULL, &first));
    ws_status status = ws_buffer_create(suite.device, suite.info.memory_bytes, NULL, &second);
    ws_buffer_release(first);
    assert_fails(status, WS_NO_MEMORY, "cannot allocate");
    assert_that(free_bytes() > before - most / 2, "%zu of %zu bytes are free", free_bytes(),
                before);
}

TEST(a_capture_that_other_code_broke_still_ends)
{
    enter_context();
    ws_buffer *number = new_ints(1);
    ws_kernel *append = new_kernel("append");
    ws_graph *graph;
    assert_ok(ws_stream_begin_capture(suite.stream, WS_CAPTURE_GLOBAL));
    assert_ok(ws_stream_launch(suite.stream, append, APPEND(number, 1)));
    assert_int_not_equal(DRIVER(cuStreamQuery)(ws_stream_native(suite.stream)), CUDA_SUCCESS);
    assert_fails(ws_stream_launch(suite.stream, append, APPEND(number, 1)), WS_INVALID, "broken");
    assert_fails(ws_stream_end_capture(suite.stream, NULL, &graph), WS_INVALID, "other code");

    assert_ok(ws_stream_launch(suite.stream, append, APPEND(number, 2)));
    assert_int_equal(int_at(number, 0), 2);
}

TEST(a_capture_that_we_cannot_see_survives_releases)
{
    enter_context();
    ws_kernel *kernel;
    ws_buffer *pinned;
    ws_buffer_options options = {.struct_size = sizeof options, .memory = WS_MEMORY_PINNED};
    assert_ok(load_ptx(PTX("7.0", "st.u32 [%out], 6;"), &kernel));
    assert_ok(ws_buffer_create(suite.device, 4, &options, &pinned));
    ws_buffer *number = new_ints(1);

    CUstream native;
    CUstreamCaptureStatus after_buffer;
    CUgraph graph = NULL;
    assert_driver(cuStreamCreate, &native, CU_STREAM_NON_BLOCKING);
    assert_driver(cuStreamBeginCapture, native, CU_STREAM_CAPTURE_MODE_GLOBAL);
    append_natively(native, number, 1);
    ws_buffer_release(pinned);
    assert_driver(cuStreamIsCapturing, native, &after_buffer);
    ws_kernel_release(kernel);
    ws_device_trim(suite.device);
    CUresult ended = DRIVER(cuStreamEndCapture)(native, &graph);
    assert_driver(cuStreamDestroy, native);

    assert_int_equal(after_buffer, CU_STREAM_CAPTURE_STATUS_ACTIVE);
    assert_int_equal(ended, CUDA_SUCCESS);
    CUgraphExec executable = launch_natively(graph);
    assert_int_equal(int_at(number, 0), 1);
    assert_driver(cuGraphExecDestroy, executable);
}

TEST(an_update_that_the_driver_refuses_names_its_node)
{
    need_cuda();
    ws_buffer *number = new_ints(2);
    ws_graph *graphs[2];
    for (int wide = 0; wide < 2; wide++) {
        graphs[wide] = new_graph();
        assert_ok(ws_graph_add_child(graphs[wide], FIRST, new_chain(number, "12"), NULL));
        assert_ok(ws_graph_add_fill(graphs[wide], AFTER(0), number, 0, 8, "\1\0\0\0\2\0\0",
                                    wide ? 8 : 4, NULL));
    }

    /* The driver has no memset of eight bytes, so that fill is a kernel. */
    ws_executable *executable = new_executable(graphs[0]);
    ws_update_report report = {.struct_size = sizeof report};
    assert_fails(ws_executable_update(executable, graphs[1], &report), WS_UNSUPPORTED, "node 1");
    assert_int_equal(report.refusal, WS_REFUSAL_DEVICE);
    replay(executable);
    assert_int_equal(int_at(number, 1), 1);

    ws_executable_cache *cache;
    assert_ok(ws_executable_cache_create(suite.device, NULL, &cache));
    for (int wide = 0; wide < 2; wide++) {
        assert_ok(ws_executable_cache_get(cache, graphs[wide], &executable));
        replay(executable);
        ws_executable_release(executable);
    }
    ws_executable_cache_release(cache);
    assert_int_equal(int_at(number, 1), 2);
}

static bool fail_clearly(void)
{
    ws_device *device;
    ws_buffer *buffer;
    return ws_stream_synchronize(suite.stream) == WS_UNAVAILABLE &&
           ws_buffer_create(suite.device, 4, NULL, &buffer) == WS_UNAVAILABLE &&
           ws_device_open("cuda", &device) == WS_UNAVAILABLE && strstr(ws_last_error(), "forked") &&
           ws_device_open("cpu", &device) == WS_OK && suite_after(NULL) == 0;
}

TEST(a_forked_child_gets_a_clear_error)
{
    need_cuda();
    ws_buffer *number = new_ints(1);
    assert_ok(ws_stream_launch(suite.stream, new_kernel("append"), APPEND(number, 1)));
    in_forked_child(fail_clearly);
    assert_int_equal(int_at(number, 0), 1);
}

int run_driver_error_tests(void)
{
    const struct CMUnitTest tests[] = {
        DRIVER_CASE(ptx_is_loaded_and_its_parameters_are_known),
        DRIVER_CASE(bad_ptx_is_explained),
        DRIVER_CASE(a_native_function_can_be_wrapped),
        DRIVER_CASE(memory_pressure_frees_what_only_queued_work_holds),
        DRIVER_CASE(a_capture_that_other_code_broke_still_ends),
        DRIVER_CASE(a_capture_that_we_cannot_see_survives_releases),
        DRIVER_CASE(an_update_that_the_driver_refuses_names_its_node),
        DRIVER_CASE(a_forked_child_gets_a_clear_error),
    };
    return cmocka_run_group_tests_name("driver errors", tests, NULL, NULL);
}
