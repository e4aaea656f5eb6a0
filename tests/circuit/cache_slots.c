/* The circuit cache's keys and slots, its tables, and its store. Weights are all 1 unless set, so Z
 * is a count of models: at most one of n variables has n + 1. */
#include <spawn.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "caches.h"

static ws_circuit_cache_tables tables_of_cache(void)
{
    ws_circuit_cache_tables tables = {.struct_size = sizeof tables};
    assert_ok(ws_circuit_cache_get_tables(cache, &tables));
    return tables;
}

static double read_table(ws_buffer *table, ws_cached handle, size_t column)
{
    double value;
    size_t row_bytes = ws_buffer_size(table) / tables_of_cache().slots;
    assert_ok(ws_stream_synchronize(stream));
    assert_ok(ws_buffer_read(table, ws_cached_slot(handle) * row_bytes + column * sizeof value,
                             &value, sizeof value));
    return value;
}

#define assert_near(got, wanted)                                                                   \
    assert_that(is_close(got, wanted, 1e-9, 1), "%.17g is not %g", got, (double)(wanted))

static double z_of(ws_cached handle)
{
    ws_cached_evaluation evaluation = {.struct_size = sizeof evaluation, .gradients = true};
    assert_ok(ws_circuit_cache_evaluate(cache, stream, handle, &evaluation));
    return exp(read_table(tables_of_cache().log_values, handle, 0));
}

static ws_claim claim(uint64_t key, ws_cached *handle)
{
    ws_claim outcome;
    assert_ok(ws_circuit_cache_claim(cache, stream, key, handle, &outcome));
    return outcome;
}

static void each_key_evaluates_its_own_circuit_through_evictions(void **state)
{
    (void)state;
    const int32_t keys[] = {3, 3, 4, 5, 3, 5};
    const bool misses[] = {true, false, true, true, true, false};
    open_cache((ws_circuit_cache_options){.slots = 2});
    for (size_t step = 0; step < COUNT_OF(keys); step++) {
        ws_cached handle;
        assert_int_equal(claim((uint64_t)keys[step], &handle),
                         misses[step] ? WS_CLAIM_EMPTY : WS_CLAIM_HIT);
        if (misses[step])
            assert_int_equal(put((uint64_t)keys[step], at_most(1, keys[step], 0)), handle);
        assert_near(z_of(handle), keys[step] + 1);
    }

    ws_circuit_cache_stats stats = cache_stats();
    assert_true(stats.hits == 2 && stats.stores == 4 && stats.evictions == 2 &&
                stats.resident == 2);
}

static void a_stale_handle_is_refused_by_every_call(void **state)
{
    (void)state;
    open_cache((ws_circuit_cache_options){.slots = 1});
    ws_cached old = put(1, at_most(1, 3, 0));
    ws_cached present = put(2, at_most(1, 4, 0));
    ws_circuit *circuit = at_most(1, 5, 0);
    ws_buffer *weights = tables_of_cache().grad_true;
    assert_int_equal(ws_cached_slot(old), ws_cached_slot(present));

    assert_fails(ws_circuit_cache_query(cache, old), WS_STALE, "evicted");
    assert_fails(ws_circuit_cache_evaluate(cache, stream, old, NULL), WS_STALE, "evicted");
    assert_fails(ws_circuit_cache_store(cache, stream, old, circuit), WS_STALE, "evicted");
    assert_fails(ws_circuit_cache_set_weights(cache, stream, old, weights, weights), WS_STALE,
                 "evicted");
    assert_fails(ws_circuit_cache_set_free_mask(cache, stream, old, NULL), WS_STALE, "evicted");
    assert_fails(ws_circuit_cache_pin(cache, old), WS_STALE, "evicted");
    assert_fails(ws_circuit_cache_evict(cache, stream, old), WS_STALE, "evicted");
    assert_fails(ws_circuit_cache_query(cache, 0), WS_INVALID, "not a handle");
    assert_near(z_of(present), 5);

    open_cache((ws_circuit_cache_options){.slots = 1});
    put(1, at_most(1, 3, 0));
    assert_fails(ws_circuit_cache_query(cache, old), WS_STALE, "another cache's");
    ws_circuit_release(circuit);
}

static void a_key_does_not_hit_until_its_store_succeeds(void **state)
{
    (void)state;
    ws_cached handle, again;
    ws_circuit *large = at_most(2, 9, 0);
    const ws_circuit_cache_options limits[] = {{.max_variables = 8}, {.max_nodes = 20},
                                               {.max_edges = 30},    {.max_levels = 4},
                                               {.max_bytes = 1000},  {.workspace_bytes = 3000}};
    const char *const causes[] = {"9 variables", "max_nodes",   "max_edges",
                                  "max_levels",  "whole cache", "workspace"};
    for (size_t at = 0; at < COUNT_OF(limits); at++) {
        open_cache(limits[at]);
        assert_int_equal(claim(1, &handle), WS_CLAIM_EMPTY);
        assert_fails(ws_circuit_cache_store(cache, stream, handle, large), WS_OVER_LIMIT,
                     causes[at]);
        assert_fails(ws_circuit_cache_lookup(cache, 1, &again), WS_NOT_FOUND, "key 1");
        assert_fails(ws_circuit_cache_evaluate(cache, stream, handle, NULL), WS_NOT_READY,
                     "not stored");
        assert_int_equal(claim(1, &again), WS_CLAIM_EMPTY);
        assert_int_equal(again, handle);
    }
    ws_circuit_release(large);
}

static void eviction_spares_pinned_slots_and_those_in_a_graph(void **state)
{
    (void)state;
    open_cache((ws_circuit_cache_options){.slots = 3});
    ws_cached pinned = put(1, at_most(1, 3, 0));
    ws_cached captured = put(2, at_most(1, 4, 0));
    ws_cached handle;
    ws_claim outcome;
    assert_ok(ws_circuit_cache_pin(cache, pinned));
    assert_ok(ws_stream_begin_capture(stream, WS_CAPTURE_GLOBAL));
    assert_int_equal(claim(2, &handle), WS_CLAIM_HIT);
    assert_ok(ws_circuit_cache_evaluate(cache, stream, captured, NULL));
    assert_fails(ws_circuit_cache_claim(cache, stream, 9, &handle, &outcome), WS_INVALID,
                 "capture");
    ws_executable *executable = instantiate_capture();

    for (uint64_t key = 3; key < 6; key++)
        handle = put(key, at_most(1, 9, 0));
    assert_ok(ws_circuit_cache_pin(cache, handle));
    assert_int_equal(cache_stats().pinned, 2);
    assert_fails(ws_circuit_cache_claim(cache, stream, 9, &handle, &outcome), WS_OVER_LIMIT,
                 "pinned or in a graph");
    assert_fails(ws_circuit_cache_evict(cache, stream, pinned), WS_INVALID, "pinned");
    assert_fails(ws_circuit_cache_evict(cache, stream, captured), WS_INVALID, "by a graph");

    assert_ok(ws_stream_replay(stream, executable));
    assert_near(exp(read_table(tables_of_cache().log_values, captured, 0)), 5);
    ws_executable_release(executable);
    assert_int_equal(claim(9, &handle), WS_CLAIM_EMPTY);
    assert_fails(ws_circuit_cache_query(cache, captured), WS_STALE, "evicted");

    assert_ok(ws_circuit_cache_unpin(cache, pinned));
    assert_fails(ws_circuit_cache_unpin(cache, pinned), WS_INVALID, "0 pins");
    assert_ok(ws_circuit_cache_evict(cache, stream, pinned));
}

static void queued_work_outlasts_the_eviction_that_follows_it(void **state)
{
    (void)state;
    enum { KEYS = 20 };
    double log_z[KEYS];
    ws_cached_evaluation evaluation = {.struct_size = sizeof evaluation,
                                       .log_z = buffer_of(NULL, sizeof log_z)};
    open_cache((ws_circuit_cache_options){.slots = 2});
    for (int32_t key = 0; key < KEYS; key++, evaluation.log_z_offset += sizeof *log_z)
        assert_ok(ws_circuit_cache_evaluate(
            cache, stream, put((uint64_t)key, at_most(1, 500 + key, 0)), &evaluation));
    open_cache((ws_circuit_cache_options){0});

    assert_ok(ws_stream_synchronize(stream));
    assert_ok(ws_buffer_read(evaluation.log_z, 0, log_z, sizeof log_z));
    for (int key = 0; key < KEYS; key++)
        assert_near(exp(log_z[key]), 501 + key);
    ws_buffer_release(evaluation.log_z);
}

static size_t bytes_of(int32_t variables)
{
    open_cache((ws_circuit_cache_options){0});
    put(0, at_most(2, variables, 0));
    return cache_stats().bytes;
}

static void the_byte_limit_evicts_the_least_recently_used(void **state)
{
    (void)state;
    size_t bytes = bytes_of(30);
    int32_t many = 60;
    while (bytes_of(many) <= 2 * bytes)
        many += 8;

    ws_cached handle;
    open_cache((ws_circuit_cache_options){.max_bytes = 3 * bytes});
    for (uint64_t key = 0; key < 3; key++)
        put(key, at_most(2, 30, 0));
    assert_ok(ws_circuit_cache_lookup(cache, 0, &handle));
    put(3, at_most(2, 30, 0));
    assert_int_equal(cache_stats().bytes, 3 * bytes);
    assert_fails(ws_circuit_cache_lookup(cache, 1, &handle), WS_NOT_FOUND, "key 1");
    assert_ok(ws_circuit_cache_lookup(cache, 0, &handle));

    /* This fits the cache, but not beside a pinned circuit, so its failure must evict nothing. */
    ws_circuit *large = at_most(2, many, 0);
    assert_ok(ws_circuit_cache_pin(cache, handle));
    assert_int_equal(claim(4, &handle), WS_CLAIM_EMPTY);
    assert_fails(ws_circuit_cache_store(cache, stream, handle, large), WS_OVER_LIMIT, "pinned");
    assert_int_equal(cache_stats().resident, 3);
    ws_circuit_release(large);
}

static void linger(void *context)
{
    (void)context;
    nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
}

static void a_batch_being_claimed_survives_a_host_that_runs_ahead(void **state)
{
    (void)state;
    open_cache((ws_circuit_cache_options){.slots = 3});
    for (uint64_t step = 0; step < 4; step++) {
        ws_cached handles[2];
        handles[0] = put(2 * step, at_most(1, 3, 0));
        handles[1] = put(2 * step + 1, at_most(1, 4, 0));
        assert_ok(ws_stream_call(stream, linger, NULL));
        for (int at = 0; at < 2; at++)
            assert_ok(ws_circuit_cache_evaluate(cache, stream, handles[at], NULL));
    }
}

static void set_weights(ws_cached handle, double first, double second, double third)
{
    const double log_true[] = {NAN, log(first), log(second), log(third)};
    const double log_false[] = {NAN, 0, 0, 0};
    ws_buffer *buffers[] = {buffer_of(log_true, sizeof log_true),
                            buffer_of(log_false, sizeof log_false)};
    assert_ok(ws_circuit_cache_set_weights(cache, stream, handle, buffers[0], buffers[1]));
    ws_buffer_release(buffers[0]);
    ws_buffer_release(buffers[1]);
}

static void the_callers_kernels_share_the_tables(void **state)
{
    (void)state;
    if (!ws_runs_every_query(&test_device_info))
        test_skip("the kernel is CUDA C");
    static const char code[] = "extern \"C\" __global__ void ascend(double *weights, const double "
                               "*gradients, const uint4 *meta, int slot, int stride) {\n"
                               "    if (threadIdx.x >= 1 && threadIdx.x <= meta[slot].w)\n"
                               "        weights[slot * stride + threadIdx.x] += log(20 * "
                               "gradients[slot * stride + threadIdx.x]);\n"
                               "}\n";
    ws_kernel *kernel;
    ws_kernel_source source = {.struct_size = sizeof source, .code = code, .entry = "ascend"};
    assert_ok(ws_kernel_load(test_device, &source, NULL, &kernel));

    open_cache((ws_circuit_cache_options){.slots = 2, .max_variables = 7});
    ws_circuit_cache_tables tables = tables_of_cache();
    put(1, at_most(1, 7, 0));
    ws_cached handle = put(2, at_most(1, 3, 0));
    set_weights(handle, 7, 7, 7);
    set_weights(handle, 2, 3, 4);
    assert_near(z_of(handle), 10);
    assert_near(read_table(tables.grad_false, handle, 3), 0.6);

    ws_arg args[] = {ws_arg_write(tables.log_weights_true), ws_arg_read(tables.grad_true),
                     ws_arg_read(tables.meta), ws_arg_u32(ws_cached_slot(handle)),
                     ws_arg_u32((uint32_t)tables.variable_stride)};
    ws_launch launch = {.struct_size = sizeof launch,
                        .grid = {.x = 1},
                        .block = {.x = 8},
                        .args = args,
                        .arg_count = COUNT_OF(args)};
    assert_ok(ws_stream_launch(stream, kernel, &launch));
    assert_near(z_of(handle), 1 + 2 * 4 + 3 * 6 + 4 * 8);

    assert_fails(
        ws_circuit_cache_set_weights(cache, stream, handle, tables.grad_true, tables.log_values),
        WS_INVALID, "`log_false` needs 24 bytes");
    assert_ok(ws_circuit_cache_evict(cache, stream, handle));
    assert_near(z_of(put(3, at_most(1, 3, 0))), 4);
    ws_kernel_release(kernel);
}

/* x1 or (not x1 and x2), over 3 variables, with its AND named. */
static void store_xgcf(ws_cached handle)
{
    static const uint8_t types[] = {WS_XGCF_LITERAL, WS_XGCF_LITERAL, WS_XGCF_LITERAL, WS_XGCF_AND,
                                    WS_XGCF_OR};
    static const uint32_t offsets[] = {0, 0, 0, 0, 2, 4}, children[] = {1, 2, 0, 3}, named[] = {3};
    static const uint32_t level_offsets[] = {0, 3, 4, 5}, level_nodes[] = {0, 1, 2, 3, 4};
    static const int32_t literals[] = {1, -1, 2, 0, 0};
    ws_xgcf xgcf = {.struct_size = sizeof xgcf,
                    .node_count = 5,
                    .edge_count = 4,
                    .level_count = 3,
                    .root = 4,
                    .node_types = {.host = types},
                    .child_offsets = {.host = offsets},
                    .child_indices = {.buffer = buffer_of(children, sizeof children)},
                    .literals = {.host = literals},
                    .level_offsets = {.host = level_offsets},
                    .level_nodes = {.host = level_nodes},
                    .named_nodes = named,
                    .named_count = 1};
    ws_circuit_options options = {.struct_size = sizeof options, .variables = 3};
    assert_ok(ws_circuit_cache_store_xgcf(cache, stream, handle, &xgcf, &options));
    ws_buffer_release(xgcf.child_indices.buffer);
}

static ws_status set_mask(ws_cached handle, uint8_t second, uint8_t third)
{
    ws_buffer *mask = buffer_of((uint8_t[]){1, 0, second, third}, 4);
    ws_status status = ws_circuit_cache_set_free_mask(cache, stream, handle, mask);
    ws_buffer_release(mask);
    return status;
}

static void check_xgcf_slot(ws_cached handle)
{
    ws_circuit_cache_tables tables = tables_of_cache();
    ws_cached_meta meta;
    set_weights(handle, 2, 3, 4);
    assert_near(z_of(handle), 5);
    assert_near(exp(read_table(tables.log_values, handle, 1)), 3);
    assert_near(read_table(tables.grad_true, handle, 2), 0.6);
    assert_near(read_table(tables.grad_true, handle, 3), 0);
    assert_ok(
        ws_buffer_read(tables.meta, ws_cached_slot(handle) * sizeof meta, &meta, sizeof meta));
    assert_true(meta.nodes == 5 && meta.levels == 3 && meta.root == 4 && meta.variables == 3);

    assert_fails(set_mask(handle, 1, 1), WS_INVALID, "variable 2");
    for (int round = 0; round < 2; round++) {
        assert_ok(set_mask(handle, 0, 1));
        assert_near(z_of(handle), 25);
        assert_near(read_table(tables.grad_true, handle, 3), 0.8);
    }
}

static void xgcf_is_evaluated_as_written_with_named_nodes_and_a_mask(void **state)
{
    (void)state;
    ws_cached handle;
    open_cache((ws_circuit_cache_options){.slots = 1, .max_roots = 2});
    for (uint64_t key = 0; key < 2; key++) {
        assert_int_equal(claim(key, &handle), WS_CLAIM_EMPTY);
        store_xgcf(handle);
        check_xgcf_slot(handle);
    }
    assert_ok(ws_circuit_cache_set_free_mask(cache, stream, handle, NULL));
    assert_near(z_of(handle), 5);
    assert_fails(set_mask(put(2, at_most(1, 2, 3)), 0, 1), WS_INVALID, "smoothed");
}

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

static void a_second_cache_starts_warm_from_the_store(void **state)
{
    (void)state;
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

static void a_process_starts_warm_from_what_another_stored(void **state)
{
    (void)state;
    ws_circuit_cache_options options = {.store = open_store("processes"), .name = "shared"};
    open_cache(options);

    pid_t child;
    int status;
    char *words[] = {"/proc/self/exe", cache->device_info.name,
                     (char *)ws_store_path(options.store), NULL};
    assert_int_equal(posix_spawn(&child, words[0], NULL, NULL, words, environ), 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);

    ws_cached handle;
    assert_int_equal(claim(1, &handle), WS_CLAIM_RESTORED);
    assert_near(z_of(handle), 7);
    ws_store_release(options.store);
}

static void plans_that_share_a_store_lower_once(void **state)
{
    (void)state;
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
        with_stream(each_key_evaluates_its_own_circuit_through_evictions),
        with_stream(a_stale_handle_is_refused_by_every_call),
        with_stream(a_key_does_not_hit_until_its_store_succeeds),
        with_stream(eviction_spares_pinned_slots_and_those_in_a_graph),
        with_stream(queued_work_outlasts_the_eviction_that_follows_it),
        with_stream(the_byte_limit_evicts_the_least_recently_used),
        with_stream(a_batch_being_claimed_survives_a_host_that_runs_ahead),
        with_stream(the_callers_kernels_share_the_tables),
        with_stream(xgcf_is_evaluated_as_written_with_named_nodes_and_a_mask),
        with_stream(a_second_cache_starts_warm_from_the_store),
        with_stream(a_process_starts_warm_from_what_another_stored),
        with_stream(plans_that_share_a_store_lower_once),
    };
    return run_on_each_device(tests);
}
