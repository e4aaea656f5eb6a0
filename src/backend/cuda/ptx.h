/* Whether compiled code uses its module's variables. */
#ifndef WS_BACKEND_CUDA_PTX_H
#define WS_BACKEND_CUDA_PTX_H

#include <stdbool.h>

/* NVRTC makes a variable of every constexpr, and a cubin does not show which ones its code uses. So
 * this follows, with its NUL, a cubin that has some but whose PTX used none. Stored. */
#define WS_CUBIN_USES_NO_VARIABLES "uses no globals"

/* Whether a variable in global or constant memory is named again after its declaration. True if
 * memory ran out. */
bool ws_ptx_uses_variables(const char *ptx);

/* String literals and the maths library's tables, which nothing can write. */
bool ws_ptx_name_is_compilers(const char *name);

#endif
