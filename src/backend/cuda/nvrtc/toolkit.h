/* What the files of the NVRTC compiler share. */
#ifndef WS_BACKEND_CUDA_NVRTC_TOOLKIT_H
#define WS_BACKEND_CUDA_NVRTC_TOOLKIT_H

#include <limits.h>
#include <nvrtc.h>

#include "backend/cuda/nvrtc/compiler.h"

enum { WS_TOOLKIT_MAX_INCLUDE_DIRS = 4, WS_NVRTC_MAX_ARCHITECTURES = 128 };

/* NVRTC's file and the headers that were installed with it. Every path is absolute. */
typedef struct ws_toolkit {
    char library[PATH_MAX];
    char include_dirs[WS_TOOLKIT_MAX_INCLUDE_DIRS][PATH_MAX];
    size_t include_dir_count;
    ws_key identity;
} ws_toolkit;

/* Loads nothing. The first success holds for the rest of the process. */
ws_status ws_toolkit_locate(const ws_toolkit **toolkit);

#define WS_NVRTC_FUNCTIONS(X)                                                                      \
    X(nvrtcAddNameExpression)                                                                      \
    X(nvrtcCompileProgram)                                                                         \
    X(nvrtcCreateProgram)                                                                          \
    X(nvrtcDestroyProgram)                                                                         \
    X(nvrtcGetCUBIN)                                                                               \
    X(nvrtcGetCUBINSize)                                                                           \
    X(nvrtcGetErrorString)                                                                         \
    X(nvrtcGetLoweredName)                                                                         \
    X(nvrtcGetNumSupportedArchs)                                                                   \
    X(nvrtcGetPTX)                                                                                 \
    X(nvrtcGetPTXSize)                                                                             \
    X(nvrtcGetProgramLog)                                                                          \
    X(nvrtcGetProgramLogSize)                                                                      \
    X(nvrtcGetSupportedArchs)                                                                      \
    X(nvrtcVersion)

typedef struct ws_nvrtc {
#define WS_NVRTC_FIELD(name) __typeof__(name) *(name);
    WS_NVRTC_FUNCTIONS(WS_NVRTC_FIELD)
#undef WS_NVRTC_FIELD
    const ws_toolkit *toolkit;
    int major;
    int minor;
    int architectures[WS_NVRTC_MAX_ARCHITECTURES]; /* Ascending, such as 75 to 121. */
    int architecture_count;
} ws_nvrtc;

/* The library then stays loaded. */
ws_status ws_nvrtc_load(const ws_nvrtc **nvrtc);

/* NVRTC has no C library, so <stdint.h> and its like are short texts that include one header, which
 * has this name and text. */
#define WS_NVRTC_STANDARD_NAME "__warmstart_standard.h"
extern const char ws_nvrtc_standard_text[];

/* The stand-in for the standard header that `log` says is missing, or NULL. */
const ws_header *ws_nvrtc_missing_header(const char *log);

ws_status ws_nvrtc_inspect(const ws_kernel_source *source, ws_text *symbol);

#endif
