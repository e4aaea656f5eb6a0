/* A block starts as a plain loop over its threads, on one fiber. The first thread that has to wait
 * keeps that fiber, and the loop goes on from the next thread on another. So a kernel that never
 * synchronises costs two switches a block, and only threads that are waiting hold a stack. */
#include "backend/cpu/cuda_c/scheduler.h"

#include <pthread.h>
#include <sys/mman.h>

#include "backend/cpu/cuda_c/fiber.h"
#include "backend/cpu/cuda_c/float_mode.h"
#include "backend/cpu/cuda_c/warp.h"
#include "base/clock.h"
#include "base/memory.h"

enum {
    LANES = WS_CUDA_C_WARP_SIZE,
    MOST_THREADS = WS_CUDA_C_MAX_BLOCK_THREADS,
    NO_THREAD = MOST_THREADS,
    /* How many rounds a warp runs before the others get a turn: it may be spinning on them. */
    ROUNDS_PER_TURN = 64,
    PREFETCH_DISTANCE = 4, /* In threads. */
    /* Kept poisoned on each side of dynamic shared memory. */
    RED_ZONE_BYTES = 64 * 1024,
    SHARED_MAPPING_BYTES = WS_CUDA_C_MAX_SHARED_BYTES + 2 * RED_ZONE_BYTES
};

/* A worker thread has one, which it keeps from block to block. */
struct ws_scheduler {
    ws_running_block block;
    const ws_compiled_kernel *kernel;
    ws_status status;

    unsigned thread_count;
    unsigned warp_count;
    unsigned live_count;
    unsigned unstarted; /* This thread and all after it have no fiber yet. */
    unsigned rounds;

    unsigned arrived; /* At the barrier. */
    unsigned votes;
    unsigned last_votes;

    ws_fiber *running;
    ws_warp warps[MOST_THREADS / LANES];
    ws_fiber *fiber_of[MOST_THREADS];
    ws_lane lanes[MOST_THREADS];

    ws_fiber home;
    ws_fiber fibers[MOST_THREADS];
    ws_fiber *idle[MOST_THREADS];
    uint16_t thread_of[MOST_THREADS]; /* For each fiber; NO_THREAD while it runs the loop. */
    unsigned fiber_count;
    unsigned idle_count;

    unsigned char *shared_mapping;
    size_t shared_bytes;
};

static pthread_key_t scheduler_key;
static pthread_once_t scheduler_once = PTHREAD_ONCE_INIT;
static int scheduler_key_error;

static void run_fiber(void);

static void switch_to(ws_scheduler *scheduler, ws_fiber *next)
{
    ws_fiber *current = scheduler->running;
    scheduler->running = next;
    if (next != current)
        ws_fiber_switch(current, next);
}

/* The message is set. The fibers are reset afterwards, so nothing comes back from here. */
static ws_fiber *give_up(ws_scheduler *scheduler, ws_status status)
{
    scheduler->status = status;
    return &scheduler->home;
}

static ws_fiber *fail_thread(ws_scheduler *scheduler, unsigned thread)
{
    const unsigned *index = scheduler->block.index;
    const unsigned *size = scheduler->block.size;
    ws_set_error("kernel %s, block (%u, %u, %u), thread (%u, %u, %u): %s", scheduler->kernel->name,
                 index[0], index[1], index[2], thread % size[0], thread / size[0] % size[1],
                 thread / size[0] / size[1], ws_last_error());
    return give_up(scheduler, WS_DEVICE_ERROR);
}

/* The barrier opens once all live threads are there, so some thread is stuck in a meeting. */
static ws_fiber *fail_deadlock(ws_scheduler *scheduler)
{
    const ws_warp *warp = scheduler->warps;
    while (!warp->meeting)
        warp++;

    const ws_lane *lane = &warp->lanes[ws_lowest_bit(warp->meeting)];
    ws_set_error("deadlock: %s with mask 0x%08x can never be passed, because lanes of that mask "
                 "wait %s",
                 ws_warp_operation_name(lane->operation), lane->mask,
                 lane->mask & warp->live & ~warp->meeting ? "at __syncthreads"
                                                          : "with another mask or function");
    return fail_thread(scheduler, (unsigned)(lane - scheduler->lanes));
}

static ws_fiber *take_idle_fiber(ws_scheduler *scheduler)
{
    if (scheduler->idle_count)
        return scheduler->idle[--scheduler->idle_count];

    ws_fiber *fiber = &scheduler->fibers[scheduler->fiber_count];
    ws_status status = ws_fiber_create(fiber, scheduler->fiber_count);
    if (status != WS_OK)
        return give_up(scheduler, status);

    scheduler->fiber_count++;
    ws_fiber_reset(fiber, run_fiber);
    return fiber;
}

/* Lanes and warps are tried in rising order, so threads start in order too. */
static inline ws_fiber *take_lowest(ws_scheduler *scheduler, unsigned warp, uint32_t lanes)
{
    unsigned thread = warp * LANES + ws_lowest_bit(lanes);
    scheduler->warps[warp].ready &= ~(lanes & -lanes);
    return thread < scheduler->unstarted ? scheduler->fiber_of[thread] : take_idle_fiber(scheduler);
}

/* Staying in one warp while it can run keeps few stacks in use, and those in the cache. */
static ws_fiber *start_round(ws_scheduler *scheduler, unsigned number)
{
    ws_warp *warp = &scheduler->warps[number];
    if (warp->ready && ++scheduler->rounds < ROUNDS_PER_TURN)
        return take_lowest(scheduler, number, warp->ready);

    if (warp->converging) {
        bool stalled = !warp->ready;
        ws_warp_converge(warp);
        if (stalled && ++scheduler->rounds < ROUNDS_PER_TURN)
            return take_lowest(scheduler, number, warp->ready);
    }

    scheduler->rounds = 0;
    for (unsigned tried = 0; tried < scheduler->warp_count; tried++) {
        number = number + 1 == scheduler->warp_count ? 0 : number + 1;
        warp = &scheduler->warps[number];
        if (warp->converging && !warp->ready)
            ws_warp_converge(warp);
        if (warp->ready)
            return take_lowest(scheduler, number, warp->ready);
    }
    return scheduler->live_count ? fail_deadlock(scheduler) : &scheduler->home;
}

static inline ws_fiber *next_after(ws_scheduler *scheduler, unsigned thread)
{
    unsigned warp = thread / LANES;
    uint32_t later = scheduler->warps[warp].ready & (~1U << thread % LANES);
    return later ? take_lowest(scheduler, warp, later) : start_round(scheduler, warp);
}

static ws_fiber *open_barrier(ws_scheduler *scheduler)
{
    scheduler->last_votes = scheduler->votes;
    scheduler->votes = 0;
    scheduler->arrived = 0;
    for (unsigned warp = 0; warp < scheduler->warp_count; warp++)
        scheduler->warps[warp].ready = scheduler->warps[warp].live;

    scheduler->rounds = ROUNDS_PER_TURN;
    return start_round(scheduler, scheduler->warp_count - 1);
}

/* The threads from `first` up to `end` have ended. */
static void retire(ws_scheduler *scheduler, unsigned first, unsigned end)
{
    scheduler->live_count -= end - first;
    while (first < end) {
        unsigned count = WS_MIN(end - first, LANES - first % LANES);
        ws_warp_retire(&scheduler->warps[first / LANES], ~0U >> (LANES - count) << first % LANES);
        first += count;
    }
}

/* A thread that waits for the first time takes the loop's fiber for itself. */
static inline void claim_fiber(ws_scheduler *scheduler, unsigned thread)
{
    if (thread < scheduler->unstarted)
        return;

    retire(scheduler, scheduler->unstarted, thread);
    scheduler->unstarted = thread + 1;
    scheduler->fiber_of[thread] = scheduler->running;
    scheduler->warps[thread / LANES].ready &= ~(1U << thread % LANES);
    scheduler->thread_of[scheduler->running - scheduler->fibers] = (uint16_t)thread;
}

static void run_fiber(void)
{
    ws_scheduler *scheduler = pthread_getspecific(scheduler_key);
    ws_fiber *fiber = scheduler->running;
    uint16_t *owner = &scheduler->thread_of[fiber - scheduler->fibers];
    ws_fiber_arrive(fiber);

    for (;;) {
        *owner = NO_THREAD;
        scheduler->kernel->run(&scheduler->block, scheduler->unstarted);

        unsigned last = *owner;
        if (last == NO_THREAD) {
            last = scheduler->thread_count - 1;
            retire(scheduler, scheduler->unstarted, scheduler->thread_count);
            scheduler->unstarted = scheduler->thread_count;
        } else {
            retire(scheduler, last, last + 1);
        }

        scheduler->idle[scheduler->idle_count++] = fiber;
        bool all_arrived = scheduler->arrived && scheduler->arrived == scheduler->live_count;
        switch_to(scheduler, all_arrived ? open_barrier(scheduler) : next_after(scheduler, last));
    }
}

static unsigned barrier(ws_scheduler *scheduler, unsigned thread, unsigned vote)
{
    claim_fiber(scheduler, thread);
    scheduler->votes += vote;

    /* A large block's stacks do not fit the first cache or the TLB. */
    unsigned soon = thread + PREFETCH_DISTANCE;
    if (soon < scheduler->unstarted && scheduler->fiber_of[soon])
        ws_fiber_prefetch(scheduler->fiber_of[soon]);

    bool all_arrived = ++scheduler->arrived == scheduler->live_count;
    switch_to(scheduler, all_arrived ? open_barrier(scheduler) : next_after(scheduler, thread));
    return scheduler->last_votes;
}

static unsigned long long meet(ws_scheduler *scheduler, unsigned thread,
                               ws_warp_operation operation, unsigned mask, unsigned long long value,
                               unsigned source)
{
    unsigned lane = thread % LANES;
    if (!(mask >> lane & 1)) {
        ws_set_error("lane %u calls %s with mask 0x%08x, which leaves that lane out", lane,
                     ws_warp_operation_name(operation), mask);
        switch_to(scheduler, fail_thread(scheduler, thread));
    }

    claim_fiber(scheduler, thread);
    ws_warp *warp = &scheduler->warps[thread / LANES];
    scheduler->lanes[thread] = (ws_lane){value, mask, (uint8_t)operation, source % LANES};
    if (operation == WS_WARP_ACTIVE) {
        warp->converging |= 1U << lane;
    } else {
        warp->meeting |= 1U << lane;
        ws_warp_try_meeting(warp, lane);
    }

    switch_to(scheduler, next_after(scheduler, thread));
    return scheduler->lanes[thread].value;
}

static void yield(ws_scheduler *scheduler, unsigned thread)
{
    claim_fiber(scheduler, thread);
    scheduler->warps[thread / LANES].ready |= 1U << thread % LANES;
    switch_to(scheduler, next_after(scheduler, thread));
}

static void fail(ws_scheduler *scheduler, unsigned thread, const char *file, unsigned line,
                 const char *what, const char *detail)
{
    if (file)
        ws_set_error("%s:%u: %s%s", file, line, what, detail);
    else
        ws_set_error("%s%s", what, detail);
    switch_to(scheduler, fail_thread(scheduler, thread));
}

static long long now(void)
{
    return (long long)ws_now();
}

static void destroy_scheduler(void *pointer)
{
    ws_scheduler *scheduler = pointer;
    for (unsigned fiber = 0; fiber < scheduler->fiber_count; fiber++)
        ws_fiber_destroy(&scheduler->fibers[fiber]);

    if (scheduler->shared_mapping != MAP_FAILED) {
        ASAN_UNPOISON_MEMORY_REGION(scheduler->shared_mapping, SHARED_MAPPING_BYTES);
        munmap(scheduler->shared_mapping, SHARED_MAPPING_BYTES);
    }
    ws_free(scheduler);
}

static void create_scheduler_key(void)
{
    scheduler_key_error = pthread_key_create(&scheduler_key, destroy_scheduler);
}

static ws_status create_scheduler(ws_scheduler **created)
{
    ws_scheduler *scheduler = ws_allocate(1, sizeof *scheduler);
    if (!scheduler)
        return WS_NO_MEMORY;

    /* Modules remember this address for each worker thread, so it never changes. */
    scheduler->shared_mapping = mmap(NULL, SHARED_MAPPING_BYTES, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (scheduler->shared_mapping == MAP_FAILED ||
        pthread_setspecific(scheduler_key, scheduler) != 0) {
        destroy_scheduler(scheduler);
        return ws_fail(WS_NO_MEMORY, "no memory for a worker thread's shared memory");
    }
    ASAN_POISON_MEMORY_REGION(scheduler->shared_mapping, SHARED_MAPPING_BYTES);

    scheduler->block = (ws_running_block){.shared = scheduler->shared_mapping + RED_ZONE_BYTES,
                                          .scheduler = scheduler,
                                          .barrier = barrier,
                                          .meet = meet,
                                          .yield = yield,
                                          .fail = fail,
                                          .now = now};
    for (size_t warp = 0; warp < WS_COUNT_OF(scheduler->warps); warp++)
        scheduler->warps[warp].lanes = &scheduler->lanes[warp * LANES];
    *created = scheduler;
    return WS_OK;
}

static ws_status get_scheduler(ws_scheduler **scheduler)
{
    pthread_once(&scheduler_once, create_scheduler_key);
    if (scheduler_key_error)
        return ws_fail(WS_NO_MEMORY, "no thread-specific key is left for running kernels");

    *scheduler = pthread_getspecific(scheduler_key);
    return *scheduler ? WS_OK : create_scheduler(scheduler);
}

static void copy_shape(unsigned to[3], ws_dim3 from)
{
    to[0] = from.x;
    to[1] = from.y;
    to[2] = from.z;
}

static void begin_block(ws_scheduler *scheduler, const ws_block *block)
{
    copy_shape(scheduler->block.index, block->index);
    copy_shape(scheduler->block.grid, block->grid);
    copy_shape(scheduler->block.size, block->size);

    if (scheduler->shared_bytes != block->shared_bytes) {
        ASAN_POISON_MEMORY_REGION(scheduler->block.shared, scheduler->shared_bytes);
        ASAN_UNPOISON_MEMORY_REGION(scheduler->block.shared, block->shared_bytes);
        scheduler->shared_bytes = block->shared_bytes;
    }

    unsigned count = block->size.x * block->size.y * block->size.z;
    scheduler->thread_count = scheduler->live_count = count;
    scheduler->warp_count = (unsigned)ws_divide_up(count, LANES);
    scheduler->unstarted = scheduler->rounds = scheduler->arrived = scheduler->votes = 0;
    scheduler->status = WS_OK;
    scheduler->running = &scheduler->home;

    for (unsigned number = 0; number < scheduler->warp_count; number++) {
        ws_warp *warp = &scheduler->warps[number];
        warp->live = warp->ready = ~0U >> (LANES - WS_MIN(LANES, count - number * LANES));
        warp->meeting = warp->converging = 0;
    }
}

static void abandon_fibers(ws_scheduler *scheduler)
{
    scheduler->idle_count = scheduler->fiber_count;
    for (unsigned fiber = 0; fiber < scheduler->fiber_count; fiber++) {
        scheduler->idle[fiber] = &scheduler->fibers[fiber];
        ws_fiber_reset(&scheduler->fibers[fiber], run_fiber);
    }
}

ws_status ws_schedule_block(const ws_compiled_kernel *kernel, const ws_block *block,
                            void *const *args)
{
    ws_scheduler *scheduler;
    WS_TRY(get_scheduler(&scheduler));

    scheduler->kernel = kernel;
    scheduler->block.args = args;
    begin_block(scheduler, block);
    ws_float_mode callers_mode = ws_float_mode_reset();
    switch_to(scheduler, take_lowest(scheduler, 0, 1));
    ws_float_mode_restore(callers_mode);

    if (scheduler->status != WS_OK)
        abandon_fibers(scheduler);
    return scheduler->status;
}
