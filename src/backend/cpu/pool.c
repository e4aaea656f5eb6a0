#include "backend/cpu/pool.h"

#include <sched.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/thread.h"

enum {
    PRIORITIES = 3,
    /* A sleeping thread takes tens of microseconds to wake, so one that has just run out of work
     * keeps looking for about that long. */
    SPIN_NANOSECONDS = 50 * 1000,
    SPINS_PER_YIELD = 32,
    LOCK_SPINS = 128,
    /* A thread claims this fraction of its share of what is left: few claims, and an even end. */
    CLAIMS_PER_SHARE = 4
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t posted;
    pthread_cond_t progressed;
    uint32_t width;
    ws_link ready[PRIORITIES]; /* The most urgent first. */
    ws_link skipped;
    atomic_bool has_work;

    /* Threads in a host function may block for ever, so they do not count towards the width. */
    uint32_t threads;
    uint32_t calling;
    uint32_t computing;
    uint32_t sleeping;
    uint32_t signalled; /* Of those sleeping. */
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER};

void ws_cpu_pool_reset(void)
{
    pthread_cond_init(&pool.posted, NULL);
    pthread_cond_init(&pool.progressed, NULL);
    for (size_t level = 0; level < PRIORITIES; level++)
        ws_list_init(&pool.ready[level]);
    ws_list_init(&pool.skipped);
    atomic_store(&pool.has_work, false);
    pool.threads = pool.calling = pool.computing = pool.sleeping = pool.signalled = 0;
}

static void initialise(void)
{
    uint32_t width = ws_cpu_count_threads();
    pthread_mutex_lock(&pool.lock);
    ws_cpu_pool_reset();
    pool.width = width;
    pthread_mutex_unlock(&pool.lock);
}

uint32_t ws_cpu_pool_width(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialise);
    return pool.width;
}

static void relax(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

void ws_cpu_pool_lock(void)
{
    for (int spin = 0; spin < LOCK_SPINS; spin++) {
        if (pthread_mutex_trylock(&pool.lock) == 0)
            return;
        relax();
    }
    pthread_mutex_lock(&pool.lock);
}

/* Watches a flag for a short while, with the lock given up. Returns whether it was seen set. */
static bool spin_for(const atomic_bool *flag, uint64_t deadline)
{
    pthread_mutex_unlock(&pool.lock);
    bool seen = false;
    for (unsigned spin = 1; !(seen = atomic_load_explicit(flag, memory_order_relaxed)); spin++) {
        relax();
        if (spin % SPINS_PER_YIELD == 0 && (sched_yield(), ws_now() > deadline))
            break;
    }
    ws_cpu_pool_lock();
    return seen;
}

static ws_cpu_job *job_at(ws_link *link)
{
    return WS_CONTAINER(link, ws_cpu_job, link);
}

/* How many more threads the ready jobs could use, within the width. */
static uint32_t count_demand(void)
{
    uint32_t room = pool.width - pool.computing;
    uint64_t demand = 0;
    for (ws_link *list = pool.ready; list < pool.ready + PRIORITIES; list++)
        for (ws_link *at = list->next; at != list && demand < room; at = at->next)
            demand += job_at(at)->parts - job_at(at)->workers;
    return (uint32_t)WS_MIN(demand, room);
}

static void *work(void *unused);

static ws_status add_thread(void)
{
    WS_TRY(ws_thread_start(work, NULL));
    pool.threads++;
    return WS_OK;
}

ws_status ws_cpu_pool_start(void)
{
    return pool.threads ? WS_OK : add_thread();
}

static void end_skipped(void)
{
    while (!ws_list_is_empty(&pool.skipped)) {
        ws_cpu_job *job = job_at(pool.skipped.next);
        ws_list_remove(&job->link);
        job->on_end(job, NULL);
    }
}

/* If no thread can be started, those that exist get to the work in time. */
static void rouse_threads(void)
{
    uint32_t demand = count_demand();
    if (atomic_load_explicit(&pool.has_work, memory_order_relaxed) != (demand > 0))
        atomic_store_explicit(&pool.has_work, demand > 0, memory_order_relaxed);

    uint32_t looking =
        pool.threads - pool.calling - pool.computing - (pool.sleeping - pool.signalled);
    for (; looking < demand; looking++) {
        if (pool.sleeping > pool.signalled) {
            pool.signalled++;
            pthread_cond_signal(&pool.posted);
        } else if (add_thread() != WS_OK) {
            return;
        }
    }
}

void ws_cpu_pool_unlock(void)
{
    if (pool.width) {
        end_skipped();
        rouse_threads();
    }
    pthread_mutex_unlock(&pool.lock);
}

void ws_cpu_pool_post(ws_cpu_job *job, int priority)
{
    job->parts = ws_cpu_count_parts(job->command);
    atomic_store_explicit(&job->next_part, 0, memory_order_relaxed);
    job->workers = 0;
    job->failure = NULL;
    ws_list_append(&pool.ready[priority > 0 ? 0 : priority == 0 ? 1 : 2], &job->link);
}

void ws_cpu_pool_skip(ws_cpu_job *job)
{
    ws_list_append(&pool.skipped, &job->link);
}

static ws_cpu_job *enter_job(void)
{
    ws_link *list = pool.ready;
    while (list < pool.ready + PRIORITIES && ws_list_is_empty(list))
        list++;
    if (list == pool.ready + PRIORITIES || pool.computing == pool.width)
        return NULL;

    ws_cpu_job *job = job_at(list->next);
    if (++job->workers == job->parts)
        ws_list_remove(&job->link);
    return job;
}

/* Runs parts until none is left to claim. A failure leaves the rest unrun. */
static ws_failure *run_job(ws_cpu_job *job, ws_cpu_scratch *scratch)
{
    uint64_t seen = atomic_load_explicit(&job->next_part, memory_order_relaxed);
    while (seen < job->parts) {
        uint64_t count = WS_MAX((job->parts - seen) / pool.width / CLAIMS_PER_SHARE, 1);
        uint64_t first = atomic_fetch_add_explicit(&job->next_part, count, memory_order_relaxed);
        if (first >= job->parts)
            break;

        ws_status status =
            ws_cpu_run_parts(job->command, first, WS_MIN(first + count, job->parts), scratch);
        if (status != WS_OK) {
            atomic_store_explicit(&job->next_part, job->parts, memory_order_relaxed);
            return ws_failure_create(status, job->command->launch.name, ws_last_error());
        }
        seen = atomic_load_explicit(&job->next_part, memory_order_relaxed);
    }
    return NULL;
}

static void serve(ws_cpu_job *job, ws_cpu_scratch *scratch)
{
    uint32_t *busy = job->command->kind == WS_COMMAND_CALL ? &pool.calling : &pool.computing;
    ++*busy;
    ws_cpu_pool_unlock();
    ws_failure *failure = run_job(job, scratch);
    ws_cpu_pool_lock();
    --*busy;

    if (job->failure)
        ws_object_release(failure);
    else
        job->failure = failure;
    ws_list_remove(&job->link);
    if (--job->workers == 0)
        job->on_end(job, job->failure);
    end_skipped();
}

static void idle(uint64_t deadline)
{
    atomic_store_explicit(&pool.has_work, false, memory_order_relaxed);
    if (spin_for(&pool.has_work, deadline) || count_demand() > 0)
        return;

    pool.sleeping++;
    while (pool.signalled == 0)
        pthread_cond_wait(&pool.posted, &pool.lock);
    pool.signalled--;
    pool.sleeping--;
}

static void *work(void *unused)
{
    ws_thread_name("ws-worker");
    ws_cpu_scratch scratch = {0};
    ws_cpu_pool_lock();
    for (;;) {
        ws_cpu_job *job = enter_job();
        if (job)
            serve(job, &scratch);
        else
            idle(ws_now() + SPIN_NANOSECONDS);
    }
    return unused;
}

void ws_cpu_pool_await(const atomic_bool *flag, bool *watched)
{
    if (!atomic_load(flag))
        spin_for(flag, ws_now() + SPIN_NANOSECONDS);
    while (!atomic_load(flag)) {
        *watched = true;
        pthread_cond_wait(&pool.progressed, &pool.lock);
    }
}

void ws_cpu_pool_notify(void)
{
    pthread_cond_broadcast(&pool.progressed);
}
