/* What cuda_bf16.h declares. As in CUDA, that includes all of cuda_fp16.h. */
#pragma once

#include "half.cuh"

#define WS_ONE __nv_bfloat16
#define WS_TWO __nv_bfloat162
#define WS_WORD bfloat16
#define WS_FRACTION_BITS 7
#include "small_float_type.cuh"

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
