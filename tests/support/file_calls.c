/* The calls on files and folders, as a plan of faults.h has them go. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/faults.h"
#include "support/support.h"

/* What a call does, which decides the faults that it can meet. */
enum { LOOKS = 0, CREATES = 1, WRITES = 2, BLOCKS = 4, TRANSFERS = 8 };

typedef enum verdict { GOES_AHEAD, FAILS, DOES_HALF, DIES_HALFWAY } verdict;

static bool is_watched(const char *part, const char *path, int descriptor)
{
    char link[32], found[TEST_PATH_BYTES] = "";
    if (!part || path)
        return !part || strstr(path, part);

    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return readlink(link, found, sizeof found - 1) > 0 && strstr(found, part);
}

static bool is_exposed(fault_kind kind, int traits)
{
    switch (kind) {
    case FAULT_FILE:
    case FAULT_KILL:
        return true;
    case FAULT_CREATE:
        return traits & CREATES;
    case FAULT_WRITE:
        return traits & WRITES;
    case FAULT_SPACE:
        return traits & (CREATES | WRITES);
    case FAULT_INTERRUPT:
        return traits & BLOCKS;
    case FAULT_SHORT:
        return traits & TRANSFERS;
    default:
        return false;
    }
}

static bool goes_stale(uint64_t seed)
{
    static _Thread_local uint64_t draws;
    uint64_t state = (seed << 32) + draws++;
    uint64_t draw = test_random(&state) % 8;
    if (draw < 2)
        errno = draw ? ESTALE : ENOENT;
    return draw < 2;
}

/* The file is named by `path`, or if that is NULL, by `descriptor`. FAILS has set errno. */
static verdict judge(const char *call, int traits, const char *path, int descriptor)
{
    fault_plan plan = faults_plan();
    if (!(plan.kind || plan.stale_seed) || !is_watched(plan.path_part, path, descriptor))
        return GOES_AHEAD;

    bool is_first = !faults_struck();
    if (!is_exposed(plan.kind, traits) || !faults_strike(plan.kind, call))
        return plan.stale_seed && goes_stale(plan.stale_seed) ? FAILS : GOES_AHEAD;

    bool stores_bytes = (traits & WRITES) && (traits & TRANSFERS);
    if (plan.kind == FAULT_KILL && stores_bytes)
        return DIES_HALFWAY;
    if (plan.kind == FAULT_KILL)
        raise(SIGKILL);
    if (plan.kind == FAULT_SHORT || (plan.kind == FAULT_SPACE && stores_bytes && is_first))
        return DOES_HALF;

    errno = plan.kind == FAULT_INTERRUPT ? EINTR : plan.error;
    return FAILS;
}

#define WRAP(type, failure, name, traits, path, descriptor, parameters, ...)                       \
    DECLARE_WRAPPED(name);                                                                         \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return judge(#name, traits, path, descriptor) == FAILS ? (failure)                         \
                                                               : __real_##name(__VA_ARGS__);       \
    }

/* clang-format off */
WRAP(int, -1, access, LOOKS, path, -1, (const char *path, int mode), path, mode)
WRAP(int, -1, stat, LOOKS, path, -1, (const char *path, struct stat *facts), path, facts)
WRAP(int, -1, lstat, LOOKS, path, -1, (const char *path, struct stat *facts), path, facts)
WRAP(int, -1, fstat, LOOKS, NULL, file, (int file, struct stat *facts), file, facts)
WRAP(int, -1, fstatat, LOOKS, NULL, folder,
     (int folder, const char *name, struct stat *facts, int flags), folder, name, facts, flags)
WRAP(char *, NULL, realpath, LOOKS, path, -1, (const char *path, char *real), path, real)
WRAP(DIR *, NULL, opendir, LOOKS, path, -1, (const char *path), path)
WRAP(struct dirent *, NULL, readdir, LOOKS, NULL, dirfd(folder), (DIR *folder), folder)
WRAP(int, -1, unlink, LOOKS, path, -1, (const char *path), path)
WRAP(int, -1, fchmod, LOOKS, NULL, file, (int file, mode_t mode), file, mode)
WRAP(int, -1, futimens, LOOKS, NULL, file, (int file, const struct timespec times[2]), file, times)
WRAP(int, -1, flock, LOOKS, NULL, file, (int file, int operation), file, operation)
WRAP(int, -1, mkdir, CREATES, path, -1, (const char *path, mode_t mode), path, mode)
WRAP(char *, NULL, mkdtemp, CREATES, path, -1, (char *path), path)
WRAP(int, -1, rename, CREATES, from, -1, (const char *from, const char *to), from, to)
WRAP(int, -1, memfd_create, LOOKS, name, -1, (const char *name, unsigned flags), name, flags)
WRAP(int, -1, fsync, WRITES | BLOCKS, NULL, file, (int file), file)
/* clang-format on */

#define WRAP_TRANSFER(name, traits, parameters, ...)                                               \
    DECLARE_WRAPPED(name);                                                                         \
    ssize_t __wrap_##name parameters                                                               \
    {                                                                                              \
        verdict how = judge(#name, (traits) | BLOCKS | TRANSFERS, NULL, file);                     \
        size = how == GOES_AHEAD ? size : (size + 1) / 2;                                          \
        ssize_t done = how == FAILS ? -1 : __real_##name(__VA_ARGS__);                             \
        if (how == DIES_HALFWAY)                                                                   \
            raise(SIGKILL);                                                                        \
        return done;                                                                               \
    }

/* clang-format off */
WRAP_TRANSFER(read, LOOKS, (int file, void *data, size_t size), file, data, size)
WRAP_TRANSFER(pread, LOOKS, (int file, void *data, size_t size, off_t at), file, data, size, at)
WRAP_TRANSFER(write, WRITES, (int file, const void *data, size_t size), file, data, size)
/* clang-format on */

DECLARE_WRAPPED(open);
int __wrap_open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it loses va_start across files. */
    mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);

    int traits = BLOCKS | (flags & O_CREAT ? CREATES : LOOKS);
    return judge("open", traits, path, -1) == FAILS ? -1 : __real_open(path, flags, mode);
}

/* As on Linux, the descriptor is gone whatever this returns. */
DECLARE_WRAPPED(close);
int __wrap_close(int file)
{
    verdict how = judge("close", LOOKS, NULL, file);
    int error = errno;
    int result = __real_close(file);
    if (how == FAILS)
        errno = error;
    return how == FAILS ? -1 : result;
}
