/* The host's C++ compiler, and the private folder in which it works. */
#ifndef WS_CUDA_C_TOOLCHAIN_H
#define WS_CUDA_C_TOOLCHAIN_H

#include "base/word_list.h"

/* $WARMSTART_CXX, or else the first of c++, g++ and clang++ on $PATH. WS_UNAVAILABLE if none. */
ws_status ws_toolchain_find(ws_text *path);

/* Runs a list of words, the first of which is a path, and appends what it printed to `log`.
 * WS_COMPILE_ERROR, with no message, if it ran and reported a failure. */
ws_status ws_toolchain_run(const ws_text *command, const char *folder, ws_text *log);

/* Leaves `folder` empty on failure. */
ws_status ws_workspace_create(ws_text *folder);

/* Writes a file in the folder, making the folders on its way. */
ws_status ws_workspace_write(const char *folder, const char *name, const char *data, size_t size);
ws_status ws_workspace_read(const char *folder, const char *name, ws_text *content);

/* Removes the folder, if there is one, with all that is in it, and frees the text. */
void ws_workspace_remove(ws_text *folder);

#endif
