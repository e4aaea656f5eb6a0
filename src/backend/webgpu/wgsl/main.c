/* warmstart-wgsl LIBRARY ADAPTER NAME ENTRY [DEFINE...]
 *
 * Reads WGSL on standard input, and answers with an image (see image.h) on standard output. Only
 * the library runs it. It is a process of its own because some WGSL makes naga panic, overflow its
 * stack or never finish, and none of that can be caught. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "backend/webgpu/wgsl/compiler.h"
#include "base/file.h"
#include "base/thread.h"

enum { LIBRARY = 1, ADAPTER, NAME, ENTRY, DEFINES };
enum { MOST_SECONDS = 120, MOST_GIB = 2, WATCH_NANOSECONDS = 20000000 };

#ifdef __APPLE__
enum { RESIDENT_UNIT = 1 };
#else
enum { RESIDENT_UNIT = 1024 };
#endif

static char **words;
static wgsl_compiler state;

/* Ends a compile that runs away, or that nobody waits for any more. */
static void *watch(void *unused)
{
    /* The peak starts at the parent's. */
    struct rusage first, now;
    pid_t parent = getppid();
    getrusage(RUSAGE_SELF, &first);
    do {
        ws_thread_sleep(WATCH_NANOSECONDS);
        getrusage(RUSAGE_SELF, &now);
    } while (getppid() == parent && now.ru_utime.tv_sec < MOST_SECONDS &&
             now.ru_maxrss - first.ru_maxrss < ((long)MOST_GIB << 30) / RESIDENT_UNIT);

    fprintf(stderr, "it needs more than %d s or %d GiB to compile\n", MOST_SECONDS, MOST_GIB);
    _exit(EXIT_FAILURE);
    return unused;
}

static ws_status open_gpu(ws_wgpu_gpu *gpu)
{
    const ws_wgpu_adapter *adapters;
    uint32_t count;
    WS_TRY(ws_wgpu_load(words[LIBRARY]));
    WS_TRY(ws_wgpu_find_adapters(&adapters, &count));

    for (uint32_t index = 0; index < count; index++)
        if (strcmp(adapters[index].model, words[ADAPTER]) == 0)
            return ws_wgpu_open(&adapters[index], gpu);
    return ws_fail(WS_UNAVAILABLE, "the WGSL compiler cannot see %s", words[ADAPTER]);
}

static ws_status read_source(ws_text *source)
{
    char block[BUFSIZ];
    size_t size;
    do {
        size = fread(block, 1, sizeof block, stdin);
        WS_TRY(ws_text_append(source, block, size));
    } while (size);
    return wgsl_check_encoding(words[NAME], source->items, source->count);
}

/* Leaves the finished text in the draft. */
static ws_status compile(void *context)
{
    wgsl_compiler *compiler = context;
    WS_TRY(read_source(&compiler->draft));
    WS_TRY(open_gpu(&compiler->gpu));
    WS_TRY(wgsl_run_steps(compiler, words + DEFINES));

    ws_wgpu_pipeline pipeline;
    ws_status status = ws_wgpu_pipeline_create(&compiler->gpu, &compiler->image,
                                               compiler->draft.items, words[ENTRY], &pipeline);
    /* wgpu takes any unexpected failure of the driver's for the loss of the device. */
    if (status == WS_DEVICE_ERROR && atomic_load(&compiler->gpu.is_lost))
        return ws_fail(WS_COMPILE_ERROR, "%s: naga accepts it, but the driver cannot compile it",
                       words[NAME]);
    if (status == WS_DEVICE_ERROR)
        return ws_fail(WS_COMPILE_ERROR, "%s: %s", words[NAME], ws_last_error());
    return status;
}

static ws_status answer(wgsl_compiler *compiler, int descriptor, ws_status status)
{
    ws_wgsl_image *image = &compiler->image;
    const char *text = status == WS_OK ? compiler->draft.items : ws_last_error();
    image->version = WS_WGSL_IMAGE_VERSION;
    image->status = status;

    const char *name = "the answer";
    WS_TRY(ws_file_write_all(descriptor, name, image, sizeof *image));
    WS_TRY(ws_file_write_all(descriptor, name, compiler->fields.items,
                             image->field_count * sizeof(ws_scalar_field)));
    return ws_file_write_all(descriptor, name, text, strlen(text) + 1);
}

int main(int count, char **arguments)
{
    if (count < DEFINES) {
        fputs("This is a part of warmstart's WebGPU back end. Use `warmstart kernel`.\n", stderr);
        return 2;
    }

    /* Whatever a driver prints goes to the log, and a crash leaves no core file. */
    words = arguments;
    state.name = words[NAME];
    state.entry = words[ENTRY];
    int output = dup(STDOUT_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});

    ws_status status = ws_thread_start(watch, NULL);
    if (status == WS_OK)
        status = ws_wgpu_call_on_stack(WS_WGSL_STACK_BYTES, compile, &state);

    /* The system frees everything sooner than the driver would. */
    _exit(answer(&state, output, status) == WS_OK ? EXIT_SUCCESS : EXIT_FAILURE);
}
