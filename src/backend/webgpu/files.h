/* The two files that the back end needs at run time, and running the one that compiles. */
#ifndef WS_BACKEND_WEBGPU_FILES_H
#define WS_BACKEND_WEBGPU_FILES_H

#include <warmstart/kernel.h>

#include "backend/webgpu/gpu.h"

/* Finds them, and loads wgpu-native. Call it once, before the rest. */
ws_status ws_wgpu_find_files(void);

/* Folds the builds of the compiler and of wgpu-native into a key. */
void ws_wgpu_identify_files(ws_key *key);

/* Runs the compiler, and appends the image that it answers with. */
ws_status ws_wgpu_compile(const ws_wgpu_adapter *adapter, const ws_kernel_source *source,
                          ws_text *image);

#endif
