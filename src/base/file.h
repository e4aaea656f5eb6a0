/* Whole files. */
#ifndef WS_BASE_FILE_H
#define WS_BASE_FILE_H

#include "base/text.h"

/* Appends a file, or a pipe, to `content`. WS_NOT_FOUND if it does not exist. */
ws_status ws_file_read(const char *path, ws_text *content);

/* Writes all of `data`, through short writes and interruptions. `path` is for the message. */
ws_status ws_file_write_all(int descriptor, const char *path, const void *data, size_t size);

#endif
