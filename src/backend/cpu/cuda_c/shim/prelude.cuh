/* What CUDA C has without any #include.
 *
 * It reads no standard header, because that would triple the time of a compile. Most functions are
 * templates with no parameters: they cost little until called, and give way to a function of the
 * same signature in the program or in a standard header. */
#pragma once

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef long clock_t;

#define WS_FUNCTION template <class = void> inline

/* A function that is one expression. */
#define WS_DEFINE(Result, name, parameters, ...)                                                   \
    WS_FUNCTION Result name parameters                                                             \
    {                                                                                              \
        return __VA_ARGS__;                                                                        \
    }

extern "C" {
int printf(const char *, ...);
void *malloc(size_t) noexcept;
void free(void *) noexcept;
void *memcpy(void *, const void *, size_t) noexcept;
void *memset(void *, int, size_t) noexcept;
}

#include "contract.h"
#include "vectors.cuh"

#include "threads.cuh"

#include "atomics.cuh"
#include "conversions.cuh"
#include "faults.cuh"
#include "integers.cuh"
#include "launch.cuh"
#include "maths.cuh"
#include "warp.cuh"
