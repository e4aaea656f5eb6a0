#include "base/thread.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"

enum { MAX_PROCESSORS = 8192, STACK_BYTES = 8 << 20 };

static struct timespec to_timespec(uint64_t nanoseconds)
{
    return (struct timespec){.tv_sec = (time_t)(nanoseconds / WS_NANOSECONDS_PER_SECOND),
                             .tv_nsec = (long)(nanoseconds % WS_NANOSECONDS_PER_SECOND)};
}

ws_status ws_thread_start(void *(*function)(void *context), void *context)
{
    /* A fault belongs to the thread that makes it, and must reach a debugger's handler. */
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPROF};
    sigset_t blocked;
    sigset_t previous;
    sigfillset(&blocked);
    for (size_t index = 0; index < WS_COUNT_OF(faults); index++)
        sigdelset(&blocked, faults[index]);

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
#ifdef __APPLE__
    /* The default there is 512 KiB, and these threads run the program's functions. */
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
#endif

    pthread_t thread;
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    int error = pthread_create(&thread, &attributes, function, context);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    if (error)
        return ws_fail(WS_NO_MEMORY, "cannot start a thread: %s", strerror(error));

    pthread_detach(thread);
    return WS_OK;
}

long ws_count_processors(void)
{
#ifdef __linux__
    cpu_set_t allowed[MAX_PROCESSORS / CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof allowed, allowed) == 0)
        return CPU_COUNT_S(sizeof allowed, allowed);
#endif
    return sysconf(_SC_NPROCESSORS_ONLN);
}

void ws_thread_name(const char *name)
{
#ifdef __APPLE__
    pthread_setname_np(name);
#else
    pthread_setname_np(pthread_self(), name);
#endif
}

void ws_thread_sleep(uint64_t nanoseconds)
{
    struct timespec left = to_timespec(nanoseconds);
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

void ws_condition_init(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
#ifndef __APPLE__
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
#endif
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

bool ws_condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t deadline)
{
    if (deadline == WS_FOREVER)
        return pthread_cond_wait(condition, lock) == 0;

#ifdef __APPLE__
    uint64_t now = ws_now();
    struct timespec left = to_timespec(deadline > now ? deadline - now : 0);
    return pthread_cond_timedwait_relative_np(condition, lock, &left) == 0;
#else
    struct timespec limit = to_timespec(deadline);
    return pthread_cond_timedwait(condition, lock, &limit) == 0;
#endif
}
