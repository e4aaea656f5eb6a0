/* What the library and a compiled module know of each other. Both sides include this file, and the
 * module's side has no system header. */
#ifndef WS_CUDA_C_CONTRACT_H
#define WS_CUDA_C_CONTRACT_H

/* What the lanes of a warp meet for. Each brings a value, and gets a result. */
typedef enum ws_warp_operation {
    WS_WARP_SYNC,
    WS_WARP_SHUFFLE, /* The value of the lane `source`, or 0 if that lane takes no part. */
    WS_WARP_BALLOT,
    WS_WARP_MATCH, /* The lanes that brought the same value. */
    WS_WARP_ADD,
    WS_WARP_MIN, /* Of signed values, like WS_WARP_MAX. */
    WS_WARP_MAX,
    WS_WARP_AND,
    WS_WARP_OR,
    WS_WARP_XOR,
    WS_WARP_ACTIVE /* The value points to a ws_call_path. The lanes that came by the same one. */
} ws_warp_operation;

enum { WS_CALL_PATH_DEPTH = 32 };

/* Return addresses, innermost first. */
typedef struct ws_call_path {
    unsigned depth;
    unsigned long long addresses[WS_CALL_PATH_DEPTH];
} ws_call_path;

typedef struct ws_scheduler ws_scheduler;

/* One block of a launch. `thread` counts within the block, with x fastest. The first three
 * functions let other threads of the block run before they return. */
typedef struct ws_running_block {
    unsigned index[3];
    unsigned grid[3];
    unsigned size[3];
    unsigned char *shared;
    void *const *args;

    ws_scheduler *scheduler;
    /* Returns how many threads brought a vote of 1. */
    unsigned (*barrier)(ws_scheduler *scheduler, unsigned thread, unsigned vote);
    unsigned long long (*meet)(ws_scheduler *scheduler, unsigned thread,
                               ws_warp_operation operation, unsigned mask, unsigned long long value,
                               unsigned source);
    void (*yield)(ws_scheduler *scheduler, unsigned thread);
    /* Ends the block, and does not return. `file` may be null. */
    void (*fail)(ws_scheduler *scheduler, unsigned thread, const char *file, unsigned line,
                 const char *what, const char *detail);
    long long (*now)(void); /* In nanoseconds. */
} ws_running_block;

/* A module exports one of these, as `warmstart_kernel`. */
typedef struct ws_compiled_kernel {
    const char *name;
    __SIZE_TYPE__ arg_count;
    const __SIZE_TYPE__ *arg_sizes;
    /* Runs the threads from `first` on, in turn. Once one of them has had to wait, the later ones
     * are no longer this call's to run, so it returns when that thread ends. */
    void (*run)(const ws_running_block *block, unsigned first);
} ws_compiled_kernel;

#endif
