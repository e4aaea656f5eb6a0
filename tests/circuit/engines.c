#include "engines.h"

/* Each format and each kind of tile occurs once here, because every kernel costs a compile. */
static const engine CPU_ENGINES[] = {
    {"auto", WS_EXECUTOR_AUTO, {0}},
    {"baseline", WS_EXECUTOR_VECTOR, {.vectors = WS_VECTORS_BASELINE}},
    {"avx2", WS_EXECUTOR_VECTOR, {.vectors = WS_VECTORS_AVX2}},
    {"shared, plain",
     WS_EXECUTOR_SHARED,
     {WS_FORMAT_PLAIN, .tile_rows = 4, .threads = 64, .thread_rows = 2}},
    {"global, split", WS_EXECUTOR_GLOBAL, {WS_FORMAT_SPLIT, .tile_rows = 8, .threads = 64}},
    {"flow, packed",
     WS_EXECUTOR_LEVELS,
     {WS_FORMAT_PACKED, .tile_rows = 2, .threads = 32, .flows = WS_SWITCH_ON}},
    {"levels, packed",
     WS_EXECUTOR_LEVELS,
     {WS_FORMAT_PACKED, .tile_rows = 8, .thread_rows = 2, .flows = WS_SWITCH_OFF}},
    {0},
};

static const engine CUDA_ENGINES[] = {
    {"auto", WS_EXECUTOR_AUTO, {0}},
    {"shared, plain",
     WS_EXECUTOR_SHARED,
     {WS_FORMAT_PLAIN, .tile_rows = 4, .threads = 64, .thread_rows = 2}},
    {"shared, packed", WS_EXECUTOR_SHARED, {WS_FORMAT_PACKED, .tile_rows = 1, .threads = 1024}},
    {"shared, split", WS_EXECUTOR_SHARED, {WS_FORMAT_SPLIT, .tile_rows = 2, .threads = 256}},
    {"global, packed",
     WS_EXECUTOR_GLOBAL,
     {WS_FORMAT_PACKED, .tile_rows = 2, .threads = 512, .thread_rows = 2}},
    {"global, split", WS_EXECUTOR_GLOBAL, {WS_FORMAT_SPLIT, .tile_rows = 32, .threads = 256}},
    {"flow, packed", WS_EXECUTOR_LEVELS, {WS_FORMAT_PACKED, .tile_rows = 2, .flows = WS_SWITCH_ON}},
    {"levels, packed",
     WS_EXECUTOR_LEVELS,
     {WS_FORMAT_PACKED, .tile_rows = 32, .thread_rows = 2, .flows = WS_SWITCH_OFF}},
    {"levels, split", WS_EXECUTOR_LEVELS, {WS_FORMAT_SPLIT, .tile_rows = 1}},
    {0},
};

static const engine VULKAN_ENGINES[] = {
    {"auto", WS_EXECUTOR_AUTO, {0}},
    {"shared, plain", WS_EXECUTOR_SHARED, {WS_FORMAT_PLAIN, .tile_rows = 4, .threads = 64}},
    {"shared, packed", WS_EXECUTOR_SHARED, {WS_FORMAT_PACKED, .tile_rows = 1, .threads = 1024}},
    {"global, packed", WS_EXECUTOR_GLOBAL, {.format = WS_FORMAT_PACKED}},
    {"global, split", WS_EXECUTOR_GLOBAL, {WS_FORMAT_SPLIT, .tile_rows = 32, .threads = 256}},
    {"levels, packed", WS_EXECUTOR_LEVELS, {WS_FORMAT_PACKED, .tile_rows = 32}},
    {"levels, split", WS_EXECUTOR_LEVELS, {WS_FORMAT_SPLIT, .tile_rows = 1}},
    {0},
};

/* For a Vulkan device on the host's processor. */
static const engine SOFTWARE_ENGINES[] = {
    {"auto", WS_EXECUTOR_AUTO, {0}},
    {"global, split", WS_EXECUTOR_GLOBAL, {WS_FORMAT_SPLIT, .tile_rows = 32}},
    {"levels, packed", WS_EXECUTOR_LEVELS, {WS_FORMAT_PACKED, .tile_rows = 8}},
    {0},
};

const engine COMPACT_ENGINE = {
    "levels, compact", WS_EXECUTOR_LEVELS, {WS_FORMAT_COMPACT, .tile_rows = 8, .threads = 32}};

ws_device *test_device;
ws_device_info test_device_info;
const engine *test_engines;

static const struct CMUnitTest *group;
static size_t group_size;

bool is_emulated(const engine *how)
{
    return (test_engines == SOFTWARE_ENGINES && how != test_engines) ||
           (test_engines == CPU_ENGINES && how->executor > WS_EXECUTOR_VECTOR);
}

ws_plan *try_plan(const engine *how, ws_circuit *circuit, ws_plan_options options)
{
    options.struct_size = sizeof options;
    options.executor = how->executor;

    ws_plan *plan = NULL;
    ws_status status = ws_plan_create_tuned(test_device, circuit, &options, how->tuning, &plan);
    bool may_refuse = how->executor == WS_EXECUTOR_SHARED || how->tuning.vectors == WS_VECTORS_AVX2;
    assert_that(status == WS_OK || (status == WS_UNSUPPORTED && may_refuse), "%s: %s", how->name,
                ws_last_error());
    return plan;
}

ws_circuit *parse_circuit(const char *text, uint32_t variables)
{
    ws_circuit_options options = {.struct_size = sizeof options, .variables = variables};
    ws_circuit *circuit;
    assert_ok(ws_circuit_parse(text, strlen(text), &options, &circuit));
    return circuit;
}

static int run_on(const char *name)
{
    test_device_info.struct_size = sizeof test_device_info;
    if (ws_device_open(name, &test_device) != WS_OK ||
        ws_device_get_info(test_device, &test_device_info) != WS_OK) {
        print_error("%s\n", ws_last_error());
        return 1;
    }

    ws_backend backend = test_device_info.backend;
    test_engines = backend == WS_BACKEND_CPU    ? CPU_ENGINES
                   : backend == WS_BACKEND_CUDA ? CUDA_ENGINES
                                                : VULKAN_ENGINES;
    if (test_device_info.features & WS_FEATURE_SOFTWARE)
        test_engines = SOFTWARE_ENGINES;
    int failures = _cmocka_run_group_tests(name, group, group_size, NULL, NULL);
    ws_device_release(test_device);
    return failures;
}

int run_tests_on_devices(uint32_t languages, const struct CMUnitTest *tests, size_t count)
{
    group = tests;
    group_size = count;
    return test_each_device_of(languages, run_on) != 0;
}

bool is_close(double got, double wanted, double tolerance, double scale)
{
    if (!isfinite(wanted))
        return isnan(wanted) ? isnan(got) : got == wanted;
    return fabs(got - wanted) <= tolerance * fmax(scale, fabs(wanted));
}
