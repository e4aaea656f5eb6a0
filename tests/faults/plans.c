/* A circuit is lowered and evaluated on each executor, kept in a store, and sampled from. */
#include <math.h>

#include "circuit/plan.h"
#include "faults/scenario.h"

enum { ROWS = 2, VARIABLES = 3, SAMPLES = 4 };

static const double probabilities[ROWS][VARIABLES] = {{0.75, 0.25, 0.125}, {0.125, 0.75, 0.75}};

static ws_circuit *circuit;
static ws_plan_options options;
static ws_tuning tuning;
static ws_plan *first_plan; /* Keeps the kernels loaded. */

/* The tunings are among those of the circuits' own tests, which so share their compiles. */
static void begin_with(ws_executor executor, ws_purpose purpose, ws_tuning chosen)
{
    options = (ws_plan_options){
        .struct_size = sizeof options, .max_rows = ROWS, .executor = executor, .purpose = purpose};
    tuning = chosen;
    assert_ok(ws_circuit_parse(EITHER_CIRCUIT, strlen(EITHER_CIRCUIT), NULL, &circuit));
    ws_status status = ws_plan_create_tuned(suite.device, circuit, &options, tuning, &first_plan);
    if (status == WS_UNSUPPORTED && suite.info.backend != WS_BACKEND_CPU) {
        ws_circuit_release(circuit);
        test_skip(ws_last_error());
    }
    assert_ok(status);
}

static void end(void)
{
    ws_plan_release(first_plan);
    ws_circuit_release(circuit);
}

static ws_status evaluate(ws_plan *plan)
{
    double log_z[ROWS] = {0}, gradients[ROWS][VARIABLES] = {{0}};
    ws_host_evaluation evaluation = {.struct_size = sizeof evaluation,
                                     .rows = ROWS,
                                     .input = WS_INPUT_PROBABILITIES,
                                     .weights_true = probabilities,
                                     .log_z = log_z,
                                     .grad_true = gradients};
    STEP(ws_plan_evaluate_host(plan, &evaluation));

    for (size_t row = 0; row < ROWS; row++) {
        const double *p = probabilities[row];
        double z = p[0] + (1 - p[0]) * p[1];
        EXPECT(is_near(log_z[row], log(z)));
        EXPECT(is_near(gradients[row][0], (1 - p[1]) / z) && is_near(gradients[row][2], 0));
    }
    return WS_OK;
}

static ws_status run_plan(void)
{
    OWNED(plan) plan = NULL;
    STEP(ws_plan_create_tuned(suite.device, circuit, &options, tuning, &plan));
    return evaluate(plan);
}

#define EXECUTOR_SCENARIO(name, executor, ...)                                                     \
    static void begin_##name(void)                                                                 \
    {                                                                                              \
        begin_with(executor, WS_FOR_GRADIENTS, (ws_tuning){__VA_ARGS__});                          \
    }                                                                                              \
    const scenario name##_scenario = {"executor " #name, run_plan, begin_##name, end,              \
                                      .uses_no_files = true}

EXECUTOR_SCENARIO(vector, WS_EXECUTOR_VECTOR, 0);
EXECUTOR_SCENARIO(shared, WS_EXECUTOR_SHARED, WS_FORMAT_PLAIN, .tile_rows = 4, .threads = 64,
                  .thread_rows = 2);
EXECUTOR_SCENARIO(global, WS_EXECUTOR_GLOBAL, WS_FORMAT_SPLIT, .tile_rows = 8, .threads = 64);
EXECUTOR_SCENARIO(levels, WS_EXECUTOR_LEVELS, WS_FORMAT_PACKED, .tile_rows = 8, .thread_rows = 2,
                  .flows = WS_SWITCH_OFF);
EXECUTOR_SCENARIO(flow, WS_EXECUTOR_LEVELS, WS_FORMAT_PACKED, .tile_rows = 2, .threads = 32,
                  .flows = WS_SWITCH_ON);

static void begin_stored(void)
{
    begin_with(WS_EXECUTOR_AUTO, WS_FOR_GRADIENTS, (ws_tuning){0});
}

static ws_status plan_with_store(bool *from_store)
{
    OWNED(store) store = NULL;
    OWNED(plan) plan = NULL;
    STEP(open_store(0, &store));
    ws_plan_options stored = options;
    stored.store = store;
    STEP(ws_plan_create(suite.device, circuit, &stored, &plan));

    ws_plan_info info = {.struct_size = sizeof info};
    STEP(ws_plan_get_info(plan, &info));
    *from_store = info.from_store;
    return evaluate(plan);
}

static ws_status run_stored(void)
{
    bool from_store;
    WS_TRY(plan_with_store(&from_store));
    note_read(from_store);
    WS_TRY(plan_with_store(&from_store));
    EXPECT(from_store || may_have_failed());
    return WS_OK;
}

const scenario stored_plan_scenario = {
    .name = "stored plans", .run = run_stored, .begin = begin_stored, .end = end};

static void begin_assignments(void)
{
    begin_with(WS_EXECUTOR_AUTO, WS_FOR_ASSIGNMENTS, (ws_tuning){0});
}

static ws_status run_assignments(void)
{
    OWNED(plan) plan = NULL;
    int8_t best[ROWS][VARIABLES] = {{0}}, drawn[ROWS * SAMPLES][VARIABLES] = {{0}};
    ws_host_assignment assignment = {.struct_size = sizeof assignment,
                                     .rows = ROWS,
                                     .input = WS_INPUT_PROBABILITIES,
                                     .weights_true = probabilities,
                                     .assignments = best[0]};
    STEP(ws_plan_create(suite.device, circuit, &options, &plan));
    STEP(ws_plan_most_probable_host(plan, &assignment));
    EXPECT(memcmp(best, (int8_t[]){1, -1, -1, -1, 1, 1}, sizeof best) == 0);

    /* The first run meets no fault, and a seed decides the samples. */
    static int8_t first_drawn[ROWS * SAMPLES][VARIABLES];
    ws_sampling sampling = {.struct_size = sizeof sampling, .samples = SAMPLES, .seed = 1};
    assignment.assignments = drawn[0];
    STEP(ws_plan_sample_host(plan, &sampling, &assignment));
    if (!first_drawn[0][0])
        memcpy(first_drawn, drawn, sizeof drawn);
    EXPECT(memcmp(drawn, first_drawn, sizeof drawn) == 0 && (drawn[0][0] > 0 || drawn[0][1] > 0));
    return WS_OK;
}

const scenario assignment_scenario = {"assignments and samples", run_assignments, begin_assignments,
                                      end, .uses_no_files = true};
