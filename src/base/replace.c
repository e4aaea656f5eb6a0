#include "base/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

enum { NAME_ATTEMPTS = 1000, NEW_FILE_MODE = 0666, ALL_PERMISSIONS = 0777 };

static ws_status fail_write(const char *path)
{
    return ws_fail_errno(errno, "cannot write %s", path);
}

static ws_status write_and_close(int descriptor, const char *path, const void *data, size_t size,
                                 bool durable)
{
    ws_status status = ws_file_write_all(descriptor, path, data, size);
    while (status == WS_OK && durable && fsync(descriptor) != 0)
        status = errno == EINTR ? WS_OK : fail_write(path);
    if (close(descriptor) != 0 && status == WS_OK)
        status = fail_write(path);
    return status;
}

/* In the target's folder, since a rename cannot cross file systems. Gives -1 and sets errno. */
static int create_beside(const char *target, char name[PATH_MAX])
{
    const char *slash = strrchr(target, '/');
    int folder_length = slash ? (int)(slash + 1 - target) : 0;
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        if (snprintf(name, PATH_MAX, "%.*s.warmstart-%ld-%d", folder_length, target, (long)getpid(),
                     attempt) >= PATH_MAX) {
            errno = ENAMETOOLONG;
            break;
        }
        int descriptor = ws_file_open(name, O_WRONLY | O_CREAT | O_EXCL, NEW_FILE_MODE);
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
    }
    return -1;
}

ws_status ws_file_replace(const char *path, const void *data, size_t size)
{
    struct stat facts;
    bool exists = stat(path, &facts) == 0;
    if (exists ? access(path, W_OK) != 0 : errno != ENOENT)
        return fail_write(path);
    if (exists && !S_ISREG(facts.st_mode)) {
        int device = ws_file_open(path, O_WRONLY, 0);
        return device < 0 ? fail_write(path) : write_and_close(device, path, data, size, false);
    }

    char resolved[PATH_MAX];
    char temporary[PATH_MAX];
    const char *target = exists ? realpath(path, resolved) : path;
    int descriptor = target ? create_beside(target, temporary) : -1;
    if (descriptor < 0)
        return fail_write(path);
    if (exists)
        fchmod(descriptor, facts.st_mode & ALL_PERMISSIONS);

    ws_status status = write_and_close(descriptor, path, data, size, true);
    if (status == WS_OK && rename(temporary, target) != 0)
        status = fail_write(path);
    if (status != WS_OK)
        unlink(temporary);
    return status;
}
