/* Finding NVRTC on a machine that has only the files of each test, and a driver of its choice. */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backend/cuda/nvrtc/toolkit.h"
#include "kernel/rig.h"

#define WHEELS "env/lib/python3.12/site-packages/nvidia/"

int real_access(const char *path, int mode) __asm__("__real_access");
int wrapped_access(const char *path, int mode) __asm__("__wrap_access");
void *real_dlopen(const char *path, int flags) __asm__("__real_dlopen");
void *wrapped_dlopen(const char *path, int flags) __asm__("__wrap_dlopen");
void *real_dlsym(void *library, const char *name) __asm__("__real_dlsym");
void *wrapped_dlsym(void *library, const char *name) __asm__("__wrap_dlsym");

/* Set only in the child that searches. */
static char root[PATH_MAX];
static int driver_version;

int wrapped_access(const char *path, int mode)
{
    if (*path != '/' || strncmp(path, root, strlen(root)) == 0)
        return real_access(path, mode);
    errno = ENOENT;
    return -1;
}

void *wrapped_dlopen(const char *path, int flags)
{
    return real_dlopen(driver_version && path && strstr(path, "libcuda.so") ? NULL : path, flags);
}

static int get_driver_version(int *version)
{
    *version = driver_version;
    return 0;
}

void *wrapped_dlsym(void *library, const char *name)
{
    if (driver_version && strcmp(name, "cuDriverGetVersion") == 0)
        return (void *)(uintptr_t)get_driver_version;
    return real_dlsym(library, name);
}

static bool write_findings(void)
{
    FILE *file = fopen("found", "w");
    if (!file)
        return false;

    const ws_toolkit *toolkit;
    if (ws_toolkit_locate(&toolkit) == WS_OK) {
        fputs(toolkit->library + strlen(root) + 1, file);
        for (size_t at = 0; at < toolkit->include_dir_count; at++)
            fprintf(file, " %s", toolkit->include_dirs[at] + strlen(root) + 1);
    } else {
        fputs(ws_last_error(), file);
    }
    return fclose(file) == 0;
}

/* A process searches once, so a child does. `wanted` is the start of the library's path and its
 * include folders, or of the error. */
static void check_search(int version, const char *wanted)
{
    pid_t child = fork();
    if (child == 0) {
        driver_version = version;
        unsetenv("WARMSTART_NVRTC");
        setenv("CUDA_HOME", "toolkit", 1);
        setenv("VIRTUAL_ENV", "env", 1);
        _exit(!getcwd(root, sizeof root) || !write_findings());
    }
    assert_int_equal(test_wait(child), 0);

    char *found = test_file_content("found", NULL);
    assert_that(strncmp(found, wanted, strlen(wanted)) == 0, "wanted %s, found %s", wanted, found);
    free(found);
}

TEST(both_layouts_of_wheels_are_found_with_their_headers)
{
    check_search(0, "NVRTC is missing: there is no libnvrtc.so.13 or .12");

    rig_write(WHEELS "cuda_nvrtc/lib/libnvrtc.so.12", "12");
    rig_write(WHEELS "cuda_runtime/include/cuda_fp16.h", "");
    rig_write(WHEELS "cuda_cccl/include/cub/version.cuh", "");
    check_search(0, WHEELS "cuda_nvrtc/lib/libnvrtc.so.12 " WHEELS "cuda_runtime/include " WHEELS
                           "cuda_cccl/include");

    rig_write(WHEELS "cu13/lib/libnvrtc.so.13", "13");
    rig_write(WHEELS "cu13/include/cuda_fp16.h", "");
    rig_write(WHEELS "cu13/include/cccl/cub/version.cuh", "");
    check_search(0, WHEELS "cu13/lib/libnvrtc.so.13 " WHEELS "cu13/include " WHEELS
                           "cu13/include/cccl");
}

TEST(a_cuda_12_driver_gets_nvrtc_12)
{
    rig_write("toolkit/lib64/libnvrtc.so.13", "13");
    check_search(12080, "NVRTC is missing: there is no libnvrtc.so.12, which this driver needs");

    rig_write(WHEELS "cuda_nvrtc/lib/libnvrtc.so.12", "12");
    check_search(12080, WHEELS "cuda_nvrtc/lib/libnvrtc.so.12");
    check_search(13000, "toolkit/lib64/libnvrtc.so.13");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(both_layouts_of_wheels_are_found_with_their_headers),
        rig_test(a_cuda_12_driver_gets_nvrtc_12),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
