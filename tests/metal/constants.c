/* Defines as function constants. */
#include "backend/constant.h"
#include "metal/metal.h"

#define CONSTANTS                                                                                  \
    "constant bool ON [[function_constant(0)]];\n"                                                 \
    "constant short STEP [[ function_constant(3) ]];\n"                                            \
    "constant float SCALE [[function_constant(5)]];\n"                                             \
    "constant ulong SPARE [[function_constant(6)]];\n"                                             \
    "// constant int BASE [[function_constant(7)]];\n"                                             \
    "#ifndef BASE\n#define BASE 0\n#endif\n" STORE("BASE + (ON ? int(STEP * SCALE) : 0)")

#define TEXT(...) SOURCE(.code = CONSTANTS, .defines = WORDS(__VA_ARGS__))
#define LIBRARY(...)                                                                               \
    SOURCE(WS_LANGUAGE_METALLIB, "MTLB" CONSTANTS, sizeof("MTLB" CONSTANTS) - 1,                   \
           .defines = WORDS(__VA_ARGS__))

TEST(a_define_is_a_constant_if_the_source_declares_one_and_else_a_macro)
{
    assert_int_equal(value_of(must_load(TEXT("ON", "STEP=-4", "SCALE=2.5", "BASE=100"))), 90);
    assert_int_equal(value_of(must_load(TEXT("0=true", "3=0x10", "5=1", "SPARE=1"))), 16);
    assert_int_equal(value_of(must_load(LIBRARY("ON=1", "3=6", "SCALE=0.5"))), 3);
}

TEST(wrong_constants_are_named)
{
    assert_refused(TEXT("ON", "STEP=1"), WS_INVALID, "a define for its function constant SCALE");
    assert_refused(TEXT("STEP=40000"), WS_INVALID, "STEP is of type i16");
    assert_refused(TEXT("9=1"), WS_INVALID, "no function constant 9; it has ON (0), STEP (3),");
    assert_refused(LIBRARY("BASE=1"), WS_INVALID, "no function constant BASE");
    assert_refused(SOURCE(.code = "constant float4 V [[function_constant(0)]];\n" STORE("V.x"),
                          .defines = WORDS("V=1")),
                   WS_UNSUPPORTED, "cannot set the function constant V");
}

TEST(values_are_read_exactly_and_must_fit)
{
    const struct {
        const char *define;
        ws_constant_kind kind;
        uint8_t size;
        bool fits;
        uint64_t bits;
    } cases[] = {
        {"A=false", WS_CONSTANT_BOOL, 4, true, 0},
        {"A=2", WS_CONSTANT_BOOL, 1, false, 0},
        {"A=-128", WS_CONSTANT_SIGNED, 1, true, 0x80},
        {"A=128", WS_CONSTANT_SIGNED, 1, false, 0},
        {"A=010", WS_CONSTANT_SIGNED, 4, true, 10},
        {"A=1.0", WS_CONSTANT_SIGNED, 4, false, 0},
        {"A=", WS_CONSTANT_SIGNED, 4, false, 0},
        {"A=-9223372036854775808", WS_CONSTANT_SIGNED, 8, true, 1ULL << 63},
        {"A=-1", WS_CONSTANT_UNSIGNED, 8, false, 0},
        {"A=0xffffffffffffffff", WS_CONSTANT_UNSIGNED, 8, true, UINT64_MAX},
        {"A=18446744073709551616", WS_CONSTANT_UNSIGNED, 8, false, 0},
        {"A=0.1", WS_CONSTANT_FLOAT, 8, true, 0x3fb999999999999a},
        {"A=0.1", WS_CONSTANT_FLOAT, 4, true, 0x3dcccccd},
        {"A=1e39", WS_CONSTANT_FLOAT, 4, false, 0},
        {"A=-inf", WS_CONSTANT_FLOAT, 4, true, 0xff800000},
        {"A=1x", WS_CONSTANT_FLOAT, 4, false, 0},
        {"A=-0.1", WS_CONSTANT_FLOAT, 2, true, 0xae66},
        {"A=1.9999", WS_CONSTANT_FLOAT, 2, true, 0x4000},
        {"A=6e-8", WS_CONSTANT_FLOAT, 2, true, 1},
        {"A=65519", WS_CONSTANT_FLOAT, 2, true, 0x7bff},
        {"A=65520", WS_CONSTANT_FLOAT, 2, false, 0},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        uint64_t bits = 0;
        ws_status status =
            ws_parse_constant(cases[index].define, cases[index].kind, cases[index].size, &bits);
        assert_that(status == (cases[index].fits ? WS_OK : WS_INVALID) && bits == cases[index].bits,
                    "%s gave %s and %llx", cases[index].define, ws_status_name(status),
                    (unsigned long long)bits);
    }
}

int run_constant_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_define_is_a_constant_if_the_source_declares_one_and_else_a_macro),
        CASE(wrong_constants_are_named),
        CASE(values_are_read_exactly_and_must_fit),
    };
    return cmocka_run_group_tests_name("constants", tests, NULL, NULL);
}
