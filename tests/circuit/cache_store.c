/* Starting warm: circuit caches and plans that share a store. */
#include <spawn.h>
#include <unistd.h>

#include "support/process.h"
#include "xgcf_slot.h"

static ws_store *open_store(const char *name)
{
    char path[TEST_PATH_BYTES];
    test_scratch_path(path, name);
    ws_store *store;
    ws_store_options options = {.struct_size = sizeof options, .path = path};
    assert_ok(ws_store_open(&options, &store));
    assert_ok(ws_store_clear(store, NULL));
    return store;
}

static bool spoil(void *context, const ws_store_entry *entry)
{
    void *data;
    size_t size;
    assert_ok(ws_store_get(context, entry->key, &data, &size));
    if (size > WS_PROGRAM_HEADER_BYTES)
        ((char *)data)[WS_PROGRAM_HEADER_BYTES + 2] = 0x7f;
    assert_ok(ws_store_put(context, entry->key, NULL, data, size));
    ws_store_free(data);
    return true;
}

TEST(a_second_cache_starts_warm_from_the_store)
{
    ws_cached handle;
    ws_circuit_cache_options options = {
        .max_roots = 2, .store = open_store("circuits"), .name = "one"};
    open_cache(options);
    put(1, at_most(1, 6, 0));
    assert_int_equal(claim(2, &handle), WS_CLAIM_EMPTY);
    store_xgcf(handle);
    check_xgcf_slot(handle);

    open_cache(options);
    assert_int_equal(claim(1, &handle), WS_CLAIM_RESTORED);
    assert_near(z_of(handle), 7);
    assert_int_equal(claim(2, &handle), WS_CLAIM_RESTORED);
    check_xgcf_slot(handle);
    assert_int_equal(cache_stats().store_hits, 2);

    open_cache((ws_circuit_cache_options){.store = options.store, .name = "another"});
    assert_int_equal(claim(1, &handle), WS_CLAIM_EMPTY);

    open_cache((ws_circuit_cache_options){
        .store = options.store, .name = "one", .smoothing = WS_SMOOTHING_OFF});
    assert_int_equal(claim(1, &handle), WS_CLAIM_EMPTY);

    assert_ok(ws_store_list(options.store, NULL, 0, spoil, options.store));
    open_cache(options);
    assert_near(z_of(put(1, at_most(1, 6, 0))), 7);
    ws_store_release(options.store);
}

/* What this program does when it is given a device and a store's folder. */
static int store_for_parent(const char *device, const char *folder)
{
    ws_store_options where = {.struct_size = sizeof where, .path = folder};
    ws_circuit_cache_options options = {.name = "shared"};
    assert_ok(ws_device_open(device, &test_device));
    assert_ok(ws_store_open(&where, &options.store));
    assert_int_equal(open_stream(NULL), 0);
    open_cache(options);
    put(1, at_most(1, 6, 0));

    int failed = close_cache(NULL);
    ws_store_release(options.store);
    ws_device_release(test_device);
    return failed;
}

TEST(a_process_starts_warm_from_what_another_stored)
{
    ws_circuit_cache_options options = {.store = open_store("processes"), .name = "shared"};
    open_cache(options);

    pid_t child;
    char *words[] = {"/proc/self/exe", cache->device_info.name,
                     (char *)ws_store_path(options.store), NULL};
    assert_int_equal(posix_spawn(&child, words[0], NULL, NULL, words, environ), 0);
    assert_int_equal(test_wait(child), 0);

    ws_cached handle;
    assert_int_equal(claim(1, &handle), WS_CLAIM_RESTORED);
    assert_near(z_of(handle), 7);
    ws_store_release(options.store);
}

TEST(plans_that_share_a_store_lower_once)
{
    ws_store *store = open_store("plans");
    for (int round = 0; round < 4; round++) {
        ws_circuit *circuit = at_most(1, round < 3 ? 4 : 5, 0);
        ws_plan_options options = {.store = store,
                                   .purpose = round == 2 ? WS_FOR_VALUES : WS_FOR_GRADIENTS};
        ws_plan *plan = try_plan(test_engines, circuit, options);
        assert_int_equal(plan->info.from_store, round == 1);

        double logs[5] = {0}, log_z;
        ws_host_evaluation evaluation = {.struct_size = sizeof evaluation,
                                         .rows = 1,
                                         .weights_true = logs,
                                         .weights_false = logs,
                                         .log_z = &log_z};
        assert_ok(ws_plan_evaluate_host(plan, &evaluation));
        assert_near(exp(log_z), circuit->variables + 1);
        ws_plan_release(plan);
        ws_circuit_release(circuit);
    }
    ws_store_release(store);
}

int main(int count, char **words)
{
    if (count == 3)
        return store_for_parent(words[1], words[2]);

    const struct CMUnitTest tests[] = {
        with_stream(a_second_cache_starts_warm_from_the_store),
        with_stream(a_process_starts_warm_from_what_another_stored),
        with_stream(plans_that_share_a_store_lower_once),
    };
    return run_on_each_device(tests);
}
