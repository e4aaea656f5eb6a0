/* What a compiled library tells the double, and what the double gives each thread of a kernel. */
#ifndef WS_TESTS_METAL_DOUBLE_ABI_H
#define WS_TESTS_METAL_DOUBLE_ABI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MSL_SLOTS = 31, MSL_CONSTANTS = 16 };

typedef struct msl_constants {
    uint64_t values[MSL_CONSTANTS];
    size_t types[MSL_CONSTANTS]; /* 0 where there is no value. */
} msl_constants;

typedef struct msl_lane {
    void *const *buffers;
    void *shared;
    const msl_constants *constants;
    uint32_t grid[3];
    uint32_t size[3];
    uint32_t block[3];
    uint32_t position[3];
    void (*barrier)(void *group);
    void *group;
} msl_lane;

/* Each list ends with an item that has no name. Types and kinds have Metal's numbers. */

typedef struct msl_member {
    const char *name;
    size_t offset;
    size_t type;
} msl_member;

typedef struct msl_argument {
    const char *name;
    long kind;
    size_t index;
    bool is_used;
    bool is_read_only;
    size_t size;
    size_t alignment;
    size_t type;
    const msl_member *members;
} msl_argument;

typedef struct msl_constant {
    const char *name;
    size_t index;
    size_t type;
    bool is_required;
} msl_constant;

typedef struct msl_function {
    const char *name;
    size_t kind;
    void (*run)(const msl_lane *lane);
    const msl_argument *arguments;
    const msl_constant *constants;
    size_t static_shared_bytes;
    bool has_barrier;
} msl_function;

#endif
