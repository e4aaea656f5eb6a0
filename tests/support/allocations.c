#include "support/allocations.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "support/faults.h"

DECLARE_WRAPPED(malloc);
DECLARE_WRAPPED(calloc);
DECLARE_WRAPPED(realloc);
DECLARE_WRAPPED(posix_memalign);
DECLARE_WRAPPED(strdup);
DECLARE_WRAPPED(free);
DECLARE_WRAPPED(mmap);
DECLARE_WRAPPED(pthread_create);

_Thread_local size_t allocation_countdown;
static atomic_long live;

long allocations_live(void)
{
    return atomic_load(&live);
}

static bool fails(const char *call)
{
    bool has_run_out = (allocation_countdown && --allocation_countdown == 0) ||
                       faults_strike(FAULT_ALLOCATION, call);
    if (has_run_out)
        errno = ENOMEM;
    return has_run_out;
}

static void *counted(void *memory)
{
    atomic_fetch_add_explicit(&live, memory != NULL, memory_order_relaxed);
    return memory;
}

void *__wrap_malloc(size_t size)
{
    return fails("malloc") ? NULL : counted(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size)
{
    return fails("calloc") ? NULL : counted(__real_calloc(count, size));
}

void *__wrap_realloc(void *memory, size_t size)
{
    if (fails("realloc"))
        return NULL;
    return memory ? __real_realloc(memory, size) : counted(__real_realloc(NULL, size));
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t size)
{
    int error = fails("posix_memalign") ? ENOMEM : __real_posix_memalign(memory, alignment, size);
    if (!error)
        counted(*memory);
    return error;
}

char *__wrap_strdup(const char *text)
{
    return fails("strdup") ? NULL : counted(__real_strdup(text));
}

void __wrap_free(void *memory)
{
    atomic_fetch_sub_explicit(&live, memory != NULL, memory_order_relaxed);
    __real_free(memory);
}

void *__wrap_mmap(void *place, size_t size, int access, int flags, int descriptor, off_t offset)
{
    return fails("mmap") ? MAP_FAILED : __real_mmap(place, size, access, flags, descriptor, offset);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*function)(void *context), void *context)
{
    return fails("pthread_create") ? EAGAIN
                                   : __real_pthread_create(thread, attributes, function, context);
}
