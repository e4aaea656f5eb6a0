/* Files, through interruptions and short reads and writes. */
#ifndef WS_BASE_FILE_H
#define WS_BASE_FILE_H

#include <sys/types.h>

#include "base/text.h"

/* open(), with O_CLOEXEC. Gives -1 and sets errno. */
int ws_file_open(const char *path, int flags, mode_t mode);

/* pread(), but it gives less than `size` only at the end of the file. */
ssize_t ws_file_read_at(int descriptor, void *data, size_t size, uint64_t offset);

/* Whether this errno says that a path names nothing, and not that the look failed. Over NFS, a file
 * that another machine has just removed is stale. */
bool ws_file_is_absent(int number);

/* Appends a file, or a pipe, to `content`. WS_NOT_FOUND if it does not exist. */
ws_status ws_file_read(const char *path, ws_text *content);

/* Adds the content of a file that is not a pipe to `key`, a block at a time. */
ws_status ws_file_add_to_key(int descriptor, const char *path, ws_key *key);

/* Writes all of `data`, and raises no signal. `path` is for the message. */
ws_status ws_file_write_all(int descriptor, const char *path, const void *data, size_t size);

#endif
