/* What a module may and may not be. */
#include <stdlib.h>

#include "backend/vulkan/pipeline.h"
#include "support/process.h"
#include "tests.h"

enum { HEADER_WORDS = 5, MUTATIONS = 1500 };

static ws_kernel_source read_shader(const char *name)
{
    ws_kernel_source source = shader_source(name);
    source.code = test_file_content(source.path, &source.code_size);
    source.path = NULL;
    source.name = "module.spv";
    source.language = WS_LANGUAGE_SPIRV;
    return source;
}

static ws_kernel_info info_of(const ws_kernel *kernel)
{
    ws_kernel_info info = {.struct_size = sizeof info};
    assert_ok(ws_kernel_get_info(kernel, &info));
    return info;
}

/* All but the driver's part, for a device that may be imaginary. */
static ws_status prepare(const ws_vulkan_adapter *adapter, const ws_kernel_source *source)
{
    ws_u32_array code = {0};
    ws_spv_entry entry = {0};
    ws_status status = ws_spv_prepare(adapter, source, &code, &entry);
    ws_array_free(&code);
    ws_spv_entry_free(&entry);
    return status;
}

TEST(a_module_that_is_cut_anywhere_never_reaches_the_driver)
{
    ws_kernel *kernel;
    ws_kernel_source source = read_shader("poke");
    size_t whole = source.code_size;
    spy.countdown = 1;
    for (source.code_size = 1; source.code_size < whole; source.code_size++)
        assert_fails(load_with(source, NULL, &kernel), WS_BAD_INPUT, "SPIR-V");
    assert_int_equal(spy.countdown, 1);

    spy.countdown = 0;
    assert_ok(load_with(source, NULL, &kernel));
    free((void *)source.code);
}

TEST(damage_is_named)
{
    ws_kernel *kernel;
    ws_kernel_source source = read_shader("poke");
    uint32_t *words = (uint32_t *)source.code;
    const struct {
        size_t word;
        uint32_t value;
        const char *message;
    } cases[] = {{0, 0x12345678, "module.spv: it is not SPIR-V"},
                 {0, 0x03022307, "byte order"},
                 {1, 0x00010900, "invalid SPIR-V for Vulkan 1."},
                 {3, 2, "ID bound"},
                 {3, UINT32_MAX, "max id bound"},
                 {HEADER_WORDS, 0, "word count"},
                 {HEADER_WORDS + 1, 6, "requires one of these capabilities: Shader"}};

    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        uint32_t before = words[cases[index].word];
        words[cases[index].word] = cases[index].value;
        assert_fails(load_with(source, NULL, &kernel), WS_BAD_INPUT, cases[index].message);
        words[cases[index].word] = before;
    }
    free(words);
}

TEST(an_operation_on_constants_of_the_wrong_type_is_refused)
{
    enum { SPEC_CONSTANT_OP = 52, INTEGER_ADD = 128, LOGICAL_AND = 167 };
    ws_kernel *kernel;
    ws_kernel_source source = read_shader("fold");
    uint32_t *words = (uint32_t *)source.code;

    /* The validator alone passes a logical operation on integers here. */
    int changed = 0;
    for (uint32_t *at = words + HEADER_WORDS; at < words + source.code_size / 4; at += *at >> 16) {
        if ((*at & 0xffff) == SPEC_CONSTANT_OP && at[3] == INTEGER_ADD && !changed++)
            at[3] = LOGICAL_AND;
    }
    assert_fails(load_with(source, NULL, &kernel), WS_BAD_INPUT, "LogicalAnd");
    free(words);
}

TEST(any_damage_to_one_word_gives_a_status)
{
    const char *names[] = {"sized", "mixed", "constants"};
    const ws_vulkan_adapter *adapter = backend_of(suite.device)->adapter;
    uint64_t seed = 1;
    for (size_t name = 0; name < COUNT_OF(names); name++) {
        ws_kernel_source source = read_shader(names[name]);
        uint32_t *words = (uint32_t *)source.code;
        int refused = 0;
        for (int round = 0; round < MUTATIONS; round++) {
            uint32_t *word = words + test_random(&seed) % (source.code_size / sizeof *words);
            uint32_t before = *word;
            *word = round % 2 ? before ^ 1U << test_random(&seed) % 32 : test_random(&seed) % 64;
            if (prepare(adapter, &source) != WS_OK) {
                assert_has(ws_last_error(), "module.spv: ");
                refused++;
            }
            *word = before;
        }
        assert_in_range(refused, MUTATIONS / 2, MUTATIONS - 1);
        free(words);
    }
}

TEST(what_a_launch_cannot_supply_is_refused)
{
    const struct {
        const char *name;
        ws_status status;
        const char *message;
    } cases[] = {{"address", WS_UNSUPPORTED, "buffer addresses"},
                 {"buffer_array", WS_UNSUPPORTED, "many is an array of buffers"},
                 {"clock", WS_UNSUPPORTED, "capability 5055"},
                 {"high_binding", WS_OVER_LIMIT, "High is binding 64"},
                 {"image", WS_UNSUPPORTED, "picture (binding 1) is an image"},
                 {"many_scalars", WS_OVER_LIMIT, "push constants have 4100 bytes"},
                 {"other_set", WS_UNSUPPORTED, "Far is in set 1"},
                 {"two_kinds", WS_UNSUPPORTED, "both a uniform and a storage buffer"}};
    ws_kernel *kernel;
    for (size_t index = 0; index < COUNT_OF(cases); index++)
        assert_fails(load_with(shader_source(cases[index].name), NULL, &kernel),
                     cases[index].status, cases[index].message);
}

TEST(a_feature_that_the_device_lacks_is_named)
{
    ws_vulkan_adapter able = *backend_of(suite.device)->adapter;
    able.features.v10.features.shaderFloat64 = VK_TRUE;
    able.features.v10.features.shaderInt64 = VK_TRUE;
    able.features.v12.shaderBufferInt64Atomics = VK_TRUE;
    able.features.v12.shaderSharedInt64Atomics = VK_TRUE;
    able.features.atomic_float.shaderBufferFloat32AtomicAdd = VK_TRUE;
    able.features.atomic_float.shaderSharedFloat32AtomicAdd = VK_TRUE;
    able.has_atomic_float = true;
    ws_kernel_source source = read_shader("demanding");
    assert_ok(prepare(&able, &source));

    ws_vulkan_adapter other;
    const struct {
        uint32_t *feature;
        const char *message;
    } cases[] = {{&other.features.v10.features.shaderFloat64, "the capability Float64"},
                 {&other.features.v10.features.shaderInt64, "the capability Int64"},
                 {&other.features.v12.shaderBufferInt64Atomics, "64 bits in buffers"},
                 {&other.features.v12.shaderSharedInt64Atomics, "64 bits in shared memory"},
                 {&other.features.atomic_float.shaderBufferFloat32AtomicAdd, "floats of 32 bits"},
                 {&other.v11.subgroupSupportedStages, "the capability GroupNonUniform"}};
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        other = able;
        *cases[index].feature = 0;
        assert_fails(prepare(&other, &source), WS_UNSUPPORTED, cases[index].message);
    }
    free((void *)source.code);
}

TEST(float_modes_are_checked_for_each_width)
{
    ws_vulkan_adapter adapter = *backend_of(suite.device)->adapter;
    ws_kernel_source source = read_shader("float_modes");
    adapter.v12.shaderDenormPreserveFloat32 = VK_TRUE;
    adapter.v12.shaderDenormPreserveFloat64 = VK_FALSE;
    adapter.v12.shaderDenormFlushToZeroFloat16 = VK_TRUE;
    assert_fails(prepare(&adapter, &source), WS_UNSUPPORTED,
                 "DenormPreserve for floats of 64 bits");

    adapter.v12.shaderDenormPreserveFloat64 = VK_TRUE;
    adapter.v12.denormBehaviorIndependence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_32_BIT_ONLY;
    assert_fails(prepare(&adapter, &source), WS_UNSUPPORTED, "a float mode for each width");
    adapter.v12.denormBehaviorIndependence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL;
    assert_ok(prepare(&adapter, &source));
    free((void *)source.code);
}

TEST(a_module_is_held_to_the_devices_version)
{
    ws_vulkan_adapter adapter = *backend_of(suite.device)->adapter;
    ws_kernel_source source = read_shader("sized_1_3");
    adapter.version = VK_API_VERSION_1_3;
    assert_ok(prepare(&adapter, &source));
    adapter.version = VK_API_VERSION_1_2;
    assert_fails(prepare(&adapter, &source), WS_BAD_INPUT, "invalid SPIR-V for Vulkan 1.2");
    free((void *)source.code);
}

TEST(each_of_several_entries_takes_what_it_uses)
{
    ws_kernel *one;
    ws_kernel *two;
    ws_kernel_source source = shader_source("entries");
    assert_fails(load_with(source, NULL, &one), WS_NOT_FOUND, "main; the module has one, two");
    source.entry = "corner";
    assert_fails(load_with(source, NULL, &one), WS_NOT_FOUND, "no compute entry point");

    source.entry = "one";
    assert_ok(load_with(source, NULL, &one));
    source.entry = "two";
    assert_ok(load_with(source, NULL, &two));
    assert_int_equal(info_of(one).binding_count, 1);
    assert_int_equal(info_of(one).static_shared_bytes, 0);
    assert_int_equal(info_of(two).binding_count, 2);
    assert_int_equal(info_of(two).static_shared_bytes, 4);
    assert_int_equal(info_of(two).block.x, 2);

    ws_buffer *first = new_ints(1);
    ws_buffer *second = new_ints(1);
    assert_ok(ws_stream_launch(suite.stream, one, LAUNCH(1, 1, ws_arg_write(first))));
    assert_ok(ws_stream_launch(suite.stream, two,
                               LAUNCH(1, 2, ws_arg_read(first), ws_arg_write(second))));
    assert_int_equal(int_at(first, 0), 1);
    assert_int_equal(int_at(second, 0), 2);

    check_launch_refused(two, LAUNCH(1, 2, ws_arg_write(second)), WS_INVALID, "2 buffers");
    check_launch_refused(two, LAUNCH(1, 2, ws_arg_read(first), ws_arg_read(second)), WS_INVALID,
                         "read");
}

TEST(uniforms_gaps_views_and_unused_bindings_are_bound)
{
    ws_kernel *mixed = new_shader("mixed", NULL);
    ws_buffer *settings = new_ints(4);
    ws_buffer *values = new_ints(4);
    ws_arg spare = ws_arg_write(new_ints(1));
    assert_ok(ws_buffer_write(values, 0, (int[]){0, 0, 0, 30}, 4 * sizeof(int)));

    /* In one command buffer, so that the layer sees the barrier before the uniform's read. */
    ws_graph *graph = new_graph();
    ws_node fill;
    assert_ok(ws_graph_add_fill(graph, FIRST, settings, 0, 4, &(int){12}, 4, &fill));
    assert_ok(ws_graph_add_launch(
        graph, AFTER(fill), mixed,
        LAUNCH(1, 1, ws_arg_read(settings), spare, ws_arg_write(values), spare), NULL));
    replay(new_executable(graph));
    assert_int_equal(int_at(values, 0), 42);

    size_t most = backend_of(suite.device)->adapter->v10.limits.maxUniformBufferRange;
    if (most < 1 << 20)
        check_launch_refused(
            mixed,
            LAUNCH(1, 1, ws_arg_read(new_ints(most / 4 + 1)), spare, ws_arg_write(values), spare),
            WS_INVALID, "binding 0 of main is a uniform buffer");
}

TEST(an_unknown_option_is_refused)
{
    ws_kernel *kernel;
    ws_kernel_source source = shader_source("poke");
    source.option_count = 1;
    source.options = DEFINES("--use_fast_math");
    assert_fails(load_with(source, NULL, &kernel), WS_INVALID, "--use_fast_math is not an option");

    source.options = DEFINES("--no-bounds-checks");
    assert_ok(load_with(source, NULL, &kernel));
    ws_buffer *from = new_ints(1);
    ws_buffer *to = new_ints(1);
    assert_ok(ws_buffer_write(from, 0, &(int){5}, sizeof(int)));
    assert_ok(ws_stream_launch(
        suite.stream, kernel,
        LAUNCH(1, 1, ws_arg_write(to), ws_arg_read(from), ws_arg_u32(0), ws_arg_u32(0))));
    assert_int_equal(int_at(to, 0), 5);
}

static ws_pipeline_build build_with(const void *saved, size_t size)
{
    ws_kernel_source source = read_shader("poke");
    ws_pipeline_build build = {.source = &source, .saved = saved, .saved_size = size};
    void *pipeline;
    assert_ok(ws_vulkan_build_pipeline(backend_of(suite.device), &build, &pipeline));
    ws_vulkan_destroy_pipeline(backend_of(suite.device), pipeline);
    free((void *)source.code);

    assert_int_equal(spy.cache_bytes, build.used_saved ? size : 0);
    assert_int_equal(build.to_save.count == 0, build.used_saved);
    build.source = NULL;
    return build;
}

TEST(only_this_devices_pipeline_cache_reaches_the_driver)
{
    ws_text saved = build_with(NULL, 0).to_save;
    assert_true(build_with(saved.items, saved.count).used_saved);

    /* The header's size, its version, the vendor, the device and the UUID. */
    for (size_t at = 3; at < sizeof(VkPipelineCacheHeaderVersionOne); at += 4) {
        saved.items[at] ^= 1;
        ws_pipeline_build other = build_with(saved.items, saved.count);
        assert_false(other.used_saved);
        ws_text_free(&other.to_save);
        saved.items[at] ^= 1;
    }

    ws_pipeline_build cut = build_with(saved.items, sizeof(VkPipelineCacheHeaderVersionOne) - 1);
    assert_false(cut.used_saved);
    ws_text_free(&cut.to_save);
    ws_text_free(&saved);
}

TEST(a_second_cache_gives_the_driver_what_the_first_stored)
{
    char path[TEST_PATH_BYTES];
    test_scratch_path(path, suite.info.name);
    ws_store_options disk = {.struct_size = sizeof disk, .path = path};
    ws_kernel_cache_options options = {.struct_size = sizeof options, .disk = &disk};
    ws_kernel_source source = shader_source("poke");

    for (int round = 0; round < 2; round++) {
        ws_kernel_cache *cache;
        ws_kernel *kernel;
        ws_load_report report = {.struct_size = sizeof report};
        assert_ok(ws_kernel_cache_create(suite.device, &options, &cache));
        assert_ok(ws_kernel_cache_load(own_kernel_cache(cache), &source, &report, &kernel));
        own_kernel(kernel);
        assert_int_equal(report.origin, round ? WS_ORIGIN_DISK : WS_ORIGIN_COMPILED);
        assert_int_equal(spy.cache_bytes != 0, round);
    }
}

int run_module_tests(void)
{
    const struct CMUnitTest tests[] = {
        SPIED(a_module_that_is_cut_anywhere_never_reaches_the_driver),
        CASE(damage_is_named),
        CASE(an_operation_on_constants_of_the_wrong_type_is_refused),
        CASE(any_damage_to_one_word_gives_a_status),
        CASE(what_a_launch_cannot_supply_is_refused),
        CASE(a_feature_that_the_device_lacks_is_named),
        CASE(float_modes_are_checked_for_each_width),
        CASE(a_module_is_held_to_the_devices_version),
        CASE(each_of_several_entries_takes_what_it_uses),
        CASE(uniforms_gaps_views_and_unused_bindings_are_bound),
        CASE(an_unknown_option_is_refused),
        SPIED(only_this_devices_pipeline_cache_reaches_the_driver),
        SPIED(a_second_cache_gives_the_driver_what_the_first_stored),
    };
    return cmocka_run_group_tests_name("modules", tests, NULL, NULL);
}
