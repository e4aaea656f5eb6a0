/* The most probable assignment and samples, against enumeration. */
#include <stdlib.h>

#include "formula.h"

enum { CIRCUITS = 24, ROWS = 14, SAMPLES = 1500 };

/* On the CPU, the second runs the GPU's kernel. */
static const engine ENGINES[] = {{"auto", WS_EXECUTOR_AUTO, {0}},
                                 {"global", WS_EXECUTOR_GLOBAL, {0}}};

static ws_plan *plan_for(const engine *how, ws_circuit *circuit, size_t rows)
{
    return try_plan(how, circuit,
                    (ws_plan_options){.purpose = WS_FOR_ASSIGNMENTS, .max_rows = rows});
}

static ws_host_assignment request_for(const batch *tables, int8_t *assignments)
{
    return (ws_host_assignment){.struct_size = sizeof(ws_host_assignment),
                                .rows = tables->rows,
                                .input = tables->input,
                                .weights_true = tables->weights[0],
                                .weights_false =
                                    has_two_tables(tables->input) ? tables->weights[1] : NULL,
                                .evidence = tables->evidence,
                                .root = tables->choose_roots ? tables->root : NULL,
                                .assignments = assignments,
                                .log_weight = tables->log_z,
                                .status = tables->status};
}

/* Where the assignment is in the list; it must be a model. */
static uint32_t find_model(const models *list, const int8_t *assignment, size_t variables)
{
    uint32_t literals = 0;
    for (size_t variable = 0; variable < variables; variable++) {
        assert_int_equal(abs(assignment[variable]), 1);
        literals |= 1U << (2 * variable + (assignment[variable] < 0));
    }
    for (uint32_t at = 0; at < list->count; at++)
        if (list->literals[at] == literals)
            return at;
    test_fail(__FILE__, __LINE__, "%#x is not a model", literals);
}

/* Checks the row's status, and that a row without assignments has zeros. Gives whether it has any.
 */
static bool has_assignments(const answer *right, const batch *tables, size_t row,
                            const int8_t *values, size_t count)
{
    assert_int_equal(tables->status[row], right->status);
    if (right->status == WS_ROW_OK)
        return true;

    assert_true(is_close(tables->log_z[row], right->log_z, 0, 0));
    for (size_t at = 0; at < count; at++)
        assert_int_equal(values[at], 0);
    return false;
}

static void check_most_probable(const models *list, const batch *tables, size_t row,
                                const int8_t *values)
{
    answer right = enumerate(list, tables, row);
    if (!has_assignments(&right, tables, row, values, tables->variables))
        return;

    double shares[MOST_MODELS];
    double log_weight = weigh_models(list, tables, row, shares);
    double share = shares[find_model(list, values, tables->variables)];
    assert_that(is_close(tables->log_z[row], log_weight, 1e-9, 1),
                "row %zu weighs %.17g, not %.17g", row, tables->log_z[row], log_weight);
    for (uint32_t at = 0; at < list->count; at++)
        assert_that(share >= shares[at] * (1 - 1e-9), "row %zu has a heavier model", row);
}

/* Each count must be within what a fair draw exceeds less than once in 10^9 (Bernstein's bound). */
static void check_samples(const models *list, const batch *tables, size_t row, const int8_t *values)
{
    const double log_odds = 22;
    answer right = enumerate(list, tables, row);
    if (!has_assignments(&right, tables, row, values, SAMPLES * tables->variables))
        return;

    double shares[MOST_MODELS];
    int counts[MOST_MODELS] = {0};
    weigh_models(list, tables, row, shares);
    assert_true(is_close(tables->log_z[row], right.log_z, 1e-9, 1));
    for (size_t sample = 0; sample < SAMPLES; sample++)
        counts[find_model(list, values + sample * tables->variables, tables->variables)]++;

    for (uint32_t at = 0; at < list->count; at++) {
        double mean = SAMPLES * shares[at];
        double slack = mean < 1e-12
                           ? 0.5
                           : sqrt(2 * log_odds * mean * fabs(1 - shares[at])) + 2 * log_odds / 3;
        assert_that(fabs(counts[at] - mean) <= slack, "row %zu drew a model %d times, not about %g",
                    row, counts[at], mean);
    }
}

static void check_engine(const engine *how, const formula *made, const batch *tables, uint64_t seed)
{
    static int8_t values[ROWS * SAMPLES * MOST_VARIABLES];
    ws_plan *plan = plan_for(how, made->circuit, seed % 2 ? ROWS : 3);
    ws_host_assignment request = request_for(tables, values);
    ws_sampling sampling = {.struct_size = sizeof sampling, .samples = SAMPLES, .seed = seed};

    for (int sampled = 0; sampled < 2; sampled++) {
        memset(values, 7, sizeof values);
        ws_status status = sampled ? ws_plan_sample_host(plan, &sampling, &request)
                                   : ws_plan_most_probable_host(plan, &request);
        assert_that(status == WS_OK || status == WS_UNDEFINED, "%s", ws_last_error());
        for (size_t row = 0; row < ROWS; row++) {
            const models *list = &made->smoothed[tables->choose_roots ? tables->root[row] : 0];
            if (sampled)
                check_samples(list, tables, row, values + row * SAMPLES * tables->variables);
            else
                check_most_probable(list, tables, row, values + row * tables->variables);
        }
    }
    ws_plan_release(plan);
}

TEST(assignments_agree_with_enumeration)
{
    static formula made;
    uint64_t seed = 7;
    for (uint32_t number = 0; number < CIRCUITS; number++) {
        random_formula(&seed, MOST_VARIABLES - number % 5, number % 3 ? 1 : MOST_ROOTS, &made);
        batch tables = batch_create(ROWS, made.variables, 1, (ws_input)(number / 2 % 4));
        tables.choose_roots = number % 2;
        for (size_t row = 0; row < ROWS; row++)
            fill_row(&tables, row, &seed, made.root_count);

        for (size_t at = 0; at < (number < 4 ? COUNT_OF(ENGINES) : 1); at++)
            check_engine(&ENGINES[at], &made, &tables, number);
        batch_free(&tables);
        ws_circuit_release(made.circuit);
    }
}

TEST(the_most_probable_assignment_weighs_free_variables)
{
    ws_circuit *circuit = parse_circuit("nnf 5 4 2\nL 1\nL -1\nL 2\nA 2 1 2\nO 1 2 0 3\n", 2);
    ws_plan *plan = plan_for(ENGINES, circuit, 1);
    batch tables = batch_create(1, 2, 1, WS_INPUT_PROBABILITIES);
    tables.weights[0][0] = 0.45;
    tables.weights[0][1] = 0.6;

    int8_t values[2];
    ws_host_assignment request = request_for(&tables, values);
    assert_ok(ws_plan_most_probable_host(plan, &request));
    assert_true(values[0] == -1 && values[1] == 1 &&
                is_close(tables.log_z[0], log(0.33), 1e-12, 1));

    assert_fails(batch_evaluate(&tables, plan), WS_INVALID, "gives only those");
    request.assignments = NULL;
    assert_fails(ws_plan_sample_host(plan, NULL, &request), WS_INVALID, "`assignments` is missing");
    ws_plan_release(plan);

    plan = try_plan(ENGINES, circuit, (ws_plan_options){0});
    request.assignments = values;
    assert_fails(ws_plan_most_probable_host(plan, &request), WS_INVALID, "WS_FOR_ASSIGNMENTS");
    ws_plan_release(plan);
    batch_free(&tables);
    ws_circuit_release(circuit);
}

/* Draws from the last `rows` of a batch of ROWS, whose rows all have the same weights. */
static void draw(const engine *how, ws_circuit *circuit, size_t rows, ws_sampling sampling,
                 int8_t *values)
{
    batch tables = batch_create(rows, circuit->variables, 1, WS_INPUT_LOGITS);
    ws_host_assignment request = request_for(&tables, values);
    ws_plan *plan = plan_for(how, circuit, rows == ROWS ? 5 : rows);
    sampling.struct_size = sizeof sampling;
    sampling.first_row = ROWS - rows;
    assert_ok(ws_plan_sample_host(plan, &sampling, &request));
    ws_plan_release(plan);
    batch_free(&tables);
}

TEST(a_sample_depends_only_on_its_seed_row_and_index)
{
    enum { VARIABLES = 60, MANY = 9000, FEW = 3 };
    static int8_t many[MANY][VARIABLES], few[ROWS][FEW][VARIABLES];
    int32_t literals[VARIABLES - 10];
    for (int32_t at = 0; at < VARIABLES - 10; at++)
        literals[at] = at + 11;

    ws_builder *builder;
    ws_circuit *circuit;
    assert_ok(ws_builder_create(&builder));
    ws_gate root = ws_builder_exactly(builder, 20, literals, COUNT_OF(literals));
    assert_ok(ws_builder_finish(builder, &root, 1, NULL, &circuit));
    ws_builder_release(builder);

    draw(&ENGINES[0], circuit, 1, (ws_sampling){.samples = MANY, .seed = 9}, many[0]);
    for (size_t at = 0; at < COUNT_OF(ENGINES); at++) {
        draw(&ENGINES[at], circuit, ROWS, (ws_sampling){.samples = FEW, .seed = 9}, few[0][0]);
        assert_memory_equal(few[ROWS - 1], many, sizeof few[0]);
        assert_memory_not_equal(few[0][0], few[1][0], VARIABLES);
        assert_memory_not_equal(few[0][1], few[1][0], VARIABLES);
        assert_memory_not_equal(few[0][0], few[0][1], VARIABLES);
    }
    for (size_t sample = 0; sample < MANY; sample++) {
        int held = 0;
        for (size_t variable = 10; variable < VARIABLES; variable++)
            held += many[sample][variable] == 1;
        assert_int_equal(held, 20);
    }

    draw(&ENGINES[0], circuit, 1, (ws_sampling){.samples = 1, .seed = 10}, few[0][0]);
    assert_memory_not_equal(few[0][0], many[0], VARIABLES);
    ws_circuit_release(circuit);
}

TEST(a_seed_on_the_device_is_read_at_each_replay)
{
    enum { VARIABLES = 60, HOST_SEED = 5 };
    static const double logits[VARIABLES];
    ws_device *device = test_device;
    ws_circuit *circuit = parse_circuit("nnf 1 0 60\nL 1\n", VARIABLES);
    ws_buffer_options filled = {.struct_size = sizeof filled, .contents = logits};
    ws_sampling sampling = {.struct_size = sizeof sampling, .samples = 1, .seed = HOST_SEED};
    ws_assignment request = {.struct_size = sizeof request,
                             .rows = ROWS,
                             .input = WS_INPUT_LOGITS,
                             .weights_true.row_stride = WS_BROADCAST,
                             .seed.row_stride = WS_BROADCAST};
    int8_t replayed[ROWS][VARIABLES], expected[ROWS][VARIABLES];
    ws_stream *stream;
    assert_ok(ws_stream_create(device, NULL, &stream));
    assert_ok(ws_buffer_create(device, sizeof logits, &filled, &request.weights_true.buffer));
    assert_ok(ws_buffer_create(device, sizeof(uint64_t), NULL, &request.seed.buffer));
    assert_ok(ws_buffer_create(device, sizeof replayed, NULL, &request.assignments.buffer));

    for (size_t at = 0; at < COUNT_OF(ENGINES); at++) {
        ws_plan *plan = plan_for(&ENGINES[at], circuit, ROWS);
        ws_graph *graph;
        ws_executable *executable;
        assert_ok(ws_stream_begin_capture(stream, WS_CAPTURE_RELAXED));
        assert_ok(ws_plan_sample(plan, stream, &sampling, &request));
        assert_ok(ws_stream_end_capture(stream, NULL, &graph));
        assert_ok(ws_graph_instantiate(graph, &executable));

        for (uint64_t seed = 1; seed < 3; seed++) {
            assert_ok(ws_buffer_write(request.seed.buffer, 0, &seed, sizeof seed));
            assert_ok(ws_stream_replay(stream, executable));
            assert_ok(ws_stream_synchronize(stream));
            assert_ok(ws_buffer_read(request.assignments.buffer, 0, replayed, sizeof replayed));
            draw(ENGINES, circuit, ROWS, (ws_sampling){.samples = 1, .seed = HOST_SEED + seed},
                 expected[0]);
            assert_memory_equal(replayed, expected, sizeof expected);
        }
        ws_executable_release(executable);
        ws_graph_release(graph);
        ws_plan_release(plan);
    }

    ws_buffer_release(request.weights_true.buffer);
    ws_buffer_release(request.seed.buffer);
    ws_buffer_release(request.assignments.buffer);
    ws_stream_release(stream);
    ws_circuit_release(circuit);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(assignments_agree_with_enumeration),
        cmocka_unit_test(the_most_probable_assignment_weighs_free_variables),
        cmocka_unit_test(a_sample_depends_only_on_its_seed_row_and_index),
        cmocka_unit_test(a_seed_on_the_device_is_read_at_each_replay),
    };
    return run_on_devices(CUDA_DEVICES, tests);
}
