/* The arithmetic that the SPIR-V shaders bring with them, against the C library's. */
#include <float.h>

#include "circuit/numeric/wide.h"
#include "engines.h"

static const uint32_t CODE[] = {
#include "maths.inc"
};

/* As in maths.comp. */
typedef enum function { EXP, LOG, QUOTIENT, ROUND, WIDEN } function;
enum { THREADS = 64, ITEMS = 1 << 15 };

typedef struct item {
    double number;
    int64_t word;
} item;

static item given[ITEMS], found[ITEMS];

static void apply(function which)
{
    ws_kernel *kernel;
    ws_stream *stream;
    ws_buffer *buffer;
    ws_kernel_source source = {
        .struct_size = sizeof source, .code = CODE, .code_size = sizeof CODE, .entry = "main"};
    ws_buffer_options options = {.struct_size = sizeof options, .contents = given};
    assert_ok(ws_kernel_load(test_device, &source, NULL, &kernel));
    assert_ok(ws_stream_create(test_device, NULL, &stream));
    assert_ok(ws_buffer_create(test_device, sizeof given, &options, &buffer));

    ws_arg args[] = {ws_arg_write(buffer), ws_arg_u32(which)};
    ws_launch launch = {.struct_size = sizeof launch,
                        .grid = {.x = ITEMS / THREADS},
                        .args = args,
                        .arg_count = COUNT_OF(args)};
    assert_ok(ws_stream_launch(stream, kernel, &launch));
    assert_ok(ws_stream_synchronize(stream));
    assert_ok(ws_buffer_read(buffer, 0, found, sizeof found));
    ws_buffer_release(buffer);
    ws_stream_release(stream);
    ws_kernel_release(kernel);
}

/* In units of 2^-53 of the right value, as the bound on a plan's error counts them. */
static double roundings(long double got, long double right)
{
    return got == right ? 0 : (double)(fabsl((got - right) / right) * 0x1p53L);
}

/* Spread evenly over the exponents from `lowest` to `highest`, with either sign. */
static double random_size(uint64_t *seed, int lowest, int highest)
{
    int exponent = lowest + (int)(test_random(seed) % (uint64_t)(highest - lowest));
    return ldexp(test_random(seed) % 2 ? 1 : -1, exponent) * (1 + test_uniform(seed));
}

TEST(exp_is_right_to_the_last_bit_or_two)
{
    uint64_t seed = 1;
    for (size_t at = 1; at < ITEMS; at++)
        given[at].number = random_size(&seed, at % 2 ? -60 : -3, 9);
    given[0].number = 0;
    apply(EXP);

    assert_true(found[0].number == 1 && found[0].word == 0);
    for (size_t at = 0; at < ITEMS; at++) {
        double error =
            roundings(ldexpl(found[at].number, (int)found[at].word), expl(given[at].number));
        assert_that(error <= 3, "exp(%a) is off by %g", given[at].number, error);
    }
}

/* Past the range of the C library, the reference is the CPU's, which has a fused multiply-add. */
TEST(exp_of_a_huge_power_keeps_its_digits)
{
    uint64_t seed = 2;
    for (size_t at = 0; at < ITEMS; at++)
        given[at].number = random_size(&seed, 9, 50);
    apply(EXP);

    for (size_t at = 0; at < ITEMS; at++) {
        ws_wide right = ws_wide_exp(given[at].number);
        double got = ldexp(found[at].number, (int)(found[at].word - (int64_t)right.exponent));
        double most = fabs(given[at].number) < 0x1p47 ? 6 : 1e3;
        assert_that(roundings(got, right.fraction) <= most, "exp(%a) is off by %g",
                    given[at].number, roundings(got, right.fraction));
    }
}

TEST(log_keeps_its_relative_accuracy_on_both_sides_of_one)
{
    uint64_t seed = 3;
    for (size_t at = 1; at < ITEMS; at++) {
        int exponent;
        double near_one = 1 + random_size(&seed, -52, -1);
        given[at].number = 2 * frexp(at % 2 ? near_one : 1 + test_uniform(&seed), &exponent);
        given[at].word = at % 2 ? exponent - 1 : (int64_t)random_size(&seed, -1, 40);
    }
    given[0] = (item){1, 0};
    apply(LOG);

    for (size_t at = 0; at < ITEMS; at++) {
        int64_t exponent = given[at].word;
        long double right = exponent == -1 ? logl(given[at].number / 2)
                                           : logl(given[at].number) + exponent * logl(2);
        double error = roundings(found[at].number, right);
        assert_that(error <= 4, "log(%a * 2^%lld) is off by %g", given[at].number,
                    (long long)exponent, error);
    }
}

TEST(a_quotient_is_right_to_the_last_bit)
{
    uint64_t seed = 4;
    for (size_t at = 0; at < ITEMS; at++) {
        double divisor = random_size(&seed, -2, 2);
        given[at] =
            (item){at % 8 ? random_size(&seed, -2, 2) : divisor, (int64_t)ws_bits_of(divisor)};
    }
    apply(QUOTIENT);

    for (size_t at = 0; at < ITEMS; at++) {
        long double right = (long double)given[at].number / ws_from_bits((ws_u64)given[at].word);
        double error = roundings(found[at].number, right);
        assert_that(error <= (right == 1 ? 0 : 2), "%La is off by %g", right, error);
    }
}

TEST(results_round_into_subnormal_numbers_and_infinities)
{
    const int edges[] = {0, FLT_MAX_EXP, FLT_MIN_EXP, DBL_MAX_EXP, DBL_MIN_EXP, 5000, -5000};
    uint64_t seed = 5;
    for (size_t at = 0; at < ITEMS; at++)
        given[at] = (item){at % 5 ? random_size(&seed, 0, 1) : 2 - DBL_EPSILON,
                           edges[at % COUNT_OF(edges)] + 4 - (int)(test_random(&seed) % 64)};
    apply(ROUND);

    for (size_t at = 0; at < ITEMS; at++) {
        float narrow;
        uint32_t bits = (uint32_t)found[at].word;
        memcpy(&narrow, &bits, sizeof narrow);

        /* A tie goes away from 0, so the last bit of `given` is made to break it that way. */
        long double right = ldexpl(given[at].number * (1 + 0x1p-60L), (int)given[at].word);
        assert_that(found[at].number == (double)right && narrow == (float)right,
                    "%La gives %a and %a", right, found[at].number, narrow);
    }
}

TEST(inputs_of_either_type_are_read_exactly)
{
    const float edges[] = {0, -0.0F, INFINITY, -INFINITY, NAN, FLT_TRUE_MIN, FLT_MIN, -FLT_MAX};
    static float narrow[ITEMS];
    uint64_t seed = 6;
    for (size_t at = 0; at < ITEMS; at++) {
        uint32_t bits;
        narrow[at] = at < COUNT_OF(edges) ? edges[at] : (float)random_size(&seed, -152, 127);
        memcpy(&bits, &narrow[at], sizeof bits);
        given[at] = (item){random_size(&seed, -1076, at % 2 ? -1000 : 1023), bits};
    }
    apply(WIDEN);

    for (size_t at = 0; at < ITEMS; at++) {
        double wider = ws_from_bits((ws_u64)found[at].word);
        assert_that(found[at].number == given[at].number, "%a is read as %a", given[at].number,
                    found[at].number);
        assert_that(is_close(wider, narrow[at], 0, 0), "%a is read as %a", narrow[at], wider);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exp_is_right_to_the_last_bit_or_two),
        cmocka_unit_test(exp_of_a_huge_power_keeps_its_digits),
        cmocka_unit_test(log_keeps_its_relative_accuracy_on_both_sides_of_one),
        cmocka_unit_test(a_quotient_is_right_to_the_last_bit),
        cmocka_unit_test(results_round_into_subnormal_numbers_and_infinities),
        cmocka_unit_test(inputs_of_either_type_are_read_exactly),
    };
    return run_on_devices(SPIRV_DEVICES, tests);
}
