/* Opening a device, and running a kernel that came through the cache, or through Lux. */
#include <lux/gpu/kernel_loader.h>
#include <stdio.h>

#include "faults/scenario.h"
#include "support/backend_calls.h"

static ws_status run_kernel(ws_kernel *kernel, int wanted)
{
    OWNED(stream) stream = NULL;
    OWNED(buffer) out = NULL;
    int value = 0;
    STEP(ws_stream_create(ws_kernel_device(kernel), NULL, &stream));
    STEP(ws_buffer_create(ws_kernel_device(kernel), sizeof value, NULL, &out));
    STEP(ws_stream_launch(stream, kernel, LAUNCH(1, 1, ws_arg_write(out))));
    TRY(ws_stream_synchronize(stream));
    STEP(ws_buffer_read(out, 0, &value, sizeof value));
    EXPECT(value == wanted);
    return WS_OK;
}

static void write_kernel(void)
{
    write_text("value.cu", "#include \"value.h\"\n#include \"base.h\"\n"
                           "__global__ void constant_value(int *out) { *out = BASE + STEP; }\n");
}

/* The source of a kernel that writes 101 or 102. In CUDA C, only a header's content differs. */
static ws_kernel_source source_of_version(int version)
{
    static const char *const defines[] = {"VALUE=101", "VALUE=102"};
    static const ws_header base = {"base.h", "#define BASE 100\n"};
    static char path[TEST_PATH_BYTES];
    ws_kernel_source source = source_of_kernel("constant_value");
    if (suite_binds()) {
        source.defines = &defines[version - 1];
        source.define_count = 1;
        return source;
    }

    write_text("value.h", version == 1 ? "#define STEP 1\n" : "#define STEP 2\n");
    snprintf(path, sizeof path, "%s", path_of("value.cu"));
    source.path = path;
    source.headers = &base;
    source.header_count = 1;
    return source;
}

static ws_status create_cache(ws_device *device, ws_kernel_cache **cache)
{
    ws_store_options disk = {.struct_size = sizeof disk, .path = path_of("store")};
    ws_kernel_cache_options options = {.struct_size = sizeof options, .disk = &disk};
    return ws_kernel_cache_create(device, &options, cache);
}

static ws_status load_and_run(ws_kernel_cache *cache, int version, ws_origin *origin)
{
    OWNED(kernel) kernel = NULL;
    ws_kernel_source source = source_of_version(version);
    ws_load_report report = {.struct_size = sizeof report};
    STEP(ws_kernel_cache_load(cache, &source, &report, &kernel));
    STEP(run_kernel(kernel, 100 + version));
    *origin = report.origin;
    return WS_OK;
}

static ws_status load_in_background(ws_kernel_cache *cache, ws_kernel **kernel)
{
    OWNED(kernel_job) job = NULL;
    ws_kernel_source source = source_of_version(2);
    STEP(ws_kernel_job_start(cache, &source, &job));
    return ws_kernel_job_wait(job, WS_FOREVER, NULL, kernel);
}

static ws_status run_through_cache(void)
{
    OWNED(device) device = NULL;
    OWNED(kernel_cache) first = NULL;
    OWNED(kernel_cache) second = NULL;
    ws_origin origin;
    STEP(ws_device_open(suite.name, &device));
    STEP(create_cache(device, &first));
    WS_TRY(load_and_run(first, 1, &origin));
    note_read(origin == WS_ORIGIN_DISK);

    /* As another process would. Not every driver has pipelines to save. */
    STEP(create_cache(device, &second));
    WS_TRY(load_and_run(second, 1, &origin));
    EXPECT(origin == WS_ORIGIN_DISK || may_have_failed() || suite_binds());

    OWNED(kernel) edited = NULL;
    ws_variant variant = {.name = "edited"};
    STEP(load_in_background(second, &edited));
    STEP(ws_kernel_cache_put_variant(second, &variant, edited));
    OWNED(kernel) named = ws_kernel_cache_get_variant(second, &variant);
    EXPECT(named == edited);
    STEP(run_kernel(edited, 102));
    return WS_OK;
}

const scenario kernel_cache_scenario = {"kernel cache", run_through_cache, .prepare = write_kernel};

static void expose_compiler(void)
{
    need_cuda_c("compiler of the library's");
    backend_exposes_compiler = true;
}

static void hide_compiler(void)
{
    backend_exposes_compiler = false;
}

static ws_status run_compiler(void)
{
    OWNED(kernel_cache) cache = NULL;
    ws_origin origin;
    ws_kernel_cache_options options = {.struct_size = sizeof options,
                                       .flags = WS_KERNEL_CACHE_NO_DISK};
    STEP(ws_kernel_cache_create(suite.device, &options, &cache));
    return load_and_run(cache, 1, &origin);
}

const scenario compiler_scenario = {"compiler",    run_compiler, expose_compiler,
                                    hide_compiler, write_kernel, .is_slow = true};

static void drop_lux_kernel(LuxKernel **kernel)
{
    lux_kernel_destroy(*kernel);
}

static void drop_lux_cache(LuxKernelCache **cache)
{
    lux_kernel_cache_destroy(*cache);
}

/* Lux has no statuses, so the planned one stands in, and only the message is judged. */
static ws_status compile_with_lux(ws_device *device, LuxKernel **kernel)
{
    static const LuxKernelLanguage languages[] = {[WS_BACKEND_CPU] = LUX_KERNEL_LANG_CUDA,
                                                  [WS_BACKEND_CUDA] = LUX_KERNEL_LANG_CUDA,
                                                  [WS_BACKEND_VULKAN] = LUX_KERNEL_LANG_SPIRV,
                                                  [WS_BACKEND_WEBGPU] = LUX_KERNEL_LANG_WGSL,
                                                  [WS_BACKEND_METAL] = LUX_KERNEL_LANG_METAL};
    LuxKernelSource source = {.type = LUX_KERNEL_SOURCE_FILE,
                              .lang = languages[suite.info.backend],
                              .source = source_of_kernel("constant_value").path,
                              .entry_point = "constant_value",
                              .compile_opts = "-DVALUE=21"};
    *kernel = lux_kernel_compile(device, &source);
    return *kernel ? WS_OK : planned_status();
}

static ws_status run_through_lux(void)
{
    OWNED(device) device = NULL;
    __attribute__((cleanup(drop_lux_kernel))) LuxKernel *kernel = NULL;
    STEP(ws_device_open(suite.name, &device));
    STEP(compile_with_lux(device, &kernel));
    EXPECT(strcmp(lux_kernel_entry_point(kernel), "constant_value") == 0);

    __attribute__((cleanup(drop_lux_cache))) LuxKernelCache *cache = lux_kernel_cache_create();
    for (uint32_t dtype = 0; dtype < 20; dtype++) {
        LuxKernelVariant variant = {.name = "value", .dtype = dtype};
        lux_kernel_cache_put(cache, &variant, kernel);
        LuxKernel *got = lux_kernel_cache_get(cache, &variant);
        EXPECT(got == kernel || (!got && may_have_failed()));
    }
    STEP(run_kernel(ws_kernel_of_lux(kernel), 21));
    return WS_OK;
}

const scenario lux_scenario = {.name = "Lux", .run = run_through_lux};
