/* CUDA C on the CPU rests on ELF and on GNU's linker options. Other systems get this instead, so no
 * module or function ever exists there. */
#include "backend/cpu/cpu.h"
#include "backend/cpu/cuda_c/cuda_c.h"

static ws_status refuse(void)
{
    return ws_fail(WS_UNAVAILABLE, "CUDA C runs on the CPU only under Linux");
}

static ws_status identify(ws_key *identity)
{
    (void)identity;
    return refuse();
}

static ws_status compile(const ws_compile_request *request, ws_compile_result *result)
{
    (void)request, (void)result;
    return refuse();
}

const ws_compiler ws_cuda_c_compiler = {.name = "the host's C++ compiler",
                                        .identify = identify,
                                        .name_only_target = ws_cpu_name_target,
                                        .compile = compile};

bool ws_cuda_c_uses_avx2(void)
{
    return false;
}

ws_status ws_cuda_c_load(const void *image, size_t size, ws_cuda_c_module **module)
{
    (void)image, (void)size;
    *module = NULL;
    return refuse();
}

void ws_cuda_c_unload(ws_cuda_c_module *module)
{
    (void)module;
}

ws_status ws_cuda_c_find_function(ws_cuda_c_module *module, const char *symbol,
                                  const ws_cuda_c_function **function)
{
    (void)module, (void)symbol, (void)function;
    return refuse();
}

ws_status ws_cuda_c_find_global(ws_cuda_c_module *module, const char *name, void **address,
                                size_t *size)
{
    (void)module, (void)name, (void)address, (void)size;
    return refuse();
}

void ws_cuda_c_describe(const ws_cuda_c_function *function, ws_function_facts *facts)
{
    (void)function;
    *facts = (ws_function_facts){0};
}

ws_status ws_cuda_c_run_block(const ws_cuda_c_function *function, const ws_block *block,
                              void *const *args)
{
    (void)function, (void)block, (void)args;
    return refuse();
}
