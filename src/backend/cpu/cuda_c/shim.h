/* The headers that stand in for CUDA's, as the build embedded them from shim/. */
#ifndef WS_CUDA_C_SHIM_H
#define WS_CUDA_C_SHIM_H

#include <warmstart/kernel.h>

/* Ends with an entry that is all NULL. */
extern const ws_header ws_cuda_c_shim[];

/* The build's digest of this folder: the shim, the translator and the compiler's flags. */
extern const char ws_cuda_c_source_digest[];

#endif
