/* Registries, on each device. The build embeds the fixtures in this program. */
#include <string.h>

#include "kernel/lux.h"
#include "kernel/rig.h"

static int run_embedded(const char *name, ws_origin *origin)
{
    ws_kernel *kernel;
    ws_load_report report = {.struct_size = sizeof report};
    assert_ok(ws_kernel_load_embedded(rig_device, name, &report, &kernel));
    int value = rig_run(kernel);
    ws_kernel_release(kernel);
    *origin = report.origin;
    return value;
}

TEST(embedded_kernels_bring_their_headers_and_defines)
{
    ws_origin origin;
    assert_int_equal(run_embedded("first", &origin), 101);
    assert_int_equal(run_embedded("inner::second", &origin), 102);
    assert_int_equal(run_embedded("sized<double>", &origin), 8);
    assert_int_equal(run_embedded("numbers", &origin), 101);
    assert_int_equal(origin, WS_ORIGIN_MEMORY);

    ws_kernel *kernel;
    assert_int_equal(ws_registry_at(0)->kernel_count, 3);
    assert_fails(ws_kernel_load_embedded(rig_device, "helper", NULL, &kernel), WS_NOT_FOUND,
                 "helper");
    assert_fails(ws_kernel_load_embedded(rig_device, "twice", NULL, &kernel), WS_UNSUPPORTED,
                 "WGSL");
}

/* The binary writes 7, so a result tells which form ran. */
TEST(a_binary_goes_first_and_the_source_if_it_does_not_fit)
{
    rig_need_nvrtc();
    ws_kernel_cache_options options = {.struct_size = sizeof options, .backend = WS_BACKEND_CUDA};
    ws_kernel_cache *cache;
    assert_ok(ws_kernel_cache_create(NULL, &options, &cache));

    bool on_gpu = rig_info.backend == WS_BACKEND_CUDA;
    const char *targets[] = {strcmp(rig_info.target, "sm_75") ? "sm_75" : "sm_90", rig_info.target};
    for (size_t fits = 0; fits <= on_gpu; fits++) {
        ws_kernel_source binary = rig_source(VALUE_KERNEL);
        ws_kernel_source text = rig_source("#define VALUE 8\n" VALUE_KERNEL);
        ws_kernel_binary *built;
        binary.target = targets[fits];
        assert_ok(ws_kernel_cache_build(cache, &binary, NULL, &built));
        binary.code = built->code;
        binary.code_size = built->code_size;

        ws_embedded_kernel kernel = {"first", (const ws_kernel_source *[]){&binary, &text}, 2};
        ws_registry registry = {sizeof registry, WS_BACKEND_CUDA, &kernel, 1};
        ws_origin origin;
        assert_ok(ws_registry_add(&registry));
        assert_ok(ws_registry_add(&registry));
        int value = run_embedded("first", &origin);
        ws_registry_remove(&registry);

        assert_int_equal(value, fits ? 7 : 8);
        assert_int_equal(origin == WS_ORIGIN_BINARY, fits);
        assert_ptr_not_equal(ws_registry_find(WS_BACKEND_CUDA, "first"), &kernel);
        ws_kernel_binary_free(built);
    }
    ws_kernel_cache_release(cache);
}

TEST(a_malformed_registry_is_refused)
{
    ws_embedded_kernel kernel = {"empty", (const ws_kernel_source *[]){NULL}, 1};
    ws_registry registry = {sizeof registry, WS_BACKEND_CUDA, &kernel, 1};
    assert_fails(ws_registry_add(&registry), WS_INVALID, "form 0 of empty");
    registry.backend = 0;
    assert_fails(ws_registry_add(&registry), WS_INVALID, "`backend` is 0");
}

static int run_group(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(embedded_kernels_bring_their_headers_and_defines),
        rig_test(a_binary_goes_first_and_the_source_if_it_does_not_fit),
        rig_test(a_malformed_registry_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + run_lux_group();
}

int main(void)
{
    return rig_on_each_device(run_group);
}
