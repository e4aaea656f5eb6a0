/* Finding and running the host's C++ compiler. */
#ifndef WS_CUDA_C_TOOLCHAIN_H
#define WS_CUDA_C_TOOLCHAIN_H

#include "base/word_list.h"

/* $WARMSTART_CXX, or else the first of c++, g++ and clang++ on $PATH. WS_UNAVAILABLE if none. */
ws_status ws_toolchain_find(ws_text *path);

/* Runs a list of words, the first of which is a path, and appends what it printed to `log`.
 * WS_COMPILE_ERROR, with no message, if it ran and reported a failure. */
ws_status ws_toolchain_run(const ws_text *command, const char *folder, ws_text *log);

#endif
