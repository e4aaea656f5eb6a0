/* Random small circuits and weights, against enumeration and against finite differences. */
#include "formula.h"

enum { CIRCUITS = 40, EMULATED_CIRCUITS = 8, ROWS = 37, INPUT_KINDS = 4 };

typedef struct trial {
    uint64_t number;
    formula made;
    ws_plan_options options;
    batch tables;
    answer answers[ROWS][MOST_ROOTS];
} trial;

static void check_gradients(const trial *one, size_t row, const char *name)
{
    const batch *tables = &one->tables;
    bool is_f32 = one->options.type == WS_F32;
    for (size_t literal = 0; literal < tables->variables * 2; literal++) {
        size_t variable = literal / 2;
        size_t side = literal % 2;
        long double wanted = 0;
        long double scale = 0;
        for (size_t column = 0; column < tables->columns; column++) {
            const answer *right = &one->answers[row][column];
            long double part = right->gradients[side][variable];
            double upstream = tables->upstream[row * tables->columns + column];
            wanted += right->status == WS_ROW_UNDEFINED ? NAN : upstream * part;
            scale += fabs(upstream) * fmaxl(right->scales[variable], fabsl(part));
        }

        double got = tables->gradients[side][row * tables->variables + variable];
        double rounded = is_f32 ? (float)wanted : (double)wanted;
        assert_that((side && !has_two_tables(tables->input)) ||
                        is_close(got, rounded, is_f32 ? 1e-4 : 1e-9, (double)scale),
                    "%s, circuit %d, input %d, row %zu, literal %zu: gradient %.17g, not %.17g",
                    name, (int)one->number, tables->input, row, literal, got, rounded);
    }
}

static void check_row(const trial *one, size_t row, const char *name)
{
    const batch *tables = &one->tables;
    bool is_f32 = one->options.type == WS_F32;
    for (size_t column = 0; column < tables->columns; column++) {
        const answer *right = &one->answers[row][column];
        size_t at = row * tables->columns + column;
        double wanted = is_f32 ? (float)right->log_z : right->log_z;
        assert_that(tables->status[at] == (int32_t)right->status &&
                        is_close(tables->log_z[at], wanted, is_f32 ? 1e-5 : 1e-9, 1),
                    "%s, circuit %d, input %d, row %zu: log Z %.17g (status %d), not %.17g", name,
                    (int)one->number, tables->input, row, tables->log_z[at], tables->status[at],
                    wanted);
    }
    if (one->options.purpose == WS_FOR_GRADIENTS)
        check_gradients(one, row, name);
}

/* Gives the status that an evaluation from the host must have. */
static ws_status find_answers(trial *one)
{
    const batch *tables = &one->tables;
    const models *lists = one->options.as_written ? one->made.as_written : one->made.smoothed;
    ws_status status = WS_OK;
    for (size_t row = 0; row < tables->rows; row++) {
        for (size_t column = 0; column < tables->columns; column++) {
            size_t root = tables->choose_roots ? (size_t)tables->root[row] : column;
            one->answers[row][column] = enumerate(&lists[root], tables, row);
            if (one->answers[row][column].status == WS_ROW_UNDEFINED)
                status = WS_UNDEFINED;
        }
    }
    return status;
}

static void run_trial(trial *one, uint64_t *seed, ws_input input, bool choose_roots)
{
    uint32_t root_count = one->made.root_count;
    one->tables = batch_create(ROWS, one->made.variables, choose_roots ? 1 : root_count, input);
    one->tables.choose_roots = choose_roots;
    for (size_t row = 0; row < ROWS; row++)
        fill_row(&one->tables, row, seed, root_count);

    ws_status wanted = WS_OK;
    for (const engine *how = test_engines; how->name; how++) {
        bool skip = is_emulated(how) && one->number >= EMULATED_CIRCUITS;
        ws_plan *plan = skip ? NULL : try_plan(how, one->made.circuit, one->options);
        if (!plan)
            continue;

        /* The first evaluation rounds the inputs to the plan's type, so answers come after it. */
        ws_status status = batch_evaluate(&one->tables, plan);
        if (how == test_engines)
            wanted = find_answers(one);
        for (size_t row = 0; row < ROWS; row++)
            check_row(one, row, how->name);
        assert_int_equal(status, wanted);

        memset(one->tables.log_z, 0x55, ROWS * one->tables.columns * sizeof(double));
        for (int side = 0; side < 2; side++)
            memset(one->tables.gradients[side], 0x45,
                   ROWS * one->tables.variables * sizeof(double));
        ws_plan_release(plan);
    }
    batch_free(&one->tables);
}

static void agree_with_enumeration(uint64_t seed, uint32_t root_count, bool choose_roots)
{
    static const size_t most_rows[] = {ROWS, 1, 64, 11, 2};
    static trial one;
    for (one.number = 0; one.number < CIRCUITS; one.number++) {
        random_formula(&seed, MOST_VARIABLES - one.number % 7, root_count, &one.made);
        one.options =
            (ws_plan_options){.type = one.number % 4 == 3 ? WS_F32 : WS_F64,
                              .max_rows = most_rows[one.number % COUNT_OF(most_rows)],
                              .as_written = one.number % 3 == 2,
                              .purpose = one.number % 11 == 6 ? WS_FOR_VALUES : WS_FOR_GRADIENTS};
        for (int input = 0; input < INPUT_KINDS; input++)
            run_trial(&one, &seed, (ws_input)input, choose_roots);
        ws_circuit_release(one.made.circuit);
    }
}

TEST(one_root_agrees_with_enumeration)
{
    agree_with_enumeration(1, 1, false);
}

TEST(many_roots_agree_with_enumeration)
{
    agree_with_enumeration(2, MOST_ROOTS, false);
}

TEST(a_root_per_row_agrees_with_enumeration)
{
    agree_with_enumeration(3, MOST_ROOTS, true);
}

/* Row 0 has the weights themselves. Rows 2i + 1 and 2i + 2 move literal i's up and down. */
static void check_differences(ws_plan *plan, uint64_t *seed, ws_input input)
{
    const double step = 1e-5;
    size_t literals = has_two_tables(input) ? 2 * MOST_VARIABLES : MOST_VARIABLES;
    batch tables = batch_create(1 + 2 * literals, MOST_VARIABLES, 1, input);
    for (size_t literal = 0; literal < literals; literal++) {
        double *column = tables.weights[literal / MOST_VARIABLES] + literal % MOST_VARIABLES;
        double weight = 0.1 + 0.8 * test_uniform(seed);
        for (size_t row = 0; row < tables.rows; row++)
            column[row * MOST_VARIABLES] = weight;
        column[(2 * literal + 1) * MOST_VARIABLES] += step;
        column[(2 * literal + 2) * MOST_VARIABLES] -= step;
    }
    assert_ok(batch_evaluate(&tables, plan));

    for (size_t literal = 0; literal < literals; literal++) {
        double slope = (tables.log_z[2 * literal + 1] - tables.log_z[2 * literal + 2]) / (2 * step);
        double got = tables.gradients[literal / MOST_VARIABLES][literal % MOST_VARIABLES];
        assert_that(is_close(got, slope, 1e-6, 1), "input %d, literal %zu: %.12g, slope %.12g",
                    input, literal, got, slope);
    }
    batch_free(&tables);
}

TEST(gradients_agree_with_finite_differences)
{
    static formula made;
    uint64_t seed = 4;
    for (int number = 0; number < CIRCUITS; number++) {
        random_formula(&seed, MOST_VARIABLES, 1, &made);
        ws_plan *plan = try_plan(test_engines, made.circuit,
                                 (ws_plan_options){.max_rows = 64, .as_written = number % 2});
        for (int input = 0; input < INPUT_KINDS; input++)
            check_differences(plan, &seed, (ws_input)input);
        ws_plan_release(plan);
        ws_circuit_release(made.circuit);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_root_agrees_with_enumeration),
        cmocka_unit_test(many_roots_agree_with_enumeration),
        cmocka_unit_test(a_root_per_row_agrees_with_enumeration),
        cmocka_unit_test(gradients_agree_with_finite_differences),
    };
    return run_on_each_device(tests);
}
