/* Replacing a file all at once or not at all. */
#ifndef WS_BASE_REPLACE_H
#define WS_BASE_REPLACE_H

#include "base/status.h"

/* Writes beside the file and renames over it, keeping its permissions and any symbolic link to it.
 * A device or a pipe is written directly. */
ws_status ws_file_replace(const char *path, const void *data, size_t size);

#endif
