#include "kernel/rig.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OPEN_FOLDERS = 8 };

ws_device *rig_device;
ws_device_info rig_info;
int rig_warnings;
char rig_last_warning[TEST_PATH_BYTES];

static ws_kernel_binary *binary;
static int (*group)(void);

static void on_log(void *context, ws_log_level level, const char *message)
{
    (void)context, (void)level;
    rig_warnings++;
    snprintf(rig_last_warning, sizeof rig_last_warning, "%s", message);
}

int rig_enter(void **state)
{
    (void)state;
    char path[TEST_PATH_BYTES];
    test_scratch_path(path, "case-XXXXXX");
    umask(S_IWGRP | S_IWOTH);
    rig_warnings = 0;
    ws_set_log(WS_LOG_WARNING, on_log, NULL);
    unsetenv("WARMSTART_CACHE_MAX_BYTES");
    unsetenv("WARMSTART_CACHE_READ_ONLY_DIRS");
    return !mkdtemp(path) || chdir(path) != 0 || setenv("WARMSTART_CACHE_DIR", "cache", 1) != 0;
}

int rig_leave(void **state)
{
    (void)state;
    ws_set_log(WS_LOG_WARNING, NULL, NULL);
    return chdir("..");
}

static int run_on_device(const char *name)
{
    rig_info = (ws_device_info){.struct_size = sizeof rig_info};
    if (ws_device_open(name, &rig_device) != WS_OK ||
        ws_device_get_info(rig_device, &rig_info) != WS_OK) {
        print_error("cannot open %s: %s\n", name, ws_last_error());
        return 1;
    }

    int failures = group();
    ws_kernel_binary_free(binary);
    binary = NULL;
    ws_device_release(rig_device);
    rig_device = NULL;
    return failures;
}

int rig_on_each_device(int (*run_group)(void))
{
    group = run_group;
    return test_each_device(run_on_device);
}

void rig_write(const char *path, const char *text)
{
    char folder[TEST_PATH_BYTES];
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        mkdir(folder, S_IRWXU);
    }
    test_write_file(path, text, strlen(text));
}

ws_kernel_source rig_source(const char *code)
{
    return (ws_kernel_source){.struct_size = sizeof(ws_kernel_source),
                              .code = code,
                              .entry = "put",
                              .target = rig_device ? NULL : "sm_90"};
}

ws_kernel_source rig_file_source(const char *path)
{
    ws_kernel_source source = rig_source(NULL);
    source.path = path;
    return source;
}

ws_kernel_cache *rig_cache(ws_kernel_cache_options options)
{
    options.struct_size = sizeof options;
    options.backend = rig_device ? 0 : WS_BACKEND_CUDA;
    ws_kernel_cache *cache;
    assert_ok(ws_kernel_cache_create(rig_device, &options, &cache));
    return cache;
}

ws_kernel_cache_stats rig_stats(ws_kernel_cache *cache)
{
    ws_kernel_cache_stats stats = {.struct_size = sizeof stats};
    assert_ok(ws_kernel_cache_get_stats(cache, &stats));
    return stats;
}

ws_store_stats rig_folder_stats(const char *path)
{
    ws_store *store;
    ws_store_stats stats = {.struct_size = sizeof stats};
    assert_ok(ws_store_open(&(ws_store_options){sizeof(ws_store_options), .path = path}, &store));
    assert_ok(ws_store_get_stats(store, &stats));
    ws_store_release(store);
    return stats;
}

int rig_run(ws_kernel *kernel)
{
    int value = -1;
    ws_buffer *out;
    ws_stream *stream;
    ws_buffer_options filled = {.struct_size = sizeof filled, .contents = &value};
    assert_ok(ws_buffer_create(ws_kernel_device(kernel), sizeof value, &filled, &out));
    assert_ok(ws_stream_create(ws_kernel_device(kernel), NULL, &stream));

    ws_arg arg = ws_arg_write(out);
    ws_launch launch = {
        .struct_size = sizeof launch, .grid = {.x = 1}, .args = &arg, .arg_count = 1};
    assert_ok(ws_stream_launch(stream, kernel, &launch));
    assert_ok(ws_stream_synchronize(stream));
    assert_ok(ws_buffer_read(out, 0, &value, sizeof value));
    ws_stream_release(stream);
    ws_buffer_release(out);
    return value;
}

ws_load_report rig_check_load(const char *file, int line, ws_kernel_cache *cache,
                              const ws_kernel_source *source, ws_origin origin, int value)
{
    ws_kernel *kernel;
    ws_load_report report = {.struct_size = sizeof report};
    if (ws_kernel_cache_load(cache, source, &report, &kernel) != WS_OK)
        test_fail(file, line, "the load failed: %s", ws_last_error());

    int written = rig_run(kernel);
    ws_kernel_release(kernel);
    if (report.origin != origin || written != value)
        test_fail(file, line, "wanted %d from origin %d, got %d from %d (%s); last warning: %s",
                  value, origin, written, report.origin, report.reason, rig_last_warning);
    return report;
}

const ws_kernel_binary *rig_binary(void)
{
    if (!binary) {
        ws_kernel_cache *cache =
            rig_cache((ws_kernel_cache_options){.flags = WS_KERNEL_CACHE_NO_DISK});
        ws_kernel_source source = rig_source(VALUE_KERNEL);
        assert_ok(ws_kernel_cache_build(cache, &source, NULL, &binary));
        ws_kernel_cache_release(cache);
    }
    return binary;
}

/* It asks for a target that none has, so it loads NVRTC but compiles nothing. */
void rig_need_nvrtc(void)
{
    ws_kernel_cache_options options = {.struct_size = sizeof options,
                                       .backend = WS_BACKEND_CUDA,
                                       .flags = WS_KERNEL_CACHE_NO_DISK};
    ws_kernel_source source = rig_source(VALUE_KERNEL);
    source.target = "sm_1";

    ws_kernel_cache *cache;
    ws_status status = ws_kernel_cache_create(NULL, &options, &cache);
    if (status == WS_OK)
        status = ws_kernel_cache_build(cache, &source, NULL, NULL);
    ws_kernel_cache_release(cache);
    if (status == WS_UNAVAILABLE)
        test_skip(ws_last_error());
}

void rig_need_gpu(void)
{
    if (!rig_device || rig_info.backend != WS_BACKEND_CUDA)
        test_skip("this needs a CUDA device");
}

static struct {
    const char *ending;
    char first[TEST_PATH_BYTES];
    size_t count;
} found;

static int note_file(const char *path, const struct stat *facts, int kind, struct FTW *walk)
{
    (void)facts, (void)walk;
    size_t length = strlen(path), ending = strlen(found.ending);
    if (kind == FTW_F && length >= ending && strcmp(path + length - ending, found.ending) == 0 &&
        !found.count++)
        snprintf(found.first, sizeof found.first, "%s", path);
    return 0;
}

size_t rig_count_files(const char *folder, const char *ending)
{
    found.ending = ending;
    found.count = 0;
    nftw(folder, note_file, OPEN_FOLDERS, FTW_PHYS);
    return found.count;
}

void rig_find_file(char path[TEST_PATH_BYTES], const char *folder, const char *ending)
{
    assert_that(rig_count_files(folder, ending), "%s has no %s file", folder, ending);
    memcpy(path, found.first, TEST_PATH_BYTES);
}
