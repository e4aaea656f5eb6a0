#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "base/hash.h"
#include "base/portable.h"

enum { PIPE_CHUNK_BYTES = 1 << 16 };

/* Small enough to stay in the processor's cache between the read and the hash. Stored keys depend
 * on it. */
enum { KEY_BLOCK_BYTES = 1 << 17 };

int ws_file_open(const char *path, int flags, mode_t mode)
{
    int descriptor;
    do
        descriptor = open(path, flags | O_CLOEXEC, mode);
    while (descriptor < 0 && errno == EINTR);
    return descriptor;
}

ssize_t ws_file_read_at(int descriptor, void *data, size_t size, uint64_t offset)
{
    size_t done = 0;
    while (done < size) {
        size_t part = WS_MIN(size - done, WS_MAX_TRANSFER_BYTES);
        ssize_t got = pread(descriptor, (char *)data + done, part, (off_t)(offset + done));
        if (got == 0)
            break;
        if (got > 0)
            done += (size_t)got;
        else if (errno != EINTR)
            return -1;
    }
    return (ssize_t)done;
}

bool ws_file_is_absent(int number)
{
    return number == ENOENT || number == ENOTDIR || number == ENAMETOOLONG || number == ESTALE;
}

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
    int descriptor = ws_file_open(path, O_RDONLY, 0);
    if (descriptor < 0)
        return ws_fail_errno(errno, "cannot open %s", path);

    ws_status status = read_all(descriptor, path, content);
    close(descriptor);
    return status;
}

ws_status ws_file_add_to_key(int descriptor, const char *path, ws_key *key)
{
    char *block = ws_allocate_aligned(KEY_BLOCK_BYTES, sizeof(void *));
    if (!block)
        return WS_NO_MEMORY;

    /* The last block is short, perhaps empty, which keeps one file apart from the next. */
    ws_status status = WS_OK;
    ssize_t got = KEY_BLOCK_BYTES;
    for (uint64_t offset = 0; got == KEY_BLOCK_BYTES; offset += KEY_BLOCK_BYTES) {
        got = ws_file_read_at(descriptor, block, KEY_BLOCK_BYTES, offset);
        if (got < 0)
            status = ws_fail_errno(errno, "cannot read %s", path);
        else
            ws_key_add(key, block, (size_t)got);
    }
    ws_free(block);
    return status;
}

/* Gives an errno, or 0. */
static int write_parts(int descriptor, const char *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t put = write(descriptor, data + done, WS_MIN(size - done, WS_MAX_TRANSFER_BYTES));
        if (put >= 0)
            done += (size_t)put;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

/* Takes a blocked signal that a write has raised, unless the program had it coming already. */
static void discard_signal(int number, const sigset_t *pending_before)
{
    sigset_t pending, only;
    sigemptyset(&only);
    sigaddset(&only, number);
    if (!sigismember(pending_before, number) && sigpending(&pending) == 0 &&
        sigismember(&pending, number))
        sigwait(&only, &number);
}

ws_status ws_file_write_all(int descriptor, const char *path, const void *data, size_t size)
{
    /* A pipe with no reader, or a file past the process's limit, would otherwise end the process.
     */
    sigset_t fatal, mask, pending;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &mask);
    sigpending(&pending);

    int error = write_parts(descriptor, data, size);
    if (error == EPIPE || error == EFBIG)
        discard_signal(error == EPIPE ? SIGPIPE : SIGXFSZ, &pending);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return error ? ws_fail_errno(error, "cannot write %s", path) : WS_OK;
}
