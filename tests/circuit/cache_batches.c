/* Batches whose rows use different cached circuits, and what a warm step asks of the back end. */
#include "caches.h"
#include "command/command.h"
#include "device/device.h"
#include "formula.h"

enum { CIRCUITS = 9, ROWS = WS_MOST_LISTED_ROWS + 13, CELLS = ROWS * MOST_VARIABLES };

/* The batch, as it lies in one buffer. */
typedef struct layout {
    double weights[2][CELLS], gradients[2][CELLS], upstream[ROWS], log_z[ROWS];
    ws_cached handles[ROWS];
    int32_t root[ROWS], status[ROWS];
    int8_t evidence[CELLS];
} layout;

static formula formulas[CIRCUITS];
static answer answers[ROWS];
static layout sent, received;
static ws_buffer *buffer;

#define TABLE(field) ((ws_table){.buffer = buffer, .offset = offsetof(layout, field)})

static ws_evaluation evaluation_of(size_t rows)
{
    return (ws_evaluation){.struct_size = sizeof(ws_evaluation),
                           .rows = rows,
                           .weights_true = TABLE(weights[0]),
                           .weights_false = TABLE(weights[1]),
                           .evidence = TABLE(evidence),
                           .root = TABLE(root),
                           .upstream = TABLE(upstream),
                           .log_z = TABLE(log_z),
                           .status = TABLE(status),
                           .grad_true = TABLE(gradients[0]),
                           .grad_false = TABLE(gradients[1])};
}

/* Columns past a circuit's variables hold NaN, which must not be read. */
static void fill_one_row(size_t row, uint64_t *seed)
{
    const formula *made = &formulas[row % CIRCUITS];
    batch one = batch_create(8, made->variables, 1, WS_INPUT_LOG_WEIGHTS);
    size_t kind = row / CIRCUITS % one.rows;
    fill_row(&one, kind, seed, made->root_count);
    sent.root[row] = one.root[kind];
    sent.upstream[row] = one.upstream[kind];
    for (size_t variable = 0; variable < MOST_VARIABLES; variable++) {
        size_t from = kind * made->variables + WS_MIN(variable, made->variables - 1);
        size_t to = row * MOST_VARIABLES + variable;
        sent.evidence[to] = one.evidence[from];
        for (int side = 0; side < 2; side++) {
            sent.weights[side][to] = variable < made->variables ? one.weights[side][from] : NAN;
            sent.gradients[side][to] = 99;
        }
    }
    const models *lists =
        cache->options.smoothing == WS_SMOOTHING_OFF ? made->as_written : made->smoothed;
    answers[row] = enumerate(&lists[one.root[kind]], &one, kind);
    batch_free(&one);
}

/* The circuits get the slots that follow `empty_slots` others. */
static void prepare_after(uint32_t empty_slots, bool emulate, size_t workspace_bytes)
{
    ws_circuit_cache_options options = {.struct_size = sizeof options,
                                        .slots = empty_slots + CIRCUITS,
                                        .max_variables = MOST_VARIABLES,
                                        .max_roots = MOST_ROOTS,
                                        .smoothing =
                                            workspace_bytes ? WS_SMOOTHING_OFF : WS_SMOOTHING_USUAL,
                                        .workspace_bytes = workspace_bytes};
    ws_circuit_cache_release(cache);
    assert_ok(ws_circuit_cache_create_tuned(test_device, &options, emulate, &cache));

    ws_claim outcome;
    for (uint32_t at = 0; at < empty_slots; at++)
        assert_ok(ws_circuit_cache_claim(cache, stream, CIRCUITS + at, &sent.handles[0], &outcome));

    uint64_t seed = 8;
    for (uint32_t at = 0; at < CIRCUITS; at++) {
        random_formula(&seed, MOST_VARIABLES - at % 5, at % 3 ? 1 : MOST_ROOTS, &formulas[at]);
        assert_ok(ws_circuit_cache_claim(cache, stream, at, &sent.handles[at], &outcome));
        assert_ok(ws_circuit_cache_store(cache, stream, sent.handles[at], formulas[at].circuit));
        ws_circuit_release(formulas[at].circuit);
    }
    for (size_t row = 0; row < ROWS; row++) {
        sent.handles[row] = sent.handles[row % CIRCUITS];
        fill_one_row(row, &seed);
    }
    buffer = buffer_of(&sent, sizeof sent);
}

static void prepare(bool emulate, size_t workspace_bytes)
{
    prepare_after(0, emulate, workspace_bytes);
}

/* Rows of the circuit `stale`, if there is one, must say so. Resets the buffer. */
static void check_rows(size_t rows, size_t stale)
{
    assert_ok(ws_stream_synchronize(stream));
    assert_ok(ws_buffer_read(buffer, 0, &received, sizeof received));
    assert_ok(ws_buffer_write(buffer, 0, &sent, sizeof sent));

    for (size_t row = 0; row < rows; row++) {
        answer right =
            row % CIRCUITS == stale ? (answer){.status = WS_ROW_STALE, .log_z = NAN} : answers[row];
        assert_int_equal(received.status[row], right.status);
        assert_that(is_close(received.log_z[row], right.log_z, 1e-9, 1),
                    "row %zu: log Z is %.17g, not %.17g", row, received.log_z[row], right.log_z);
        for (size_t literal = 0; literal < 2 * MOST_VARIABLES; literal++) {
            bool has_variable = literal / 2 < formulas[row % CIRCUITS].variables;
            double wanted = sent.upstream[row] * (double)right.gradients[literal % 2][literal / 2];
            double got = received.gradients[literal % 2][row * MOST_VARIABLES + literal / 2];
            if (right.status == WS_ROW_STALE || (right.status == WS_ROW_UNDEFINED && has_variable))
                wanted = NAN;
            assert_that(is_close(got, wanted, 1e-9, 1), "row %zu, literal %zu: %.17g, not %.17g",
                        row, literal, got, wanted);
        }
    }
}

static ws_status evaluate(size_t rows, bool on_device)
{
    ws_evaluation evaluation = evaluation_of(rows);
    ws_batch_circuits circuits = {.struct_size = sizeof circuits,
                                  .handles = on_device ? NULL : sent.handles,
                                  .device_handles = on_device ? TABLE(handles) : (ws_table){0}};
    return ws_circuit_cache_evaluate_batch(cache, stream, &circuits, &evaluation);
}

/* The small workspace has room for only a few rows at a time, and its circuits are not smoothed. */
TEST(rows_of_different_circuits_agree_with_enumeration)
{
    for (int round = 0; round < 4; round++) {
        bool emulate = round >= 2;
        size_t rows = round == 3 ? 100 : ROWS;
        prepare(emulate, round % 2 ? 30000 : 0);
        for (int on_device = 0; on_device < 2; on_device++) {
            assert_ok(evaluate(rows, on_device));
            check_rows(rows, CIRCUITS);
        }
        ws_buffer_release(buffer);
    }
}

TEST(slots_on_either_side_of_16_bits_are_found)
{
    for (uint32_t last = WS_MOST_NARROW_SLOTS - 1; last <= WS_MOST_NARROW_SLOTS; last++) {
        prepare_after(last + 1 - CIRCUITS, false, 0);
        assert_int_equal(ws_cached_slot(sent.handles[CIRCUITS - 1]), last);
        assert_ok(evaluate(ROWS, false));
        check_rows(ROWS, CIRCUITS);
        ws_buffer_release(buffer);
    }
}

TEST(a_captured_batch_follows_its_handles_and_outlives_the_cache)
{
    prepare(false, 0);
    assert_ok(ws_stream_begin_capture(stream, WS_CAPTURE_GLOBAL));
    assert_ok(evaluate(ROWS, true));
    ws_executable *executable = instantiate_capture();

    assert_ok(ws_stream_replay(stream, executable));
    assert_ok(ws_circuit_cache_evict(cache, stream, sent.handles[2]));
    put(CIRCUITS, at_most(3, MOST_VARIABLES, 0));
    check_rows(ROWS, CIRCUITS);
    assert_fails(evaluate(ROWS, false), WS_STALE, "row 2: ");

    open_cache((ws_circuit_cache_options){0});
    ws_device_trim(test_device);
    assert_ok(ws_stream_replay(stream, executable));
    check_rows(ROWS, 2);
    ws_executable_release(executable);
    ws_buffer_release(buffer);
}

TEST(tables_too_narrow_for_a_circuit_are_refused)
{
    prepare(false, 0);
    ws_evaluation evaluation = evaluation_of(1);
    ws_batch_circuits circuits = {.struct_size = sizeof circuits, .variables = 7};
    assert_fails(ws_circuit_cache_evaluate_batch(cache, stream, &circuits, &evaluation), WS_INVALID,
                 "one of");
    circuits.handles = sent.handles;
    assert_fails(ws_circuit_cache_evaluate_batch(cache, stream, &circuits, &evaluation), WS_INVALID,
                 "8 variables, and the tables 7");

    circuits = (ws_batch_circuits){
        .struct_size = sizeof circuits, .device_handles = TABLE(handles), .variables = 7};
    assert_ok(ws_circuit_cache_evaluate_batch(cache, stream, &circuits, &evaluation));
    assert_ok(ws_stream_synchronize(stream));
    assert_ok(ws_buffer_read(buffer, 0, &received, sizeof received));
    assert_int_equal(received.status[0], WS_ROW_UNDEFINED);
    ws_buffer_release(buffer);
}

/* The device's table is swapped for one that counts the calls of the testing thread. */
static const ws_backend_table *real;
static _Thread_local struct {
    int allocations, transfers, waits, loads, submits;
} calls;

#define COUNTING(counter, part, name, parameters, arguments)                                       \
    static ws_status counting_##part##_##name parameters                                           \
    {                                                                                              \
        calls.counter++;                                                                           \
        return real->part.name arguments;                                                          \
    }

COUNTING(allocations, memory, allocate,
         (void *device, ws_memory memory, size_t size, ws_allocation *made),
         (device, memory, size, made))
COUNTING(allocations, memory, allocate_in_order,
         (void *device, void *queue, size_t size, ws_allocation *made), (device, queue, size, made))
COUNTING(transfers, memory, copy_now, (void *device, const ws_command *copy), (device, copy))
COUNTING(waits, streams, synchronize, (void *device, void *queue), (device, queue))
COUNTING(waits, events, synchronize, (void *device, void *event), (device, event))
COUNTING(waits, devices, synchronize, (void *device), (device))
COUNTING(loads, modules, load_module, (void *device, const void *image, size_t size, void **module),
         (device, image, size, module))
COUNTING(loads, graphs, instantiate, (void *device, const ws_dag *dag, ws_backend_object *made),
         (device, dag, made))

static ws_status counting_submit(void *device, void *queue, const ws_command *command)
{
    calls.submits++;
    calls.transfers += command->kind == WS_COMMAND_COPY &&
                       !(command->copy.source.owner && command->copy.target.owner);
    return real->streams.submit(device, queue, command);
}

#define COUNT(part, name) counting.part.name = real->part.name ? counting_##part##_##name : NULL

static void start_counting(void)
{
    static ws_backend_table counting;
    real = test_device->backend;
    counting = *real;
    COUNT(memory, allocate);
    COUNT(memory, allocate_in_order);
    COUNT(memory, copy_now);
    COUNT(streams, synchronize);
    COUNT(events, synchronize);
    COUNT(devices, synchronize);
    COUNT(modules, load_module);
    COUNT(graphs, instantiate);
    counting.streams.submit = counting_submit;
    memset(&calls, 0, sizeof calls);
    test_device->backend = &counting;
}

static void warm_step(ws_plan *plan)
{
    ws_cached handle;
    ws_claim outcome;
    ws_cached_evaluation single = {.struct_size = sizeof single,
                                   .gradients = true,
                                   .log_z = buffer,
                                   .log_z_offset = offsetof(layout, log_z)};
    ws_evaluation evaluation = evaluation_of(1);
    assert_ok(ws_circuit_cache_claim(cache, stream, 1, &handle, &outcome));
    assert_int_equal(outcome, WS_CLAIM_HIT);
    assert_ok(ws_circuit_cache_set_weights(cache, stream, handle, buffer, buffer));
    assert_ok(ws_circuit_cache_evaluate(cache, stream, handle, &single));
    assert_ok(ws_plan_evaluate(plan, stream, &evaluation));
    assert_ok(evaluate(ROWS, false));
    assert_ok(evaluate(ROWS, true));
}

TEST(a_warm_step_makes_no_allocation_transfer_or_synchronisation)
{
    enum { STEPS = 20 };
    prepare(false, 0);
    ws_circuit *circuit = at_most(3, MOST_VARIABLES, 0);
    ws_plan *plan =
        try_plan(&(engine){"levels", WS_EXECUTOR_LEVELS, {0}}, circuit, (ws_plan_options){0});

    start_counting();
    for (int step = 0; step < STEPS; step++)
        warm_step(plan);
    int forbidden = calls.allocations + calls.transfers + calls.waits + calls.loads;
    int submits = calls.submits;

    /* The counters do see each of the three. */
    ws_buffer *extra = buffer_of(NULL, sizeof sent.upstream);
    assert_ok(ws_stream_upload(stream, extra, 0, sent.upstream, sizeof sent.upstream));
    check_rows(ROWS, CIRCUITS);
    test_device->backend = real;
    assert_int_equal(forbidden, 0);
    assert_true(submits >= 8 * STEPS && calls.allocations && calls.transfers && calls.waits);

    ws_buffer_release(extra);
    ws_buffer_release(buffer);
    ws_plan_release(plan);
    ws_circuit_release(circuit);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        with_stream(rows_of_different_circuits_agree_with_enumeration),
        with_stream(slots_on_either_side_of_16_bits_are_found),
        with_stream(a_captured_batch_follows_its_handles_and_outlives_the_cache),
        with_stream(tables_too_narrow_for_a_circuit_are_refused),
        with_stream(a_warm_step_makes_no_allocation_transfer_or_synchronisation),
    };
    return run_on_devices(CUDA_DEVICES, tests);
}
