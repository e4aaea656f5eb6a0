/* The circuit cache: claims, stores, evictions, restores from disk, and mixed batches. */
#include <math.h>

#include "faults/scenario.h"

enum { KEYS = 2, VARIABLES = 3 };

/* With every weight 1, Z counts the models. */
static const char *const texts[KEYS] = {EITHER_CIRCUIT, "nnf 3 2 3\nL 1\nL 2\nA 2 0 1\n"};
static const double models[KEYS] = {6, 2};

static ws_circuit *circuits[KEYS];
static ws_circuit_cache *first_cache; /* Keeps the kernels loaded. */

static void begin(void)
{
    if (suite_binds() && suite.info.backend != WS_BACKEND_VULKAN)
        test_skip("this device evaluates no circuits");
    for (size_t key = 0; key < KEYS; key++)
        assert_ok(ws_circuit_parse(texts[key], strlen(texts[key]), NULL, &circuits[key]));
}

static void end(void)
{
    for (size_t key = 0; key < KEYS; key++)
        ws_circuit_release(circuits[key]);
    ws_circuit_cache_release(first_cache);
    first_cache = NULL;
}

static ws_status create_cache(uint32_t slots, ws_store *store, ws_circuit_cache **cache)
{
    ws_circuit_cache_options options = {.struct_size = sizeof options,
                                        .workspace_bytes = 1 << 16,
                                        .slots = slots,
                                        .max_variables = VARIABLES,
                                        .store = store,
                                        .name = store ? "faults" : NULL};
    STEP(ws_circuit_cache_create(suite.device, &options, cache));
    if (!first_cache)
        first_cache = ws_circuit_cache_retain(*cache);
    return WS_OK;
}

static ws_status make_resident(ws_circuit_cache *cache, ws_stream *stream, uint64_t key,
                               ws_cached *handle, ws_claim *claim)
{
    STEP(ws_circuit_cache_claim(cache, stream, key, handle, claim));
    if (*claim == WS_CLAIM_EMPTY)
        STEP(ws_circuit_cache_store(cache, stream, *handle, circuits[key]));
    return WS_OK;
}

static ws_status evaluate_one(ws_circuit_cache *cache, uint64_t key, ws_claim *claim)
{
    OWNED(stream) stream = NULL;
    OWNED(buffer) out = NULL;
    ws_cached handle;
    double log_z = 0;
    STEP(ws_stream_create(suite.device, NULL, &stream));
    STEP(ws_buffer_create(suite.device, sizeof log_z, NULL, &out));
    WS_TRY(make_resident(cache, stream, key, &handle, claim));

    ws_cached_evaluation evaluation = {sizeof evaluation, .gradients = true, .log_z = out};
    STEP(ws_circuit_cache_evaluate(cache, stream, handle, &evaluation));
    TRY(ws_stream_synchronize(stream));
    STEP(ws_buffer_read(out, 0, &log_z, sizeof log_z));
    EXPECT(is_near(log_z, log(models[key])));
    return WS_OK;
}

/* There is one slot, so each claim evicts. */
static ws_status run_slots(void)
{
    OWNED(store) store = NULL;
    OWNED(circuit_cache) cache = NULL;
    ws_claim claim = WS_CLAIM_EMPTY;
    STEP(open_store(0, &store));
    WS_TRY(create_cache(1, store, &cache));
    for (uint64_t key = 0; key < KEYS; key++) {
        STEP(evaluate_one(cache, key, &claim));
        note_read(claim == WS_CLAIM_RESTORED);
    }
    STEP(evaluate_one(cache, 0, &claim));
    EXPECT(claim == WS_CLAIM_RESTORED || may_have_failed());
    return WS_OK;
}

const scenario circuit_cache_scenario = {
    .name = "circuit cache", .run = run_slots, .begin = begin, .end = end};

static ws_status evaluate_both(ws_circuit_cache *cache)
{
    OWNED(stream) stream = NULL;
    OWNED(buffer) weights = NULL;
    OWNED(buffer) out = NULL;
    double log_z[KEYS] = {0}, zeros[KEYS * VARIABLES] = {0};
    ws_buffer_options zeroed = {.struct_size = sizeof zeroed, .contents = zeros};
    STEP(ws_stream_create(suite.device, NULL, &stream));
    STEP(ws_buffer_create(suite.device, sizeof zeros, &zeroed, &weights));
    STEP(ws_buffer_create(suite.device, sizeof log_z, NULL, &out));

    ws_cached handles[KEYS];
    ws_claim claim;
    for (uint64_t key = 0; key < KEYS; key++)
        WS_TRY(make_resident(cache, stream, key, &handles[key], &claim));

    ws_batch_circuits batch = {.struct_size = sizeof batch, .handles = handles};
    ws_evaluation evaluation = {.struct_size = sizeof evaluation,
                                .rows = KEYS,
                                .weights_true.buffer = weights,
                                .weights_false.buffer = weights,
                                .log_z.buffer = out};
    STEP(ws_circuit_cache_evaluate_batch(cache, stream, &batch, &evaluation));
    TRY(ws_stream_synchronize(stream));
    STEP(ws_buffer_read(out, 0, log_z, sizeof log_z));
    EXPECT(is_near(log_z[0], log(models[0])) && is_near(log_z[1], log(models[1])));
    return WS_OK;
}

static ws_status run_mixed(void)
{
    OWNED(circuit_cache) cache = NULL;
    WS_TRY(create_cache(KEYS, NULL, &cache));
    STEP(evaluate_both(cache));
    return WS_OK;
}

static void begin_mixed(void)
{
    need_cuda_c("mixed batches");
    begin();
}

const scenario mixed_batch_scenario = {"mixed batches", run_mixed, begin_mixed, end,
                                       .uses_no_files = true};

/* What the device's directory gives each handle, and what its table of figures says of the slot. */
typedef struct directory_view {
    int32_t status[KEYS];
    double log_z[KEYS];
    ws_cached_meta meta;
} directory_view;

static ws_status view_directory(ws_circuit_cache *cache, const ws_cached handles[KEYS],
                                directory_view *view)
{
    OWNED(stream) stream = NULL;
    OWNED(buffer) given = NULL;
    OWNED(buffer) weights = NULL;
    OWNED(buffer) status = NULL;
    OWNED(buffer) log_z = NULL;
    const double zeros[KEYS * VARIABLES] = {0};
    ws_buffer_options zeroed = {.struct_size = sizeof zeroed, .contents = zeros};
    ws_buffer_options listed = {.struct_size = sizeof listed, .contents = handles};
    WS_TRY(ws_stream_create(suite.device, NULL, &stream));
    WS_TRY(ws_buffer_create(suite.device, KEYS * sizeof *handles, &listed, &given));
    WS_TRY(ws_buffer_create(suite.device, sizeof zeros, &zeroed, &weights));
    WS_TRY(ws_buffer_create(suite.device, sizeof view->status, NULL, &status));
    WS_TRY(ws_buffer_create(suite.device, sizeof view->log_z, NULL, &log_z));

    ws_circuit_cache_tables tables = {.struct_size = sizeof tables};
    ws_batch_circuits batch = {.struct_size = sizeof batch, .device_handles.buffer = given};
    ws_evaluation evaluation = {.struct_size = sizeof evaluation,
                                .rows = KEYS,
                                .weights_true.buffer = weights,
                                .weights_false.buffer = weights,
                                .log_z.buffer = log_z,
                                .status.buffer = status};
    WS_TRY(ws_circuit_cache_evaluate_batch(cache, stream, &batch, &evaluation));
    WS_TRY(ws_stream_synchronize(stream));
    WS_TRY(ws_circuit_cache_get_tables(cache, &tables));
    WS_TRY(ws_buffer_read(tables.meta, 0, &view->meta, sizeof view->meta));
    WS_TRY(ws_buffer_read(status, 0, view->status, sizeof view->status));
    return ws_buffer_read(log_z, 0, view->log_z, sizeof view->log_z);
}

/* A handle that waits for a store may still reach its own circuit, but never freed memory. */
static void check_directory(ws_circuit_cache *cache, const ws_cached handles[KEYS])
{
    directory_view view;
    faults_pause();
    ws_status status = view_directory(cache, handles, &view);
    faults_resume();
    EXPECT(status == WS_OK);

    for (size_t key = 0; status == WS_OK && key < KEYS; key++) {
        ws_status known = handles[key] ? ws_circuit_cache_query(cache, handles[key]) : WS_STALE;
        bool is_stale = view.status[key] == WS_ROW_STALE;
        EXPECT(is_stale || is_near(view.log_z[key], log(models[key])));
        EXPECT(known != WS_STALE || is_stale);
        EXPECT(known != WS_OK || (!is_stale && view.meta.variables == VARIABLES));
    }
}

/* A step that fails leaves its stream behind, so the check and the next step each use a new one. */
static ws_status change_slot(ws_circuit_cache *cache, ws_cached handles[KEYS], uint64_t key,
                             bool stores)
{
    OWNED(stream) stream = NULL;
    ws_claim claim;
    ws_cached handle;
    STEP(ws_stream_create(suite.device, NULL, &stream));
    ws_status status = ws_circuit_cache_claim(cache, stream, key, &handle, &claim);
    if (status == WS_OK)
        handles[key] = handle;
    if (status == WS_OK && stores)
        status = ws_circuit_cache_store(cache, stream, handle, circuits[key]);
    status = checked(status, "a change of the slot");

    faults_pause();
    (void)ws_stream_synchronize(stream);
    faults_resume();
    check_directory(cache, handles);
    return status == WS_OK ? WS_OK : fail_as_planned();
}

/* The one slot is filled, filled again, and then taken by another key that stores nothing. */
static ws_status run_directory(void)
{
    OWNED(circuit_cache) cache = NULL;
    ws_cached handles[KEYS] = {0};
    WS_TRY(create_cache(1, NULL, &cache));
    STEP(change_slot(cache, handles, 0, true));
    STEP(change_slot(cache, handles, 0, true));
    STEP(change_slot(cache, handles, 1, false));
    return WS_OK;
}

const scenario directory_scenario = {"circuit directory", run_directory, begin_mixed, end,
                                     .uses_no_files = true};
