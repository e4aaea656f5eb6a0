/* What the kernel tests share: a device, a folder for each test, and kernels that write one int. */
#ifndef WS_TESTS_KERNEL_RIG_H
#define WS_TESTS_KERNEL_RIG_H

#include "support/process.h"

/* Writes VALUE, which is 7 unless it is defined. `marker` shows where the module lies. */
#define VALUE_KERNEL                                                                               \
    "#ifndef VALUE\n#define VALUE 7\n#endif\n__global__ void put(int *out) { *out = VALUE; }\n"    \
    "__device__ int marker;\n"

/* Open while rig_on_each_device runs a group; otherwise NULL. */
extern ws_device *rig_device;
extern ws_device_info rig_info;

/* Each test starts in an empty working folder of its own, with its warnings counted. */
#define rig_test(function) cmocka_unit_test_setup_teardown(function, rig_enter, rig_leave)
int rig_enter(void **state);
int rig_leave(void **state);

int rig_on_each_device(int (*run_group)(void));

extern int rig_warnings;
extern char rig_last_warning[];

/* Makes the folders above the file too. */
void rig_write(const char *path, const char *text);

ws_kernel_source rig_source(const char *code);
ws_kernel_source rig_file_source(const char *path);

/* On the device if one is open; otherwise it builds for CUDA. The folder is "cache" unless the
 * options give another. */
ws_kernel_cache *rig_cache(ws_kernel_cache_options options);
ws_kernel_cache_stats rig_stats(ws_kernel_cache *cache);
ws_store_stats rig_folder_stats(const char *path);

/* Launches one thread, and gives the int that it wrote. */
int rig_run(ws_kernel *kernel);

/* The load comes from `origin`, and its kernel writes `value`. Gives its report. */
#define assert_loads(cache, source, origin, value)                                                 \
    rig_check_load(__FILE__, __LINE__, cache, source, origin, value)
ws_load_report rig_check_load(const char *file, int line, ws_kernel_cache *cache,
                              const ws_kernel_source *source, ws_origin origin, int value);

/* VALUE_KERNEL, compiled for the device once for all tests. */
const ws_kernel_binary *rig_binary(void);

/* Each skips the test without it. */
void rig_need_nvrtc(void);
void rig_need_gpu(void);

/* The path of the first file below `folder` with this ending. */
void rig_find_file(char path[TEST_PATH_BYTES], const char *folder, const char *ending);
size_t rig_count_files(const char *folder, const char *ending);

#endif
