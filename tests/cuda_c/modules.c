/* The compiler and the loader of the CPU back end, below the kernel cache. */
#include <fenv.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backend/cpu/cuda_c/cuda_c.h"
#include "backend/cpu/cuda_c/sanitizer.h"
#include "base/hash.h"
#include "support/process.h"

static const char counting_code[] =
    "#include \"tests/cuda_c/kernels/report.h\"\n"
    "#include <math_constants.h>\n"
    "namespace a::bc { __device__ int count = 5; }\n"
    "__constant__ const int fixed[2] = {1, 2}; __device__ int rounded_up = -1;\n"
    "extern __shared__ char bytes[];\n"
    "__global__ void k(int at) { bytes[at] = 1; extern __shared__ char same[];\n"
    "a::bc::count += same[0] * fixed[at > 0]; rounded_up = same[0] + 1e-20f > 1; }\n";

static ws_compile_result counting;

static ws_status compile(const char *code, ws_compile_result *result)
{
    const char *const here = ".";
    ws_kernel_source source = {.code = code,
                               .code_size = strlen(code),
                               .name = "k.cu",
                               .entry = "k",
                               .include_dirs = &here,
                               .include_dir_count = 1};
    return ws_cuda_c_compiler.compile(&(ws_compile_request){.source = &source, .target = "cpu"},
                                      result);
}

static ws_cuda_c_module *load_counting(void)
{
    ws_cuda_c_module *module;
    if (!counting.image.count)
        assert_ok(compile(counting_code, &counting));
    assert_ok(ws_cuda_c_load(counting.image.items, counting.image.count, &module));
    return module;
}

/* Writes the byte `at` of 100 bytes of dynamic shared memory. */
static void run_counting(ws_cuda_c_module *module, int at)
{
    const ws_cuda_c_function *function;
    ws_block block = {.grid = {1, 1, 1}, .size = {3, 1, 1}, .shared_bytes = 100};
    assert_ok(ws_cuda_c_find_function(module, counting.symbol.items, &function));
    assert_ok(ws_cuda_c_run_block(function, &block, (void *[]){&at}));
}

static int *find_integers(ws_cuda_c_module *module, const char *name)
{
    void *address;
    size_t size;
    assert_ok(ws_cuda_c_find_global(module, name, &address, &size));
    return address;
}

TEST(each_load_has_its_own_globals)
{
    ws_cuda_c_module *first = load_counting(), *second = load_counting();
    run_counting(first, 0);
    assert_int_equal(*find_integers(first, "a::bc::count"), 8);
    assert_int_equal(*find_integers(second, "a::bc::count"), 5);

    ws_cuda_c_unload(first);
    first = load_counting();
    assert_int_equal(*find_integers(first, "a::bc::count"), 5);

    void *address;
    size_t size;
    assert_fails(ws_cuda_c_find_global(first, "a::bc", &address, &size), WS_NOT_FOUND, "a::bc");
    ws_cuda_c_unload(first);
    ws_cuda_c_unload(second);
}

TEST(writing_a_const_global_does_not_crash)
{
    ws_cuda_c_module *module = load_counting();
    volatile int *fixed = find_integers(module, "fixed");
    fixed[1] += 5;
    assert_int_equal(fixed[1], 7);
    run_counting(module, 0);
    ws_cuda_c_unload(module);
}

TEST(dynamic_shared_memory_is_not_counted_as_static)
{
    ws_cuda_c_module *module = load_counting();
    const ws_cuda_c_function *function;
    ws_function_facts facts;
    assert_ok(ws_cuda_c_find_function(module, counting.symbol.items, &function));
    ws_cuda_c_describe(function, &facts);
    assert_int_equal(facts.static_shared_bytes, 0);
    ws_cuda_c_unload(module);
}

TEST(kernels_round_to_nearest_whatever_the_caller_does)
{
    ws_cuda_c_module *module = load_counting();
    assert_int_equal(fesetround(FE_UPWARD), 0);
    run_counting(module, 0);

    volatile float one = 1, sum = one + 1e-20F;
    assert_int_equal(fesetround(FE_TONEAREST), 0);
    assert_true(sum > 1);
    assert_int_equal(*find_integers(module, "rounded_up"), 0);
    ws_cuda_c_unload(module);
}

TEST(included_headers_are_reported)
{
    const char included[] = "./tests/cuda_c/kernels/report.h", own[] = "math_constants.h";
    ws_cuda_c_unload(load_counting());
    assert_true(counting.lists_included);
    assert_int_equal(counting.included.count, sizeof included);
    assert_string_equal(counting.included.items, included);
    assert_int_equal(counting.own_included.count, sizeof own);
    assert_string_equal(counting.own_included.items, own);
}

TEST(damaged_images_are_refused)
{
    ws_cuda_c_unload(load_counting());
    ws_cuda_c_module *module;
    char *image = counting.image.items;
    for (size_t at = 0; at < counting.image.count; at += 1 + at / 8) {
        assert_fails(ws_cuda_c_load(image, at, &module), WS_BAD_INPUT, "bytes");
        image[at] ^= 1;
        assert_fails(ws_cuda_c_load(image, counting.image.count, &module), WS_BAD_INPUT, "damaged");
        image[at] ^= 1;
        assert_null(module);
    }
}

TEST(image_of_another_version_is_refused)
{
    ws_cuda_c_unload(load_counting());
    size_t sealed = counting.image.count - sizeof(ws_key);
    ws_text image = {0};
    assert_ok(ws_text_append(&image, counting.image.items, sealed));
    image.items[sealed - sizeof(uint64_t)]++;
    ws_key digest = ws_key_of(image.items, sealed);
    assert_ok(ws_text_append(&image, &digest, sizeof digest));

    ws_cuda_c_module *module;
    assert_fails(ws_cuda_c_load(image.items, image.count, &module), WS_UNSUPPORTED, "release");
    ws_text_free(&image);
}

TEST(compiling_works_where_children_are_ignored)
{
    ws_compile_result good = {0}, bad = {0};
    signal(SIGCHLD, SIG_IGN);
    ws_status first = compile("\xef\xbb\xbf__global__ void k()\r\n{\r\n} // \\", &good);
    ws_status second = compile("__global__ void k() { misspelt(); }", &bad);
    signal(SIGCHLD, SIG_DFL);

    assert_int_equal(first, WS_OK);
    assert_fails(second, WS_COMPILE_ERROR, "misspelt");
    ws_compile_result_free(&good);
    ws_compile_result_free(&bad);
}

static char *set_variable(const char *name, const char *value)
{
    const char *before = getenv(name);
    char *saved = before ? strdup(before) : NULL;
    setenv(name, value, 1);
    return saved;
}

static void restore_variable(const char *name, char *saved)
{
    if (saved)
        setenv(name, saved, 1);
    else
        unsetenv(name);
    free(saved);
}

TEST(compiling_leaves_no_files)
{
    char folder[TEST_PATH_BYTES];
    test_scratch_path(folder, "temporary files");
    assert_int_equal(mkdir(folder, S_IRWXU), 0);

    char *saved = set_variable("TMPDIR", folder);
    ws_compile_result good = {0}, bad = {0}, homeless = {0};
    assert_ok(compile("__global__ void k() {}", &good));
    assert_fails(compile("#error stop", &bad), WS_COMPILE_ERROR, "k.cu:1");
    assert_int_equal(good.included.count, 0);
    assert_int_equal(rmdir(folder), 0);
    assert_fails(compile("", &homeless), WS_IO_ERROR, folder);
    restore_variable("TMPDIR", saved);

    ws_compile_result_free(&good);
    ws_compile_result_free(&bad);
    ws_compile_result_free(&homeless);
}

/* These files cannot be run, which shows that `identify` does not try. */
static ws_key identity_with_compiler(const char *path, const char *content)
{
    ws_key identity;
    test_write_file(path, content, strlen(content));
    assert_int_equal(chmod(path, S_IRWXU), 0);
    assert_ok(ws_cuda_c_compiler.identify(&identity));
    return identity;
}

TEST(identity_follows_the_compiler)
{
    char path[TEST_PATH_BYTES];
    test_scratch_path(path, "compiler");
    char *saved = set_variable("WARMSTART_CXX", path);

    ws_key first;
    assert_fails(ws_cuda_c_compiler.identify(&first), WS_UNAVAILABLE, path);
    first = identity_with_compiler(path, "one build");
    assert_false(ws_key_equal(first, identity_with_compiler(path, "two build")));
    assert_true(ws_key_equal(first, identity_with_compiler(path, "one build")));

    ws_compile_result result = {0};
    assert_fails(compile("", &result), WS_UNAVAILABLE, "cannot run the C++ compiler");
    ws_compile_result_free(&result);
    restore_variable("WARMSTART_CXX", saved);
}

TEST(sanitizer_sees_past_the_end_of_shared_memory)
{
    if (!WS_ADDRESS_SANITIZER)
        test_skip("this build has no address sanitizer");

    test_process inside = {0}, outside = {0};
    test_run(&inside, (const char *[]){"/proc/self/exe", "99", NULL});
    assert_int_equal(inside.status, 0);
    test_run(&outside, (const char *[]){"/proc/self/exe", "100", NULL});
    assert_that(outside.status != 0 && strstr(outside.err, "AddressSanitizer") &&
                    strstr(outside.err, "k.cu:6"),
                "no report with the kernel's line: %s", outside.err);
}

int main(int argument_count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_load_has_its_own_globals),
        cmocka_unit_test(writing_a_const_global_does_not_crash),
        cmocka_unit_test(dynamic_shared_memory_is_not_counted_as_static),
        cmocka_unit_test(kernels_round_to_nearest_whatever_the_caller_does),
        cmocka_unit_test(included_headers_are_reported),
        cmocka_unit_test(damaged_images_are_refused),
        cmocka_unit_test(image_of_another_version_is_refused),
        cmocka_unit_test(compiling_works_where_children_are_ignored),
        cmocka_unit_test(compiling_leaves_no_files),
        cmocka_unit_test(identity_follows_the_compiler),
        cmocka_unit_test(sanitizer_sees_past_the_end_of_shared_memory),
    };

    int failures = 0;
    if (argument_count == 2) {
        ws_cuda_c_module *module = load_counting();
        run_counting(module, (int)strtol(arguments[1], NULL, 10));
        ws_cuda_c_unload(module);
    } else {
        failures = cmocka_run_group_tests(tests, NULL, NULL);
    }
    ws_compile_result_free(&counting);
    return failures != 0;
}
