/* Launches on a device that binds buffers. */
#include "conformance/suite.h"

static void read_back(ws_buffer *buffer, void *target, size_t size)
{
    assert_ok(ws_stream_synchronize(suite.stream));
    assert_ok(ws_buffer_read(buffer, 0, target, size));
}

TEST(buffers_and_scalars_arrive_however_they_are_mixed)
{
    enum { COUNT = 100 };
    float x[COUNT];
    float y[COUNT + 1];
    for (int index = 0; index < COUNT; index++)
        x[index] = (float)index;
    ws_buffer *from = new_ints(COUNT);
    ws_buffer *to = new_ints(COUNT + 1);
    assert_ok(ws_buffer_write(from, 0, x, sizeof x));

    ws_kernel *saxpy = new_kernel("saxpy");
    ws_arg target = ws_arg_write(to);
    ws_arg source = ws_arg_read(from);
    ws_arg count = ws_arg_i32(COUNT);
    assert_ok(
        ws_stream_launch(suite.stream, saxpy, LAUNCH(2, 64, target, source, ws_arg_f32(2), count)));
    assert_ok(ws_stream_launch(suite.stream, saxpy,
                               LAUNCH(2, 64, ws_arg_f32(0.5F), target, count, source)));

    read_back(to, y, sizeof y);
    for (int index = 0; index <= COUNT; index++)
        assert_that(y[index] == (index < COUNT ? 2.5F * x[index] : 0), "y[%d] is %g", index,
                    (double)y[index]);
}

TEST(scalars_may_come_as_one_struct)
{
    struct {
        int32_t a;
        uint32_t b;
        float c;
        int32_t d;
    } all = {-1, 4000000000, 0.5F, 77};
    const float wanted[] = {-1, 4e9F, 0.5F, 77};
    float seen[COUNT_OF(wanted)];
    ws_buffer *outs[] = {new_ints(4), new_ints(4)};
    ws_kernel *scalars = new_kernel("scalars");
    assert_ok(ws_stream_launch(suite.stream, scalars,
                               LAUNCH(1, 1, ws_arg_overwrite(outs[0]), ws_arg_i32(all.a),
                                      ws_arg_u32(all.b), ws_arg_f32(all.c), ws_arg_i32(all.d))));
    assert_ok(
        ws_stream_launch(suite.stream, scalars,
                         LAUNCH(1, 1, ws_arg_overwrite(outs[1]), ws_arg_bytes(&all, sizeof all))));
    all.d = 0;

    for (size_t index = 0; index < COUNT_OF(outs); index++) {
        read_back(outs[index], seen, sizeof seen);
        assert_memory_equal(seen, wanted, sizeof seen);
    }
}

TEST(wide_scalars_are_aligned_to_their_size)
{
    need_feature(WS_FEATURE_F64, "f64");
    need_feature(WS_FEATURE_I64, "64-bit integers");

    const double wanted[] = {-1, -5e15, 1e-300, 0x1p63};
    double seen[COUNT_OF(wanted)];
    ws_buffer *out = new_ints(2 * COUNT_OF(seen));
    assert_ok(ws_stream_launch(suite.stream, new_kernel("wide"),
                               LAUNCH(1, 1, ws_arg_overwrite(out), ws_arg_i32(-1),
                                      ws_arg_i64(-5000000000000000), ws_arg_f64(1e-300),
                                      ws_arg_u64(1ULL << 63))));
    read_back(out, seen, sizeof seen);
    assert_memory_equal(seen, wanted, sizeof seen);
}

TEST(ranges_of_one_buffer_are_bound_apart)
{
    enum { STRIDE = 256, FLOATS = STRIDE / sizeof(float) };
    float values[3 * FLOATS] = {[0] = 1, [FLOATS] = 20, [2 * FLOATS] = 300};
    ws_buffer *buffer = new_ints(COUNT_OF(values));
    assert_ok(ws_buffer_write(buffer, 0, values, sizeof values));
    assert_ok(ws_stream_launch(suite.stream, new_kernel("saxpy"),
                               LAUNCH(1, 64, ws_arg_range(WS_ARG_WRITE, buffer, STRIDE, 4),
                                      ws_arg_range(WS_ARG_READ, buffer, 2 * STRIDE, WS_TO_END),
                                      ws_arg_f32(1), ws_arg_i32(1))));
    read_back(buffer, values, sizeof values);
    assert_true(values[0] == 1 && values[FLOATS] == 320 && values[2 * FLOATS] == 300);
}

TEST(a_block_shares_its_memory)
{
    int values[200];
    for (int index = 0; index < (int)COUNT_OF(values); index++)
        values[index] = index;
    ws_buffer *buffer = new_ints(COUNT_OF(values));
    assert_ok(ws_buffer_write(buffer, 0, values, sizeof values));
    assert_ok(ws_stream_launch(suite.stream, new_kernel("reverse"),
                               LAUNCH(1, 64, ws_arg_write(buffer), ws_arg_i32(COUNT_OF(values)))));
    read_back(buffer, values, sizeof values);
    for (size_t index = 0; index < COUNT_OF(values); index++)
        assert_int_equal(values[index], COUNT_OF(values) - 1 - index);
}

TEST(a_block_that_the_code_fixes_may_be_left_out_but_not_changed)
{
    ws_kernel *add = new_add(32);
    ws_kernel_info info = {.struct_size = sizeof info};
    assert_ok(ws_kernel_get_info(add, &info));
    if (suite.info.backend == WS_BACKEND_METAL) {
        assert_int_equal(info.block.x, 0);
        test_skip("a Metal kernel takes any block");
    }
    assert_true(info.block.x == 32 && info.block.y == 1 && info.block.z == 1);
    assert_true(info.binding_count == 1 && info.scalar_bytes == 8);

    ws_buffer *values = new_ints(65);
    ws_launch launch = *LAUNCH(2, 0, ws_arg_write(values), ws_arg_i32(5), ws_arg_i32(65));
    assert_ok(ws_stream_launch(suite.stream, add, &launch));
    assert_int_equal(int_at(values, 63), 5);
    assert_int_equal(int_at(values, 64), 0);

    launch.block.x = 64;
    check_launch_refused(add, &launch, WS_INVALID, "fixes a block of 32 x 1 x 1, not 64 x 1 x 1");
}

TEST(wrong_buffers_are_named)
{
    ws_kernel *append = new_kernel("append");
    ws_buffer *number = new_ints(128);
    ws_arg good = ws_arg_write(number);
    ws_arg digit = ws_arg_i32(1);
    check_launch_refused(append, LAUNCH(1, 1, digit), WS_INVALID, "append: it takes 1 buffer");
    check_launch_refused(append, LAUNCH(1, 1, good, good, good, digit), WS_INVALID, "not 3");
    check_launch_refused(append, LAUNCH(1, 1, ws_arg_write(NULL), digit), WS_INVALID,
                         "cannot bind a NULL buffer");
    check_launch_refused(append, LAUNCH(1, 1, ws_arg_range(WS_ARG_WRITE, number, 0, 0), digit),
                         WS_INVALID, "cannot bind an empty range");
    check_launch_refused(append, LAUNCH(1, 1, ws_arg_range(WS_ARG_WRITE, number, 0, 3), digit),
                         WS_INVALID, "has 3 bytes, but the kernel needs at least 4");
    check_launch_refused(append, LAUNCH(1, 1, ws_arg_pointer(&digit), digit), WS_UNSUPPORTED,
                         "take no pointers");
    if (suite.info.backend != WS_BACKEND_METAL) /* It tells only what a kernel may write. */
        check_launch_refused(append, LAUNCH(1, 1, digit, ws_arg_read(number)), WS_INVALID,
                             "marked as read, but the kernel writes it");
    check_launch_refused(new_kernel("saxpy"),
                         LAUNCH(1, 64, good, ws_arg_overwrite(new_ints(1)), ws_arg_f32(1), digit),
                         WS_INVALID, "argument 1 (binding 1");
    if (suite.info.binding_alignment > 1)
        check_launch_refused(append, LAUNCH(1, 1, ws_arg_range(WS_ARG_WRITE, number, 1, 4), digit),
                             WS_INVALID, "offset 1 is not a multiple of");
    if (!(suite.info.features & WS_FEATURE_PINNED_ARGS))
        check_launch_refused(append, APPEND(new_pinned_ints(1), 1), WS_UNSUPPORTED, "pinned");
}

TEST(wrong_scalars_are_named)
{
    static const char too_many[5000];
    ws_kernel *add = new_kernel("add");
    ws_arg values = ws_arg_write(new_ints(1));
    ws_arg one = ws_arg_i32(1);
    check_launch_refused(add, LAUNCH(1, 1, values, one), WS_INVALID, "8 bytes of scalars, not 4");
    check_launch_refused(add, LAUNCH(1, 1, values, one, ws_arg_f32(1)), WS_INVALID,
                         "argument 2: it is a float of 4 bytes at offset 4, but the kernel takes "
                         "an integer");
    check_launch_refused(add, LAUNCH(1, 1, values, ws_arg_i64(1)), WS_INVALID,
                         "an integer of 8 bytes at offset 0");
    check_launch_refused(add, LAUNCH(1, 1, values, one, one, one), WS_INVALID,
                         "8 bytes of scalars, not 12");
    check_launch_refused(add, LAUNCH(1, 1, values, ws_arg_bytes(too_many, sizeof too_many)),
                         WS_OVER_LIMIT, "the scalars have more than");

    ws_launch launch = *LAUNCH(1, 1, values, one, one);
    launch.shared_bytes = 16;
    if (!(suite.info.features & WS_FEATURE_DYNAMIC_SHARED))
        check_launch_refused(add, &launch, WS_UNSUPPORTED, "no dynamic shared memory");
}

TEST(a_shader_has_no_globals)
{
    ws_buffer *global;
    assert_fails(ws_kernel_global(new_kernel("append"), "total", &global), WS_NOT_FOUND,
                 "have none");
}

static ws_buffer *parents_buffer;

static bool is_fork_error(ws_status status)
{
    return status == WS_UNAVAILABLE && strstr(ws_last_error(), "forked");
}

static bool is_refused_and_the_cpu_works(void)
{
    int value = 0;
    ws_buffer *buffer;
    bool is_refused = is_fork_error(ws_stream_fill(suite.stream, parents_buffer, 0, 4, "", 1)) &&
                      is_fork_error(ws_buffer_create(suite.device, 4, NULL, &buffer));
    ws_buffer_release(parents_buffer);

    ws_device *cpu;
    ws_stream *stream;
    return is_refused && ws_device_open("cpu", &cpu) == WS_OK &&
           ws_buffer_wrap(cpu, &value, sizeof value, NULL, &buffer) == WS_OK &&
           ws_stream_create(cpu, NULL, &stream) == WS_OK &&
           ws_stream_fill(stream, buffer, 0, 4, &(int){9}, 4) == WS_OK &&
           ws_stream_synchronize(stream) == WS_OK && value == 9;
}

TEST(a_forked_child_is_told_to_use_the_cpu_and_the_parent_goes_on)
{
    ws_kernel *append = new_kernel("append");
    parents_buffer = new_ints(1);
    assert_ok(ws_stream_launch(suite.stream, append, APPEND(parents_buffer, 1)));
    in_forked_child(is_refused_and_the_cpu_works);
    assert_ok(ws_stream_launch(suite.stream, append, APPEND(parents_buffer, 2)));
    assert_int_equal(int_at(parents_buffer, 0), 12);
}

static bool starts_no_driver(void)
{
    uint32_t count;
    return ws_backend_device_count(WS_BACKEND_VULKAN, &count) == WS_UNAVAILABLE &&
           ws_backend_device_count(WS_BACKEND_WEBGPU, &count) == WS_UNAVAILABLE;
}

/* The other back end would load the same driver, which then hangs when the child exits. */
TEST(a_forked_child_cannot_start_another_back_end_either)
{
    in_forked_child(starts_no_driver);
}

int run_binding_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(buffers_and_scalars_arrive_however_they_are_mixed),
        CASE(scalars_may_come_as_one_struct),
        CASE(wide_scalars_are_aligned_to_their_size),
        CASE(ranges_of_one_buffer_are_bound_apart),
        CASE(a_block_shares_its_memory),
        CASE(a_block_that_the_code_fixes_may_be_left_out_but_not_changed),
        CASE(wrong_buffers_are_named),
        CASE(wrong_scalars_are_named),
        CASE(a_shader_has_no_globals),
        CASE(a_forked_child_is_told_to_use_the_cpu_and_the_parent_goes_on),
        CASE(a_forked_child_cannot_start_another_back_end_either),
    };
    return suite_binds() ? cmocka_run_group_tests_name("bindings", tests, NULL, NULL) : 0;
}
