#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "conformance/suite.h"

TEST(a_device_describes_itself_alike_open_or_not)
{
    ws_device_info listed = {.struct_size = sizeof listed};
    assert_ok(ws_backend_device_info(suite.info.backend, suite.info.index, &listed));
    assert_memory_equal(&listed, &suite.info, sizeof listed);

    print_message("%s: %s, %s, driver \"%s\", %u units, features 0x%x\n", listed.name, listed.model,
                  listed.target, listed.driver, listed.units, listed.features);
    assert_true(*listed.model && *listed.target && listed.languages);
    assert_true(suite_binds()
                    ? listed.max_bindings && listed.max_binding_bytes && listed.max_scalar_bytes
                    : listed.units && listed.memory_bytes);
    assert_true(listed.max_block_threads >= 256 && listed.max_grid[2] && listed.max_block[2]);
}

TEST(opening_twice_gives_one_handle)
{
    ws_device *again;
    assert_ok(ws_device_open(suite.info.name, &again));
    assert_ptr_equal(again, suite.device);
    ws_device_release(again);
    assert_int_equal(int_at(new_ints(1), 0), 0);
}

TEST(a_wrong_name_is_refused_with_the_choices)
{
    const char *names[] = {"gpu",    "cpu:", "cpu:x", "cpu:-1", "cpu:0x",
                           "cpu: 0", "cpu0", "CPU",   ":0",     "cpu:4294967296"};
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        ws_device *device = suite.device;
        assert_fails(ws_device_open(names[index], &device), WS_INVALID, "use cpu, cuda");
        assert_null(device);
    }
}

TEST(a_missing_device_says_what_is_missing)
{
    ws_device *device;
    ws_device_info info = {.struct_size = sizeof info};
    uint32_t count = 1;
    assert_fails(ws_device_open("cpu:7", &device), WS_UNAVAILABLE, "there is no cpu:7");
    assert_fails(ws_backend_device_info(suite.info.backend, 99, &info), WS_UNAVAILABLE, ":99");
    assert_fails(ws_backend_device_count(0, &count), WS_INVALID, "not a back end");
    assert_int_equal(count, 0);
    assert_fails(ws_device_wrap(WS_BACKEND_CPU, &count, &device), WS_UNSUPPORTED, "wrap");
}

TEST(the_environment_chooses_the_default_device)
{
    const char *before = getenv("WARMSTART_DEVICE");
    char *saved = strdup(before ? before : "");
    ws_device *chosen;
    ws_device *none;
    setenv("WARMSTART_DEVICE", suite.info.name, 1);
    ws_status good = ws_device_open(NULL, &chosen);
    setenv("WARMSTART_DEVICE", "abacus", 1);
    ws_status bad = ws_device_open("", &none);
    setenv("WARMSTART_DEVICE", saved ? saved : "", 1);
    free(saved);

    assert_fails(bad, WS_INVALID, "WARMSTART_DEVICE: \"abacus\"");
    assert_ok(good);
    assert_ptr_equal(chosen, suite.device);
    ws_device_release(chosen);
}

static ws_status open_unbidden(ws_device_needs needs, ws_device_info *info)
{
    const char *before = getenv("WARMSTART_DEVICE");
    char saved[64];
    snprintf(saved, sizeof saved, "%s", before ? before : "");
    ws_device *device;
    needs.struct_size = sizeof needs;
    unsetenv("WARMSTART_DEVICE");
    ws_status status = ws_device_open_for(&needs, &device);
    setenv("WARMSTART_DEVICE", saved, 1);

    *info = (ws_device_info){.struct_size = sizeof *info};
    if (status == WS_OK)
        status = ws_device_get_info(device, info);
    ws_device_release(device);
    return status;
}

TEST(the_default_device_meets_the_needs_and_is_emulated_only_if_it_must_be)
{
    ws_device_info info;
    assert_ok(open_unbidden((ws_device_needs){.languages = suite.info.languages}, &info));
    assert_true(info.languages & suite.info.languages);

    uint32_t either = suite.info.languages | WS_LANGUAGE_BIT(WS_LANGUAGE_CUDA);
    assert_ok(open_unbidden((ws_device_needs){.languages = either}, &info));
    assert_false(info.features & WS_FEATURE_SOFTWARE);

    ws_device_needs functions = {.languages = either, .features = WS_FEATURE_C_FUNCTIONS};
    assert_ok(open_unbidden(functions, &info));
    assert_int_equal(info.backend, WS_BACKEND_CPU);
    functions.features |= WS_FEATURE_BINDINGS;
    assert_fails(open_unbidden(functions, &info), WS_UNAVAILABLE, "no cpu device has the features");
}

/* CTest asks for the layer, and Vulkan's loader passes over one that is not installed. */
TEST(ci_runs_vulkan_under_its_validation_layer)
{
    if (suite.info.backend != WS_BACKEND_VULKAN && suite.info.backend != WS_BACKEND_WEBGPU)
        test_skip("the device does not use Vulkan");

    void *layer = dlopen("libVkLayer_khronos_validation.so", RTLD_LAZY | RTLD_NOLOAD);
    if (!layer)
        test_skip_outside_ci("the validation layer is not loaded");
    dlclose(layer);
}

TEST(an_older_info_struct_is_not_overrun)
{
    ws_device_info info = {.struct_size = offsetof(ws_device_info, name), .units = 12345};
    assert_ok(ws_device_get_info(suite.device, &info));
    assert_int_equal(info.backend, suite.info.backend);
    assert_int_equal(info.units, 12345);
}

TEST(null_handles_are_refused_or_ignored)
{
    ws_buffer *buffer;
    ws_stream *stream;
    ws_event *event;
    ws_graph *graph;
    ws_executable *executable;
    assert_fails(ws_device_open("cpu", NULL), WS_INVALID, "NULL");
    assert_fails(ws_device_synchronize(NULL), WS_INVALID, "NULL");
    assert_fails(ws_buffer_create(NULL, 1, NULL, &buffer), WS_INVALID, "NULL");
    assert_fails(ws_stream_create(NULL, NULL, &stream), WS_INVALID, "NULL");
    assert_fails(ws_event_create(NULL, NULL, &event), WS_INVALID, "NULL");
    assert_fails(ws_graph_create(NULL, NULL, &graph), WS_INVALID, "NULL");
    assert_fails(ws_graph_instantiate(NULL, &executable), WS_INVALID, "NULL");
    assert_fails(ws_stream_launch(suite.stream, NULL, NULL), WS_INVALID, "NULL");
    assert_fails(ws_stream_record(suite.stream, NULL), WS_INVALID, "NULL");
    assert_fails(ws_stream_replay(suite.stream, NULL), WS_INVALID, "NULL");
    assert_fails(ws_stream_call(suite.stream, NULL, NULL), WS_INVALID, "NULL");

    ws_device_release(ws_device_retain(NULL));
    ws_device_trim(NULL);
    ws_buffer_release(buffer);
    ws_stream_release(stream);
    ws_event_release(event);
    ws_graph_release(graph);
    ws_executable_release(executable);
}

TEST(objects_of_another_device_are_refused)
{
    if (suite.info.backend == WS_BACKEND_CPU)
        test_skip("this needs a device beside the CPU");

    ws_device *cpu;
    ws_buffer *buffer;
    ws_event *event;
    ws_graph *graph;
    assert_ok(ws_device_open("cpu", &cpu));
    assert_ok(ws_buffer_create(cpu, sizeof(int), NULL, &buffer));
    assert_ok(ws_event_create(cpu, NULL, &event));
    assert_ok(ws_graph_create(cpu, NULL, &graph));
    ws_device_release(cpu);

    ws_kernel *append = new_kernel("append");
    const char *text = "belongs to cpu:0";
    assert_fails(ws_stream_launch(suite.stream, append, APPEND(buffer, 1)), WS_INVALID, text);
    assert_fails(ws_stream_fill(suite.stream, own_buffer(buffer), 0, 1, "", 1), WS_INVALID, text);
    assert_fails(ws_stream_wait(suite.stream, own_event(event)), WS_INVALID, text);
    assert_fails(ws_graph_add_child(new_graph(), FIRST, own_graph(graph), NULL), WS_INVALID, text);
    assert_fails(ws_stream_replay(suite.stream, new_executable(graph)), WS_INVALID, text);
}

static void count_slowly(void *counter)
{
    sleep_milliseconds(20);
    count_call(counter);
}

TEST(synchronising_waits_for_released_streams_too)
{
    static atomic_int calls;
    calls = 0;
    ws_stream *released;
    assert_ok(ws_stream_create(suite.device, NULL, &released));
    assert_ok(ws_stream_call(released, count_slowly, &calls));
    assert_ok(ws_stream_call(released, count_slowly, &calls));
    ws_stream_release(released);
    assert_ok(ws_stream_call(suite.stream, count_slowly, &calls));

    assert_ok(ws_device_synchronize(suite.device));
    assert_int_equal(calls, 3);
}

TEST(the_last_handle_waits_and_leaves_objects_usable)
{
    static atomic_int calls;
    calls = 0;
    ws_kernel *append = new_kernel("append");
    ws_buffer *number = new_ints(1);
    assert_ok(ws_stream_call(suite.stream, count_slowly, &calls));

    ws_device_release(suite.device);
    int seen = calls;
    ws_status status = ws_stream_launch(suite.stream, append, APPEND(number, 7));
    ws_device_retain(ws_stream_device(suite.stream));

    assert_int_equal(seen, 1);
    assert_ok(status);
    assert_int_equal(int_at(number, 0), 7);
}

int run_device_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_device_describes_itself_alike_open_or_not),
        CASE(opening_twice_gives_one_handle),
        CASE(a_wrong_name_is_refused_with_the_choices),
        CASE(a_missing_device_says_what_is_missing),
        CASE(the_environment_chooses_the_default_device),
        CASE(the_default_device_meets_the_needs_and_is_emulated_only_if_it_must_be),
        CASE(ci_runs_vulkan_under_its_validation_layer),
        CASE(an_older_info_struct_is_not_overrun),
        CASE(null_handles_are_refused_or_ignored),
        CASE(objects_of_another_device_are_refused),
        CASE(synchronising_waits_for_released_streams_too),
        CASE(the_last_handle_waits_and_leaves_objects_usable),
    };
    return cmocka_run_group_tests_name("devices", tests, NULL, NULL);
}
