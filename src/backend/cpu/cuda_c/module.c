/* Loading a compiled module, and finding what is in it. */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backend/cpu/cuda_c/image.h"
#include "backend/cpu/cuda_c/sanitizer.h"
#include "backend/cpu/cuda_c/scheduler.h"
#include "base/file.h"

struct ws_cuda_c_function {
    const ws_compiled_kernel *kernel;
    size_t static_shared_bytes;
    bool has_variables;
};

struct ws_cuda_c_module {
    void *library;
    char *base;
    int descriptor; /* Or -1. */
    ws_image_facts facts;
    ws_cuda_c_function function;
};

/* dlopen takes two files with one path for the same library, and descriptors are reused. So the
 * path also spells the file's inode number, one bit to each "/" or "/.". It names the process by
 * number, so that a debugger can open it too. */
static ws_status name_descriptor(int descriptor, ws_text *path)
{
    char process[32] = "";
    struct stat facts;
    if (readlink("/proc/self", process, sizeof process - 1) < 0)
        return ws_fail(WS_UNAVAILABLE, "loading a kernel on the CPU needs /proc: %s",
                       strerror(errno));
    if (fstat(descriptor, &facts) != 0)
        return ws_fail_errno(errno, "cannot look at a kernel's file in memory");

    ws_text_print(path, "/proc/%s/fd", process);
    for (ino_t bits = facts.st_ino; bits; bits >>= 1)
        ws_text_print(path, "%s", bits & 1 ? "/." : "/");
    return ws_text_print(path, "/%d", descriptor);
}

static ws_status open_library(ws_cuda_c_module *module, const void *image)
{
    module->descriptor = memfd_create("warmstart-kernel", MFD_CLOEXEC);
    if (module->descriptor < 0)
        return ws_fail_errno(errno, "cannot create a file in memory for a kernel");
    WS_TRY(ws_file_write_all(module->descriptor, "a kernel to memory", image,
                             module->facts.object_bytes));

    ws_text path = {0};
    ws_status status = name_descriptor(module->descriptor, &path);
    if (status == WS_OK) {
        module->library = dlopen(path.items, RTLD_NOW | RTLD_LOCAL);
        if (!module->library)
            status = ws_fail(WS_BAD_INPUT, "cannot load a compiled kernel: %s", dlerror());
    }
    ws_text_free(&path);

    /* Descriptors are scarce, but a sanitizer's report reads the file for names and lines. */
    if (!WS_ADDRESS_SANITIZER) {
        close(module->descriptor);
        module->descriptor = -1;
    }
    return status;
}

static ws_status load(ws_cuda_c_module *module, const void *image, size_t size)
{
    WS_TRY(ws_image_read(image, size, &module->facts));
    WS_TRY(open_library(module, image));

    Dl_info place;
    module->function.kernel = dlsym(module->library, "warmstart_kernel");
    if (!module->function.kernel || !dladdr(module->function.kernel, &place))
        return ws_fail(WS_BAD_INPUT, "a compiled module holds no kernel");

    module->base = place.dli_fbase;
    module->function.static_shared_bytes = module->facts.static_shared_bytes;
    module->function.has_variables = module->facts.has_own_variables;
    return WS_OK;
}

ws_status ws_cuda_c_load(const void *image, size_t size, ws_cuda_c_module **module)
{
    *module = ws_allocate(1, sizeof **module);
    if (!*module)
        return WS_NO_MEMORY;

    (*module)->descriptor = -1;
    ws_status status = load(*module, image, size);
    if (status != WS_OK) {
        ws_cuda_c_unload(*module);
        *module = NULL;
    }
    return status;
}

void ws_cuda_c_unload(ws_cuda_c_module *module)
{
    if (!module)
        return;

    if (module->library)
        dlclose(module->library);
    if (module->descriptor >= 0)
        close(module->descriptor);
    ws_image_facts_free(&module->facts);
    ws_free(module);
}

ws_status ws_cuda_c_find_function(ws_cuda_c_module *module, const char *symbol,
                                  const ws_cuda_c_function **function)
{
    if (strcmp(symbol, module->function.kernel->name) != 0)
        return ws_fail(WS_NOT_FOUND, "no kernel `%s` in a module compiled for `%s`", symbol,
                       module->function.kernel->name);

    *function = &module->function;
    return WS_OK;
}

/* Whether `symbol` is `name` as it stands, or mangled: _ZL1x is a static x, and _ZN1a1xE a::x. */
static bool spells(const char *symbol, const char *name)
{
    if (strcmp(symbol, name) == 0)
        return true;
    if (strncmp(symbol, "_Z", 2) != 0)
        return false;

    bool nested = symbol[2] == 'N';
    symbol += nested ? 3 : 2;
    for (;;) {
        size_t length = strcspn(name, ":");
        char digits[24];
        size_t digit_count = (size_t)snprintf(digits, sizeof digits, "%zu", length);
        symbol += *symbol == 'L';
        if (strncmp(symbol, digits, digit_count) != 0 ||
            strncmp(symbol + digit_count, name, length) != 0)
            return false;

        symbol += digit_count + length;
        name += length;
        if (strncmp(name, "::", 2) != 0)
            return !*name && strcmp(symbol, nested ? "E" : "") == 0;
        name += 2;
    }
}

ws_status ws_cuda_c_find_global(ws_cuda_c_module *module, const char *name, void **address,
                                size_t *size)
{
    for (size_t index = 0; index < module->facts.variables.count; index++) {
        const ws_image_variable *variable = &module->facts.variables.items[index];
        if (!spells(module->facts.names.items + variable->name, name))
            continue;

        /* A const variable is in read-only pages, where a write by the host would crash. */
        char *start = module->base + variable->address;
        size_t into_page = (uintptr_t)start % (size_t)sysconf(_SC_PAGESIZE);
        if (mprotect(start - into_page, into_page + variable->size, PROT_READ | PROT_WRITE) != 0)
            return ws_fail_errno(errno, "cannot make the variable `%s` writable", name);

        *address = start;
        *size = variable->size;
        return WS_OK;
    }
    return ws_fail(WS_NOT_FOUND, "no __device__ or __constant__ variable `%s` beside kernel %s",
                   name, module->function.kernel->name);
}

void ws_cuda_c_describe(const ws_cuda_c_function *function, ws_function_facts *facts)
{
    *facts = (ws_function_facts){.arg_count = function->kernel->arg_count,
                                 .arg_sizes = function->kernel->arg_sizes,
                                 .static_shared_bytes = function->static_shared_bytes,
                                 .max_block_threads = WS_CUDA_C_MAX_BLOCK_THREADS,
                                 .is_self_contained = !function->has_variables};
}

ws_status ws_cuda_c_run_block(const ws_cuda_c_function *function, const ws_block *block,
                              void *const *args)
{
    uint64_t plane = (uint64_t)block->size.x * block->size.y;
    uint64_t threads = plane > WS_CUDA_C_MAX_BLOCK_THREADS ? plane : plane * block->size.z;
    if (threads == 0 || threads > WS_CUDA_C_MAX_BLOCK_THREADS ||
        block->shared_bytes > WS_CUDA_C_MAX_SHARED_BYTES)
        return ws_fail(WS_INVALID,
                       "cannot run a block of %u x %u x %u threads with %zu bytes of shared memory",
                       block->size.x, block->size.y, block->size.z, block->shared_bytes);
    return ws_schedule_block(function->kernel, block, args);
}
