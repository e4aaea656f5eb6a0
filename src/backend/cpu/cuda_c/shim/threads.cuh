/* Where a thread is in its launch, and how it waits for the others.
 *
 * These variables belong to the worker thread. Their labels keep them from being counted as shared
 * memory. Only threadIdx differs within a block, so a thread that waits puts it back afterwards. */
#pragma once

static __thread uint3 threadIdx __asm__("__warmstart_thread_index");
static __thread uint3 blockIdx __asm__("__warmstart_block_index");
static __thread dim3 blockDim __asm__("__warmstart_block_size"){0, 0, 0};
static __thread dim3 gridDim __asm__("__warmstart_grid_size"){0, 0, 0};
constexpr int warpSize = 32;

/* Kept from the instrumentation that finds volatile accesses; see faults.cuh. */
#ifdef __WARMSTART_VOLATILE
#define WS_UNWATCHED __attribute__((no_sanitize("thread")))
#else
#define WS_UNWATCHED
#endif

namespace __warmstart {

/* The alignment is that of all the module's thread storage. Sanitizer runtimes before GCC 13 crash
 * on storage that starts 16 bytes into a page. */
alignas(64) static __thread const ws_running_block *block;
static __thread bool has_waited;
static __thread unsigned impatience;

template <class To, class From> inline To bit_cast(From from)
{
    static_assert(sizeof(To) == sizeof(From), "a bit cast keeps the size");
    To to;
    __builtin_memcpy((void *)&to, &from, sizeof to);
    return to;
}

template <class T> struct identity {
    typedef T type;
};

static inline unsigned char *dynamic_shared()
{
    return block->shared;
}

static inline unsigned thread_rank()
{
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

static inline unsigned lane()
{
    return thread_rank() % warpSize;
}

/* Other threads run during the life of one of these. */
struct waiting {
    uint3 saved = threadIdx;

    ~waiting()
    {
        threadIdx = saved;
        has_waited = true;
    }
};

static inline unsigned barrier(bool vote)
{
    waiting scope;
    return block->barrier(block->scheduler, thread_rank(), vote);
}

static inline unsigned long long meet(ws_warp_operation operation, unsigned mask,
                                      unsigned long long value, unsigned source = 0)
{
    waiting scope;
    return block->meet(block->scheduler, thread_rank(), operation, mask, value, source);
}

static inline void yield()
{
    waiting scope;
    block->yield(block->scheduler, thread_rank());
}

/* Called for whatever a thread might do in a loop while it waits for another of its block. */
static inline void poll(bool made_progress)
{
    constexpr unsigned limit = 1024, futile = 64;
    impatience += made_progress ? 1 : futile;
    if (__builtin_expect(impatience >= limit, 0)) {
        impatience = 0;
        yield();
    }
}

[[noreturn]] static inline void fail(const char *file, unsigned line, const char *what,
                                     const char *detail = "")
{
    block->fail(block->scheduler, thread_rank(), file, line, what, detail);
    __builtin_trap();
}

template <class = void> WS_UNWATCHED inline void fence()
{
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    poll(true);
}

} // namespace __warmstart

static inline void __syncthreads()
{
    __warmstart::barrier(false);
}

WS_FUNCTION int __syncthreads_count(int predicate)
{
    return __warmstart::barrier(predicate);
}

WS_FUNCTION int __syncthreads_and(int predicate)
{
    return __warmstart::barrier(!predicate) == 0;
}

WS_FUNCTION int __syncthreads_or(int predicate)
{
    return __warmstart::barrier(predicate) != 0;
}

WS_FUNCTION void __threadfence_block()
{
    __asm__ __volatile__("" ::: "memory");
    __warmstart::poll(true);
}

WS_FUNCTION void __threadfence()
{
    __warmstart::fence();
}

WS_FUNCTION void __threadfence_system()
{
    __warmstart::fence();
}

/* CUDA allows any length of sleep from zero up. */
WS_FUNCTION void __nanosleep(unsigned)
{
    __warmstart::yield();
}

/* A launch starts only after the one before it has ended, so these have nothing to do. */
WS_FUNCTION void cudaGridDependencySynchronize()
{
}

WS_FUNCTION void cudaTriggerProgrammaticLaunchCompletion()
{
}

/* Counts nanoseconds. */
WS_FUNCTION long long clock64()
{
    __warmstart::poll(true);
    return __warmstart::block->now();
}

WS_FUNCTION clock_t clock()
{
    return clock64();
}
