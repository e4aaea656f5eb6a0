/* Fibers: stacks that one thread switches between. */
#ifndef WS_CUDA_C_FIBER_H
#define WS_CUDA_C_FIBER_H

#include "backend/cpu/cuda_c/sanitizer.h"
#include "base/status.h"

#if !defined(WS_PORTABLE_FIBERS) && (defined(__x86_64__) || defined(__aarch64__))
#define WS_FIBER_ASSEMBLY 1
#else
#define WS_FIBER_ASSEMBLY 0
#include <ucontext.h>
#endif

/* All zero stands for the thread's own stack, and can be switched from. */
typedef struct ws_fiber {
#if WS_FIBER_ASSEMBLY
    void *stack_pointer;
#else
    ucontext_t context;
#endif
    char *stack; /* Its lowest address, just above the guard. */
    size_t stack_bytes;
    bool counts_as_guarded;
#if WS_ADDRESS_SANITIZER
    void *fake_stack;
    char *deepest_frame;
    struct ws_fiber *resumed_by;
#endif
} ws_fiber;

/* Maps a stack. Fibers with different numbers start in different cache sets. */
ws_status ws_fiber_create(ws_fiber *fiber, size_t number);
void ws_fiber_destroy(ws_fiber *fiber);

/* Forgets what the fiber was doing: the next switch to it calls `start`, which must call
 * ws_fiber_arrive first and must never return. */
void ws_fiber_reset(ws_fiber *fiber, void (*start)(void));

/* Saves the caller's place in `from`, and goes on at that of `to`. */
void ws_fiber_jump(ws_fiber *from, ws_fiber *to);

static inline void ws_fiber_arrive(ws_fiber *fiber)
{
#if WS_ADDRESS_SANITIZER
    /* This is also how the bounds of the thread's own stack are learnt. */
    __sanitizer_finish_switch_fiber(fiber->fake_stack, (const void **)&fiber->resumed_by->stack,
                                    &fiber->resumed_by->stack_bytes);
#else
    (void)fiber;
#endif
}

/* Starts to fetch the frames that a switch to this fiber will return through. */
static inline void ws_fiber_prefetch(const ws_fiber *fiber)
{
#if WS_FIBER_ASSEMBLY
    enum { LINES = 3, LINE_BYTES = 64 };
    for (int line = 0; line < LINES; line++)
        __builtin_prefetch((const char *)fiber->stack_pointer + line * LINE_BYTES);
#else
    (void)fiber;
#endif
}

/* Returns when another fiber switches back to `from`. */
static inline void ws_fiber_switch(ws_fiber *from, ws_fiber *to)
{
#if WS_ADDRESS_SANITIZER
    to->resumed_by = from;
    from->deepest_frame = __builtin_frame_address(0);
    __sanitizer_start_switch_fiber(&from->fake_stack, to->stack, to->stack_bytes);
#endif
    ws_fiber_jump(from, to);
    ws_fiber_arrive(from);
}

#endif
