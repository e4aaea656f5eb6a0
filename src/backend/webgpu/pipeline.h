/* Compute pipelines. The library and the WGSL compiler both use this. */
#ifndef WS_BACKEND_WEBGPU_PIPELINE_H
#define WS_BACKEND_WEBGPU_PIPELINE_H

#include "backend/webgpu/gpu.h"
#include "backend/webgpu/image.h"

typedef struct ws_wgpu_pipeline {
    WGPUComputePipeline handle;
    WGPUBindGroupLayout group; /* The scalars' binding has a dynamic offset. */
} ws_wgpu_pipeline;

/* Errors are left for ws_wgpu_check or an error scope. Release the result either way. */
WGPUShaderModule ws_wgpu_create_module(ws_wgpu_gpu *gpu, const char *code);

/* Only the bindings and `scalar_bytes` of the image are read. WGSL can crash this, unless the
 * compiler has survived it. */
ws_status ws_wgpu_pipeline_create(ws_wgpu_gpu *gpu, const ws_wgsl_image *image, const char *code,
                                  const char *entry, ws_wgpu_pipeline *pipeline);

/* Accepts one that is all zero, and leaves it so. */
void ws_wgpu_pipeline_destroy(ws_wgpu_pipeline *pipeline);

#endif
