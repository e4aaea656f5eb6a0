/* Locks between processes. They are flock locks, which the system frees when their holder dies. */
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/thread.h"
#include "store/store.h"

/* flock takes no time limit, so a waiter polls, in pauses that double between these nanoseconds. */
enum { FIRST_PAUSE = 100000, LONGEST_PAUSE = 10000000 };

struct ws_store_lock {
    ws_held_file file;
    char path[PATH_MAX];
};

static bool still_names(const char *path, int descriptor)
{
    struct stat named, held;
    return stat(path, &named) == 0 && fstat(descriptor, &held) == 0 &&
           named.st_dev == held.st_dev && named.st_ino == held.st_ino;
}

/* A holder removes its file before it lets go, so a lock counts only while the path names it. */
static ws_status try_lock(const ws_store *store, const char *path, ws_held_file *file)
{
    WS_TRY(ws_held_file_open(store, path, 0, file));

    ws_status status = WS_NOT_READY;
    if (flock(file->descriptor, LOCK_EX | LOCK_NB) == 0) {
        if (still_names(path, file->descriptor))
            return WS_OK;
    } else if (errno != EWOULDBLOCK && errno != EINTR && errno != ESTALE) {
        status = ws_fail_errno(errno, "cannot lock %s", path);
    }
    ws_held_file_close(file);
    return status;
}

ws_status ws_store_lock_file(const ws_store *store, const char *path, uint64_t timeout,
                             ws_held_file *file)
{
    uint64_t start = ws_now();
    for (uint64_t pause = FIRST_PAUSE;; pause = WS_MIN(2 * pause, LONGEST_PAUSE)) {
        ws_status status = try_lock(store, path, file);
        if (status != WS_NOT_READY)
            return status;
        if (ws_now() - start >= timeout)
            return ws_fail(WS_TIMED_OUT, "%s is still locked after %g s", path,
                           ws_seconds(timeout));
        ws_thread_sleep(pause);
    }
}

void ws_store_remove_if_abandoned(const char *path)
{
    int descriptor = ws_file_open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK, 0);
    if (descriptor < 0)
        return;
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0 && still_names(path, descriptor))
        unlink(path);

    /* Closing alone would leave the lock with any child that was forked meanwhile. */
    flock(descriptor, LOCK_UN);
    close(descriptor);
}

ws_status ws_store_lock_key(ws_store *store, ws_key key, uint64_t timeout, ws_store_lock **lock)
{
    WS_REQUIRE(lock);
    *lock = NULL;
    WS_REQUIRE(store);
    WS_TRY(ws_store_check_writable(store));

    ws_store_lock *taken = ws_allocate(1, sizeof *taken);
    if (!taken)
        return WS_NO_MEMORY;
    ws_store_key_path(store, key, ".lock", taken->path);

    ws_status status = ws_store_lock_file(store, taken->path, timeout, &taken->file);
    if (status == WS_OK)
        *lock = taken;
    else
        ws_free(taken);
    return status;
}

void ws_store_unlock(ws_store_lock *lock)
{
    if (!lock)
        return;
    if (still_names(lock->path, lock->file.descriptor))
        unlink(lock->path);
    ws_held_file_close(&lock->file);
    ws_free(lock);
}
