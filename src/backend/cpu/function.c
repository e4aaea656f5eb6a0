/* The CPU's two kinds of kernel: a C function of the program's, and compiled CUDA C. */
#include <string.h>

#include "backend/cpu/cpu.h"
#include "backend/cpu/cuda_c/cuda_c.h"

enum { SHARED_ALIGNMENT = 64 };

typedef struct cpu_function {
    const ws_cuda_c_function *compiled; /* NULL for a C function. */
    ws_block_function plain;
    size_t arg_count;
    size_t arg_sizes[];
} cpu_function;

ws_status ws_cpu_load_module(void *device, const void *image, size_t size, void **module)
{
    (void)device;
    ws_cuda_c_module *loaded = NULL;
    ws_status status = ws_cuda_c_load(image, size, &loaded);
    *module = loaded;
    return status;
}

void ws_cpu_unload_module(void *device, void *module)
{
    (void)device;
    ws_cuda_c_unload(module);
}

ws_status ws_cpu_find_global(void *device, void *module, const char *name, void **address,
                             size_t *size)
{
    (void)device;
    return ws_cuda_c_find_global(module, name, address, size);
}

ws_status ws_cpu_find_function(void *device, void *module, const char *symbol, void **function)
{
    (void)device;
    const ws_cuda_c_function *compiled;
    WS_TRY(ws_cuda_c_find_function(module, symbol, &compiled));

    cpu_function *self = ws_allocate(1, sizeof *self);
    if (!self)
        return WS_NO_MEMORY;
    self->compiled = compiled;
    *function = self;
    return WS_OK;
}

ws_status ws_cpu_make_function(void *device, const ws_function_source *source, void **function)
{
    (void)device;
    size_t count = source->arg_sizes ? source->arg_count : 0;
    if (count > UINT16_MAX)
        return ws_fail(WS_OVER_LIMIT, "a kernel cannot take %zu arguments", count);

    cpu_function *self = ws_allocate(1, sizeof *self + count * sizeof *self->arg_sizes);
    if (!self)
        return WS_NO_MEMORY;

    self->plain = source->function;
    self->arg_count = source->arg_sizes ? count : WS_ARGS_UNKNOWN;
    if (count)
        memcpy(self->arg_sizes, source->arg_sizes, count * sizeof *self->arg_sizes);
    *function = self;
    return WS_OK;
}

void ws_cpu_describe_function(const void *function, ws_function_facts *facts)
{
    const cpu_function *self = function;
    *facts = (ws_function_facts){.arg_count = self->arg_count,
                                 .arg_sizes = self->arg_sizes,
                                 .max_block_threads = WS_CUDA_C_MAX_BLOCK_THREADS,
                                 .is_self_contained = true};
    if (self->compiled)
        ws_cuda_c_describe(self->compiled, facts);
}

void ws_cpu_destroy_function(void *device, void *function)
{
    (void)device;
    ws_free(function);
}

static ws_status reserve(ws_cpu_scratch *scratch, size_t size)
{
    if (size <= scratch->size)
        return WS_OK;

    ws_free(scratch->memory);
    scratch->memory = ws_allocate_aligned(size, SHARED_ALIGNMENT);
    scratch->size = scratch->memory ? size : 0;
    return scratch->memory ? WS_OK : WS_NO_MEMORY;
}

static void step(ws_dim3 *index, ws_dim3 grid)
{
    if (++index->x < grid.x)
        return;
    index->x = 0;
    if (++index->y < grid.y)
        return;
    index->y = 0;
    index->z++;
}

ws_status ws_cpu_run_blocks(const ws_launch_command *launch, uint64_t first, uint64_t end,
                            ws_cpu_scratch *scratch)
{
    const cpu_function *self = launch->function;
    ws_dim3 grid = launch->grid;
    ws_block block = {.index = {(uint32_t)(first % grid.x), (uint32_t)(first / grid.x % grid.y),
                                (uint32_t)(first / grid.x / grid.y)},
                      .grid = grid,
                      .size = launch->block,
                      .shared_bytes = launch->shared_bytes};
    if (self->plain && block.shared_bytes) {
        WS_TRY(reserve(scratch, block.shared_bytes));
        block.shared = scratch->memory;
    }

    for (uint64_t at = first; at < end; at++, step(&block.index, grid)) {
        if (self->plain)
            self->plain(&block, launch->values);
        else
            WS_TRY(ws_cuda_c_run_block(self->compiled, &block, launch->values));
    }
    return WS_OK;
}
