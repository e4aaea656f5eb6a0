/* A kernel's defines, include folders and NVRTC options, in the host compiler's terms. */
#ifndef WS_CUDA_C_OPTIONS_H
#define WS_CUDA_C_OPTIONS_H

#include <warmstart/kernel.h>

#include "base/text.h"

/* Starts as all zero. */
typedef struct ws_cuda_c_options {
    ws_text preprocessor; /* Words of a command line. */
    ws_text preincluded;  /* #include lines. */
    const char *standard; /* Such as "c++17". */
    bool debug;
    bool line_info;
    bool no_warnings;
} ws_cuda_c_options;

/* WS_COMPILE_ERROR names an option that is unknown, or that the CPU cannot honour. The caller frees
 * `options`, after a failure too. */
ws_status ws_cuda_c_read_options(const ws_kernel_source *source, ws_cuda_c_options *options);
void ws_cuda_c_options_free(ws_cuda_c_options *options);

#endif
