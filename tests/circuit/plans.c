/* Plans on a caller's buffers and streams: layouts, capture, workspaces, repeatability, misuse. */
#include <stdlib.h>

#include "batch.h"
#include "circuit/numeric/full_gradient.h"

enum { VARIABLES = 40, ROWS = 75, CELLS = ROWS * VARIABLES, GUARD = 64 };
enum { WEIGHTS_AT = GUARD, GRADIENTS_AT = WEIGHTS_AT + 2 * CELLS + GUARD };
enum { LOG_Z_AT = GRADIENTS_AT + 2 * CELLS + GUARD, ELEMENTS = LOG_Z_AT + ROWS + GUARD };
static const double UNTOUCHED = 12345;

/* One buffer holds every table, with guards between: the weights as [row][variable][side], and the
 * gradients transposed, as [side][variable][row]. */
typedef struct fixture {
    ws_circuit *circuit;
    ws_stream *stream;
    ws_buffer *buffer;
    batch right;
    double start[ELEMENTS];
    double found[ELEMENTS];
} fixture;

static int set_up(void **state)
{
    fixture *shared = *state = calloc(1, sizeof *shared);
    assert_that(shared, "out of memory");
    int32_t literals[VARIABLES - 2];
    for (int32_t at = 0; at < VARIABLES - 2; at++)
        literals[at] = at % 3 ? at + 2 : -(at + 2);

    ws_builder *builder;
    ws_circuit_options options = {.struct_size = sizeof options, .variables = VARIABLES};
    assert_ok(ws_builder_create(&builder));
    ws_gate root = ws_builder_at_most(builder, 9, literals, COUNT_OF(literals));
    assert_ok(ws_builder_finish(builder, &root, 1, &options, &shared->circuit));
    ws_builder_release(builder);

    /* Every seventh row needs the full format. */
    uint64_t seed = 5;
    shared->right = batch_create(ROWS, VARIABLES, 1, WS_INPUT_LOG_WEIGHTS);
    for (size_t at = 0; at < ELEMENTS; at++)
        shared->start[at] = UNTOUCHED;
    for (size_t at = 0; at < 2 * CELLS; at++)
        shared->start[WEIGHTS_AT + at] = shared->right.weights[at % 2][at / 2] =
            at % (14 * VARIABLES) == 6 ? 1e12 : 4 * test_uniform(&seed);

    ws_plan *plan = try_plan(test_engines, shared->circuit, (ws_plan_options){0});
    assert_ok(batch_evaluate(&shared->right, plan));
    ws_plan_release(plan);
    assert_ok(ws_stream_create(test_device, NULL, &shared->stream));
    assert_ok(ws_buffer_create(test_device, sizeof shared->start, NULL, &shared->buffer));
    assert_ok(ws_buffer_write(shared->buffer, 0, shared->start, sizeof shared->start));
    return 0;
}

static int tear_down(void **state)
{
    fixture *shared = *state;
    ws_circuit_release(shared->circuit);
    ws_stream_release(shared->stream);
    ws_buffer_release(shared->buffer);
    batch_free(&shared->right);
    free(shared);
    return 0;
}

static ws_evaluation evaluation_of(ws_buffer *buffer, size_t rows)
{
    const size_t size = sizeof(double);
    return (ws_evaluation){.struct_size = sizeof(ws_evaluation),
                           .rows = rows,
                           .weights_true = {buffer, WEIGHTS_AT * size, 0, 2},
                           .weights_false = {buffer, (WEIGHTS_AT + 1) * size, 0, 2},
                           .grad_true = {buffer, GRADIENTS_AT * size, 1, ROWS},
                           .grad_false = {buffer, (GRADIENTS_AT + CELLS) * size, 1, ROWS},
                           .log_z = {buffer, LOG_Z_AT * size, 0, 0}};
}

/* Checks the first rows' results and that nothing else changed, and resets the buffer. */
static void check_buffer(fixture *shared, size_t rows, bool gradients, const char *name)
{
    assert_ok(ws_stream_synchronize(shared->stream));
    assert_ok(ws_buffer_read(shared->buffer, 0, shared->found, sizeof shared->found));
    assert_ok(ws_buffer_write(shared->buffer, 0, shared->start, sizeof shared->start));

    for (size_t at = 0; at < ELEMENTS; at++) {
        double wanted = shared->start[at];
        size_t cell = at - GRADIENTS_AT;
        if (at >= LOG_Z_AT && at - LOG_Z_AT < rows)
            wanted = shared->right.log_z[at - LOG_Z_AT];
        else if (gradients && cell < 2 * CELLS && cell % ROWS < rows)
            wanted = shared->right
                         .gradients[cell / CELLS][cell % ROWS * VARIABLES + cell % CELLS / ROWS];
        assert_that(is_close(shared->found[at], wanted, 1e-9, 1),
                    "%s, %zu rows: element %zu is %.17g, not %.17g", name, rows, at,
                    shared->found[at], wanted);
    }
}

static void any_batch_up_to_the_largest_fills_just_its_rows(void **state)
{
    fixture *shared = *state;
    const size_t batches[] = {ROWS, 0, 1, 3, 33};
    for (const engine *how = test_engines; how->name; how++) {
        ws_plan *plan = try_plan(how, shared->circuit, (ws_plan_options){.max_rows = ROWS});
        for (size_t at = 0; plan && at < 2 * COUNT_OF(batches); at++) {
            ws_evaluation evaluation = evaluation_of(shared->buffer, batches[at / 2]);
            if (at % 2)
                evaluation.grad_true = evaluation.grad_false = (ws_table){0};
            assert_ok(ws_plan_evaluate(plan, shared->stream, &evaluation));
            check_buffer(shared, evaluation.rows, at % 2 == 0, how->name);
        }
        ws_plan_release(plan);
    }
}

static void the_same_request_gives_the_same_bits(void **state)
{
    fixture *shared = *state;
    static double first[ELEMENTS];
    ws_evaluation evaluation = evaluation_of(shared->buffer, ROWS);
    for (const engine *how = test_engines; how->name; how++) {
        for (int round = 0; round < 3; round++) {
            ws_plan *plan = try_plan(how, shared->circuit, (ws_plan_options){.max_rows = ROWS});
            if (!plan)
                break;
            assert_ok(ws_plan_evaluate(plan, shared->stream, &evaluation));
            ws_plan_release(plan);
            check_buffer(shared, ROWS, true, how->name);
            if (round == 0)
                memcpy(first, shared->found, sizeof first);
            assert_memory_equal(first, shared->found, sizeof first);
        }
    }
}

static void a_captured_evaluation_outlives_its_plan(void **state)
{
    fixture *shared = *state;
    ws_evaluation evaluation = evaluation_of(shared->buffer, ROWS);
    for (const engine *how = test_engines; how->name; how++) {
        ws_plan *plan = try_plan(how, shared->circuit, (ws_plan_options){.max_rows = ROWS});
        if (!plan)
            continue;

        ws_graph *graph;
        ws_executable *executable;
        assert_ok(ws_stream_begin_capture(shared->stream, WS_CAPTURE_GLOBAL));
        assert_ok(ws_plan_evaluate(plan, shared->stream, &evaluation));
        assert_ok(ws_stream_end_capture(shared->stream, NULL, &graph));
        ws_plan_release(plan);
        check_buffer(shared, 0, true, how->name);

        assert_ok(ws_graph_instantiate(graph, &executable));
        ws_graph_release(graph);
        ws_device_trim(test_device);
        for (int round = 0; round < 2; round++) {
            assert_ok(ws_stream_replay(shared->stream, executable));
            check_buffer(shared, ROWS, true, how->name);
        }
        ws_executable_release(executable);
    }
}

static void each_call_may_bring_another_workspace(void **state)
{
    fixture *shared = *state;
    ws_plan_options options = {.max_rows = ROWS, .caller_workspace = true};
    for (const engine *how = test_engines; how->name; how++) {
        ws_plan *plan = try_plan(how, shared->circuit, options);
        for (int round = 0; plan && round < 2; round++) {
            ws_evaluation evaluation = evaluation_of(shared->buffer, ROWS);
            size_t size = plan->info.workspace_bytes;
            uint8_t garbage = 0xff, guard[GUARD];
            assert_fails(ws_plan_evaluate(plan, shared->stream, &evaluation), WS_INVALID,
                         "needs a `workspace` of");

            assert_ok(ws_buffer_create(test_device, size + GUARD, NULL, &evaluation.workspace));
            assert_ok(
                ws_stream_fill(shared->stream, evaluation.workspace, 0, size + GUARD, &garbage, 1));
            assert_ok(ws_plan_evaluate(plan, shared->stream, &evaluation));
            check_buffer(shared, ROWS, true, how->name);

            assert_ok(ws_buffer_read(evaluation.workspace, size, guard, GUARD));
            for (int at = 0; at < GUARD; at++)
                assert_int_equal(guard[at], garbage);
            ws_buffer_release(evaluation.workspace);
        }
        ws_plan_release(plan);
    }
}

static void a_batch_over_the_budget_is_split(void **state)
{
    fixture *shared = *state;
    ws_evaluation evaluation = evaluation_of(shared->buffer, ROWS);
    for (const engine *how = test_engines; how->name; how++) {
        engine any_tile = *how;
        any_tile.tuning.tile_rows = 0;
        ws_plan_options options = {.max_rows = ROWS, .max_workspace_bytes = 40000};
        ws_plan *plan = try_plan(&any_tile, shared->circuit, options);
        if (!plan)
            continue;

        assert_true((size_t)plan->settings.slot_count * sizeof(double) * ROWS > 40000);
        assert_in_range(plan->info.workspace_bytes, 1, 40000);
        assert_ok(ws_plan_evaluate(plan, shared->stream, &evaluation));
        check_buffer(shared, ROWS, true, how->name);
        ws_plan_release(plan);
    }

    ws_plan *plan;
    ws_plan_options options = {.struct_size = sizeof options, .max_workspace_bytes = 100};
    assert_fails(ws_plan_create(test_device, shared->circuit, &options, &plan), WS_OVER_LIMIT,
                 "may have 100");
    assert_null(plan);
}

/* A flow gives each value a slot, and a plan that has no room for those runs some other way. */
static void a_flow_needs_no_more_workspace_than_the_levels(void **state)
{
    fixture *shared = *state;
    ws_evaluation evaluation = evaluation_of(shared->buffer, ROWS);
    for (const engine *how = test_engines; how->name; how++) {
        if (how->tuning.flows != WS_SWITCH_ON)
            continue;

        ws_plan_options options = {.max_rows = ROWS};
        ws_plan *roomy = try_plan(how, shared->circuit, options);
        options.max_workspace_bytes = WS_FULL_ROW_BYTES(roomy->settings) - 1;
        ws_plan *plan = try_plan(how, shared->circuit, options);
        assert_true(plan->settings.slot_count < roomy->settings.slot_count);
        assert_ok(ws_plan_evaluate(plan, shared->stream, &evaluation));
        check_buffer(shared, ROWS, true, how->name);
        ws_plan_release(plan);
        ws_plan_release(roomy);
    }
}

TEST(a_batch_far_larger_than_the_budget_runs)
{
    enum { MANY = 700 };
    ws_circuit *circuit = parse_circuit("nnf 1 0 1\nL 1\n", 1);
    batch tables = batch_create(MANY, 1, 1, WS_INPUT_LOG_WEIGHTS);
    for (size_t row = 0; row < MANY; row++)
        tables.weights[0][row] = row % 101 ? (double)row : -1e12 - (double)row;

    for (const engine *how = test_engines; how->name; how++) {
        ws_plan *plan = try_plan(
            how, circuit, (ws_plan_options){.max_rows = WS_MAX_ROWS, .max_workspace_bytes = 9000});
        memset(tables.log_z, 0x55, MANY * sizeof(double));
        if (plan)
            assert_ok(batch_evaluate(&tables, plan));
        for (size_t row = 0; plan && row < MANY; row++)
            assert_true(is_close(tables.log_z[row], tables.weights[0][row], 1e-11, 1));
        ws_plan_release(plan);
    }
    batch_free(&tables);
    ws_circuit_release(circuit);
}

static void one_row_of_weights_can_serve_the_batch(void **state)
{
    fixture *shared = *state;
    ws_evaluation evaluation = evaluation_of(shared->buffer, ROWS);
    evaluation.weights_true.row_stride = evaluation.weights_false.row_stride = WS_BROADCAST;
    ws_plan *plan = try_plan(test_engines, shared->circuit, (ws_plan_options){.max_rows = ROWS});
    assert_ok(ws_plan_evaluate(plan, shared->stream, &evaluation));
    ws_plan_release(plan);

    for (size_t at = VARIABLES; at < CELLS; at++) {
        shared->right.log_z[at / VARIABLES] = shared->right.log_z[0];
        for (int side = 0; side < 2; side++)
            shared->right.gradients[side][at] = shared->right.gradients[side][at % VARIABLES];
    }
    check_buffer(shared, ROWS, true, "broadcast");
}

static void a_row_that_names_no_root_is_undefined(void **state)
{
    fixture *shared = *state;
    shared->right.choose_roots = true;
    shared->right.root[2] = 1;
    shared->right.root[4] = -1;
    for (const engine *how = test_engines; how->name; how++) {
        ws_plan *plan = try_plan(how, shared->circuit, (ws_plan_options){.max_rows = ROWS});
        if (plan)
            assert_fails(batch_evaluate(&shared->right, plan), WS_UNDEFINED, "row 2 is undefined");
        for (size_t row = 0; row < ROWS; row++)
            assert_int_equal(isnan(shared->right.log_z[row]) != 0, row == 2 || row == 4);
        ws_plan_release(plan);
    }
}

#define assert_refused(change, text)                                                               \
    do {                                                                                           \
        ws_evaluation wrong = evaluation_of(shared->buffer, ROWS);                                 \
        wrong.change;                                                                              \
        assert_fails(ws_plan_evaluate(plan, shared->stream, &wrong), WS_INVALID, text);            \
    } while (0)

static void a_wrong_table_is_refused_and_nothing_runs(void **state)
{
    fixture *shared = *state;
    ws_plan *plan = try_plan(test_engines, shared->circuit, (ws_plan_options){.max_rows = ROWS});
    assert_refused(rows = ROWS + 1, "76 rows are more than");
    assert_refused(input = (ws_input)9, "9 is not a ws_input");
    assert_refused(input = WS_INPUT_LOGITS, "come in one table");
    assert_refused(weights_true.buffer = NULL, "`weights_true` is missing");
    assert_refused(weights_false.buffer = NULL, "`weights_false` is missing");
    assert_refused(weights_true.column_stride = 5, "75 rows of 40 columns");
    assert_refused(weights_true.row_stride = SIZE_MAX / 2, "75 rows of 40 columns");
    assert_refused(log_z.offset = SIZE_MAX - 7, "but its buffer has");
    assert_refused(log_z.offset += 4, "not aligned");
    assert_refused(log_z.row_stride = WS_BROADCAST, "overlap its rows");
    assert_refused(grad_true.column_stride = ROWS - 1, "overlap its rows");
    assert_refused(grad_false.offset = wrong.grad_true.offset, "overlaps `grad_true`");
    assert_refused(log_z.offset = wrong.grad_true.offset + 8, "overlaps");
    assert_refused(workspace = shared->buffer, "only for a plan with");
    ws_plan_release(plan);

    plan = try_plan(test_engines, shared->circuit,
                    (ws_plan_options){.max_rows = ROWS, .purpose = WS_FOR_VALUES});
    assert_refused(rows = 1, "has no gradients");
    ws_plan_release(plan);
    check_buffer(shared, 0, true, "refused");
}

#define with_fixture(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        with_fixture(any_batch_up_to_the_largest_fills_just_its_rows),
        with_fixture(the_same_request_gives_the_same_bits),
        with_fixture(a_captured_evaluation_outlives_its_plan),
        with_fixture(each_call_may_bring_another_workspace),
        with_fixture(a_batch_over_the_budget_is_split),
        with_fixture(a_flow_needs_no_more_workspace_than_the_levels),
        cmocka_unit_test(a_batch_far_larger_than_the_budget_runs),
        with_fixture(one_row_of_weights_can_serve_the_batch),
        with_fixture(a_row_that_names_no_root_is_undefined),
        with_fixture(a_wrong_table_is_refused_and_nothing_runs),
    };
    return run_on_each_device(tests);
}
