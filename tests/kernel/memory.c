/* The memory tier, on each device. Its kernels come from one binary that is added to the disk under
 * many sources, so that nothing here waits for a compiler. */
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "kernel/rig.h"

typedef struct numbered {
    char name[32];
    ws_kernel_source source;
} numbered;

static const ws_kernel_source *source_of(numbered *storage, int number)
{
    snprintf(storage->name, sizeof storage->name, "%d.cu", number);
    storage->source = rig_source(VALUE_KERNEL);
    storage->source.name = storage->name;
    return &storage->source;
}

static ws_kernel *load(ws_kernel_cache *cache, int number, ws_origin *origin)
{
    numbered storage;
    const ws_kernel_source *source = source_of(&storage, number);
    ws_load_report report = {.struct_size = sizeof report};
    ws_kernel *kernel;
    if (ws_kernel_cache_get(cache, source, &report, &kernel) == WS_NOT_FOUND) {
        assert_ok(ws_kernel_cache_add(cache, source, NULL, rig_binary()));
        assert_ok(ws_kernel_cache_get(cache, source, &report, &kernel));
    }
    assert_non_null(kernel);
    if (origin)
        *origin = report.origin;
    return kernel;
}

/* For each digit, "m" if that kernel came from memory and "d" if from disk. */
static const char *origins(ws_kernel_cache *cache, const char *numbers)
{
    static char letters[32];
    memset(letters, 0, sizeof letters);
    for (size_t at = 0; numbers[at]; at++) {
        ws_origin origin;
        ws_kernel_release(load(cache, numbers[at] - '0', &origin));
        letters[at] = origin == WS_ORIGIN_MEMORY ? 'm' : 'd';
    }
    return letters;
}

static bool has_variant(ws_kernel_cache *cache, ws_variant variant, const ws_kernel *wanted)
{
    ws_kernel *kernel = ws_kernel_cache_get_variant(cache, &variant);
    bool same = kernel == wanted;
    ws_kernel_release(kernel);
    return same;
}

TEST(every_capacity_works)
{
    size_t bytes = rig_binary()->code_size;
    const struct {
        ws_kernel_cache_options options;
        const char *origins;
    } cases[] = {
        {{.max_entries = 0}, "dmdmdmm"},
        {{.max_entries = SIZE_MAX, .max_bytes = SIZE_MAX, .time_to_live = WS_FOREVER}, "dmdmdmm"},
        {{.max_entries = 1}, "dmddddd"},
        {{.max_entries = 2}, "dmdmdmd"},
        {{.max_bytes = 2 * bytes}, "dmdmdmd"},
        {{.max_bytes = 1}, "ddddddd"},
        {{.flags = WS_KERNEL_CACHE_NO_MEMORY}, "ddddddd"},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        ws_kernel_cache *cache = rig_cache(cases[at].options);
        assert_string_equal(origins(cache, "1121312"), cases[at].origins);
        ws_kernel_cache_release(cache);
    }
}

TEST(statistics_count_each_tier)
{
    ws_kernel_cache *cache = rig_cache((ws_kernel_cache_options){.max_entries = 2});
    origins(cache, "11231");
    ws_kernel_cache_stats stats = rig_stats(cache);
    assert_int_equal(stats.memory_hits, 1);
    assert_int_equal(stats.memory_misses, 7);
    assert_int_equal(stats.memory_entries, 2);
    assert_int_equal(stats.memory_bytes, 2 * rig_binary()->code_size);
    assert_int_equal(stats.evictions, 2);
    assert_int_equal(stats.disk_hits, 4);
    assert_int_equal(stats.disk_misses, 3);
    assert_int_equal(stats.disk_writes, 3);
    assert_int_equal(stats.compiles, 0);
    assert_true(stats.seconds_saved > 0 && stats.seconds_saved < 5 * rig_binary()->compile_seconds);
    ws_kernel_cache_release(cache);
}

TEST(entries_expire_however_much_they_are_used)
{
    ws_kernel_cache *cache = rig_cache((ws_kernel_cache_options){.time_to_live = MILLISECONDS(20)});
    ws_kernel *kernel = load(cache, 1, NULL);
    ws_variant variant = {.name = "put"};
    assert_ok(ws_kernel_cache_put_variant(cache, &variant, kernel));
    for (int step = 0; step < 60; step++) {
        ws_kernel_release(ws_kernel_cache_get_variant(cache, &variant));
        usleep(1000);
    }

    assert_true(has_variant(cache, variant, NULL));
    assert_string_equal(origins(cache, "1"), "d");
    assert_true(rig_stats(cache).expirations >= 2);
    assert_int_equal(rig_run(kernel), 7);
    ws_kernel_release(kernel);
    ws_kernel_cache_release(cache);
}

TEST(every_field_of_a_variant_counts)
{
    ws_variant variants[] = {{"a", 0, 0, 0}, {"b", 0, 0, 0}, {"", 0, 0, 0}, {NULL, 0, 0, 0},
                             {"a", 1, 0, 0}, {"a", 0, 1, 0}, {"a", 0, 0, 1}};
    ws_kernel *kernels[COUNT_OF(variants)];
    ws_kernel_cache *cache = rig_cache((ws_kernel_cache_options){0});
    for (size_t at = 0; at < COUNT_OF(variants); at++) {
        kernels[at] = load(cache, (int)at, NULL);
        assert_true(has_variant(cache, variants[at], NULL));
        assert_ok(ws_kernel_cache_put_variant(cache, &variants[at], kernels[at]));
    }
    for (size_t at = 0; at < COUNT_OF(variants); at++) {
        assert_true(has_variant(cache, variants[at], kernels[at]));
        ws_kernel_release(kernels[at]);
    }
    assert_int_equal(rig_stats(cache).variant_hits, COUNT_OF(variants));
    assert_int_equal(rig_stats(cache).variant_misses, COUNT_OF(variants));

    char name[] = "a";
    assert_ok(ws_kernel_cache_put_variant(cache, &(ws_variant){.name = name}, kernels[1]));
    name[0] = 'b';
    assert_ok(ws_kernel_cache_put_variant(cache, &(ws_variant){.name = name}, NULL));
    assert_true(has_variant(cache, variants[0], kernels[1]));
    assert_true(has_variant(cache, variants[1], NULL));
    ws_kernel_cache_release(cache);
}

TEST(a_lookup_by_variant_is_a_use)
{
    ws_kernel_cache *source = rig_cache((ws_kernel_cache_options){0});
    ws_kernel_cache *cache = rig_cache((ws_kernel_cache_options){.max_entries = 3});
    ws_kernel *kernel = load(source, 1, NULL);
    for (uint32_t number = 1; number <= 5; number++) {
        assert_ok(ws_kernel_cache_put_variant(cache, &(ws_variant){.dtype = number}, kernel));
        if (number == 2 || number == 4)
            assert_true(has_variant(cache, (ws_variant){.dtype = 1}, kernel));
    }
    for (uint32_t number = 1; number <= 5; number++)
        assert_true(has_variant(cache, (ws_variant){.dtype = number},
                                number == 2 || number == 3 ? NULL : kernel));
    ws_kernel_release(kernel);
    ws_kernel_cache_release(cache);
    ws_kernel_cache_release(source);
}

TEST(invalidating_reaches_variants_and_the_disk)
{
    numbered storage;
    ws_kernel_cache *cache = rig_cache((ws_kernel_cache_options){0});
    ws_kernel *kernel = load(cache, 1, NULL), *none;
    origins(cache, "2");
    assert_ok(ws_kernel_cache_put_variant(cache, &(ws_variant){0}, kernel));

    assert_ok(ws_kernel_cache_invalidate(cache, source_of(&storage, 1)));
    assert_fails(ws_kernel_cache_invalidate(cache, &storage.source), WS_NOT_FOUND, "not cached");
    assert_fails(ws_kernel_cache_get(cache, &storage.source, NULL, &none), WS_NOT_FOUND, "missed");
    assert_true(has_variant(cache, (ws_variant){0}, NULL));
    assert_string_equal(origins(cache, "2"), "m");

    assert_ok(ws_kernel_cache_add(cache, &storage.source, kernel, NULL));
    assert_string_equal(origins(cache, "1"), "m");

    assert_ok(ws_store_put(ws_kernel_cache_disk(cache), (ws_key){{1}}, "a circuit", NULL, 0));
    assert_ok(ws_kernel_cache_clear(cache));
    assert_int_equal(rig_stats(cache).memory_entries, 0);
    assert_int_equal(rig_folder_stats("cache").entries, 1);
    ws_kernel_release(kernel);
    ws_kernel_cache_release(cache);
}

TEST(pressure_drops_only_idle_kernels)
{
    ws_kernel_cache *cache = rig_cache((ws_kernel_cache_options){0});
    ws_kernel *idle = load(cache, 1, NULL), *busy = load(cache, 2, NULL);
    assert_ok(ws_kernel_cache_put_variant(cache, &(ws_variant){.name = "idle"}, idle));
    assert_ok(ws_kernel_cache_put_variant(cache, &(ws_variant){.name = "busy"}, busy));
    ws_kernel_release(idle);
    assert_int_equal(ws_kernel_cache_trim(cache), 2 * rig_binary()->code_size);
    assert_string_equal(origins(cache, "12"), "dm");

    /* A size that only the allocation itself can refuse. */
    bool on_gpu = rig_info.backend == WS_BACKEND_CUDA;
    size_t size = on_gpu ? rig_info.memory_bytes : SIZE_MAX / 2 + 1;
    ws_buffer_options options = {sizeof options,
                                 .memory = on_gpu ? WS_MEMORY_DEVICE : WS_MEMORY_PINNED};
    ws_buffer *buffer;
    assert_int_equal(ws_buffer_create(rig_device, size, &options, &buffer), WS_NO_MEMORY);
    assert_string_equal(origins(cache, "12"), "dm");

    ws_kernel_release(busy);
    ws_device_trim(rig_device);
    assert_int_equal(rig_stats(cache).memory_entries, 0);
    ws_kernel_cache_release(cache);
}

static int64_t heap_bytes(void)
{
    struct mallinfo2 heap = mallinfo2();
    return (int64_t)(heap.uordblks + heap.hblkhd);
}

/* Other processes share a device, so its free memory proves nothing. But a module can take an
 * earlier one's address only if that one's memory was freed. */
static bool lies_at_new_address(ws_kernel *kernel, void **addresses, int count)
{
    ws_buffer *marker;
    assert_ok(ws_kernel_global(kernel, "marker", &marker));
    addresses[count] = ws_buffer_native(marker);
    ws_buffer_release(marker);

    int first = 0;
    while (addresses[first] != addresses[count])
        first++;
    return first == count;
}

static size_t count_mappings(void)
{
    size_t count = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    assert_non_null(maps);
    for (int character; (character = fgetc(maps)) != EOF;)
        count += character == '\n';
    fclose(maps);
    return count;
}

TEST(memory_levels_off_as_kernels_pass_through)
{
    enum { KERNELS = 2000, KEPT = 100, WARM = 500 };
    ws_kernel_cache *cache = rig_cache((ws_kernel_cache_options){.max_entries = KEPT});
    void *addresses[KERNELS];
    int places = 0;
    int64_t warm_bytes = 0;
    size_t warm_mappings = 0;
    for (int number = 0; number < KERNELS; number++) {
        ws_kernel *kernel = load(cache, number, NULL);
        places += lies_at_new_address(kernel, addresses, places);
        if (number % KEPT == 0)
            assert_int_equal(rig_run(kernel), 7);
        ws_kernel_release(kernel);
        if (number == WARM) {
            warm_bytes = heap_bytes();
            warm_mappings = count_mappings();
        }
    }

    /* One leaked module for each kernel would be several times these margins. */
    int64_t growth = heap_bytes() - warm_bytes;
    print_message("the heap grew by %lld bytes; modules lay in %d places\n", (long long)growth,
                  places);
    assert_true(growth < 256 * 1024 && places < WARM);
    assert_true(count_mappings() < warm_mappings + KEPT);
    assert_int_equal(rig_stats(cache).memory_entries, KEPT);
    assert_int_equal(rig_stats(cache).evictions, KERNELS - KEPT);
    ws_kernel_cache_release(cache);
}

static void check_replay(ws_stream *stream, ws_graph *graph, ws_buffer *out)
{
    int value = 0;
    ws_executable *executable;
    assert_ok(ws_buffer_write(out, 0, &value, sizeof value));
    assert_ok(ws_graph_instantiate(graph, &executable));
    assert_ok(ws_stream_replay(stream, executable));
    ws_executable_release(executable);
    assert_ok(ws_stream_synchronize(stream));
    assert_ok(ws_buffer_read(out, 0, &value, sizeof value));
    assert_int_equal(value, 7);
}

TEST(a_graph_replays_after_its_kernel_left_the_cache)
{
    ws_kernel_cache *cache = rig_cache((ws_kernel_cache_options){0});
    ws_kernel *kernel = load(cache, 1, NULL);
    assert_ok(ws_kernel_cache_put_variant(cache, &(ws_variant){0}, kernel));
    origins(cache, "2");

    ws_buffer *out;
    ws_stream *stream;
    ws_graph *graph, *copy;
    assert_ok(ws_buffer_create(rig_device, sizeof(int), NULL, &out));
    assert_ok(ws_stream_create(rig_device, NULL, &stream));
    ws_arg arg = ws_arg_write(out);
    ws_launch launch = {
        .struct_size = sizeof launch, .grid = {.x = 1}, .args = &arg, .arg_count = 1};

    /* Within the capture, one kernel loses its last handle, one is unloaded and one is loaded. */
    assert_ok(ws_stream_begin_capture(stream, WS_CAPTURE_GLOBAL));
    assert_ok(ws_stream_launch(stream, kernel, &launch));
    ws_kernel_release(kernel);
    assert_ok(ws_kernel_cache_clear(cache));
    origins(cache, "3");
    ws_kernel_cache_release(cache);
    assert_ok(ws_stream_end_capture(stream, NULL, &graph));

    assert_ok(ws_graph_clone(graph, NULL, &copy));
    check_replay(stream, graph, out);
    ws_graph_release(graph);
    check_replay(stream, copy, out);
    ws_graph_release(copy);
    ws_stream_release(stream);
    ws_buffer_release(out);
}

static atomic_bool stop;

static void *keep_looking_up(void *cache)
{
    ws_kernel *held = NULL;
    ws_kernel_info info = {.struct_size = sizeof info};
    bool all_good = true;
    while (!atomic_load(&stop)) {
        ws_kernel *kernel = ws_kernel_cache_get_variant(cache, &(ws_variant){.name = "hot"});
        all_good &= kernel && ws_kernel_get_info(kernel, &info) == WS_OK && info.name[0] == 'p';
        ws_kernel_release(held);
        held = kernel;
    }
    ws_kernel_release(held);
    return all_good ? cache : NULL;
}

TEST(readers_always_find_a_variant_that_is_being_replaced)
{
    ws_kernel_cache *source =
        rig_cache((ws_kernel_cache_options){.flags = WS_KERNEL_CACHE_NO_MEMORY});
    ws_kernel_cache *cache = rig_cache((ws_kernel_cache_options){0});
    ws_kernel *steady = load(source, 1, NULL);
    ws_variant hot = {.name = "hot"};
    assert_ok(ws_kernel_cache_put_variant(cache, &hot, steady));

    pthread_t threads[2];
    atomic_store(&stop, false);
    for (size_t at = 0; at < COUNT_OF(threads); at++)
        assert_int_equal(pthread_create(&threads[at], NULL, keep_looking_up, cache), 0);
    for (int step = 0; step < 100; step++) {
        ws_kernel *kernel = step % 2 ? ws_kernel_retain(steady) : load(source, 1, NULL);
        assert_ok(ws_kernel_cache_put_variant(cache, &hot, kernel));
        ws_kernel_release(kernel);
    }
    atomic_store(&stop, true);
    for (size_t at = 0; at < COUNT_OF(threads); at++) {
        void *result;
        pthread_join(threads[at], &result);
        assert_non_null(result);
    }

    /* Only an exact count leaves it busy with one handle and idle with none. */
    assert_int_equal(ws_kernel_cache_trim(cache), 0);
    ws_kernel_release(steady);
    assert_int_equal(ws_kernel_cache_trim(cache), rig_binary()->code_size);
    ws_kernel_cache_release(cache);
    ws_kernel_cache_release(source);
}

static void pause_briefly(void *context)
{
    (void)context;
    usleep(20000);
}

TEST(pending_work_outlives_the_device_and_its_cache)
{
    int value = 0;
    ws_kernel_cache *cache;
    ws_buffer *out;
    ws_stream *stream;
    assert_ok(ws_kernel_cache_default(rig_device, &cache));
    ws_kernel *kernel = load(cache, 1, NULL);
    assert_ok(ws_buffer_create(rig_device, sizeof value, NULL, &out));
    assert_ok(ws_stream_create(rig_device, NULL, &stream));

    ws_arg arg = ws_arg_write(out);
    ws_launch launch = {
        .struct_size = sizeof launch, .grid = {.x = 1}, .args = &arg, .arg_count = 1};
    assert_ok(ws_stream_call(stream, pause_briefly, NULL));
    assert_ok(ws_stream_launch(stream, kernel, &launch));
    ws_kernel_release(kernel);
    ws_kernel_cache_release(cache);
    ws_device_release(rig_device);

    assert_ok(ws_stream_download(stream, out, 0, &value, sizeof value));
    ws_buffer_release(out);
    assert_ok(ws_stream_synchronize(stream));
    ws_stream_release(stream);
    assert_ok(ws_device_open(rig_info.name, &rig_device));
    assert_int_equal(value, 7);
}

static int run_group(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(every_capacity_works),
        rig_test(statistics_count_each_tier),
        rig_test(entries_expire_however_much_they_are_used),
        rig_test(every_field_of_a_variant_counts),
        rig_test(a_lookup_by_variant_is_a_use),
        rig_test(invalidating_reaches_variants_and_the_disk),
        rig_test(pressure_drops_only_idle_kernels),
        rig_test(memory_levels_off_as_kernels_pass_through),
        rig_test(a_graph_replays_after_its_kernel_left_the_cache),
        rig_test(readers_always_find_a_variant_that_is_being_replaced),
        rig_test(pending_work_outlives_the_device_and_its_cache),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

int main(void)
{
    return rig_on_each_device(run_group);
}
