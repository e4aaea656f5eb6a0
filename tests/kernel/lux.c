#include "kernel/lux.h"

#include <lux/gpu/kernel_loader.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/rig.h"

LUX_DECLARE_KERNEL(seven, LUX_KERNEL_LANG_CUDA)
LUX_DEFINE_KERNEL(seven, VALUE_KERNEL)

static int run_and_destroy(LuxKernel *kernel)
{
    assert_that(kernel, "no kernel: %s", ws_last_error());
    int value = rig_run(ws_kernel_of_lux(kernel));
    lux_kernel_destroy(kernel);
    return value;
}

static LuxKernelSource source_of(const LuxEmbeddedKernel *kernel)
{
    assert_that(kernel, "the kernel is not in the registry");
    return (LuxKernelSource){LUX_KERNEL_SOURCE_EMBEDDED,
                             kernel->lang,
                             kernel->source,
                             kernel->source_len,
                             kernel->binary,
                             kernel->binary_len,
                             kernel->entry_point,
                             NULL};
}

TEST(every_function_accepts_null)
{
    size_t count = 1, bytes = 1;
    LuxKernelCache *cache = lux_kernel_cache_create();
    lux_kernel_cache_put(NULL, NULL, NULL);
    lux_kernel_cache_put(cache, NULL, (LuxKernel *)&count);
    lux_kernel_cache_clear(NULL);
    lux_kernel_cache_destroy(NULL);
    lux_kernel_destroy(NULL);
    lux_kernel_cache_stats(cache, NULL, NULL);
    lux_kernel_cache_stats(NULL, &count, &bytes);
    assert_int_equal(count + bytes, 0);

    assert_null(lux_kernel_cache_get(NULL, &(LuxKernelVariant){0}));
    assert_null(lux_kernel_cache_get(cache, NULL));
    assert_null(lux_kernel_registry_get(NULL));
    assert_null(lux_kernel_registry_find(NULL, "first"));
    assert_null(lux_kernel_registry_find(lux_kernel_registry_get("cuda"), NULL));
    assert_null(lux_kernel_compile(NULL, NULL));
    assert_null(lux_kernel_load_binary(NULL, NULL, 0, NULL));
    assert_null(lux_kernel_entry_point(NULL));
    lux_kernel_cache_destroy(cache);
}

TEST(the_cache_keys_on_every_field_and_owns_nothing)
{
    char name[] = "a";
    LuxKernelVariant variants[] = {{name, 0, 0, 0}, {"", 0, 0, 0},  {NULL, 0, 0, 0},
                                   {"a", 1, 0, 0},  {"a", 0, 1, 0}, {"a", 0, 0, 1}};
    LuxKernelCache *cache = lux_kernel_cache_create();
    for (uintptr_t at = 0; at < COUNT_OF(variants); at++)
        lux_kernel_cache_put(cache, &variants[at], (LuxKernel *)(at + 1));
    name[0] = 'b';
    variants[0].name = "a";
    for (uintptr_t at = 0; at < COUNT_OF(variants); at++)
        assert_ptr_equal(lux_kernel_cache_get(cache, &variants[at]), at + 1);

    LuxKernelSource source =
        source_of(lux_kernel_registry_find(lux_kernel_registry_get("cuda"), "first"));
    LuxKernel *kernel = lux_kernel_compile(rig_device, &source);
    ws_kernel_info info = {.struct_size = sizeof info};
    size_t count, bytes;
    assert_ok(ws_kernel_get_info(ws_kernel_of_lux(kernel), &info));
    lux_kernel_cache_put(cache, &variants[0], kernel);
    lux_kernel_cache_stats(cache, &count, &bytes);
    assert_int_equal(count, COUNT_OF(variants));
    assert_int_equal(bytes, info.code_bytes);

    lux_kernel_cache_clear(cache);
    assert_null(lux_kernel_cache_get(cache, &variants[0]));
    lux_kernel_cache_put(cache, &variants[0], kernel);
    assert_string_equal(lux_kernel_entry_point(kernel), "first");
    assert_int_equal(run_and_destroy(kernel), 101);
    lux_kernel_cache_stats(cache, &count, &bytes);
    assert_true(count == 1 && bytes == 0);
    lux_kernel_cache_destroy(cache);
}

TEST(registries_go_by_back_end)
{
    const LuxKernelRegistry *cuda = lux_kernel_registry_get("cuda");
    assert_ptr_equal(cuda, lux_kernel_registry_get("cuda"));
    assert_string_equal(cuda->backend, "cuda");
    assert_int_equal(cuda->count, 3);
    assert_ptr_equal(lux_kernel_registry_find(cuda, "numbers"), &cuda->kernels[0]);
    assert_null(lux_kernel_registry_find(cuda, "twice"));
    assert_int_equal(lux_kernel_registry_get("webgpu")->kernels[0].lang, LUX_KERNEL_LANG_WGSL);
    assert_string_equal(lux_kernel_registry_get("webgpu")->kernels[0].entry_point, "twice");
    assert_int_equal(lux_kernel_registry_get("metal")->count, 0);
    assert_null(lux_kernel_registry_get("opencl"));
}

TEST(text_and_files_compile_with_their_options)
{
    const LuxEmbeddedKernel kernels[] = {LUX_KERNEL_ENTRY(seven, "put", LUX_KERNEL_LANG_CUDA)};
    LuxKernelRegistry own = {"cuda", kernels, 1};
    LuxKernelSource source = source_of(lux_kernel_registry_find(&own, "seven"));
    source.binary = "not a binary";
    source.binary_len = 4;
    assert_int_equal(run_and_destroy(lux_kernel_compile(NULL, &source)), 7);

    rig_write("two words/value.h", "#define VALUE (BASE + 1)\n");
    rig_write("kernel.txt", "#include <value.h>\n" VALUE_KERNEL);
    source = (LuxKernelSource){LUX_KERNEL_SOURCE_FILE, LUX_KERNEL_LANG_CUDA, "kernel.txt",
                               .entry_point = "put", .compile_opts = " -DBASE=40\t-I'two words' "};
    assert_int_equal(run_and_destroy(lux_kernel_compile(rig_device, &source)), 41);

    source.source = "absent.cu";
    assert_null(lux_kernel_compile(rig_device, &source));
    assert_has(ws_last_error(), "absent.cu");
}

TEST(a_binary_loads)
{
    rig_need_gpu();
    const ws_kernel_binary *cubin = rig_binary();
    LuxEmbeddedKernel kernel =
        LUX_KERNEL_ENTRY_BINARY(seven, "put", LUX_KERNEL_LANG_CUDA, cubin->code, cubin->code_size);
    LuxKernelSource source = source_of(&kernel);
    source.type = LUX_KERNEL_SOURCE_BINARY;
    assert_int_equal(run_and_destroy(lux_kernel_compile(rig_device, &source)), 7);
    assert_int_equal(
        run_and_destroy(lux_kernel_load_binary(NULL, cubin->code, cubin->code_size, "put")), 7);
    assert_null(lux_kernel_load_binary(rig_device, cubin->code, cubin->code_size / 2, "put"));
}

TEST(ptx_passes_over_its_options)
{
    rig_need_gpu();
    const char *ptx = ".version 7.0\n.target sm_75\n.address_size 64\n"
                      ".visible .entry put(.param .u64 out) {\n"
                      "    .reg .u64 %at;\n"
                      "    ld.param.u64 %at, [out];\n"
                      "    st.u32 [%at], 9;\n"
                      "    ret;\n"
                      "}\n";
    LuxKernelSource source = {LUX_KERNEL_SOURCE_EMBEDDED, LUX_KERNEL_LANG_PTX, ptx,
                              .entry_point = "put", .compile_opts = "-O3 -DUNUSED"};
    assert_int_equal(run_and_destroy(lux_kernel_compile(rig_device, &source)), 9);
}

int run_lux_group(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(every_function_accepts_null),
        rig_test(the_cache_keys_on_every_field_and_owns_nothing),
        rig_test(registries_go_by_back_end),
        rig_test(text_and_files_compile_with_their_options),
        rig_test(a_binary_loads),
        rig_test(ptx_passes_over_its_options),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
