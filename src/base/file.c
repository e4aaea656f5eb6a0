#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "base/portable.h"

enum { PIPE_CHUNK_BYTES = 1 << 16 };

static ws_status read_all(int descriptor, const char *path, ws_text *content)
{
    /* One spare byte for the NUL, and one so that the read which meets the end has room. */
    struct stat facts;
    if (fstat(descriptor, &facts) == 0 && S_ISREG(facts.st_mode))
        WS_TRY(ws_array_reserve(content, (size_t)facts.st_size + 2));

    for (;;) {
        if (content->capacity - content->count < 2)
            WS_TRY(ws_array_reserve(content, PIPE_CHUNK_BYTES));

        size_t room = WS_MIN(content->capacity - content->count - 1, WS_MAX_TRANSFER_BYTES);
        ssize_t got = read(descriptor, content->items + content->count, room);
        if (got == 0)
            return ws_text_append(content, NULL, 0);
        if (got > 0)
            content->count += (size_t)got;
        else if (errno != EINTR)
            return ws_fail_errno(errno, "cannot read %s", path);
    }
}

ws_status ws_file_read(const char *path, ws_text *content)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return ws_fail_errno(errno, "cannot open %s", path);

    ws_status status = read_all(descriptor, path, content);
    close(descriptor);
    return status;
}

ws_status ws_file_write_all(int descriptor, const char *path, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        size_t part = WS_MIN(size - done, WS_MAX_TRANSFER_BYTES);
        ssize_t put = write(descriptor, (const char *)data + done, part);
        if (put >= 0)
            done += (size_t)put;
        else if (errno != EINTR)
            return ws_fail_errno(errno, "cannot write %s", path);
    }
    return WS_OK;
}
