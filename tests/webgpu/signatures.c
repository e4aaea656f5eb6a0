/* What is read from WGSL: bindings, scalars, the workgroup and overrides. */
#include "webgpu/fixture.h"

TEST(an_entry_takes_only_the_bindings_that_it_uses)
{
    ws_kernel *kernel =
        new_wgsl("@group(0) @binding(0) var<storage, read_write> unused: i32;\n"
                 "@group(0) @binding(1) var<storage, read_write> of_other: vec4f;\n"
                 "@binding(0x1u) @group(0) var<storage, read_write> used: i32;\n"
                 "@group(0) @binding(2) var<storage, read_write> hidden: i32;\n"
                 "@group(3) @binding(0) var image: texture_2d<f32>;\n"
                 "struct Pair { hidden: i32, other: i32 }\n"
                 "fn twice(hidden: i32) -> i32 { return hidden * 2; }\n"
                 "fn store(value: i32) { { let used = 1; } let used = &used; *used = value; }\n"
                 "@compute @workgroup_size(1) fn other() { hidden = i32(of_other.x); }\n" MAIN "{\n"
                 "    /* hidden = 1; /* nested */ hidden = 2; */ // hidden = 3;\r\n"
                 "    var sum = Pair(1, 2).hidden;\n"
                 "    for (var hidden = 0; hidden < 3; hidden++) { sum += twice(hidden); }\n"
                 "    let hidden = sum;\n"
                 "    store(hidden);\n"
                 "}",
                 NULL);
    assert_int_equal(kernel_info(kernel).binding_count, 2);

    /* A gap takes any buffer, even one that the launch writes. */
    ws_buffer *out = new_ints(1);
    assert_ok(
        ws_stream_launch(suite.stream, kernel, LAUNCH(1, 1, ws_arg_read(out), ws_arg_write(out))));
    assert_int_equal(int_at(out, 0), 7);
    check_launch_refused(kernel, LAUNCH(1, 1, ws_arg_write(out)), WS_INVALID, "takes 2 buffers");
}

TEST(an_entry_may_take_nothing)
{
    ws_launch launch = {.struct_size = sizeof launch, .grid = {.x = 1}};
    assert_ok(ws_stream_launch(suite.stream, new_wgsl(MAIN "{}", NULL), &launch));
    assert_ok(ws_stream_synchronize(suite.stream));
}

TEST(a_writable_buffer_that_is_only_read_may_be_marked_so)
{
    ws_kernel *kernel =
        new_wgsl(OUT "@group(0) @binding(1) var<storage, read_write> count: i32;\n"
                     "@group(0) @binding(2) var<storage, read_write> step: atomic<i32>;\n" MAIN
                     "{ for (var at = 0; count > at; at++) { out[0] += atomicLoad(&step); } }",
                 NULL);
    ws_buffer *out = new_ints(1);
    ws_buffer *three = new_ints(1);
    ws_buffer *five = new_ints(1);
    assert_ok(ws_buffer_write(three, 0, &(int){3}, sizeof(int)));
    assert_ok(ws_buffer_write(five, 0, &(int){5}, sizeof(int)));
    assert_ok(
        ws_stream_launch(suite.stream, kernel,
                         LAUNCH(1, 1, ws_arg_write(out), ws_arg_read(three), ws_arg_read(five))));
    assert_int_equal(int_at(out, 0), 15);
}

TEST(scalars_follow_the_layout_of_wgsl)
{
    typedef struct given {
        int first, unused[3], point[3], after_point, wide, unused_too[7];
        float matrix[2][4];
        int last;
    } given;
    ws_kernel *kernel = new_wgsl(
        OUT
        "alias Point = vec3<i32>;\n"
        "struct Given { first: i32, point: Point, after_point: i32, @size(4 * 5) wide: i32,\n"
        "               matrix: mat2x3f, @align(16) last: i32, }\n"
        "@group(0) @binding(2 - 1) var<uniform> g: Given;\n" MAIN
        "{ out[0] = g.first + g.point.z + g.after_point + g.wide + i32(g.matrix[1][2]) + g.last; }",
        NULL);
    assert_int_equal(kernel_info(kernel).scalar_bytes, sizeof(given));

    given values = {.first = 1,
                    .point[2] = 20,
                    .after_point = 300,
                    .wide = 4000,
                    .matrix[1][2] = 50000,
                    .last = 600000};
    ws_buffer *out = new_ints(1);
    assert_ok(
        ws_stream_launch(suite.stream, kernel,
                         LAUNCH(1, 1, ws_arg_write(out), ws_arg_bytes(&values, sizeof values))));
    assert_int_equal(int_at(out, 0), 654321);
}

TEST(sizes_may_be_any_constant_expression)
{
    const char *code = OUT "const \xcf\x80 = 3.14;\n"
                           "override TILE = 2u;\n"
                           "override NEVER_SET: i32;\n"
                           "var<workgroup> tile: array<vec3<f32>, (TILE << 1) + u32(TILE > 2)>;\n"
                           "@workgroup_size(max(TILE, u32(\xcf\x80)), vec2<u32>(1, 2).y) @compute\n"
                           "fn main() { out[0] = i32(tile[0].x) + 1; }";
    ws_kernel *kernel = new_wgsl(code, DEFINES("TILE=5"));
    ws_kernel_info info = kernel_info(kernel);
    assert_memory_equal(&info.block, (&(ws_dim3){5, 2, 1}), sizeof info.block);
    assert_int_equal(info.static_shared_bytes, 11 * 16);
    assert_writes(kernel, 1);
}

static const char overrides[] =
    OUT "override LEAST: i32;\n"
        "override MOST = 1u;\n"
        "@id(7) override SCALE = -1e0;\n"
        "override ON = false;\n"
        "override DERIVED = MOST / 2;\n" MAIN
        "{ out[0] = LEAST; out[1] = i32(DERIVED); out[2] = i32(SCALE * 8); out[3] = i32(ON); }";

TEST(defines_set_overrides_by_name_or_number)
{
    ws_kernel *kernel =
        new_wgsl(overrides, DEFINES("LEAST=-2147483648", "MOST=0xffffffff", "7=0.375", "ON"));
    assert_writes(kernel, INT32_MIN, INT32_MAX, 3, 1);
}

TEST(a_bad_define_is_named)
{
    assert_refused(overrides, NULL, WS_INVALID, "test.wgsl:2: the override LEAST has no default");
    assert_refused(overrides, DEFINES("LEST=1"), WS_INVALID,
                   "it has LEAST, MOST, SCALE, ON, DERIVED");
    assert_refused(overrides, DEFINES("LEAST=1.5"), WS_INVALID, "i32, which cannot hold \"1.5\"");
    assert_refused(overrides, DEFINES("MOST=-1"), WS_INVALID, "u32, which cannot hold \"-1\"");
    assert_refused(overrides, DEFINES("SCALE=inf"), WS_INVALID, "SCALE");
    assert_refused(overrides, DEFINES("DERIVED=1"), WS_INVALID, "only if its type is written out");
}

TEST(what_a_launch_cannot_bind_is_named)
{
    assert_refused("@group(1) @binding(0) var<storage> a: i32;\n" MAIN "{ _ = a; }", NULL,
                   WS_UNSUPPORTED, "test.wgsl:1: a is in group 1");
    assert_refused("@group(0) @binding(64) var<storage> a: i32;\n" MAIN "{ _ = a; }", NULL,
                   WS_OVER_LIMIT, "a has binding 64");
    assert_refused("@group(0) @binding(0) var a: texture_2d<f32>;\n" MAIN
                   "{ _ = textureDimensions(a); }",
                   NULL, WS_UNSUPPORTED, "a is not a buffer");
}

int run_signature_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(an_entry_takes_only_the_bindings_that_it_uses),
        CASE(an_entry_may_take_nothing),
        CASE(a_writable_buffer_that_is_only_read_may_be_marked_so),
        CASE(scalars_follow_the_layout_of_wgsl),
        CASE(sizes_may_be_any_constant_expression),
        CASE(defines_set_overrides_by_name_or_number),
        CASE(a_bad_define_is_named),
        CASE(what_a_launch_cannot_bind_is_named),
    };
    return cmocka_run_group_tests_name("signatures", tests, NULL, NULL);
}
