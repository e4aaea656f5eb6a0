#include "backend/cpu/cuda_c/fiber.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef MADV_GUARD_INSTALL
#define MADV_GUARD_INSTALL 102 /* Since Linux 6.13. */
#endif

enum {
    /* CUDA's 512 KiB of local memory, and room for the C library. Untouched pages cost nothing. */
    STACK_BYTES = (512 + 64) * 1024,
    GUARD_BYTES = 64 * 1024,
    CACHE_LINE_BYTES = 64,
    CACHE_SETS = 64,
    LINES_PER_FIBER = 5,
    /* A guard made with mprotect takes two of the 65,530 mappings that a process may have. */
    MOST_PROTECTED_GUARDS = 16384
};

static atomic_size_t protected_guards;

/* The extra page keeps neighbouring stacks from falling into the same few sets of the TLB. */
static size_t guard_bytes(void)
{
    return GUARD_BYTES + (size_t)sysconf(_SC_PAGESIZE);
}

static void install_guard(ws_fiber *fiber, char *mapping)
{
    if (madvise(mapping, guard_bytes(), MADV_GUARD_INSTALL) == 0)
        return;

    fiber->counts_as_guarded = atomic_fetch_add(&protected_guards, 1) < MOST_PROTECTED_GUARDS &&
                               mprotect(mapping, guard_bytes(), PROT_NONE) == 0;
    if (!fiber->counts_as_guarded)
        atomic_fetch_sub(&protected_guards, 1);
}

ws_status ws_fiber_create(ws_fiber *fiber, size_t number)
{
    size_t size = guard_bytes() + STACK_BYTES;
    char *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (mapping == MAP_FAILED)
        return ws_fail_errno(errno, "cannot map a stack of %zu bytes for a kernel's thread", size);

    madvise(mapping, size, MADV_NOHUGEPAGE);
    install_guard(fiber, mapping);
    fiber->stack = mapping + guard_bytes();
    fiber->stack_bytes = STACK_BYTES - number * LINES_PER_FIBER % CACHE_SETS * CACHE_LINE_BYTES;
    return WS_OK;
}

/* Frames that never returned leave their red zones behind. */
static void forget_frames(ws_fiber *fiber)
{
#if WS_ADDRESS_SANITIZER
    if (fiber->deepest_frame) {
        char *lowest = fiber->deepest_frame - sysconf(_SC_PAGESIZE);
        ASAN_UNPOISON_MEMORY_REGION(lowest, (size_t)(fiber->stack + fiber->stack_bytes - lowest));
    }
#else
    (void)fiber;
#endif
}

void ws_fiber_destroy(ws_fiber *fiber)
{
    forget_frames(fiber);
    munmap(fiber->stack - guard_bytes(), guard_bytes() + STACK_BYTES);
    if (fiber->counts_as_guarded)
        atomic_fetch_sub(&protected_guards, 1);
}

#if WS_FIBER_ASSEMBLY

/* A switch pushes the registers that a callee must keep, swaps stacks, and pops them again. The
 * saved stack pointer is a fiber's first field. */
#define DEFINE_JUMP(instructions)                                                                  \
    __asm__(".pushsection .text\n"                                                                 \
            ".globl ws_fiber_jump\n"                                                               \
            ".hidden ws_fiber_jump\n"                                                              \
            ".type ws_fiber_jump, %function\n"                                                     \
            ".p2align 4\n"                                                                         \
            "ws_fiber_jump:\n" instructions ".size ws_fiber_jump, . - ws_fiber_jump\n"             \
            ".popsection\n")

#if defined(__x86_64__)

/* Six registers, where to go on, and the null return address of `start`. */
enum { FIRST_FRAME_WORDS = 8, START_WORD = 6 };

DEFINE_JUMP("pushq %rbp; pushq %rbx; pushq %r12; pushq %r13; pushq %r14; pushq %r15\n"
            "movq %rsp, (%rdi)\n"
            "movq (%rsi), %rsp\n"
            "popq %r15; popq %r14; popq %r13; popq %r12; popq %rbx; popq %rbp\n"
            "ret\n");

#else

/* x19 to x30, then d8 to d15. x30 is where to go on. */
enum { FIRST_FRAME_WORDS = 20, START_WORD = 11 };

DEFINE_JUMP("sub sp, sp, #160\n"
            "stp x19, x20, [sp, #0]; stp x21, x22, [sp, #16]; stp x23, x24, [sp, #32]\n"
            "stp x25, x26, [sp, #48]; stp x27, x28, [sp, #64]; stp x29, x30, [sp, #80]\n"
            "stp d8, d9, [sp, #96]; stp d10, d11, [sp, #112]\n"
            "stp d12, d13, [sp, #128]; stp d14, d15, [sp, #144]\n"
            "mov x2, sp; str x2, [x0]\n"
            "ldr x2, [x1]; mov sp, x2\n"
            "ldp x19, x20, [sp, #0]; ldp x21, x22, [sp, #16]; ldp x23, x24, [sp, #32]\n"
            "ldp x25, x26, [sp, #48]; ldp x27, x28, [sp, #64]; ldp x29, x2, [sp, #80]\n"
            "ldp d8, d9, [sp, #96]; ldp d10, d11, [sp, #112]\n"
            "ldp d12, d13, [sp, #128]; ldp d14, d15, [sp, #144]\n"
            "add sp, sp, #160\n"
            "mov x30, xzr\n"
            "ret x2\n");

#endif

void ws_fiber_reset(ws_fiber *fiber, void (*start)(void))
{
    forget_frames(fiber);

    uintptr_t frame[FIRST_FRAME_WORDS] = {[START_WORD] = (uintptr_t)start};
    fiber->stack_pointer = fiber->stack + fiber->stack_bytes - sizeof frame;
    memcpy(fiber->stack_pointer, frame, sizeof frame);
}

#else

void ws_fiber_reset(ws_fiber *fiber, void (*start)(void))
{
    forget_frames(fiber);

    getcontext(&fiber->context);
    fiber->context.uc_stack.ss_sp = fiber->stack;
    fiber->context.uc_stack.ss_size = fiber->stack_bytes;
    fiber->context.uc_link = NULL;
    makecontext(&fiber->context, start, 0);
}

void ws_fiber_jump(ws_fiber *from, ws_fiber *to)
{
    swapcontext(&from->context, &to->context);
}

#endif
