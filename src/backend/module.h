/* The part of a back end's table that turns compiled code into functions to launch. `device`,
 * `module` and `function` are the back end's own objects. */
#ifndef WS_BACKEND_MODULE_H
#define WS_BACKEND_MODULE_H

#include <warmstart/kernel.h>

typedef struct ws_function_facts {
    size_t arg_count;        /* Or WS_ARGS_UNKNOWN. */
    const size_t *arg_sizes; /* Owned by the function. */
    size_t static_shared_bytes;
    uint32_t max_block_threads;
    uint32_t registers;
    void *native;
    bool is_self_contained; /* Known to reach no variable of a module. */
} ws_function_facts;

typedef struct ws_module_table {
    /* The image is not needed afterwards. */
    ws_status (*load_module)(void *device, const void *image, size_t size, void **module);

    /* No queued work uses the module any more, and its functions are destroyed. */
    void (*unload_module)(void *device, void *module);

    ws_status (*find_global)(void *device, void *module, const char *name, void **address,
                             size_t *size);

    /* Three ways to get a function that is ready to launch. The last two are optional. */
    ws_status (*find_function)(void *device, void *module, const char *symbol, void **function);
    ws_status (*wrap_function)(void *device, void *native, void **function);
    ws_status (*make_function)(void *device, const ws_function_source *source, void **function);

    void (*describe_function)(const void *function, ws_function_facts *facts);
    ws_status (*resident_blocks)(void *device, const void *function, uint32_t block_threads,
                                 size_t shared_bytes, uint32_t *blocks);
    void (*destroy_function)(void *device, void *function);
} ws_module_table;

#endif
