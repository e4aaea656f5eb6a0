/* Specialisation constants, and the limits that their values must respect. */
#include <stdio.h>

#include "backend/vulkan/spirv/module.h"
#include "tests.h"

enum { EXPRESSIONS = 24, DEFINE_BYTES = 40 };

static void check_constants(const char *const *defines, const double wanted[6])
{
    double seen[6];
    ws_buffer *buffer = new_ints(2 * COUNT_OF(seen));
    assert_ok(ws_stream_launch(suite.stream, new_shader("constants", defines),
                               LAUNCH(1, 1, ws_arg_overwrite(buffer))));
    assert_ok(ws_stream_download(suite.stream, buffer, 0, seen, sizeof seen));
    assert_ok(ws_stream_synchronize(suite.stream));
    assert_memory_equal(seen, wanted, sizeof seen);
}

TEST(each_type_is_set_by_name_or_by_number)
{
    need_feature(WS_FEATURE_F64, "f64");
    check_constants(NULL, (double[]){0, 1, 2, 3, 4, 5});
    check_constants(
        DEFINES("FLAG", "SHORT=-300", "2=0xffffffff", "LONG=-5000000000", "4=0.25", "DOUBLE=0.1"),
        (double[]){1, -300, 4294967295.0, -5e9, 0.25, 0.1});
}

TEST(a_wrong_name_or_value_is_named)
{
    need_feature(WS_FEATURE_F64, "f64");
    ws_kernel *kernel;
    ws_kernel_source source = shader_source("constants");
    assert_fails(load_with(source, DEFINES("WIDTH=2"), &kernel), WS_INVALID,
                 "no specialisation constant WIDTH; the module has 0 (FLAG), 1 (SHORT)");
    assert_fails(load_with(source, DEFINES("6=2"), &kernel), WS_INVALID, "constant 6;");
    assert_fails(load_with(source, DEFINES("SHORT=40000"), &kernel), WS_INVALID, "40000");
    assert_fails(load_with(source, DEFINES("WORD=many"), &kernel), WS_INVALID, "many");
    assert_fails(load_with(shader_source("poke"), DEFINES("N=1"), &kernel), WS_INVALID,
                 "the module has none");
}

TEST(expressions_of_constants_agree_with_the_device)
{
    const int pairs[][2] = {{7, 3}, {-7, 3}, {7, -3}, {-8, -8}, {INT32_MAX, 31}, {INT32_MIN, 2}};
    ws_buffer *buffer = new_ints(2 * EXPRESSIONS);
    for (size_t pair = 0; pair < COUNT_OF(pairs); pair++) {
        char a[DEFINE_BYTES];
        char b[DEFINE_BYTES];
        snprintf(a, sizeof a, "A=%d", pairs[pair][0]);
        snprintf(b, sizeof b, "B=%d", pairs[pair][1]);
        assert_ok(ws_stream_launch(suite.stream, new_shader("fold", DEFINES(a, b)),
                                   LAUNCH(1, 1, ws_arg_overwrite(buffer),
                                          ws_arg_i32(pairs[pair][0]), ws_arg_i32(pairs[pair][1]))));

        assert_int_equal(int_at(buffer, 3), pairs[pair][0] / pairs[pair][1]);
        for (size_t index = 0; index < EXPRESSIONS; index++)
            assert_that(int_at(buffer, index) == int_at(buffer, EXPRESSIONS + index),
                        "expression %zu differs for %s and %s", index, a, b);
    }
}

/* Vulkan leaves the remainders of negative numbers undefined on a device, so none can judge these.
 */
TEST(signed_operations_follow_the_specification)
{
    const struct {
        SpvOp op;
        uint32_t width;
        int64_t a, b, wanted;
    } cases[] = {{SpvOpSRem, 32, -7, 3, -1},
                 {SpvOpSRem, 32, 7, -3, 1},
                 {SpvOpSMod, 32, -7, 3, 2},
                 {SpvOpSMod, 32, 7, -3, -2},
                 {SpvOpSMod, 8, -6, 3, 0},
                 {SpvOpSMod, 64, INT64_MIN, -1, 0},
                 {SpvOpSConvert, 16, -5, 0, -5},
                 {SpvOpUConvert, 8, -1, 0, 255},
                 {SpvOpShiftRightArithmetic, 8, -128, 7, -1}};
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        uint32_t width = cases[index].width;
        uint64_t mask = UINT64_MAX >> (64 - width);
        ws_spv_value operands[3] = {{(uint64_t)cases[index].a & mask, width},
                                    {(uint64_t)cases[index].b & mask, width}};
        uint64_t result;
        assert_ok(ws_spv_fold(cases[index].op, operands, &result));
        assert_int_equal(result, cases[index].wanted);
    }
}

TEST(sizes_follow_the_constants_in_every_version)
{
    const char *names[] = {"sized_1_0", "sized", "sized_1_3"};
    bool has_1_3 = strcmp(suite.info.target, "vulkan1.3") == 0;
    for (size_t index = 0; index < COUNT_OF(names) - !has_1_3; index++) {
        ws_kernel *kernel = new_shader(names[index], DEFINES("0=8", "1=3", "EACH=10", "DIVISOR=4"));
        ws_kernel_info info = {.struct_size = sizeof info};
        assert_ok(ws_kernel_get_info(kernel, &info));
        assert_memory_equal(&info.block, (&(ws_dim3){8, 3, 1}), sizeof info.block);
        assert_int_equal(info.static_shared_bytes, 20 * sizeof(int));

        ws_buffer *total = new_ints(1);
        assert_ok(ws_stream_launch(suite.stream, kernel, LAUNCH(1, 0, ws_arg_write(total))));
        assert_int_equal(int_at(total, 0), 8 * 3 * 20);
    }
}

TEST(sizes_past_a_limit_are_refused)
{
    ws_kernel *kernel;
    ws_kernel_source source = shader_source("sized");
    char define[DEFINE_BYTES];

    snprintf(define, sizeof define, "EACH=%zu", (size_t)suite.info.max_shared_bytes / sizeof(int));
    assert_ok(load_with(source, DEFINES(define), &kernel));
    snprintf(define, sizeof define, "EACH=%zu",
             (size_t)suite.info.max_shared_bytes / sizeof(int) + 1);
    assert_fails(load_with(source, DEFINES(define), &kernel), WS_OVER_LIMIT, "of shared memory");
    assert_fails(load_with(source, DEFINES("EACH=1073741825"), &kernel), WS_OVER_LIMIT,
                 "4294967300 bytes of shared memory");
    assert_fails(load_with(source, DEFINES("OWN=1000000"), &kernel), WS_OVER_LIMIT,
                 "a variable has 4000000 bytes");

    snprintf(define, sizeof define, "0=%u", suite.info.max_block_threads / 2);
    assert_ok(load_with(source, DEFINES(define, "1=2"), &kernel));
    assert_fails(load_with(source, DEFINES(define, "1=3"), &kernel), WS_OVER_LIMIT, "x 3 x 1;");
    assert_fails(load_with(source, DEFINES("0=65536", "1=65536"), &kernel), WS_OVER_LIMIT,
                 "its workgroup is 65536 x 65536 x 1");
}

TEST(values_that_make_a_module_invalid_are_refused)
{
    ws_kernel *kernel;
    ws_kernel_source source = shader_source("sized");
    assert_fails(load_with(source, DEFINES("1=0"), &kernel), WS_INVALID, "a side of 0");
    assert_fails(load_with(source, DEFINES("DIVISOR=0"), &kernel), WS_INVALID, "divided by zero");
    assert_fails(load_with(source, DEFINES("DIVISOR=2"), &kernel), WS_INVALID,
                 "OpTypeArray Length");
    assert_fails(load_with(source, DEFINES("EACH=-4"), &kernel), WS_INVALID,
                 "specialisation constants make it invalid SPIR-V");
    assert_fails(load_with(source, DEFINES("EACH=-2147483648", "DIVISOR=-1"), &kernel), WS_INVALID,
                 "OpTypeArray Length");
}

int run_specialisation_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(each_type_is_set_by_name_or_by_number),
        CASE(a_wrong_name_or_value_is_named),
        CASE(expressions_of_constants_agree_with_the_device),
        CASE(signed_operations_follow_the_specification),
        CASE(sizes_follow_the_constants_in_every_version),
        CASE(sizes_past_a_limit_are_refused),
        CASE(values_that_make_a_module_invalid_are_refused),
    };
    return cmocka_run_group_tests_name("specialisation", tests, NULL, NULL);
}
