/* The parts of the CPU back end. All its devices share the process's one pool of threads. */
#ifndef WS_BACKEND_CPU_CPU_H
#define WS_BACKEND_CPU_CPU_H

#include "backend/backend.h"

enum { WS_CPU_MAX_THREADS = 1024 };

/* From $WARMSTART_CPU_THREADS, or else the affinity mask and the control group's quota. */
uint32_t ws_cpu_count_threads(void);

/* The whole processors that a control group's "QUOTA PERIOD" allows, rounded up; 0 for no limit. */
uint32_t ws_cpu_parse_quota(const char *text);

void ws_cpu_describe_machine(ws_device_info *info);
void ws_cpu_name_target(char *target, size_t size);

ws_status ws_cpu_load_module(void *device, const void *image, size_t size, void **module);
void ws_cpu_unload_module(void *device, void *module);
ws_status ws_cpu_find_global(void *device, void *module, const char *name, void **address,
                             size_t *size);
ws_status ws_cpu_find_function(void *device, void *module, const char *symbol, void **function);
ws_status ws_cpu_make_function(void *device, const ws_function_source *source, void **function);
void ws_cpu_describe_function(const void *function, ws_function_facts *facts);
void ws_cpu_destroy_function(void *device, void *function);

/* A thread's memory for the blocks that it runs. All zero is an empty one. */
typedef struct ws_cpu_scratch {
    void *memory;
    size_t size;
} ws_cpu_scratch;

/* How many parts of a launch, copy, fill or call may run at once: blocks, or runs of bytes. */
uint64_t ws_cpu_count_parts(const ws_command *command);

/* Runs the parts from `first` up to `end` on this thread. */
ws_status ws_cpu_run_parts(const ws_command *command, uint64_t first, uint64_t end,
                           ws_cpu_scratch *scratch);

/* The same, for a launch. */
ws_status ws_cpu_run_blocks(const ws_launch_command *launch, uint64_t first, uint64_t end,
                            ws_cpu_scratch *scratch);

#endif
