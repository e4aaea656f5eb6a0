/* What cuda_fp16.h declares. */
#pragma once

#include "small_float.cuh"

#define WS_ONE __half
#define WS_TWO __half2
#define WS_WORD half
#define WS_FRACTION_BITS 10
#include "small_float_type.cuh"

typedef __half half, nv_half, __nv_half;
typedef __half2 half2, nv_half2, __nv_half2;
