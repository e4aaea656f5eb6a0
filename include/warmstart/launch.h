/* The shape and the arguments of a kernel launch, for streams and graphs alike.
 *
 *     ws_arg args[] = {ws_arg_write(y), ws_arg_read(x), ws_arg_f32(2.5f), ws_arg_i32(n)};
 *     ws_launch launch = {.struct_size = sizeof launch, .grid = {.x = (n + 255) / 256},
 *                         .block = {.x = 256}, .args = args, .arg_count = 4};
 *
 * The number of arguments and their sizes are checked against the kernel. Marks on buffers are a
 * promise by the caller, on which the library may reorder work.
 *
 * On a device with WS_FEATURE_BINDINGS, the n-th buffer range is binding n of set or group 0. The
 * other arguments are packed in order into one block: the push constants (Vulkan), a uniform at the
 * next binding (WebGPU) or the next buffer index (Metal). Each is aligned to the largest power of
 * two that divides its size, up to 16. Pointers and NULL or empty ranges cannot be passed there.
 */
#ifndef WARMSTART_LAUNCH_H
#define WARMSTART_LAUNCH_H

#include <warmstart/buffer.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A zero counts as 1, except in a grid's x, where it is an error. */
typedef struct ws_dim3 {
    uint32_t x, y, z;
} ws_dim3;

typedef enum ws_arg_kind {
    WS_ARG_I32 = 1,
    WS_ARG_U32 = 2,
    WS_ARG_I64 = 3,
    WS_ARG_U64 = 4,
    WS_ARG_F32 = 5,
    WS_ARG_F64 = 6,
    WS_ARG_BYTES = 7,   /* A struct or any other value, copied at the call. It holds no pointer. */
    WS_ARG_POINTER = 8, /* An unmarked address: the kernel may touch anything. */
    WS_ARG_OPAQUE = 9,  /* Like WS_ARG_BYTES, but with pointers: the kernel may touch anything. */
    WS_ARG_READ = 10,   /* A buffer range that the kernel only reads. */
    WS_ARG_WRITE = 11,  /* One that it may read and write. */
    WS_ARG_OVERWRITE = 12 /* One of which it writes every byte, before any read of that byte. */
} ws_arg_kind;

/* A range's size that means "up to the end of the buffer". */
#define WS_TO_END SIZE_MAX

/* Make these with the functions below. */
typedef struct ws_arg {
    ws_arg_kind kind;
    union {
        int32_t i32;
        uint32_t u32;
        int64_t i64;
        uint64_t u64;
        float f32;
        double f64;
        const void *pointer; /* The address itself, or where the bytes are. */
        ws_buffer *buffer;   /* NULL passes a null pointer. */
    } value;
    size_t offset;
    size_t size;
} ws_arg;

/* Bits of ws_launch.flags. */
enum {
    /* All blocks are resident at once, so the kernel may synchronise the whole grid. */
    WS_LAUNCH_COOPERATIVE = 1 << 0,
    /* The kernel may start before the kernel ahead of it has ended (CUDA's programmatic dependent
     * launch), and itself waits before it touches that one's data. Ignored where not supported. */
    WS_LAUNCH_OVERLAP = 1 << 1,
    /* The kernel does nothing but write its ranges, and thread i touches only element i of each
     * range, so the optimiser may fuse it. An element has the type that the parameter points to,
     * and i is blockIdx.x * blockDim.x + threadIdx.x. In a launch of more dimensions, a thread
     * touches the same element in every such kernel of that shape. It uses an address only to reach
     * that element, and does not store it. */
    WS_LAUNCH_ELEMENTWISE = 1 << 2
};

typedef struct ws_launch {
    size_t struct_size;
    ws_dim3 grid;    /* In blocks. */
    ws_dim3 block;   /* In threads. All zero for the size that a shader fixes; no other is valid. */
    ws_dim3 cluster; /* In blocks; all zero for none. */
    uint32_t flags;
    size_t shared_bytes; /* Dynamic shared memory, up to the device's limit with no opt-in. */
    const ws_arg *args;
    size_t arg_count;
} ws_launch;

static inline ws_arg ws_arg_of_kind(ws_arg_kind kind)
{
    ws_arg arg;
    arg.kind = kind;
    arg.value.u64 = 0;
    arg.offset = 0;
    arg.size = 0;
    return arg;
}

static inline ws_arg ws_arg_i32(int32_t value)
{
    ws_arg arg = ws_arg_of_kind(WS_ARG_I32);
    arg.value.i32 = value;
    return arg;
}

static inline ws_arg ws_arg_u32(uint32_t value)
{
    ws_arg arg = ws_arg_of_kind(WS_ARG_U32);
    arg.value.u32 = value;
    return arg;
}

static inline ws_arg ws_arg_i64(int64_t value)
{
    ws_arg arg = ws_arg_of_kind(WS_ARG_I64);
    arg.value.i64 = value;
    return arg;
}

static inline ws_arg ws_arg_u64(uint64_t value)
{
    ws_arg arg = ws_arg_of_kind(WS_ARG_U64);
    arg.value.u64 = value;
    return arg;
}

static inline ws_arg ws_arg_f32(float value)
{
    ws_arg arg = ws_arg_of_kind(WS_ARG_F32);
    arg.value.f32 = value;
    return arg;
}

static inline ws_arg ws_arg_f64(double value)
{
    ws_arg arg = ws_arg_of_kind(WS_ARG_F64);
    arg.value.f64 = value;
    return arg;
}

static inline ws_arg ws_arg_pointer(const void *address)
{
    ws_arg arg = ws_arg_of_kind(WS_ARG_POINTER);
    arg.value.pointer = address;
    return arg;
}

static inline ws_arg ws_arg_bytes(const void *data, size_t size)
{
    ws_arg arg = ws_arg_of_kind(WS_ARG_BYTES);
    arg.value.pointer = data;
    arg.size = size;
    return arg;
}

static inline ws_arg ws_arg_opaque(const void *data, size_t size)
{
    ws_arg arg = ws_arg_bytes(data, size);
    arg.kind = WS_ARG_OPAQUE;
    return arg;
}

/* The kernel gets the address of the range's first byte. `access` is WS_ARG_READ, WS_ARG_WRITE or
 * WS_ARG_OVERWRITE. */
static inline ws_arg ws_arg_range(ws_arg_kind access, ws_buffer *buffer, size_t offset, size_t size)
{
    ws_arg arg = ws_arg_of_kind(access);
    arg.value.buffer = buffer;
    arg.offset = offset;
    arg.size = size;
    return arg;
}

static inline ws_arg ws_arg_read(ws_buffer *buffer)
{
    return ws_arg_range(WS_ARG_READ, buffer, 0, WS_TO_END);
}

static inline ws_arg ws_arg_write(ws_buffer *buffer)
{
    return ws_arg_range(WS_ARG_WRITE, buffer, 0, WS_TO_END);
}

static inline ws_arg ws_arg_overwrite(ws_buffer *buffer)
{
    return ws_arg_range(WS_ARG_OVERWRITE, buffer, 0, WS_TO_END);
}

#ifdef __cplusplus
}
#endif

#endif
