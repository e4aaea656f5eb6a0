#include "backend/cuda/module.h"

#include <string.h>

#include "backend/cuda/image.h"
#include "base/hash.h"

enum { LOG_BYTES = 8192, PORTABLE_CLUSTER_BLOCKS = 8 };

typedef struct cuda_module {
    CUmodule handle;
    ws_map parameter_spans;
    bool has_variables;
} cuda_module;

static ws_status explain_refusal(const ws_cuda_device *device, const ws_cuda_image *image,
                                 CUresult result, const char *log)
{
    ws_status status = ws_cuda_check(result, "cuModuleLoadDataEx");
    bool too_new =
        result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION || strstr(log, "Unsupported .version");
    if (too_new && image->kind == WS_CUDA_IMAGE_PTX)
        return ws_fail(WS_UNSUPPORTED,
                       "the PTX is version %u.%u, which is too new for this driver, of CUDA %d.%d; "
                       "update the driver, or load a cubin\n%s",
                       image->ptx_major, image->ptx_minor, ws_cuda.major, ws_cuda.minor, log);
    if (result == CUDA_ERROR_NO_BINARY_FOR_GPU || too_new)
        return ws_fail(WS_UNSUPPORTED,
                       "the binary has no code that %s (%s, driver of CUDA %d.%d) can run%s%s",
                       device->info.model, device->info.target, ws_cuda.major, ws_cuda.minor,
                       *log ? "\n" : "", log);
    return ws_fail(status, "%s%s%s", ws_last_error(), *log ? "\n" : "", log);
}

static ws_status load_checked(ws_cuda_device *device, const char *bytes, size_t size,
                              cuda_module *module)
{
    ws_cuda_image image;
    WS_TRY(ws_cuda_image_check(bytes, size, &image));
    if (image.kind == WS_CUDA_IMAGE_CUBIN)
        WS_TRY(ws_cuda_cubin_parameters(bytes, size, &module->parameter_spans));
    module->has_variables = ws_cuda_image_has_variables(bytes, size, image.kind);

    char log[LOG_BYTES] = "";
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)(uintptr_t)(sizeof log - 1)};

    ws_cuda_scope scope;
    WS_TRY(ws_cuda_enter(device, &scope));
    ws_cuda_range_begin("warmstart: load module");
    CUresult result =
        ws_cuda.ModuleLoadDataEx(&module->handle, bytes, WS_COUNT_OF(options), options, values);
    ws_cuda_range_end();
    return ws_cuda_leave(
        &scope, result == CUDA_SUCCESS ? WS_OK : explain_refusal(device, &image, result, log));
}

ws_status ws_cuda_load_module(void *device, const void *image, size_t size, void **module)
{
    /* The copy is aligned, and ends in the NUL that PTX needs. */
    ws_text copy = {0};
    cuda_module *self = ws_allocate(1, sizeof *self);
    ws_status status = self ? ws_text_append(&copy, image, size) : WS_NO_MEMORY;
    if (status == WS_OK)
        status = load_checked(device, copy.items, size, self);
    ws_text_free(&copy);

    if (status == WS_OK) {
        *module = self;
    } else if (self) {
        ws_map_free(&self->parameter_spans);
        ws_free(self);
    }
    return status;
}

void ws_cuda_unload_module(void *device, void *module)
{
    cuda_module *self = module;
    ws_cuda_discard(device, WS_CUDA_LITTER_MODULE, self->handle);
    ws_map_free(&self->parameter_spans);
    ws_free(self);
}

ws_status ws_cuda_find_global(void *device, void *module, const char *name, void **address,
                              size_t *size)
{
    const cuda_module *self = module;
    CUdeviceptr found = 0;
    ws_cuda_scope scope;
    WS_TRY(ws_cuda_enter(device, &scope));
    ws_status status = WS_CUDA(ModuleGetGlobal, &found, size, self->handle, name);
    if (status == WS_NOT_FOUND)
        ws_set_error("the module has no global \"%s\"", name);
    *address = (void *)(uintptr_t)found;
    return ws_cuda_leave(&scope, status);
}

/* The driver shows where the parameters end only by refusing the next index, which debuggers report
 * as an error. Where `span` is known, that call is spared. */
static ws_status read_parameters(ws_cuda_function *function, uint64_t span)
{
    function->facts.arg_count = WS_ARGS_UNKNOWN;
    if (!ws_cuda.FuncGetParamInfo)
        return WS_OK;

    for (size_t offset = 0, size = 0; offset + size != span;) {
        CUresult result =
            ws_cuda.FuncGetParamInfo(function->handle, function->arg_sizes.count, &offset, &size);
        if (result == CUDA_ERROR_INVALID_VALUE)
            break;
        WS_TRY(ws_cuda_check(result, "cuFuncGetParamInfo"));
        WS_TRY(ws_array_push(&function->arg_sizes, size));
    }
    function->facts.arg_count = function->arg_sizes.count;
    function->facts.arg_sizes = function->arg_sizes.items;
    return WS_OK;
}

static ws_status read_facts(ws_cuda_function *function, uint64_t span)
{
    CUfunction handle = function->handle;
    if (ws_cuda.FuncLoad)
        WS_TRY(WS_CUDA(FuncLoad, handle));

    int fixed, dynamic, threads, registers;
    WS_TRY(WS_CUDA(FuncGetAttribute, &fixed, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, handle));
    WS_TRY(WS_CUDA(FuncGetAttribute, &dynamic, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                   handle));
    WS_TRY(WS_CUDA(FuncGetAttribute, &threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, handle));
    WS_TRY(WS_CUDA(FuncGetAttribute, &registers, CU_FUNC_ATTRIBUTE_NUM_REGS, handle));

    atomic_init(&function->dynamic_shared_limit, (size_t)dynamic);
    function->facts = (ws_function_facts){.static_shared_bytes = (size_t)fixed,
                                          .max_block_threads = (uint32_t)threads,
                                          .registers = (uint32_t)registers,
                                          .native = handle};
    return read_parameters(function, span);
}

static ws_status adopt_function(CUfunction handle, uint64_t span, void **function)
{
    ws_cuda_function *self = ws_allocate(1, sizeof *self);
    if (!self)
        return WS_NO_MEMORY;

    self->handle = handle;
    ws_status status = read_facts(self, span);
    if (status == WS_OK)
        *function = self;
    else
        ws_cuda_destroy_function(NULL, self);
    return status;
}

ws_status ws_cuda_find_function(void *device, void *module, const char *symbol, void **function)
{
    const cuda_module *self = module;
    uint64_t span = ws_map_get(&self->parameter_spans, ws_hash(symbol, strlen(symbol)));
    CUfunction handle = NULL;

    ws_cuda_scope scope;
    WS_TRY(ws_cuda_enter(device, &scope));
    ws_status status = WS_CUDA(ModuleGetFunction, &handle, self->handle, symbol);
    if (status == WS_NOT_FOUND)
        ws_set_error("the module has no kernel \"%s\"", symbol);
    if (status == WS_OK)
        status = adopt_function(handle, span, function);
    if (status == WS_OK)
        ((ws_cuda_function *)*function)->facts.is_self_contained = !self->has_variables;
    return ws_cuda_leave(&scope, status);
}

ws_status ws_cuda_wrap_function(void *device, void *native, void **function)
{
    ws_cuda_scope scope;
    WS_TRY(ws_cuda_enter(device, &scope));
    return ws_cuda_leave(&scope, adopt_function(native, WS_MAP_ABSENT, function));
}

void ws_cuda_describe_function(const void *function, ws_function_facts *facts)
{
    *facts = ((const ws_cuda_function *)function)->facts;
}

void ws_cuda_destroy_function(void *device, void *function)
{
    (void)device;
    ws_cuda_function *self = function;
    ws_array_free(&self->arg_sizes);
    ws_free(self);
}

/* Threads that race here all set the same values. */
ws_status ws_cuda_opt_in(const ws_cuda_device *device, ws_cuda_function *function,
                         size_t shared_bytes, ws_dim3 cluster)
{
    if (shared_bytes > atomic_load(&function->dynamic_shared_limit)) {
        size_t most = device->info.max_shared_bytes - function->facts.static_shared_bytes;
        WS_TRY(WS_CUDA(FuncSetAttribute, function->handle,
                       CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)most));
        atomic_store(&function->dynamic_shared_limit, most);
    }

    if ((uint64_t)cluster.x * cluster.y * cluster.z > PORTABLE_CLUSTER_BLOCKS &&
        !atomic_load(&function->large_clusters)) {
        WS_TRY(WS_CUDA(FuncSetAttribute, function->handle,
                       CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1));
        atomic_store(&function->large_clusters, true);
    }
    return WS_OK;
}

ws_status ws_cuda_resident_blocks(void *device, const void *function, uint32_t block_threads,
                                  size_t shared_bytes, uint32_t *blocks)
{
    const ws_cuda_device *owner = device;
    ws_cuda_function *self = (ws_cuda_function *)function;
    *blocks = 0;
    if (block_threads > self->facts.max_block_threads ||
        shared_bytes > owner->info.max_shared_bytes - self->facts.static_shared_bytes)
        return WS_OK;

    int each = 0;
    ws_cuda_scope scope;
    WS_TRY(ws_cuda_enter(owner, &scope));
    ws_status status = ws_cuda_opt_in(owner, self, shared_bytes, (ws_dim3){0});
    if (status == WS_OK)
        status = WS_CUDA(OccupancyMaxActiveBlocksPerMultiprocessor, &each, self->handle,
                         (int)block_threads, shared_bytes);
    *blocks = (uint32_t)each * owner->info.units;
    return ws_cuda_leave(&scope, status);
}
