/* Loading in the background. Threads are started as jobs arrive, and end after a while without one.
 * CUDA's driver never frees what it keeps for a thread that has loaded a module. */
#include "base/clock.h"
#include "base/sized.h"
#include "base/thread.h"
#include "kernel/cache.h"

enum { LINGER_NANOSECONDS = 1000 * 1000 * 1000 };

typedef enum phase { QUEUED, RUNNING, ENDED } phase;

struct ws_kernel_job {
    ws_link link; /* In `queued` or `running`. */
    phase phase;
    ws_kernel_cache *cache;
    ws_request request;

    /* The outcome, which is fixed once the job has ended. */
    ws_status status;
    char *message;
    ws_load_report report;
    ws_kernel *kernel;
};

/* Under the cache lock, as is each job's phase. */
static ws_link queued = {&queued, &queued};
static ws_link running = {&running, &running};
static long threads;
static long unended; /* The jobs in both lists. */

static void end(ws_kernel_job *job, ws_status status)
{
    ws_list_remove(&job->link);
    job->status = status;
    job->phase = ENDED;
    unended--;
    ws_cache_wake();
}

void ws_jobs_after_fork(void)
{
    threads = 0;
    while (!ws_list_is_empty(&queued))
        end(WS_CONTAINER(queued.next, ws_kernel_job, link), WS_CANCELED);
    while (!ws_list_is_empty(&running))
        end(WS_CONTAINER(running.next, ws_kernel_job, link), WS_CANCELED);
}

static ws_status run(ws_kernel_job *job)
{
    job->report.struct_size = sizeof job->report;
    ws_status status =
        ws_load(job->cache, &job->request, true, ws_now(), &job->report, &job->kernel);
    if (status != WS_OK)
        job->message = ws_copy_string(ws_last_error());
    return status;
}

static bool await_job(void)
{
    uint64_t deadline = ws_now() + LINGER_NANOSECONDS;
    while (ws_list_is_empty(&queued) && ws_cache_sleep(deadline))
        continue;
    return !ws_list_is_empty(&queued);
}

static void *work(void *unused)
{
    ws_thread_name("ws-compile");
    ws_cache_lock();
    while (await_job()) {
        ws_kernel_job *job = WS_CONTAINER(queued.next, ws_kernel_job, link);
        ws_list_remove(&job->link);
        ws_list_append(&running, &job->link);
        job->phase = RUNNING;

        ws_cache_unlock();
        ws_status status = run(job);
        ws_cache_lock();
        end(job, status);
    }
    threads--;
    ws_cache_unlock();
    return unused;
}

static ws_status enqueue(ws_kernel_job *job)
{
    long most = ws_count_processors();
    ws_cache_lock();
    if (threads <= unended && threads < WS_MAX(most, 1) && ws_thread_start(work, NULL) == WS_OK)
        threads++;
    bool has_thread = threads > 0;
    if (has_thread) {
        ws_list_append(&queued, &job->link);
        unended++;
        ws_cache_wake();
    }
    ws_cache_unlock();
    return has_thread ? WS_OK : WS_NO_MEMORY;
}

static void destroy(ws_kernel_job *job)
{
    ws_kernel_release(job->kernel);
    ws_kernel_cache_release(job->cache);
    ws_request_free(&job->request);
    ws_free(job->message);
    ws_free(job);
}

ws_status ws_kernel_job_start(ws_kernel_cache *cache, const ws_kernel_source *source,
                              ws_kernel_job **job)
{
    WS_REQUIRE(job);
    *job = NULL;
    WS_REQUIRE(cache);
    WS_REQUIRE(source);

    ws_kernel_job *created = ws_allocate(1, sizeof *created);
    if (!created)
        return WS_NO_MEMORY;
    created->cache = ws_kernel_cache_retain(cache);

    ws_status status = ws_load_prepare(cache, source, &created->request);
    if (status == WS_OK)
        status = ws_request_detach(&created->request);
    if (status == WS_OK)
        status = enqueue(created);
    if (status == WS_OK)
        *job = created;
    else
        destroy(created);
    return status;
}

static bool await_end(const ws_kernel_job *job, uint64_t timeout)
{
    uint64_t now = ws_now();
    uint64_t deadline = now + WS_MIN(timeout, WS_FOREVER - now);
    ws_cache_lock();
    while (job->phase != ENDED && ws_cache_sleep(deadline))
        continue;
    bool ended = job->phase == ENDED;
    ws_cache_unlock();
    return ended;
}

ws_status ws_kernel_job_wait(ws_kernel_job *job, uint64_t timeout, ws_load_report *report,
                             ws_kernel **kernel)
{
    if (kernel)
        *kernel = NULL;
    WS_REQUIRE(job);

    const char *entry = job->request.source.entry;
    if (!await_end(job, timeout))
        return ws_fail(WS_TIMED_OUT, "%s is still loading after %g s", entry, ws_seconds(timeout));
    if (job->status == WS_CANCELED)
        return ws_fail(WS_CANCELED, "the load of %s was cancelled", entry);
    if (job->status != WS_OK)
        return ws_fail(job->status, "%s", job->message ? job->message : "out of host memory");

    if (report)
        WS_TRY(ws_sized_write(report, &job->report));
    if (kernel)
        *kernel = ws_kernel_retain(job->kernel);
    return WS_OK;
}

bool ws_kernel_job_cancel(ws_kernel_job *job)
{
    ws_cache_lock();
    bool is_queued = job && job->phase == QUEUED;
    if (is_queued)
        end(job, WS_CANCELED);
    ws_cache_unlock();
    return is_queued;
}

void ws_kernel_job_release(ws_kernel_job *job)
{
    if (!job)
        return;
    ws_kernel_job_cancel(job);
    await_end(job, WS_FOREVER);
    destroy(job);
}
