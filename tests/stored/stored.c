/* A cache folder that an earlier release wrote still serves every kind of entry. Never change a
 * sample. For a new version of a format, add one: `test_stored FOLDER` writes it. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "support/process.h"

#define FIXTURES "tests/stored/fixtures/"

static const char *const samples[] = {FIXTURES "cache-1"};

/* If x1 then not x2, and otherwise x2 or x3. Two branches leave a variable out. */
static const char circuit_text[] =
    "o 1 0\no 2 0\nt 3 0\n2 3 2 0\n2 3 -2 3 0\n1 3 1 -2 0\n1 2 -1 0\n";

static bool is_writing;
static char folder[TEST_PATH_BYTES];
static const ws_store_options disk = {.struct_size = sizeof disk, .path = folder};
static ws_store *store;
static ws_device *cpu;

static const ws_kernel_source sum_source = {.struct_size = sizeof sum_source,
                                            .path = FIXTURES "sum.cu",
                                            .entry = "sum",
                                            .defines = (const char *const[]){"EXTRA=7"},
                                            .define_count = 1};

#define assert_near(got, wanted)                                                                   \
    assert_that(fabs((got) - (wanted)) < 1e-12, "%s is %.17g, not %.17g", #got, got, wanted)

static ws_kernel_cache *open_cache(ws_device *device, ws_backend backend)
{
    ws_kernel_cache_options options = {
        .struct_size = sizeof options, .disk = &disk, .backend = backend};
    ws_kernel_cache *cache;
    if (ws_kernel_cache_create(device, &options, &cache) == WS_UNAVAILABLE)
        test_skip(ws_last_error());
    assert_non_null(cache);
    return cache;
}

TEST(blob_is_whole)
{
    static const char text[] = "kept";
    ws_key key = ws_key_of("a key", strlen("a key"));
    if (is_writing)
        assert_ok(ws_store_put(store, key, "a label", text, sizeof text));

    void *data;
    size_t size;
    assert_ok(ws_store_get(store, key, &data, &size));
    assert_int_equal(size, sizeof text);
    assert_string_equal(data, text);
    ws_store_free(data);

    ws_store_stats stats = {.struct_size = sizeof stats};
    assert_ok(ws_store_verify(store, &stats));
    assert_int_equal(stats.damaged_entries, 0);
}

TEST(cpu_kernel_runs_without_a_compiler)
{
    ws_device_info info = {.struct_size = sizeof info};
    assert_ok(ws_device_get_info(cpu, &info));
    if (strcmp(info.target, "x86_64-avx2") != 0)
        test_skip("the sample is for x86-64 with AVX2");

    ws_kernel_cache *cache = open_cache(cpu, 0);
    ws_kernel *kernel;
    ws_stream *stream;
    ws_buffer *out;
    int sums[2];
    assert_ok(ws_kernel_cache_load(cache, &sum_source, NULL, &kernel));
    assert_ok(ws_stream_create(cpu, NULL, &stream));
    assert_ok(ws_buffer_create(cpu, sizeof sums, NULL, &out));

    ws_arg args[] = {ws_arg_write(out), ws_arg_i32(10)};
    ws_launch launch = {
        .struct_size = sizeof launch, .grid.x = 2, .block.x = 64, .args = args, .arg_count = 2};
    assert_ok(ws_stream_launch(stream, kernel, &launch));
    assert_ok(ws_stream_synchronize(stream));
    assert_ok(ws_buffer_read(out, 0, sums, sizeof sums));
    assert_int_equal(sums[0], 63 * 32 * 10 * 3 + 507);
    assert_int_equal(sums[1], sums[0] + 1);

    ws_buffer_release(out);
    ws_stream_release(stream);
    ws_kernel_release(kernel);
    ws_kernel_cache_release(cache);
}

TEST(cubin_is_served_without_a_compiler)
{
    ws_kernel_cache *cache = open_cache(NULL, WS_BACKEND_CUDA);
    ws_kernel_source source = sum_source;
    source.target = "sm_90";
    ws_kernel_binary *binary;
    assert_ok(ws_kernel_cache_build(cache, &source, NULL, &binary));
    assert_string_equal(binary->symbol, "_Z3sumPii");
    assert_int_equal(ws_language_of_code(binary->code, binary->code_size), WS_LANGUAGE_CUBIN);
    ws_kernel_binary_free(binary);
    ws_kernel_cache_release(cache);
}

static ws_circuit *parse_circuit(void)
{
    ws_circuit *circuit;
    assert_ok(ws_circuit_parse(circuit_text, strlen(circuit_text), NULL, &circuit));
    return circuit;
}

/* With these, Z is 0.1 * 0.8 + 0.9 * (0.2 + 0.8 * 0.7). */
static const double chances[] = {0.1, 0.2, 0.7};
static const double z = 0.764;

static ws_plan *restore_plan(ws_purpose purpose)
{
    ws_circuit *circuit = parse_circuit();
    ws_plan_options options = {.struct_size = sizeof options, .purpose = purpose, .store = store};
    ws_plan_info info = {.struct_size = sizeof info};
    ws_plan *plan;
    assert_ok(ws_plan_create(cpu, circuit, &options, &plan));
    assert_ok(ws_plan_get_info(plan, &info));
    assert_int_equal(info.from_store, !is_writing);
    ws_circuit_release(circuit);
    return plan;
}

TEST(lowered_circuits_give_log_z_and_gradients)
{
    double log_z, gradient[3];
    ws_host_evaluation evaluation = {.struct_size = sizeof evaluation,
                                     .rows = 1,
                                     .input = WS_INPUT_PROBABILITIES,
                                     .weights_true = chances,
                                     .log_z = &log_z};
    ws_plan *plan = restore_plan(WS_FOR_VALUES);
    assert_ok(ws_plan_evaluate_host(plan, &evaluation));
    assert_near(log_z, log(z));
    ws_plan_release(plan);

    evaluation.grad_true = gradient;
    plan = restore_plan(WS_FOR_GRADIENTS);
    assert_ok(ws_plan_evaluate_host(plan, &evaluation));
    assert_near(gradient[0], (0.8 - 0.76) / z);
    assert_near(gradient[1], (0.9 * 0.3 - 0.1) / z);
    assert_near(gradient[2], 0.9 * 0.8 / z);
    ws_plan_release(plan);
}

TEST(lowered_circuit_gives_the_most_probable_assignment)
{
    int8_t values[3];
    ws_host_assignment assignment = {.struct_size = sizeof assignment,
                                     .rows = 1,
                                     .input = WS_INPUT_PROBABILITIES,
                                     .weights_true = chances,
                                     .assignments = values};
    ws_plan *plan = restore_plan(WS_FOR_ASSIGNMENTS);
    assert_ok(ws_plan_most_probable_host(plan, &assignment));
    assert_memory_equal(values, ((int8_t[]){-1, -1, 1}), sizeof values);
    ws_plan_release(plan);
}

/* Gives Z with every weight 1, after marking `mask` as free if there is one. */
static double count_in_slot(uint64_t key, ws_smoothing smoothing, ws_buffer *mask)
{
    ws_circuit_cache_options options = {
        .struct_size = sizeof options, .smoothing = smoothing, .store = store, .name = "sample"};
    ws_circuit_cache *cache;
    ws_stream *stream;
    ws_cached handle;
    ws_claim outcome;
    assert_ok(ws_stream_create(cpu, NULL, &stream));
    assert_ok(ws_circuit_cache_create(cpu, &options, &cache));
    assert_ok(ws_circuit_cache_claim(cache, stream, key, &handle, &outcome));
    assert_int_equal(outcome, is_writing ? WS_CLAIM_EMPTY : WS_CLAIM_RESTORED);

    if (is_writing) {
        ws_circuit_options sizes = {.struct_size = sizeof sizes, .variables = 4};
        ws_circuit *circuit;
        assert_ok(ws_circuit_parse(circuit_text, strlen(circuit_text), &sizes, &circuit));
        assert_ok(ws_circuit_cache_store(cache, stream, handle, circuit));
        ws_circuit_release(circuit);
    }
    if (mask)
        assert_ok(ws_circuit_cache_set_free_mask(cache, stream, handle, mask));

    double log_z;
    ws_cached_evaluation evaluation = {.struct_size = sizeof evaluation};
    assert_ok(ws_buffer_wrap(cpu, &log_z, sizeof log_z, NULL, &evaluation.log_z));
    assert_ok(ws_circuit_cache_evaluate(cache, stream, handle, &evaluation));
    assert_ok(ws_stream_synchronize(stream));
    ws_buffer_release(evaluation.log_z);
    ws_circuit_cache_release(cache);
    ws_stream_release(stream);
    return exp(log_z);
}

TEST(circuit_cache_restores_its_slots)
{
    uint8_t fourth_is_free[] = {0, 0, 0, 0, 1};
    ws_buffer *mask;
    assert_ok(ws_buffer_wrap(cpu, fourth_is_free, sizeof fourth_is_free, NULL, &mask));
    double smoothed = count_in_slot(1, WS_SMOOTHING_ON, NULL);
    double as_written = count_in_slot(2, WS_SMOOTHING_OFF, mask);
    assert_near(smoothed, 10.0);
    assert_near(as_written, 6.0);
    ws_buffer_release(mask);
}

static int use_folder(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blob_is_whole),
        cmocka_unit_test(cpu_kernel_runs_without_a_compiler),
        cmocka_unit_test(cubin_is_served_without_a_compiler),
        cmocka_unit_test(lowered_circuits_give_log_z_and_gradients),
        cmocka_unit_test(lowered_circuit_gives_the_most_probable_assignment),
        cmocka_unit_test(circuit_cache_restores_its_slots),
    };
    assert_ok(ws_store_open(&disk, &store));
    assert_ok(ws_device_open("cpu", &cpu));
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    ws_device_release(cpu);
    ws_store_release(store);
    return failures;
}

int main(int count, char **words)
{
    is_writing = count == 2;
    if (is_writing) {
        strncpy(folder, words[1], sizeof folder - 1);
        return use_folder();
    }

    setenv("WARMSTART_CXX", "/absent", 1);
    setenv("WARMSTART_NVRTC", "/absent", 1);
    int failures = 0;
    for (size_t index = 0; index < COUNT_OF(samples); index++) {
        /* A copy is new, and private whatever the checkout's permissions are. */
        umask(S_IRWXG | S_IRWXO);
        test_process copy = {0};
        test_scratch_path(folder, strrchr(samples[index], '/') + 1);
        test_run(&copy, (const char *[]){"cp", "-R", samples[index], folder, NULL});
        assert_that(copy.status == 0, "%s", copy.err);
        failures += use_folder();
    }
    return failures;
}
