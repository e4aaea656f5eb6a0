/* The binary layout of DLPack 1, by which libraries lend each other tensors. */
#ifndef WARMSTART_PYTHON_DLPACK_H
#define WARMSTART_PYTHON_DLPACK_H

#include <stdint.h>

#define DLPACK_LEGACY_NAME "dltensor"
#define DLPACK_VERSIONED_NAME "dltensor_versioned"
#define DLPACK_USED(name) "used_" name

enum { DLPACK_MAJOR = 1, DLPACK_READ_ONLY = 1 << 0, DLPACK_IS_COPY = 1 << 1 };

typedef struct dlpack_tensor {
    void *data;
    int32_t device_type;
    int32_t device_index;
    int32_t rank;
    uint8_t type_code;
    uint8_t bits;
    uint16_t lanes;
    int64_t *shape;
    int64_t *strides; /* In elements. NULL for row-major order with no gaps. */
    uint64_t byte_offset;
} dlpack_tensor;

typedef struct dlpack_legacy {
    dlpack_tensor tensor;
    void *context;
    void (*deleter)(struct dlpack_legacy *self);
} dlpack_legacy;

/* Every major version keeps the fields up to the deleter. */
typedef struct dlpack_versioned {
    uint32_t major;
    uint32_t minor;
    void *context;
    void (*deleter)(struct dlpack_versioned *self);
    uint64_t flags;
    dlpack_tensor tensor;
} dlpack_versioned;

#endif
