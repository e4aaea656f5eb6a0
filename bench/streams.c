/* The host's time to get a stream, beside the raw driver's, and to learn that its work has ended.
 */
#include "bench.h"

enum { BATCH = 16, ROUNDS = 501, CHAINS = 8, CHAIN_LENGTH = 8, NON_BLOCKING = 1 };
static const uint64_t TIMEOUT = 10ULL * 1000 * 1000 * 1000;

typedef struct fixture {
    ws_device *device;
    ws_stream_pool *pool;
    ws_stream *stream;
    ws_buffer *buffer;
    ws_task_graph *tasks;
    int (*create_raw)(void **stream, unsigned flags); /* NULL unless the device is CUDA's. */
    int (*destroy_raw)(void *stream);
} fixture;

/* Gives the time of one operation. */
typedef cli_result (*sampler)(fixture *self, double *seconds);

static ws_status queue_work(void *buffer, ws_stream *stream)
{
    return ws_stream_fill(stream, buffer, 0, sizeof(int), &(int){0}, sizeof(int));
}

static void release_all(ws_stream *streams[BATCH])
{
    for (int index = 0; index < BATCH; index++)
        ws_stream_release(streams[index]);
}

static ws_status lease_all(fixture *self, ws_stream *streams[BATCH])
{
    ws_status status = WS_OK;
    for (int index = 0; index < BATCH && status == WS_OK; index++)
        status = ws_stream_pool_lease(self->pool, WS_PRIORITY_NORMAL, 0, &streams[index]);
    return status;
}

static cli_result create_raw(fixture *self, double *seconds)
{
    void *streams[BATCH];
    int count = 0;
    double start = bench_seconds();
    while (count < BATCH && self->create_raw(&streams[count], NON_BLOCKING) == 0)
        count++;
    *seconds = (bench_seconds() - start) / BATCH;

    for (int index = 0; index < count; index++)
        self->destroy_raw(streams[index]);
    return count == BATCH ? CLI_DONE : cli_fail("the driver cannot create a stream");
}

static cli_result create(fixture *self, double *seconds)
{
    ws_stream *streams[BATCH];
    double start = bench_seconds();
    CLI_CHECK(ws_stream_create_many(self->device, NULL, BATCH, streams));
    *seconds = (bench_seconds() - start) / BATCH;
    release_all(streams);
    return CLI_DONE;
}

/* Times leases, and their return, of streams that have all run work before. */
static cli_result lease_used(fixture *self, bool synchronized, double *seconds)
{
    ws_stream *streams[BATCH] = {0};
    ws_status status = lease_all(self, streams);
    for (int index = 0; index < BATCH && status == WS_OK; index++)
        status = queue_work(self->buffer, streams[index]);
    for (int index = 0; index < BATCH && status == WS_OK; index++)
        status = synchronized ? ws_stream_synchronize(streams[index])
                              : ws_stream_follow(self->stream, streams[index]);
    release_all(streams);
    CLI_CHECK(status);
    CLI_CHECK(ws_stream_synchronize(self->stream));

    ws_stream *again[BATCH] = {0};
    double start = bench_seconds();
    status = lease_all(self, again);
    release_all(again);
    *seconds = (bench_seconds() - start) / BATCH;
    return cli_check(status);
}

static cli_result lease(fixture *self, double *seconds)
{
    return lease_used(self, true, seconds);
}

static cli_result lease_unsynchronized(fixture *self, double *seconds)
{
    return lease_used(self, false, seconds);
}

static cli_result fill_and_wait(fixture *self, uint64_t timeout, double *seconds)
{
    double start = bench_seconds();
    CLI_CHECK(queue_work(self->buffer, self->stream));
    CLI_CHECK(ws_stream_synchronize_for(self->stream, timeout));
    *seconds = bench_seconds() - start;
    return CLI_DONE;
}

static cli_result synchronize(fixture *self, double *seconds)
{
    return fill_and_wait(self, WS_FOREVER, seconds);
}

static cli_result synchronize_for(fixture *self, double *seconds)
{
    return fill_and_wait(self, TIMEOUT, seconds);
}

static void note_time(void *seconds, ws_status status)
{
    (void)status;
    *(double *)seconds = bench_seconds();
}

static cli_result notify(fixture *self, double *seconds)
{
    ws_future *future;
    double start = bench_seconds();
    CLI_CHECK(queue_work(self->buffer, self->stream));
    CLI_CHECK(ws_stream_notify(self->stream, note_time, seconds, &future));
    ws_status status = ws_future_wait(future, WS_FOREVER);
    ws_future_release(future);
    *seconds -= start;
    return cli_check(status);
}

static cli_result run_tasks(fixture *self, double *seconds)
{
    double start = bench_seconds();
    CLI_CHECK(ws_task_graph_run(self->tasks, self->stream));
    *seconds = (bench_seconds() - start) / (CHAINS * CHAIN_LENGTH);
    return cli_check(ws_stream_synchronize(self->stream));
}

enum { RAW_ROW, CREATE_ROW, LEASE_ROW };

static const struct row {
    const char *key;
    const char *label;
    sampler sample;
} ROWS[] = {
    [RAW_ROW] = {"raw_create", "create a stream with the driver", create_raw},
    [CREATE_ROW] = {"create", "create a stream", create},
    [LEASE_ROW] = {"lease", "lease a stream and give it back", lease},
    {"lease_unsynchronized", "the same, if it came back unsynchronised", lease_unsynchronized},
    {"synchronize", "fill, and synchronise", synchronize},
    {"synchronize_for", "fill, and wait with a time limit", synchronize_for},
    {"callback", "fill, until its callback starts", notify},
    {"task", "queue one task of 8 chains of 8", run_tasks},
};

static ws_status queue_nothing(void *context, ws_stream *stream)
{
    (void)context, (void)stream;
    return WS_OK;
}

static cli_result build_tasks(fixture *self)
{
    CLI_CHECK(ws_task_graph_create(NULL, &self->tasks));
    for (int index = 0; index < CHAINS * CHAIN_LENGTH; index++) {
        char name[16], before[16];
        snprintf(name, sizeof name, "%d", index);
        snprintf(before, sizeof before, "%d", index - CHAINS);
        ws_task task = {.struct_size = sizeof task,
                        .name = name,
                        .function = queue_nothing,
                        .after = (const char *[]){before},
                        .after_count = index >= CHAINS};
        CLI_CHECK(ws_task_graph_add(self->tasks, &task));
    }
    return CLI_DONE;
}

static cli_result find_raw_driver(fixture *self)
{
    self->create_raw = bench_driver_function(self->device, "cuStreamCreate");
    self->destroy_raw = bench_driver_function(self->device, "cuStreamDestroy_v2");
    if (!self->create_raw || !self->destroy_raw)
        return cli_fail("cannot call the CUDA driver directly");
    return CLI_DONE;
}

static cli_result prepare(fixture *self)
{
    CLI_CHECK(ws_stream_pool_create(self->device, NULL, &self->pool));
    CLI_CHECK(ws_stream_create(self->device, NULL, &self->stream));
    CLI_CHECK(ws_buffer_create(self->device, sizeof(int), NULL, &self->buffer));
    CLI_TRY(build_tasks(self));
    return bench_is_cuda(self->device) ? find_raw_driver(self) : CLI_DONE;
}

static cli_result measure(fixture *self, cli_json *json)
{
    CLI_TRY(prepare(self));
    puts("Median host time, in microseconds.\n");

    double medians[CLI_COUNT_OF(ROWS)] = {0};
    for (size_t row = self->create_raw ? RAW_ROW : CREATE_ROW; row < CLI_COUNT_OF(ROWS); row++) {
        double samples[ROUNDS];
        for (int round = 0; round < ROUNDS; round++)
            CLI_TRY(ROWS[row].sample(self, &samples[round]));
        medians[row] = bench_median(samples, ROUNDS);
        printf("%-42s %9.3f\n", ROWS[row].label, medians[row] * 1e6);
        if (json)
            cli_json_number(json, ROWS[row].key, medians[row]);
    }

    double speedup = medians[RAW_ROW] / medians[LEASE_ROW];
    if (self->create_raw)
        printf("\nA lease is %.1f times as fast as the driver's creating a stream.\n", speedup);
    if (self->create_raw && json)
        cli_json_number(json, "lease_speedup", speedup);
    return CLI_DONE;
}

static cli_result run(const cli_arguments *arguments, ws_device *device, cli_json *json)
{
    (void)arguments;
    fixture self = {.device = device};
    cli_result result = measure(&self, json);

    ws_task_graph_release(self.tasks);
    ws_buffer_release(self.buffer);
    ws_stream_release(self.stream);
    ws_stream_pool_release(self.pool);
    return result;
}

const bench_suite BENCH_STREAMS = {
    .syntax = {.name = "streams",
               .summary = "A pooled lease beside the raw driver's new stream; waits and callbacks",
               .options = CLI_OPTIONS(&BENCH_DEVICE, &BENCH_JSON)},
    .run = run,
};
