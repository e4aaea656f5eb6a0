/* CUDA's compiler: NVRTC 12 or 13, which is loaded by the first compile. It needs no driver. */
#ifndef WS_BACKEND_CUDA_NVRTC_COMPILER_H
#define WS_BACKEND_CUDA_NVRTC_COMPILER_H

#include "backend/compiler.h"

extern const ws_compiler ws_nvrtc_compiler;

#endif
