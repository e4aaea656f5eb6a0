/* A model of how long a CUDA device takes over a plan's largest batch. */
#ifndef WS_CIRCUIT_GPU_ESTIMATE_H
#define WS_CIRCUIT_GPU_ESTIMATE_H

#include "circuit/gpu/gpu.h"

/* In microseconds; infinite if the device has too little shared memory. */
double ws_estimate(const ws_plan *plan, const ws_program *program, const ws_gpu_choice *choice);

#endif
