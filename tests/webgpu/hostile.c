/* WGSL that ends a process which hands it straight to wgpu-native. */
#include <pthread.h>
#include <signal.h>

#include "webgpu/fixture.h"

/* A text with `middle` many times over. It lasts as long as the test. */
static const char *repeat(const char *start, const char *middle, size_t times, const char *end)
{
    size_t size = strlen(start) + strlen(middle) * times + strlen(end);
    char *text = ws_buffer_host(new_pinned_ints(size / sizeof(int) + 1));
    char *at = stpcpy(text, start);
    while (times--)
        at = stpcpy(at, middle);
    stpcpy(at, end);
    return text;
}

TEST(nesting_that_overflows_the_stack_is_an_error)
{
    assert_refused(repeat(OUT MAIN "{ out[0] = 1", " + out[1]", 100000, "; }"), NULL,
                   WS_COMPILE_ERROR, "nests too deeply");
    assert_refused(repeat(OUT MAIN "{ out[0] = ", "(", 100000, "1; }"), NULL, WS_COMPILE_ERROR,
                   "recursion limit");
    assert_writes(new_kernel("constant_value"), 7);
}

TEST(a_panic_is_an_error_with_its_text)
{
    assert_refused(OUT "fn clear(place: ptr<function, i32>) { *place = 0; }\n" MAIN
                       "{ var all: array<i32, 3>; clear(&all[out[0]]); }",
                   NULL, WS_COMPILE_ERROR, "panicked at");
    assert_refused(OUT MAIN
                   "{ loop { continue; let a = out[1]; continuing { break if a == 0; } } }",
                   NULL, WS_COMPILE_ERROR, "is not cached");
    assert_null(strstr(ws_last_error(), "backtrace"));
}

static void *load_long_sum(void *code)
{
    ws_kernel *kernel;
    return load_wgsl(code, NULL, &kernel) == WS_OK ? kernel : NULL;
}

TEST(deep_wgsl_does_not_need_the_stack_of_its_caller)
{
    const char *code = repeat(OUT MAIN "{ let one = out[0] + 1; out[0] = 0", " + one", 600, "; }");
    pthread_t thread;
    pthread_attr_t attributes;
    void *kernel;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    assert_int_equal(pthread_create(&thread, &attributes, load_long_sum, (void *)code), 0);
    pthread_join(thread, &kernel);
    pthread_attr_destroy(&attributes);

    assert_non_null(kernel);
    assert_writes(own_kernel(kernel), 600);
}

TEST(huge_arrays_are_refused_before_the_driver_sees_them)
{
    assert_refused("var<workgroup> a: array<vec3f, 1000000>;\n" MAIN "{ a[0].x = 1; }", NULL,
                   WS_OVER_LIMIT, "test.wgsl:1: a brings the workgroup's memory to 16000000 bytes");
    assert_refused("var<private> a: array<u32, 10000000>;\n" MAIN "{ a[0] = 1; }", NULL,
                   WS_OVER_LIMIT, "each thread's own memory to 40000000 bytes");
    assert_refused(MAIN
                   "{ const n = 1000; { const n = 1; } if true { var a: array<u32, n * n>; } }",
                   NULL, WS_OVER_LIMIT, "each thread's own memory to 4000000 bytes");
    assert_refused("struct Big { part: array<u32, 1000000> }\n"
                   "@group(0) @binding(0) var<storage> all: array<Big>;\n" MAIN
                   "{ let fine = all[1].part[2];\n var copy = all[1].part; }",
                   NULL, WS_OVER_LIMIT, "test.wgsl:4: all brings each thread's own memory");
}

TEST(a_workgroup_that_the_device_cannot_run_is_refused)
{
    const char *code = "override X = 1; @compute @workgroup_size(X, 64) fn main() {}";
    assert_refused(code, DEFINES("X=0"), WS_OVER_LIMIT, "the workgroup size is 0 x 64 x 1");
    assert_refused(code, DEFINES("X=64"), WS_OVER_LIMIT, "the workgroup size is 64 x 64 x 1");
}

TEST(an_override_that_makes_the_code_invalid_is_an_error)
{
    assert_refused(OUT "override N = 1;\n" MAIN "{ out[0] = 6 / N; }", DEFINES("N=0"),
                   WS_COMPILE_ERROR, "Division by zero");
    assert_refused("override N = 1; var<workgroup> a: array<u32, N>;\n" MAIN "{ a[0] = 1; }",
                   DEFINES("N=0"), WS_COMPILE_ERROR, "the array's length, N, is 0");
}

TEST(bytes_that_are_not_text_are_named)
{
    assert_refused(MAIN "{}\n// caf\xe9\n", NULL, WS_COMPILE_ERROR, "test.wgsl:2: WGSL is UTF-8");
    assert_refused(MAIN "{} \xed\xa0\x80", NULL, WS_COMPILE_ERROR, "0xed");
    assert_refused(MAIN "{} \xf0\x9f", NULL, WS_COMPILE_ERROR, "0xf0");

    static const char cut[] = MAIN "{}\0 garbage";
    ws_kernel_source source = {.struct_size = sizeof source,
                               .code = cut,
                               .code_size = sizeof cut - 1,
                               .name = "test.wgsl",
                               .entry = "main"};
    ws_kernel *kernel;
    assert_fails(ws_kernel_load(suite.device, &source, NULL, &kernel), WS_BAD_INPUT, "is zero");

    source.code_size = 0;
    source.entry = "m\xff";
    assert_fails(ws_kernel_load(suite.device, &source, NULL, &kernel), WS_NOT_FOUND, "it has main");
}

TEST(a_program_that_ignores_its_children_still_gets_answers)
{
    ws_kernel *kernel;
    void (*before)(int) = signal(SIGCHLD, SIG_IGN);
    ws_status status = load_wgsl(MAIN "{ missing(); }", NULL, &kernel);
    signal(SIGCHLD, before);
    assert_fails(status, WS_COMPILE_ERROR, "missing");
}

int run_hostile_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(nesting_that_overflows_the_stack_is_an_error),
        CASE(a_panic_is_an_error_with_its_text),
        CASE(deep_wgsl_does_not_need_the_stack_of_its_caller),
        CASE(huge_arrays_are_refused_before_the_driver_sees_them),
        CASE(a_workgroup_that_the_device_cannot_run_is_refused),
        CASE(an_override_that_makes_the_code_invalid_is_an_error),
        CASE(bytes_that_are_not_text_are_named),
        CASE(a_program_that_ignores_its_children_still_gets_answers),
    };
    return cmocka_run_group_tests_name("hostile WGSL", tests, NULL, NULL);
}
