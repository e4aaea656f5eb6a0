#include "backend/webgpu/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend/companion.h"
#include "backend/webgpu/image.h"
#include "base/build_id.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/memory.h"

#define FOLDER "warmstart-webgpu"

enum { CHANNELS = 3, LOG_BYTES_SHOWN = 2000 };

static char compiler_path[PATH_MAX];
static char library_path[PATH_MAX];
static ws_key builds;

/* Makes the path absolute, because the program may change its folder before the compiler runs. */
static ws_status locate(char found[PATH_MAX], const char *folder, const char *name)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path &&
        realpath(path, found))
        return WS_OK;
    return ws_fail(WS_UNAVAILABLE, "there is no %s in %s", name, folder);
}

ws_status ws_wgpu_find_files(void)
{
    char beside[PATH_MAX];
    const char *folder = getenv("WARMSTART_WEBGPU_DIR");
    if (!folder || !*folder)
        folder = ws_find_companion(FOLDER, beside) ? beside : NULL;
    if (!folder)
        return ws_fail(
            WS_UNAVAILABLE,
            "there is no folder " FOLDER
            " beside warmstart's library or on the library path; name it in WARMSTART_WEBGPU_DIR");

    WS_TRY(locate(compiler_path, folder, "warmstart-wgsl"));
    const char *chosen = getenv("WARMSTART_WGPU_LIBRARY");
    if (!chosen || !*chosen)
        WS_TRY(locate(library_path, folder, WS_WGPU_LIBRARY));
    else if (!realpath(chosen, library_path))
        return ws_fail(WS_UNAVAILABLE, "WARMSTART_WGPU_LIBRARY names %s: %s", chosen,
                       strerror(errno));

    WS_TRY(ws_wgpu_load(library_path));
    ws_key_add(&builds, &ws_wgpu.version, sizeof ws_wgpu.version);
    return ws_key_add_build_id(&builds, compiler_path);
}

void ws_wgpu_identify_files(ws_key *key)
{
    ws_key_add(key, &builds, sizeof builds);
}

/* A file with no name, whose descriptor is none of the standard three; or -1. */
static int open_channel(void)
{
#ifdef __linux__
    int first = memfd_create("warmstart-wgsl", MFD_CLOEXEC);
#else
    char path[] = "/tmp/warmstart-XXXXXX";
    int first = mkstemp(path);
    if (first >= 0)
        unlink(path);
#endif
    if (first < 0)
        return -1;

    int moved = fcntl(first, F_DUPFD_CLOEXEC, CHANNELS);
    close(first);
    return moved;
}

static ws_status read_channel(int channel, ws_text *content)
{
    char block[BUFSIZ];
    for (;;) {
        ssize_t size = pread(channel, block, sizeof block, (off_t)content->count);
        if (size < 0)
            return ws_fail_errno(errno, "cannot read from the WGSL compiler");
        WS_TRY(ws_text_append(content, block, (size_t)size));
        if (!size)
            return WS_OK;
    }
}

static ws_status run(const char **words, const int channels[CHANNELS], int *outcome)
{
    extern char **environ; /* NOLINT(readability-redundant-declaration): not on macOS. */
    pid_t child;
    posix_spawn_file_actions_t files;
    int error = posix_spawn_file_actions_init(&files);
    for (int index = 0; index < CHANNELS && !error; index++)
        error = posix_spawn_file_actions_adddup2(&files, channels[index], index);
    if (!error)
        error = posix_spawn(&child, words[0], &files, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&files);
    if (error)
        return ws_fail(error == ENOMEM ? WS_NO_MEMORY : WS_UNAVAILABLE,
                       "cannot run the WGSL compiler %s: %s", words[0], strerror(error));

    /* A program that ignores SIGCHLD, or reaps every child itself, gets no outcome. */
    while (waitpid(child, outcome, 0) < 0 && errno == EINTR)
        continue;
    return WS_OK;
}

/* Cuts a log down to the place and the text of its panic, if it has one. */
static const char *gist_of(char *log)
{
    char *panic = strstr(log, "panicked at");
    char *text = panic ? strchr(panic, '\n') : NULL;
    char *end = text ? text + 1 + strcspn(text + 1, "\n") : log + strlen(log);
    while (end > log && end[-1] == '\n')
        end--;
    *end = '\0';
    return panic ? panic : log;
}

static ws_status fail_crash(const char *name, int log_channel, int outcome)
{
    int number = WIFSIGNALED(outcome) ? WTERMSIG(outcome) : 0;
    const char *cause = number == SIGSEGV || number == SIGBUS
                            ? "it crashed, as it does on WGSL that nests too deeply"
                            : "it stopped";

    ws_text log = {0};
    ws_status status = read_channel(log_channel, &log);
    if (status == WS_OK) {
        const char *gist = log.items ? gist_of(log.items) : "";
        status = ws_fail(WS_COMPILE_ERROR, "the WGSL compiler cannot finish %s: %s%s%.*s", name,
                         cause, *gist ? ": " : "", LOG_BYTES_SHOWN, gist);
    }
    ws_text_free(&log);
    return status;
}

static ws_status converse(const char **words, const ws_kernel_source *source,
                          const int channels[CHANNELS], ws_text *image)
{
    int outcome = 0;
    WS_TRY(ws_file_write_all(channels[STDIN_FILENO], "the WGSL compiler's input", source->code,
                             source->code_size));
    lseek(channels[STDIN_FILENO], 0, SEEK_SET);
    WS_TRY(run(words, channels, &outcome));
    WS_TRY(read_channel(channels[STDOUT_FILENO], image));

    const char *text = ws_wgpu_image_text(image);
    if (!text)
        return fail_crash(source->name, channels[STDERR_FILENO], outcome);
    ws_status status = ((const ws_wgsl_image *)(void *)image->items)->status;
    return status == WS_OK ? WS_OK : ws_fail(status, "%s", text);
}

ws_status ws_wgpu_compile(const ws_wgpu_adapter *adapter, const ws_kernel_source *source,
                          ws_text *image)
{
    const char *fixed[] = {compiler_path, library_path, adapter->model, source->name,
                           source->entry};
    const char **words = ws_allocate(WS_COUNT_OF(fixed) + source->define_count + 1, sizeof *words);
    if (!words)
        return WS_NO_MEMORY;
    memcpy((void *)words, fixed, sizeof fixed);
    for (size_t index = 0; index < source->define_count; index++)
        words[WS_COUNT_OF(fixed) + index] = source->defines[index];

    int channels[CHANNELS];
    int opened = 0;
    while (opened < CHANNELS && (channels[opened] = open_channel()) >= 0)
        opened++;

    ws_status status = opened == CHANNELS
                           ? converse(words, source, channels, image)
                           : ws_fail_errno(errno, "cannot create a file for the WGSL compiler");
    while (opened)
        close(channels[--opened]);
    ws_free((void *)words);
    return status;
}
