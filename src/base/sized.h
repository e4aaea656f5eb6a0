/* Public structs that start with `struct_size`, and so may be older or newer than this library's.
 */
#ifndef WS_BASE_SIZED_H
#define WS_BASE_SIZED_H

#include "base/status.h"

/* Copies the caller's struct, or NULL, into ours, with zero for the fields that it lacks.
 * WS_UNSUPPORTED if it sets a field that this library does not know. */
#define ws_sized_read(ours, theirs) ws_sized_read_bytes(ours, sizeof *(ours), theirs, #theirs)

/* Fills as much of the caller's struct as it has, and zeroes what this library does not know. */
#define ws_sized_write(theirs, ours) ws_sized_write_bytes(theirs, ours, sizeof *(ours), #theirs)

ws_status ws_sized_read_bytes(void *ours, size_t size, const void *theirs, const char *name);
ws_status ws_sized_write_bytes(void *theirs, const void *ours, size_t size, const char *name);

#endif
