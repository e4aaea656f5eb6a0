/* Ways for a kernel to fail, and the functions that the host's compiler calls on its behalf. */
#pragma once

/* Gives a function of ours a name for which the compiler has a declaration of its own. */
#define WS_ALIAS(name, target) __asm__(".set " #name ", __warmstart_" #target);
#define WS_HOOK(name) extern "C" __attribute__((used)) WS_UNWATCHED void __warmstart_##name

namespace __warmstart {

__attribute__((error("the CPU back end does not support inline PTX; "
                     "guard it with #ifndef __WARMSTART_CPU__"))) void
inline_ptx();

[[noreturn]] static inline void fail_assertion(const char *condition, const char *file,
                                               unsigned line)
{
    fail(file, line, "assertion failed: ", condition);
}

/* How the data of each undefined-behaviour check begins. */
struct location {
    const char *file;
    unsigned line;
};

/* In these cases the GPU gives some value and C++ gives another, or a signal. */

WS_HOOK(bad_conversion)(const location *where)
{
    fail(where->file, where->line,
         "a floating-point value does not fit the integer type it is cast to",
         ", which only a GPU defines; __float2int_rz and its kin saturate on every device");
}

WS_HOOK(bad_shift)(const location *where)
{
    fail(where->file, where->line, "a shift count is negative or not less than the type's width",
         ", which only a GPU defines");
}

WS_HOOK(bad_division)(const location *where)
{
    fail(where->file, where->line, "integer division by zero, or of the lowest value by -1");
}

WS_HOOK(missing_return)(const location *where)
{
    fail(where->file, where->line, "a function ends without returning its value");
}

WS_HOOK(bad_index)(const location *where)
{
    fail(where->file, where->line, "an index is outside its array");
}

WS_HOOK(assert_fail)(const char *condition, const char *file, unsigned line)
{
    fail_assertion(condition, file, line);
}

WS_HOOK(abort)()
{
    fail(nullptr, 0, "the kernel aborted");
}

WS_HOOK(ignore)()
{
}

#ifdef __WARMSTART_VOLATILE
/* Lanes take turns at every volatile access. That is the lock step on which older warp-synchronous
 * code relies, and it lets a thread spin on a flag that another of its block will set. */
WS_HOOK(take_turns)()
{
    yield();
}
#endif

} // namespace __warmstart

WS_ALIAS(__ubsan_handle_float_cast_overflow_abort, bad_conversion)
WS_ALIAS(__ubsan_handle_shift_out_of_bounds_abort, bad_shift)
WS_ALIAS(__ubsan_handle_divrem_overflow_abort, bad_division)
WS_ALIAS(__ubsan_handle_missing_return, missing_return)
WS_ALIAS(__ubsan_handle_out_of_bounds_abort, bad_index)
WS_ALIAS(__assert_fail, assert_fail)
WS_ALIAS(abort, abort)
WS_ALIAS(__cxa_pure_virtual, abort)
/* A destructor for a shared variable must be empty, and would keep the module loaded. */
WS_ALIAS(__cxa_thread_atexit, ignore)

/* operator new, new[], delete and delete[], by their mangled names. */
extern "C" __attribute__((used)) void *__warmstart_allocate(size_t size)
{
    return malloc(size);
}

WS_HOOK(free)(void *memory)
{
    free(memory);
}

WS_ALIAS(_Znwm, allocate)
WS_ALIAS(_Znam, allocate)
WS_ALIAS(_ZdlPv, free)
WS_ALIAS(_ZdlPvm, free)
WS_ALIAS(_ZdaPv, free)
WS_ALIAS(_ZdaPvm, free)

#ifdef __WARMSTART_VOLATILE
#define WS_ACCESS_HOOKS(access)                                                                    \
    WS_ALIAS(__tsan_##access, ignore)                                                              \
    WS_ALIAS(__tsan_unaligned_##access, ignore)                                                    \
    WS_ALIAS(__tsan_volatile_##access, take_turns)                                                 \
    WS_ALIAS(__tsan_unaligned_volatile_##access, take_turns)
#define WS_HOOKS_OF_SIZE(bytes) WS_ACCESS_HOOKS(read##bytes) WS_ACCESS_HOOKS(write##bytes)

WS_HOOKS_OF_SIZE(1)
WS_HOOKS_OF_SIZE(2)
WS_HOOKS_OF_SIZE(4)
WS_HOOKS_OF_SIZE(8)
WS_HOOKS_OF_SIZE(16)
WS_HOOKS_OF_SIZE(_range)
WS_ALIAS(__tsan_init, ignore)
WS_ALIAS(__tsan_vptr_read, ignore)
WS_ALIAS(__tsan_vptr_update, ignore)
#endif

[[noreturn]] static inline void __trap(const char *file = __builtin_FILE(),
                                       unsigned line = __builtin_LINE())
{
    __warmstart::fail(file, line, "the kernel called __trap");
}

[[noreturn]] static inline void __brkpt(const char *file = __builtin_FILE(),
                                        unsigned line = __builtin_LINE())
{
    __warmstart::fail(file, line, "the kernel called __brkpt");
}
