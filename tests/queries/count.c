/* Exact counts: against enumeration, against closed forms, and on the reference circuits. */
#include <gmp.h>
#include <stdio.h>
#include <stdlib.h>

#include "circuit/analysis/digits.h"
#include "circuit/circuit.h"
#include "circuit/formula.h"
#include "queries.h"

enum { MOST_COMPARED_EDGES = 400000 };

static const char x1_or_x2[] = "o 1 0\nt 2 0\n1 2 1 0\n1 2 -1 2 0\n";

static ws_counts *count_with(const ws_circuit *circuit, ws_count_options options)
{
    ws_counts *counts;
    options.struct_size = sizeof options;
    assert_ok(ws_circuit_count(circuit, &options, &counts));
    return counts;
}

/* For free(). */
static char *text_of(const ws_counts *counts, int32_t literal, int base)
{
    size_t capacity = ws_counts_capacity(counts);
    char *text = malloc(capacity);
    assert_ok(ws_counts_get(counts, literal, base, text, capacity));
    return text;
}

static unsigned long small_count(const ws_counts *counts, int32_t literal)
{
    char *text = text_of(counts, literal, 10);
    unsigned long count = strtoul(text, NULL, 10);
    free(text);
    return count;
}

static unsigned long count_text(const char *text, int32_t assumption)
{
    ws_circuit *circuit = parse_text(text, 3);
    ws_counts *counts = count_with(
        circuit, (ws_count_options){.assumptions = &assumption, .assumption_count = !!assumption});
    ws_circuit_release(circuit);
    unsigned long count = small_count(counts, WS_ALL_MODELS);
    ws_counts_release(counts);
    return count;
}

TEST(variables_left_out_still_count)
{
    assert_int_equal(count_text(x1_or_x2, 0), 6);
    assert_int_equal(count_text(x1_or_x2, 1), 4);
    assert_int_equal(count_text(x1_or_x2, -1), 2);
    assert_int_equal(count_text("f 1 0\n", 0), 0);
    assert_int_equal(count_text("t 1 0\n", 0), 8);
    assert_int_equal(count_text("t 1 0\n", -3), 4);
}

static uint32_t bit_of(int32_t literal)
{
    return literal ? 1U << (2 * (abs(literal) - 1) + (literal < 0)) : 0;
}

static void compare_with_models(const formula *made, ws_count_options options)
{
    uint32_t assumed = 0;
    for (size_t at = 0; at < options.assumption_count; at++)
        assumed |= bit_of(options.assumptions[at]);

    const models *list = &made->smoothed[options.root];
    ws_counts *counts = count_with(made->circuit, options);
    int32_t last = options.per_variable ? (int32_t)made->variables : 0;
    for (int32_t literal = -last; literal <= last; literal++) {
        unsigned long wanted = 0;
        for (uint32_t at = 0; at < list->count; at++)
            wanted += !((assumed | bit_of(literal)) & ~list->literals[at]);
        assert_int_equal(small_count(counts, literal), wanted);
    }
    ws_counts_release(counts);
}

TEST(random_circuits_agree_with_enumeration)
{
    static formula made;
    for (uint64_t seed = 1, round = 0; round < 400; round++) {
        uint32_t variables = 1 + round % MOST_VARIABLES;
        random_formula(&seed, variables, MOST_ROOTS, &made);
        for (uint32_t trial = 0; trial < 8 * MOST_ROOTS; trial++) {
            int32_t literals[3];
            for (size_t at = 0; at < COUNT_OF(literals); at++)
                literals[at] = (int32_t)(1 + test_random(&seed) % variables) *
                               (test_uniform(&seed) < 0.5 ? 1 : -1);
            compare_with_models(&made, (ws_count_options){.root = trial / 8,
                                                          .assumptions = literals,
                                                          .assumption_count = trial % 4,
                                                          .per_variable = trial % 8 < 4});
        }
        ws_circuit_release(made.circuit);
    }
}

static void assert_count_is(const ws_counts *counts, int32_t literal, const mpz_t wanted)
{
    for (int base = 10; base <= 16; base += 6) {
        char *got = text_of(counts, literal, base);
        char *right = mpz_get_str(NULL, base, wanted);
        assert_string_equal(got, right);
        free(got);
        free(right);
    }
}

static ws_circuit *choose(uint32_t k, uint32_t count, uint32_t variables)
{
    int32_t *literals = calloc(count, sizeof *literals);
    assert_that(literals, "no memory");
    for (uint32_t at = 0; at < count; at++)
        literals[at] = (int32_t)at + 1;

    ws_builder *builder;
    ws_circuit *circuit;
    assert_ok(ws_builder_create(&builder));
    ws_gate root = ws_builder_exactly(builder, k, literals, count);
    ws_circuit_options options = {.struct_size = sizeof options, .variables = variables};
    assert_ok(ws_builder_finish(builder, &root, 1, &options, &circuit));
    ws_builder_release(builder);
    free(literals);
    return circuit;
}

TEST(long_counts_are_binomials)
{
    enum { K = 150, N = 500, FREE = 71 };
    ws_circuit *circuit = choose(K, N, N + FREE);
    ws_counts *counts = count_with(circuit, (ws_count_options){.assumptions = (int32_t[]){7, -9},
                                                               .assumption_count = 2,
                                                               .per_variable = true});
    mpz_t wanted;
    mpz_init(wanted);
    for (int32_t literal = -(N + FREE); literal <= N + FREE; literal++) {
        bool is_open = literal && abs(literal) != 7 && abs(literal) != 9;
        bool chosen = is_open && abs(literal) <= N;
        mpz_bin_uiui(wanted, N - 2 - chosen, K - 1 - (chosen && literal > 0));
        mpz_mul_2exp(wanted, wanted, FREE - (is_open && !chosen));
        if (literal == -7 || literal == 9)
            mpz_set_ui(wanted, 0);
        assert_count_is(counts, literal, wanted);
    }
    mpz_clear(wanted);
    ws_counts_release(counts);
    ws_circuit_release(circuit);
}

/* Its numbers reach 2,500 bytes, and take 25 MB if all are kept. */
TEST(numbers_are_freed_after_their_last_use)
{
    enum { LENGTH = 20000 };
    ws_builder *b;
    ws_circuit *circuit;
    assert_ok(ws_builder_create(&b));
    ws_gate clause = ws_builder_constant(b, false);
    for (int32_t variable = 1; variable <= LENGTH; variable++) {
        ws_gate rest = ws_builder_and(b, (ws_gate[]){ws_builder_literal(b, -variable), clause}, 2);
        clause = ws_builder_or(b, (ws_gate[]){ws_builder_literal(b, variable), rest}, 2);
    }
    assert_ok(ws_builder_finish(b, &clause, 1, NULL, &circuit));
    ws_builder_release(b);

    mpz_t wanted;
    mpz_init(wanted);
    mpz_ui_pow_ui(wanted, 2, LENGTH);
    mpz_sub_ui(wanted, wanted, 1);
    ws_count_options options = {.struct_size = sizeof options, .max_bytes = 10000};
    ws_counts *counts = count_with(circuit, options);
    assert_count_is(counts, WS_ALL_MODELS, wanted);
    ws_counts_release(counts);
    mpz_clear(wanted);

    options.per_variable = true;
    assert_fails(ws_circuit_count(circuit, &options, &counts), WS_OVER_LIMIT, "10000 bytes");
    ws_circuit_release(circuit);
}

TEST(more_models_than_assignments_are_refused)
{
    ws_counts *counts;
    ws_circuit *circuit = parse_text("nnf 3 3 2\nL 1\nL 2\nO 0 3 0 1 1\n", 0);
    assert_fails(ws_circuit_count(circuit, NULL, &counts), WS_BAD_INPUT, "not deterministic");
    ws_circuit_release(circuit);
}

TEST(wrong_arguments_are_named)
{
    ws_counts *counts;
    ws_circuit *circuit = parse_text(x1_or_x2, 4);
    ws_count_options options = {.struct_size = sizeof options, .root = 1};
    assert_fails(ws_circuit_count(circuit, &options, &counts), WS_INVALID, "no root 1");
    options = (ws_count_options){.struct_size = sizeof options, .assumption_count = 1};
    assert_fails(ws_circuit_count(circuit, &options, &counts), WS_INVALID, "assumptions");
    static const int32_t outside[] = {0, 5, -5, INT32_MIN};
    for (size_t at = 0; at < COUNT_OF(outside); at++) {
        options.assumptions = &outside[at];
        assert_fails(ws_circuit_count(circuit, &options, &counts), WS_INVALID, "4 variables");
    }

    char text[3];
    assert_ok(ws_circuit_count(circuit, NULL, &counts));
    assert_fails(ws_counts_get(counts, 1, 10, text, 3), WS_INVALID, "needs `per_variable`");
    assert_fails(ws_counts_get(counts, 5, 10, text, 3), WS_INVALID, "5 is not a literal");
    assert_fails(ws_counts_get(counts, 0, 8, text, 3), WS_INVALID, "not 8");
    assert_fails(ws_counts_get(counts, 0, 10, text, 2), WS_INVALID, "take 3 bytes");
    assert_ok(ws_counts_get(counts, 0, 10, text, 3));
    assert_string_equal(text, "12");
    ws_counts_release(counts);
    ws_circuit_release(circuit);
}

/* The pass down must give what a pass up does with that literal assumed. */
static void compare_passes(const ws_circuit *circuit, int32_t literal)
{
    ws_counts *down = count_with(circuit, (ws_count_options){.per_variable = true});
    ws_counts *up =
        count_with(circuit, (ws_count_options){.assumptions = &literal, .assumption_count = 1});
    char *texts[] = {text_of(down, literal, 16), text_of(up, WS_ALL_MODELS, 16)};
    assert_string_equal(texts[0], texts[1]);
    free(texts[0]);
    free(texts[1]);
    ws_counts_release(down);
    ws_counts_release(up);
}

static void check_case(const char *name, uint32_t variables, const char *wanted)
{
    char relative[TEST_PATH_BYTES], path[TEST_PATH_BYTES];
    snprintf(relative, sizeof relative, "circuits/%s", name);
    test_shared_path(path, relative);
    ws_circuit *circuit;
    ws_circuit_options options = {.struct_size = sizeof options, .variables = variables};
    assert_ok(ws_circuit_load(path, &options, &circuit));

    ws_counts *counts = count_with(circuit, (ws_count_options){0});
    char *got = text_of(counts, WS_ALL_MODELS, 10);
    assert_that(strcmp(got, wanted) == 0, "%s has %s models, not %s", name, got, wanted);
    if (variables > 0 && info_of(circuit).edges < MOST_COMPARED_EDGES)
        compare_passes(circuit, -(int32_t)(variables + 1) / 2);
    free(got);
    ws_counts_release(counts);
    ws_circuit_release(circuit);
}

TEST(reference_counts_are_right_to_the_last_digit)
{
    enum { CIRCUIT, VARIABLES, COUNT = 5, COLUMNS };
    char path[TEST_PATH_BYTES];
    test_shared_path(path, "circuits/cases.tsv");
    char *table = test_file_content(path, NULL);
    char *rest = table;
    strsep(&rest, "\n");

    char *previous[COLUMNS] = {"", "", [COUNT] = ""};
    size_t circuits = 0;
    for (char *line = strsep(&rest, "\n"); line && *line; line = strsep(&rest, "\n")) {
        char *row[COLUMNS];
        for (int column = 0; column < COLUMNS; column++)
            assert_that((row[column] = strsep(&line, "\t")), "a row is short of columns");

        /* The next row is often the same circuit, with other weights. */
        if (strcmp(row[CIRCUIT], previous[CIRCUIT]) != 0 ||
            strcmp(row[COUNT], previous[COUNT]) != 0) {
            check_case(row[CIRCUIT], (uint32_t)strtoul(row[VARIABLES], NULL, 10), row[COUNT]);
            circuits++;
        }
        memcpy(previous, row, sizeof row);
    }
    print_message("%zu circuits\n", circuits);
    assert_true(circuits > 0);
    free(table);
}

/* Long runs of ones and of zeros, and powers of ten, try the carries. */
TEST(long_decimals_are_those_of_gmp)
{
    const unsigned long lengths[] = {64, 2496, 2497, 4992, 7500, 319488, 319489};
    gmp_randstate_t random;
    mpz_t number;
    gmp_randinit_default(random);
    mpz_init(number);
    for (size_t index = 0; index < 3 * COUNT_OF(lengths); index++) {
        unsigned long bits = lengths[index / 3];
        mpz_ui_pow_ui(number, 10, bits * 3 / 10);
        mpz_sub_ui(number, number, index % 3);
        if (index % 3 == 2)
            mpz_rrandomb(number, random, bits);

        char *wanted = mpz_get_str(NULL, 10, number), *room = calloc(bits, 1);
        char *text = room + bits - 1;
        assert_ok(ws_write_long_decimal(mpz_limbs_read(number), mpz_size(number), &text));
        assert_that(strcmp(text, wanted) == 0, "number %zu, of %lu bits, differs", index, bits);
        free(room);
        free(wanted);
    }
    mpz_clear(number);
    gmp_randclear(random);
}

TEST(a_short_file_may_declare_a_million_variables)
{
    const char file[] = "nnf 3 2 1000000\nL 1\nL -2\nA 2 0 1\n";
    ws_circuit *circuit;
    assert_ok(ws_circuit_parse(file, strlen(file), NULL, &circuit));
    assert_int_equal(circuit->rank_count, 2);

    mpz_t power;
    mpz_init(power);
    mpz_setbit(power, circuit->variables - 2);
    ws_counts *counts = count_with(circuit, (ws_count_options){0});
    char *wanted = mpz_get_str(NULL, 10, power), *text = text_of(counts, WS_ALL_MODELS, 10);
    assert_true(strcmp(text, wanted) == 0);
    free(text);
    free(wanted);
    mpz_clear(power);
    ws_counts_release(counts);
    ws_circuit_release(circuit);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(variables_left_out_still_count),
        cmocka_unit_test(random_circuits_agree_with_enumeration),
        cmocka_unit_test(long_counts_are_binomials),
        cmocka_unit_test(long_decimals_are_those_of_gmp),
        cmocka_unit_test(a_short_file_may_declare_a_million_variables),
        cmocka_unit_test(numbers_are_freed_after_their_last_use),
        cmocka_unit_test(more_models_than_assignments_are_refused),
        cmocka_unit_test(wrong_arguments_are_named),
        cmocka_unit_test(reference_counts_are_right_to_the_last_digit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
