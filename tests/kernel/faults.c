/* The linker sends the library's calls of NAME to __wrap_NAME. */
#include "kernel/faults.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/support.h"

#define DECLARE(name) __typeof__(name) __real_##name, __wrap_##name
DECLARE(open);
DECLARE(mkdir);
DECLARE(rename);
DECLARE(pread);
DECLARE(write);
DECLARE(calloc);
DECLARE(realloc);
DECLARE(posix_memalign);

fault_plan faults;

static bool fails(const char *path, int error)
{
    if (!strstr(path, "/case-") || !strstr(path, "/cache"))
        return false;
    if (faults.fatal_call && --faults.fatal_call == 0)
        raise(SIGKILL);
    if (faults.seed && test_random(&faults.seed) % 4 == 0)
        error = test_random(&faults.seed) % 2 ? ESTALE : ENOENT;
    if (error)
        errno = error;
    return error != 0;
}

static bool fails_on(int descriptor, int error)
{
    char link[32], path[TEST_PATH_BYTES] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return readlink(link, path, sizeof path - 1) > 0 && fails(path, error);
}

int __wrap_open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    /* The analyser loses va_start in a file that several targets share. */
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized) */
    mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return fails(path, flags & O_CREAT ? faults.create_error : 0) ? -1
                                                                  : __real_open(path, flags, mode);
}

int __wrap_mkdir(const char *path, mode_t mode)
{
    return fails(path, faults.create_error) ? -1 : __real_mkdir(path, mode);
}

int __wrap_rename(const char *from, const char *to)
{
    return fails(from, 0) ? -1 : __real_rename(from, to);
}

ssize_t __wrap_pread(int descriptor, void *data, size_t size, off_t offset)
{
    return fails_on(descriptor, 0) ? -1 : __real_pread(descriptor, data, size, offset);
}

ssize_t __wrap_write(int descriptor, const void *data, size_t size)
{
    return fails_on(descriptor, faults.write_error) ? -1 : __real_write(descriptor, data, size);
}

static bool runs_out(void)
{
    return faults.failing_allocation && --faults.failing_allocation == 0;
}

void *__wrap_calloc(size_t count, size_t size)
{
    return runs_out() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *memory, size_t size)
{
    return runs_out() ? NULL : __real_realloc(memory, size);
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t size)
{
    return runs_out() ? ENOMEM : __real_posix_memalign(memory, alignment, size);
}
