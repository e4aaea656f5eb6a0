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
