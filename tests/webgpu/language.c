/* Errors in WGSL, and where wgpu-native departs from the language. */
#include <stdio.h>

#include "webgpu/fixture.h"

TEST(a_syntax_error_has_its_place_and_its_line)
{
    assert_refused(OUT MAIN "{\n    out[0] = 1 +;\n}", NULL, WS_COMPILE_ERROR,
                   "test.wgsl:3:17: parsing error: expected expression");
    assert_has(ws_last_error(), "out[0] = 1 +;");
}

TEST(a_type_error_has_its_place_and_its_cause)
{
    assert_refused(OUT MAIN "{\n    out[0] = 1.5f;\n}", NULL, WS_COMPILE_ERROR, "test.wgsl:3:5: ");
    assert_has(ws_last_error(), "`f32` to `i32`");

    assert_refused(MAIN "{}\nfn half(x: u32) -> f32 { return x; }", NULL, WS_COMPILE_ERROR,
                   "test.wgsl:2:1: ");
    assert_has(ws_last_error(), "does not match the declared return type");
}

TEST(a_missing_entry_lists_the_others)
{
    assert_refused("fn main() {} @compute @workgroup_size(1) fn a() {}\n"
                   "@fragment fn paint() {} @compute @workgroup_size(1) fn b() {}",
                   NULL, WS_NOT_FOUND, "no @compute entry named main; it has a, b");
}

TEST(options_are_refused)
{
    ws_kernel_source source = source_of_kernel("append");
    source.options = (const char *[]){"-O3"};
    source.option_count = 1;
    ws_kernel *kernel;
    assert_fails(ws_kernel_load(suite.device, &source, NULL, &kernel), WS_INVALID, "-O3");
}

/* Each workgroup counts what is not zero, and then dirties it all for the next one. */
static const char dirtying[] =
    "@group(0) @binding(0) var<storage, read_write> dirty: atomic<u32>;\n"
    "struct Mixed { counts: array<atomic<u32>, 70>, flag: bool, grid: array<array<vec2f, 3>, 70> "
    "}\n"
    "struct Place { @builtin(local_invocation_index) index: u32, @builtin(workgroup_id) g: vec3u "
    "}\n"
    "override LENGTH = 35u;\n"
    "var<workgroup> mixed: Mixed;\n"
    "var<workgroup> sized: array<u32, LENGTH * 2>;\n"
    "var<workgroup> matrix: mat2x2<f32>;\n"
    "fn work(thread: u32) {\n"
    "    let at = 69 - thread;\n"
    "    let sum = atomicLoad(&mixed.counts[at]) + u32(mixed.flag) + u32(mixed.grid[at][2].y != "
    "0)\n"
    "        + sized[at] + u32(matrix[1][1] != 0);\n"
    "    atomicAdd(&dirty, u32(sum != 0));\n"
    "    workgroupBarrier();\n"
    "    atomicStore(&mixed.counts[at], 1u);\n"
    "    mixed.grid[at][2].y = 1; sized[at] = 1;\n"
    "    if thread == 0 { mixed.flag = true; matrix[1][1] = 1; }\n"
    "    workgroupBarrier();\n"
    "    atomicAdd(&dirty, 2 - sized[6 + thread] - u32(mixed.grid[6 + thread][2].y * "
    "matrix[1][1])\n"
    "        * u32(mixed.flag));\n"
    "}\n"
    "@compute @workgroup_size(16, 2, 2) fn main(%s) { work(%s); }";

TEST(workgroup_memory_starts_as_zero)
{
    static const char *const forms[][2] = {
        {"@builtin(local_invocation_index) sized: u32", "sized"},
        {"place: Place", "place.index"},
        {"@builtin(local_invocation_id) id: vec3u,", "id.x + 16 * id.y + 32 * id.z"},
    };
    for (size_t form = 0; form < COUNT_OF(forms); form++) {
        char code[sizeof dirtying + 128];
        snprintf(code, sizeof code, dirtying, forms[form][0], forms[form][1]);
        ws_buffer *dirty = new_ints(1);
        assert_ok(ws_stream_launch(suite.stream, new_wgsl(code, NULL),
                                   LAUNCH(5000, 0, ws_arg_write(dirty))));
        assert_int_equal(int_at(dirty, 0), 0);
    }
}

TEST(functions_that_are_wrong_for_f64_are_refused)
{
    need_feature(WS_FEATURE_F64, "f64");
    assert_refused(OUT "fn widen(x: f32) -> f64 { return f64(x); }\n" MAIN "{\n"
                       "    let narrow = log(f32(out[1]));\n"
                       "    let wide = widen(narrow);\n"
                       "    out[0] = i32(cos(f32(exp(wide))) + sin(narrow));\n"
                       "}",
                   NULL, WS_UNSUPPORTED, "test.wgsl:6: exp gives wrong results for f64");
    assert_refused(OUT MAIN "{ let two = vec2(2lf); out[0] = i32(pow(vec2(3.0), two).x); }", NULL,
                   WS_UNSUPPORTED, "pow gives wrong results");
    assert_refused(OUT MAIN "{ out[0] = i32(frexp(f64(out[1])).exp); }", NULL, WS_UNSUPPORTED,
                   "frexp gives wrong results");
}

TEST(the_rest_of_f64_is_exact)
{
    need_feature(WS_FEATURE_F64, "f64");
    ws_kernel *kernel = new_wgsl(OUT "override TINY: f64;\n"
                                     "const ONE = 1.0;\n"
                                     "fn log(x: f64) -> f64 { return x; }\n" MAIN "{\n"
                                     "    let one = f64(out[0] + 1);\n"
                                     "    out[0] = i32(round((log(one + TINY) - one) * 1e14));\n"
                                     "    out[1] = i32(sqrt(one * 2) * 1e9);\n"
                                     "    out[2] = i32(exp(f32(one)) * 1000);\n"
                                     "    out[3] = i32(one * exp(ONE) * 1e8);\n"
                                     "}",
                                 DEFINES("TINY=1.23e-12"));
    assert_writes(kernel, 123, 1414213562, 2718, 271828182);
}

TEST(a_remainder_has_the_sign_of_its_dividend)
{
    ws_kernel *kernel = new_wgsl(
        OUT "alias Pair = vec2i;\n"
            "const FOLDED = -7 % 4;\n"
            "var<private> calls: i32;\n"
            "fn once(x: i32) -> i32 { calls++; return x; }\n"
            "fn rest(x: i32) -> i32 { return-x%5; }\n" MAIN "{\n"
            "    let zero = out[0];\n"
            "    let seven = zero + 7;\n"
            "    var pair = Pair(-seven, seven);\n"
            "    var table: array<i32, 7 % 4>;\n"
            "    out[0] = -seven % 3;\n"
            "    out[1] = 100 - 2 * -once(seven) % // Operands end at the product.\n"
            "        once(4) * 10 % -seven + 1;\n"
            "    out[2] = (pair % -4).x * 10 + (-9 % pair).y;\n"
            "    out[3] = -seven % zero + (-2147483647 - 1 + zero) % (zero - 1);\n"
            "    pair.x %= 2 + 3;\n"
            "    table[u32(seven) % 3] = -seven;\n"
            "    for (; table[1] < -2; table[seven % 3] %= 6) {}\n"
            "    out[4] = pair.x * 10 + table[1];\n"
            "    switch -seven % 4 { case -7 % 4: { out[5] = FOLDED + rest(seven); } default {} }\n"
            "    if -seven % 2 < seven >> 3 { out[6] = calls; }\n"
            "    out[7] = i32(f32(-seven) % 2.5) * 10 + i32(u32(-seven) % 10);\n"
            "}",
        NULL);
    assert_writes(kernel, -1, 107, -32, 0, -21, -5, 2, -11);

    assert_refused(OUT "fn next() -> i32 { return 0; }\n" MAIN "{ out[next()] %= 2; }", NULL,
                   WS_UNSUPPORTED, "test.wgsl:3: a signed %= cannot call next");
}

TEST(a_remainder_needs_no_function_that_a_kernel_may_hide)
{
    assert_writes(new_wgsl(OUT "fn select(x: i32) -> i32 { return x % 3; }\n" MAIN
                               "{ out[0] = select(out[0] - 7); }",
                           NULL),
                  -1);
}

TEST(a_remainder_of_i64_does_too)
{
    need_feature(WS_FEATURE_I64, "i64");
    assert_writes(new_wgsl(OUT MAIN "{ out[0] = i32((i64(out[0]) - 10000000007) % 10); }", NULL),
                  -7);
}

TEST(f16_is_there_when_the_device_says_so)
{
    need_feature(WS_FEATURE_F16, "f16");
    assert_writes(new_wgsl("enable f16;\n" OUT "override HALF = 1h;\n" MAIN
                           "{ out[0] = i32((f16(out[0]) + HALF) * 8); }",
                           DEFINES("HALF=0.625")),
                  5);
}

int run_language_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_syntax_error_has_its_place_and_its_line),
        CASE(a_type_error_has_its_place_and_its_cause),
        CASE(a_missing_entry_lists_the_others),
        CASE(options_are_refused),
        CASE(workgroup_memory_starts_as_zero),
        CASE(functions_that_are_wrong_for_f64_are_refused),
        CASE(the_rest_of_f64_is_exact),
        CASE(a_remainder_has_the_sign_of_its_dividend),
        CASE(a_remainder_needs_no_function_that_a_kernel_may_hide),
        CASE(a_remainder_of_i64_does_too),
        CASE(f16_is_there_when_the_device_says_so),
    };
    return cmocka_run_group_tests_name("language", tests, NULL, NULL);
}
