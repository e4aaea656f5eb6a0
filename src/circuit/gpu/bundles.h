/* Packing a program into bundles, as bundle.h describes them. */
#ifndef WS_CIRCUIT_GPU_BUNDLES_H
#define WS_CIRCUIT_GPU_BUNDLES_H

#include "circuit/gpu/gpu.h"

#include "circuit/gpu/bundle.h"

typedef struct ws_bundles {
    ws_buffer *buffer;
    size_t plane_stride; /* In bytes, from the start of one plane to the next. */
    ws_bundling bundling;
} ws_bundles;

uint32_t ws_bundle_shift(const ws_program *program, uint32_t thread_shift);

ws_status ws_bundles_upload(ws_device *device, const ws_program *program,
                            const ws_gpu_choice *choice, ws_bundles *bundles);

#endif
