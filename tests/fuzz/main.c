/* libFuzzer's entry points. $FUZZ_TARGET names the target, and $FUZZ_FOLDER is a folder for its
 * files, with a folder `corpus` inside. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "fuzz.h"

int LLVMFuzzerInitialize(const int *count, char **const *arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void *, size_t),
                                              void (*)(const volatile void *));
int __real_stat(const char *path, struct stat *facts);
int __wrap_stat(const char *path, struct stat *facts);

static const struct target {
    const char *name;
    fuzz_target *run;
    void (*seed)(void);
    size_t (*mutate)(uint8_t *data, size_t size, size_t capacity, uint64_t seed);
} targets[] = {
    {"binary", .run = fuzz_binary},
    {"circuit", .run = fuzz_circuit},
    {"entry", .run = fuzz_entry, .seed = fuzz_seed_entries},
    {"npy", .run = fuzz_npy, .seed = fuzz_seed_npy},
    {"source", .run = fuzz_source},
    {"weights", .run = fuzz_weights},
    {"xgcf", .run = fuzz_xgcf, .seed = fuzz_seed_xgcf},
#ifdef WS_HAVE_VULKAN
    {"spirv", .run = fuzz_spirv, .mutate = fuzz_mutate_spirv},
#endif
#ifdef WS_HAVE_WEBGPU
    {"wgsl", .run = fuzz_wgsl, .mutate = fuzz_mutate_wgsl},
#endif
};

static const struct target *chosen;
static const char *folder;
static bool is_running;
static _Thread_local size_t bytes_allocated;

void fuzz_fail(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: not true: %s\nThe last error: %s\n", file, line, condition,
            ws_last_error());
    abort();
}

bool fuzz_judge(ws_status status)
{
    fuzz_check(status != WS_NO_MEMORY);
    fuzz_check(status == WS_OK || *ws_last_error());
    return status == WS_OK;
}

static void on_allocate(const volatile void *memory, size_t size)
{
    (void)memory;
    bytes_allocated += size;
}

static void on_free(const volatile void *memory)
{
    (void)memory;
}

size_t fuzz_bytes_allocated(void)
{
    return bytes_allocated;
}

/* An input can name any header, and the readers look at a file before they open it. */
int __wrap_stat(const char *path, struct stat *facts)
{
    if (!is_running || (ws_starts_with(path, folder) && !strstr(path + strlen(folder), "..")))
        return __real_stat(path, facts);
    errno = ENOENT;
    return -1;
}

void fuzz_path(char path[PATH_MAX], const char *name)
{
    fuzz_check(snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX);
}

/* A file system may flush a file that is truncated and written again, so this makes a new one. */
void fuzz_write_file(const char *path, const void *data, size_t size)
{
    remove(path);
    FILE *file = fopen(path, "wb");
    fuzz_check(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

void fuzz_add_seed(const void *data, size_t size)
{
    static int count;
    char name[32], path[PATH_MAX];
    snprintf(name, sizeof name, "corpus/seed-%d", count++);
    fuzz_path(path, name);
    fuzz_write_file(path, data, size);
}

int LLVMFuzzerInitialize(const int *count, char **const *arguments)
{
    (void)count, (void)arguments;
    const char *name = getenv("FUZZ_TARGET");
    for (size_t index = 0; name && index < WS_COUNT_OF(targets); index++)
        if (strcmp(name, targets[index].name) == 0)
            chosen = &targets[index];
    folder = getenv("FUZZ_FOLDER");
    if (!chosen || !folder) {
        fputs("Set FUZZ_FOLDER, and FUZZ_TARGET to a target of this build, as scripts/fuzz does.\n",
              stderr);
        exit(2);
    }

    umask(S_IRWXG | S_IRWXO);
    fuzz_check(__sanitizer_install_malloc_and_free_hooks(on_allocate, on_free));
    if (chosen->seed)
        chosen->seed();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *copy = ws_allocate(size + 1, 1);
    fuzz_check(copy);
    is_running = true;
    chosen->run(memcpy(copy, data, size), size);
    is_running = false;
    ws_free(copy);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    return chosen->mutate ? chosen->mutate(data, size, capacity, seed)
                          : LLVMFuzzerMutate(data, size, capacity);
}
