/* Launches that Metal's validation would abort on are refused, and the others reach it whole. */
#include "metal/metal.h"

#define PATH "tests/metal/layouts.metal"

static ws_kernel *new_layout_kernel(const char *entry)
{
    return must_load(SOURCE(.path = PATH, .entry = entry));
}

TEST(the_last_buffer_may_be_scalars_without_their_padding)
{
    ws_kernel *gapped = new_layout_kernel("gapped");
    ws_buffer *result = new_ints(1);
    ws_arg out = ws_arg_write(result);
    ws_arg gap = ws_arg_read(new_ints(1));
    ws_arg wide = ws_arg_i64(40LL << 32);
    assert_ok(ws_stream_launch(suite.stream, gapped, LAUNCH(1, 1, out, gap, wide, ws_arg_i32(2))));
    assert_int_equal(int_at(result, 0), 42);

    ws_buffer *given = new_ints(4);
    assert_ok(ws_buffer_write(given, 0, (int[]){0, 5, 6}, 3 * sizeof(int)));
    assert_ok(ws_stream_launch(suite.stream, gapped, LAUNCH(1, 1, out, gap, ws_arg_read(given))));
    assert_int_equal(int_at(result, 0), 11);

    check_launch_refused(gapped, LAUNCH(1, 1, out, gap, wide), WS_INVALID, "12 bytes of scalars");
    check_launch_refused(gapped, LAUNCH(1, 1, out, gap, wide, ws_arg_i32(2), wide), WS_INVALID,
                         "takes 16 bytes of scalars, not 24");
    check_launch_refused(gapped, LAUNCH(1, 1, out, gap, wide, ws_arg_f32(2)), WS_INVALID,
                         "takes an integer of 4 at offset 8");
    check_launch_refused(gapped, LAUNCH(1, 1, out, gap, ws_arg_range(WS_ARG_READ, given, 0, 12)),
                         WS_INVALID, "at least 16 bytes, not 12");
}

TEST(a_range_is_aligned_for_its_type_and_a_written_buffer_is_no_scalar)
{
    ws_kernel *vectors = new_layout_kernel("vectors");
    ws_buffer *values = new_ints(8);
    assert_ok(ws_buffer_write(values, 28, &(int){0x40000000}, sizeof(int)));
    assert_ok(ws_stream_launch(suite.stream, vectors,
                               LAUNCH(1, 1, ws_arg_range(WS_ARG_WRITE, values, 16, 16))));
    assert_int_equal(int_at(values, 4), 0x40000000);

    check_launch_refused(vectors, LAUNCH(1, 1, ws_arg_range(WS_ARG_WRITE, values, 4, 16)),
                         WS_INVALID, "multiple of 16, not 4");
    check_launch_refused(vectors, LAUNCH(1, 1, ws_arg_i64(1), ws_arg_i64(2)), WS_INVALID,
                         "takes 1 buffer, not 0");
    check_launch_refused(vectors, LAUNCH(1 << 30, 4, ws_arg_write(values)), WS_INVALID,
                         "4294967296 threads along x");
}

TEST(shared_bytes_are_the_first_threadgroup_argument_of_one_launch)
{
    ws_kernel *rotate = new_layout_kernel("rotate");
    ws_kernel *reverse = new_kernel("reverse");
    ws_buffer *values = new_ints(3);
    assert_ok(ws_buffer_write(values, 0, (int[]){1, 2, 3}, 3 * sizeof(int)));
    ws_launch launch = *LAUNCH(1, 3, ws_arg_write(values));
    check_launch_refused(rotate, &launch, WS_INVALID, "needs shared_bytes");

    /* In one encoder, the last kernel's own memory must still fit. */
    close_gate(suite.stream);
    launch.shared_bytes = 3 * sizeof(int);
    assert_ok(ws_stream_launch(suite.stream, rotate, &launch));
    launch.shared_bytes = suite.info.max_shared_bytes;
    assert_ok(ws_stream_launch(suite.stream, rotate, &launch));
    assert_ok(
        ws_stream_launch(suite.stream, reverse, LAUNCH(1, 2, ws_arg_write(values), ws_arg_i32(3))));
    open_gate();
    assert_int_equal(100 * int_at(values, 0) + 10 * int_at(values, 1) + int_at(values, 2), 213);
}

TEST(an_argument_that_no_launch_can_pass_is_named)
{
    assert_refused(SOURCE(.path = PATH, .entry = "textured"), WS_UNSUPPORTED,
                   "the argument `image` of `textured`");
}

int run_layout_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(the_last_buffer_may_be_scalars_without_their_padding),
        CASE(a_range_is_aligned_for_its_type_and_a_written_buffer_is_no_scalar),
        CASE(shared_bytes_are_the_first_threadgroup_argument_of_one_launch),
        CASE(an_argument_that_no_launch_can_pass_is_named),
    };
    return cmocka_run_group_tests_name("layouts", tests, NULL, NULL);
}
