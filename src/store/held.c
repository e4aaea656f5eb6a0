/* Files that are opened to be locked. A lock belongs to every copy of its descriptor, so a forked
 * child closes its copies. It would else keep the lock after its parent's death, or undo it. */
#include <pthread.h>
#include <sys/file.h>
#include <unistd.h>

#include "store/store.h"

/* Held while a file is opened or closed, so that no fork finds one that is open and not listed. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ws_link held_files = {&held_files, &held_files};

static void lock_list(void)
{
    pthread_mutex_lock(&lock);
}

static void unlock_list(void)
{
    pthread_mutex_unlock(&lock);
}

static void close_listed(ws_held_file *file)
{
    ws_list_remove(&file->link);
    close(file->descriptor);
    file->descriptor = -1;
}

static void in_child(void)
{
    while (!ws_list_is_empty(&held_files))
        close_listed(WS_CONTAINER(held_files.next, ws_held_file, link));
    unlock_list();
}

static void watch_forks(void)
{
    pthread_atfork(lock_list, unlock_list, in_child);
}

ws_status ws_held_file_open(const ws_store *store, const char *path, int flags, ws_held_file *file)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);

    lock_list();
    ws_status status = ws_store_create_file(store, path, flags, &file->descriptor);
    if (status == WS_OK)
        ws_list_append(&held_files, &file->link);
    unlock_list();
    return status;
}

/* A process that is being spawned has the descriptor until its exec, so closing is not enough. */
void ws_held_file_close(ws_held_file *file)
{
    if (file->descriptor < 0)
        return;

    flock(file->descriptor, LOCK_UN);
    lock_list();
    close_listed(file);
    unlock_list();
}
