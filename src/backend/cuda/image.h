/* Looking into PTX, a cubin or a fatbin before the driver does, which is told no length. */
#ifndef WS_BACKEND_CUDA_IMAGE_H
#define WS_BACKEND_CUDA_IMAGE_H

#include "base/map.h"

typedef enum ws_cuda_image_kind {
    WS_CUDA_IMAGE_PTX,
    WS_CUDA_IMAGE_CUBIN,
    WS_CUDA_IMAGE_FATBIN
} ws_cuda_image_kind;

typedef struct ws_cuda_image {
    ws_cuda_image_kind kind;
    unsigned ptx_major; /* From its .version directive. */
    unsigned ptx_minor;
} ws_cuda_image;

/* WS_BAD_INPUT if it is none of the three, or claims more than `size` bytes. A NUL follows them. */
ws_status ws_cuda_image_check(const char *bytes, size_t size, ws_cuda_image *image);

/* Maps the ws_hash of each kernel's symbol to the bytes that its parameters span, for those kernels
 * of a checked cubin whose notes tell. */
ws_status ws_cuda_cubin_parameters(const char *bytes, size_t size, ws_map *spans);

/* Whether the code of a checked image may use variables in global or constant memory. */
bool ws_cuda_image_has_variables(const char *bytes, size_t size, ws_cuda_image_kind kind);

#endif
