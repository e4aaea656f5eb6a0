/* Threads compile, evict, launch, capture, update and release at once, and check every sum.
 *
 * `test_soak LAUNCHES` runs for that many launches, and prints the memory in use as it goes. */
#include <dlfcn.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "conformance/suite.h"

enum {
    WORKERS = 4,
    VARIANTS = 2,
    LAUNCHES_PER_ROUND = 128,
    NODES = 4,
    SHORT_PHASES = 2,
    SHORT_ROUNDS = 24,
    LONG_PHASES = 10,
    SUM = 0, /* Byte offsets in a round's buffer, aligned for any back end's bindings. */
    VALUE = 256,
    BUFFER_BYTES = 1 << 16
};

static uint64_t wanted_launches; /* 0 for the short run. */

static struct {
    ws_kernel *add;
    ws_kernel_cache *kernels;
    ws_executable_cache *executables;
    ws_stream_pool *pool;
    int rounds; /* Of each worker, in one phase. */
    atomic_int working;
    atomic_int callbacks;
    atomic_bool has_failed;
} shared;

typedef struct worker {
    pthread_t thread;
    uint64_t random;
    ws_executable *updated; /* Lasts from round to round. */

    /* These last one round. */
    ws_stream *stream;
    ws_buffer *buffer;
    int sum;
    int value;
} worker;

/* cmocka's assertions are for the main thread. */
static bool holds(bool condition, int line, const char *cause)
{
    if (!condition && !atomic_exchange(&shared.has_failed, true))
        fprintf(stderr, "%s:%d: %s\n", __FILE__, line, cause);
    return condition;
}

#define SUCCEEDS(call) succeeds(call, __LINE__)
static bool succeeds(ws_status status, int line)
{
    return holds(status == WS_OK, line, ws_last_error());
}

static int pick(worker *self, int count)
{
    return (int)(test_random(&self->random) % (uint64_t)count);
}

static ws_kernel_source source_of_variant(int variant)
{
    static const char *const defines[VARIANTS] = {"VALUE=100", "VALUE=101"};
    ws_kernel_source source = source_of_kernel("constant_value");
    source.defines = &defines[variant];
    source.define_count = 1;
    return source;
}

static ws_status load_in_background(const ws_kernel_source *source, ws_kernel **kernel)
{
    ws_kernel_job *job;
    ws_status status = ws_kernel_job_start(shared.kernels, source, &job);
    if (status == WS_OK)
        status = ws_kernel_job_wait(job, WS_FOREVER, NULL, kernel);
    ws_kernel_job_release(job);
    return status;
}

/* The cache is too small for all variants, and the handle is gone before the kernel has run. */
static bool launch_a_variant(worker *self)
{
    int variant = pick(self, VARIANTS);
    ws_kernel_source source = source_of_variant(variant);
    ws_variant name = {.name = "constant_value", .dtype = (uint32_t)variant};
    ws_kernel *kernel = ws_kernel_cache_get_variant(shared.kernels, &name);
    self->value = 100 + variant;

    bool is_well =
        kernel ||
        (SUCCEEDS(pick(self, 2) ? load_in_background(&source, &kernel)
                                : ws_kernel_cache_load(shared.kernels, &source, NULL, &kernel)) &&
         SUCCEEDS(ws_kernel_cache_put_variant(shared.kernels, &name, kernel)));
    ws_arg out = ws_arg_range(WS_ARG_WRITE, self->buffer, VALUE, sizeof(int));
    is_well = is_well && SUCCEEDS(ws_stream_launch(self->stream, kernel, LAUNCH(1, 1, out)));
    ws_kernel_release(kernel);
    return is_well;
}

static bool launch_adds(worker *self, int count)
{
    ws_arg sum = ws_arg_range(WS_ARG_WRITE, self->buffer, SUM, sizeof(int));
    for (int index = 0; index < count; index++) {
        int amount = 1 + pick(self, 1000);
        self->sum += amount;
        if (!SUCCEEDS(ws_stream_launch(self->stream, shared.add,
                                       LAUNCH(1, 1, sum, ws_arg_i32(amount), ws_arg_i32(1)))))
            return false;
    }
    return true;
}

static ws_status make_executable(worker *self, ws_graph *graph, ws_executable **executable)
{
    int way = pick(self, 3);
    if (way == 0)
        return ws_graph_instantiate(graph, executable);
    if (way == 1)
        return ws_executable_cache_get(shared.executables, graph, executable);

    ws_status status = self->updated ? ws_executable_update(self->updated, graph, NULL)
                                     : ws_graph_instantiate(graph, &self->updated);
    *executable = ws_executable_retain(self->updated);
    return status;
}

static bool capture_and_replay(worker *self)
{
    ws_graph *graph = NULL;
    ws_executable *executable = NULL;
    bool is_well = SUCCEEDS(ws_stream_begin_capture(self->stream, WS_CAPTURE_THREAD_LOCAL)) &&
                   launch_adds(self, NODES) &&
                   SUCCEEDS(ws_stream_end_capture(self->stream, NULL, &graph)) &&
                   SUCCEEDS(make_executable(self, graph, &executable));
    ws_graph_release(graph);
    is_well = is_well && SUCCEEDS(ws_stream_replay(self->stream, executable));
    ws_executable_release(executable);
    return is_well;
}

static void count_callback(void *context, ws_status status)
{
    (void)context;
    atomic_fetch_add(&shared.callbacks, SUCCEEDS(status));
}

static bool begin_round(worker *self)
{
    self->sum = 0;
    return SUCCEEDS(pick(self, 2) ? ws_stream_create(suite.device, NULL, &self->stream)
                                  : ws_stream_pool_lease(shared.pool, WS_PRIORITY_NORMAL,
                                                         WS_FOREVER, &self->stream)) &&
           SUCCEEDS(pick(self, 2)
                        ? ws_stream_allocate(self->stream, BUFFER_BYTES, &self->buffer)
                        : ws_buffer_create(suite.device, BUFFER_BYTES, NULL, &self->buffer)) &&
           SUCCEEDS(ws_stream_fill(self->stream, self->buffer, 0, BUFFER_BYTES, "", 1));
}

/* Every handle may be gone while the work is still queued. */
static void run_round(worker *self)
{
    int seen[VALUE / sizeof(int) + 1] = {0};
    ws_future *future = NULL;
    bool is_well = begin_round(self) && launch_a_variant(self) && capture_and_replay(self) &&
                   launch_adds(self, LAUNCHES_PER_ROUND) && capture_and_replay(self) &&
                   SUCCEEDS(ws_stream_download(self->stream, self->buffer, 0, seen, sizeof seen)) &&
                   SUCCEEDS(ws_stream_notify(self->stream, count_callback, NULL, &future));
    if (!is_well)
        (void)ws_stream_synchronize(self->stream);
    ws_buffer_release(self->buffer);
    ws_stream_release(self->stream);
    self->buffer = NULL;
    self->stream = NULL;

    if (is_well && SUCCEEDS(ws_future_wait(future, WS_FOREVER))) {
        holds(seen[SUM] == self->sum, __LINE__, "a launch was lost, repeated or changed");
        holds(seen[VALUE / sizeof(int)] == self->value, __LINE__, "another variant ran");
    }
    ws_future_release(future);
}

static void *work(void *context)
{
    for (int round = 0; round < shared.rounds && !atomic_load(&shared.has_failed); round++)
        run_round(context);
    atomic_fetch_sub(&shared.working, 1);
    return NULL;
}

static void invalidate(int variant)
{
    ws_kernel_source source = source_of_variant(variant);
    ws_status status = ws_kernel_cache_invalidate(shared.kernels, &source);
    holds(status == WS_OK || status == WS_NOT_FOUND, __LINE__, ws_last_error());
}

/* Takes away what the workers are using. */
static void disturb(void)
{
    for (int turn = 0; atomic_load(&shared.working); turn++) {
        sleep_milliseconds(wanted_launches ? 20 : 2);
        if (turn % 4 == 0)
            ws_kernel_cache_trim(shared.kernels);
        else if (turn % 4 == 1)
            ws_executable_cache_clear(shared.executables);
        else if (turn % 4 == 2)
            ws_device_trim(suite.device);
        else
            SUCCEEDS(ws_device_synchronize(suite.device));
    }
}

static void run_phase(worker *workers, int phase)
{
    /* One variant is sure to be compiled again, and the other goes while it is being loaded. */
    int variant = phase % VARIANTS;
    if (variant == 0)
        invalidate(variant);

    atomic_store(&shared.working, WORKERS);
    for (int at = 0; at < WORKERS; at++)
        assert_int_equal(pthread_create(&workers[at].thread, NULL, work, &workers[at]), 0);
    if (variant != 0)
        invalidate(variant);
    disturb();
    for (int at = 0; at < WORKERS; at++)
        pthread_join(workers[at].thread, NULL);
    assert_false(atomic_load(&shared.has_failed));
}

static double resident_mebibytes(void)
{
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    assert_true(file && fgets(line, sizeof line, file));
    fclose(file);
    return strtod(line + strcspn(line, " "), NULL) * (double)sysconf(_SC_PAGESIZE) / (1 << 20);
}

/* Of the whole GPU, as CUDA's driver tells it whichever back end is under test. */
static void print_free_device_memory(ws_device *cuda)
{
    int (*set_context)(void *context);
    int (*get_memory)(size_t * free_bytes, size_t * total_bytes);
    size_t free_bytes = 0, total_bytes = 0;
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    assert_non_null(driver);
    *(void **)&set_context = dlsym(driver, "cuCtxSetCurrent");
    *(void **)&get_memory = dlsym(driver, "cuMemGetInfo_v2");
    assert_int_equal(set_context(ws_device_native(cuda)), 0);
    assert_int_equal(get_memory(&free_bytes, &total_bytes), 0);
    assert_int_equal(set_context(NULL), 0);
    dlclose(driver);
    print_message(", free on the GPU %.1f MiB", (double)free_bytes / (1 << 20));
}

static void create_shared(void)
{
    char path[TEST_PATH_BYTES];
    test_scratch_path(path, suite.info.name);
    ws_store_options disk = {.struct_size = sizeof disk, .path = path};
    ws_kernel_cache_options kernels = {
        .struct_size = sizeof kernels, .max_entries = VARIANTS, .disk = &disk};
    ws_executable_cache_options executables = {.struct_size = sizeof executables, .max_entries = 2};
    ws_stream_pool_options pool = {.struct_size = sizeof pool, .max_leases = WORKERS / 2};

    shared.add = new_kernel("add");
    assert_ok(ws_kernel_cache_create(suite.device, &kernels, &shared.kernels));
    assert_ok(ws_executable_cache_create(suite.device, &executables, &shared.executables));
    assert_ok(ws_stream_pool_create(suite.device, &pool, &shared.pool));
    atomic_store(&shared.callbacks, 0);
}

static void check_and_release_shared(void)
{
    ws_kernel_cache_stats kernels = {.struct_size = sizeof kernels};
    ws_executable_cache_stats executables = {.struct_size = sizeof executables};
    assert_ok(ws_kernel_cache_get_stats(shared.kernels, &kernels));
    assert_ok(ws_executable_cache_get_stats(shared.executables, &executables));
    ws_stream_pool_release(shared.pool);
    ws_executable_cache_release(shared.executables);
    ws_kernel_cache_release(shared.kernels);

    print_message("%" PRIu64 " compiles, %" PRIu64 " evictions, %" PRIu64 " cached updates\n",
                  kernels.compiles, kernels.evictions, executables.updates);
    assert_true(kernels.compiles > VARIANTS && kernels.evictions > VARIANTS);
}

TEST(threads_compile_evict_launch_capture_update_and_release)
{
    const uint64_t per_round = (uint64_t)WORKERS * LAUNCHES_PER_ROUND;
    int phases = wanted_launches ? LONG_PHASES : SHORT_PHASES;
    shared.rounds =
        wanted_launches ? (int)(wanted_launches / (per_round * LONG_PHASES)) + 1 : SHORT_ROUNDS;

    ws_device *cuda = NULL;
    if (wanted_launches) {
        alarm(0);
        (void)ws_device_open("cuda", &cuda);
    }

    worker workers[WORKERS];
    for (int at = 0; at < WORKERS; at++)
        workers[at] = (worker){.random = (uint64_t)at << 32};
    create_shared();

    for (int phase = 1; phase <= phases; phase++) {
        run_phase(workers, phase);
        assert_int_equal(atomic_load(&shared.callbacks), phase * shared.rounds * WORKERS);
        if (!wanted_launches)
            continue;

        print_message("%8" PRIu64 " launches: resident %.1f MiB",
                      per_round * (uint64_t)(phase * shared.rounds), resident_mebibytes());
#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 33
        /* This leaves out what the allocator keeps after a compile. */
        struct mallinfo2 heap = mallinfo2();
        print_message(", allocated %.2f MiB", (double)(heap.uordblks + heap.hblkhd) / (1 << 20));
#endif
        if (cuda)
            print_free_device_memory(cuda);
        print_message("\n");
    }

    for (int at = 0; at < WORKERS; at++)
        ws_executable_release(workers[at].updated);
    check_and_release_shared();
    ws_device_release(cuda);
}

static int run_soak(void)
{
    const struct CMUnitTest tests[] = {
        CASE(threads_compile_evict_launch_capture_update_and_release),
    };
    return cmocka_run_group_tests_name("soak", tests, NULL, NULL);
}

int main(int count, char **words)
{
    static int (*const groups[])(void) = {run_soak};
    wanted_launches = count > 1 ? strtoull(words[1], NULL, 10) : 0;
    return suite_main(groups, COUNT_OF(groups));
}
