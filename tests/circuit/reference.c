/* Circuits that real compilers wrote, against the answers in the reference data's cases.tsv. */
#include <stdio.h>
#include <stdlib.h>

#include "batch.h"

enum { MOST_EMULATED_EDGES = 20000, ROWS = 3, NAME_BYTES = 256 };

typedef struct reference_case {
    char circuit[NAME_BYTES], weights[NAME_BYTES], marginals[NAME_BYTES];
    uint32_t variables;
    double log_z;
} reference_case;

static void case_path(char path[TEST_PATH_BYTES], const char *name)
{
    char relative[2 * NAME_BYTES];
    snprintf(relative, sizeof relative, "circuits/%s", name);
    test_shared_path(path, relative);
}

static FILE *open_table(const char *name)
{
    char path[TEST_PATH_BYTES];
    case_path(path, name);
    FILE *file = fopen(path, "r");
    assert_that(file, "cannot open %s", path);
    return file;
}

static bool read_case(FILE *file, reference_case *next)
{
    char variables[32], log_z[64];
    if (fscanf(file, "%255s %31s %255s %63s %255s %*s", next->circuit, variables, next->weights,
               log_z, next->marginals) != 5)
        return false;

    next->variables = (uint32_t)strtoul(variables, NULL, 10);
    next->log_z = strtod(log_z, NULL);
    return true;
}

/* One row, with the case's weights and answers. Where Z is 0, gradients are 0 by the contract. */
static batch read_answers(const reference_case *one)
{
    batch right = batch_create(1, one->variables, 1, WS_INPUT_LOG_WEIGHTS);
    right.log_z[0] = one->log_z;
    if (one->variables == 0)
        return right;

    char path[TEST_PATH_BYTES];
    ws_weights *weights;
    case_path(path, one->weights);
    assert_ok(ws_weights_load(path, &weights));
    assert_ok(ws_weights_get_logs(weights, one->variables, right.weights[0], right.weights[1]));
    ws_weights_release(weights);

    FILE *file = open_table(one->marginals);
    char words[3][64];
    size_t count = 0;
    while (fscanf(file, "%63s %63s %63s", words[0], words[1], words[2]) == 3) {
        if (strtoul(words[0], NULL, 10) != count + 1 || count == one->variables)
            continue;
        for (int side = 0; side < 2; side++)
            right.gradients[side][count] = isinf(one->log_z) ? 0 : strtod(words[1 + side], NULL);
        count++;
    }
    fclose(file);
    assert_int_equal(count, one->variables);
    return right;
}

typedef struct errors {
    double log_z, marginal;
} errors;

static void check_row(const batch *got, size_t row, const batch *right, bool is_f32,
                      const char *label, errors *worst)
{
    double log_z = right->log_z[0];
    assert_that(is_close(got->log_z[row], log_z, is_f32 ? 1e-5 : 1e-9, 1),
                "%s: log Z is %.17g, not %.17g", label, got->log_z[row], log_z);
    assert_int_equal(got->status[row], isinf(log_z) ? WS_ROW_ZERO : WS_ROW_OK);
    worst->log_z = fmax(worst->log_z, fabs(got->log_z[row] - log_z) / fmax(1, fabs(log_z)));

    for (size_t literal = 0; literal < 2 * right->variables; literal++) {
        double wanted = right->gradients[literal % 2][literal / 2];
        double marginal = got->gradients[literal % 2][row * right->variables + literal / 2];
        assert_that(is_close(marginal, wanted, is_f32 ? 1e-4 : 1e-9, 1),
                    "%s: variable %zu has %.17g, not %.17g", label, literal / 2 + 1, marginal,
                    wanted);
        worst->marginal = fmax(worst->marginal, fabs(marginal - wanted));
    }
}

static bool check_engine(const engine *how, ws_circuit *circuit, const batch *right, ws_type type,
                         const reference_case *one, errors *worst)
{
    size_t rows = how == test_engines && type == WS_F64 ? 1 : ROWS;
    ws_plan *plan = try_plan(how, circuit, (ws_plan_options){.type = type, .max_rows = rows});
    if (!plan)
        return false;

    batch got = batch_create(rows, right->variables, 1, WS_INPUT_LOG_WEIGHTS);
    for (size_t at = 0; at < 2 * rows; at++)
        memcpy(got.weights[at % 2] + at / 2 * got.variables, right->weights[at % 2],
               got.variables * sizeof(double));
    assert_ok(batch_evaluate(&got, plan));

    char label[3 * NAME_BYTES];
    snprintf(label, sizeof label, "%s, %s, %s", how->name, one->circuit, one->weights);
    for (size_t row = 0; row < rows; row++)
        check_row(&got, row, right, type == WS_F32, label, worst);
    batch_free(&got);
    ws_plan_release(plan);
    return true;
}

static ws_circuit *load_circuit(const reference_case *one)
{
    char path[TEST_PATH_BYTES];
    ws_circuit_options options = {.struct_size = sizeof options, .variables = one->variables};
    ws_circuit *circuit;
    case_path(path, one->circuit);
    assert_ok(ws_circuit_load(path, &options, &circuit));
    return circuit;
}

/* On the CPU, a large circuit runs only on the default engine. */
static bool suits(const engine *how, const ws_circuit *circuit)
{
    bool on_cpu = is_emulated(how) || how->executor == WS_EXECUTOR_VECTOR;
    return !on_cpu || circuit->children.count + circuit->variables <= MOST_EMULATED_EDGES;
}

/* The largest circuits are the compressed ones. A software device is spared those. */
static bool read_suitable_case(FILE *file, reference_case *next)
{
    bool is_software = test_device_info.features & WS_FEATURE_SOFTWARE;
    while (read_case(file, next))
        if (!is_software || !strstr(next->circuit, ".xz"))
            return true;
    return false;
}

TEST(every_reference_case_is_within_the_accuracy)
{
    FILE *file = open_table("cases.tsv");
    reference_case one, previous;
    assert_true(read_case(file, &previous));

    ws_circuit *circuit = NULL;
    errors worst[2] = {{0}};
    int cases = 0;
    int evaluations = 0;
    for (; read_suitable_case(file, &one); previous = one, cases++) {
        if (!circuit || strcmp(one.circuit, previous.circuit) != 0 ||
            one.variables != previous.variables) {
            ws_circuit_release(circuit);
            circuit = load_circuit(&one);
        }

        batch right = read_answers(&one);
        assert_true(check_engine(test_engines, circuit, &right, WS_F32, &one, &worst[WS_F32]));
        if (test_device_info.backend == WS_BACKEND_CUDA)
            assert_true(
                check_engine(&COMPACT_ENGINE, circuit, &right, WS_F32, &one, &worst[WS_F32]));
        for (const engine *how = test_engines; how->name; how++)
            if (suits(how, circuit))
                evaluations += check_engine(how, circuit, &right, WS_F64, &one, &worst[WS_F64]);
        batch_free(&right);
    }
    ws_circuit_release(circuit);
    assert_true(feof(file) && cases > 0);
    fclose(file);

    print_message("%d cases, %d evaluations in f64; worst errors in log Z and in a marginal: "
                  "f64 %.1e, %.1e; f32 %.1e, %.1e\n",
                  cases, evaluations, worst[WS_F64].log_z, worst[WS_F64].marginal,
                  worst[WS_F32].log_z, worst[WS_F32].marginal);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_reference_case_is_within_the_accuracy),
    };
    return run_on_each_device(tests);
}
