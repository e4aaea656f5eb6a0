/* Telling one build of a program or a shared library from another, without loading it. */
#ifndef WS_BASE_BUILD_ID_H
#define WS_BASE_BUILD_ID_H

#include "base/status.h"

/* Folds a file's identity into `key`: its ELF build id, which takes a few small reads, or all its
 * content if it has none. WS_NOT_FOUND if there is no such file. */
ws_status ws_key_add_build_id(ws_key *key, const char *path);

#endif
