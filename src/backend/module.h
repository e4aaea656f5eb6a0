/* The part of a back end's table that turns compiled code into functions to launch. `device`,
 * `module` and `function` are the back end's own objects. */
#ifndef WS_BACKEND_MODULE_H
#define WS_BACKEND_MODULE_H

#include <warmstart/kernel.h>

#include "backend/bindings.h"
#include "base/text.h"

typedef struct ws_function_facts {
    size_t arg_count;        /* Or WS_ARGS_UNKNOWN. */
    const size_t *arg_sizes; /* Owned by the function. */
    size_t static_shared_bytes;
    uint32_t max_block_threads;
    uint32_t registers;
    void *native;
    bool is_self_contained; /* Known to reach no variable of a module. */
    /* Owned by the function. Set by a back end that binds buffers, with WS_ARGS_UNKNOWN above. */
    const ws_signature *layout;
} ws_function_facts;

/* One build by a device's driver. The caller frees each text, after a failure too. */
typedef struct ws_pipeline_build {
    /* As in ws_compile_request, and in one of the back end's languages. */
    const ws_kernel_source *source;
    /* The `to_save` of an earlier build of the same source under the same identity, or NULL. */
    const void *saved;
    size_t saved_size;

    bool used_saved; /* The driver took `saved`. If it does not, build without it. */
    ws_text
        to_save; /* For the disk store. Empty if `used_saved`, or if there is nothing to keep. */
    ws_text log; /* Warnings. */
} ws_pipeline_build;

/* A back end has either `build_pipeline`, or a compiler and the four functions that use modules. */
typedef struct ws_module_table {
    /* Makes a function straight from source, with its `defines` set. WS_BAD_INPUT for a damaged
     * binary, WS_COMPILE_ERROR with the log for text, WS_NOT_FOUND if there is no such entry. */
    ws_status (*build_pipeline)(void *device, ws_pipeline_build *build, void **function);

    /* Optional: nothing is saved. A digest that changes whenever saved pipelines stop being valid.
     */
    void (*identify_driver)(void *device, ws_key *identity);

    /* Optional. Follows the core's checks against the layout, for rules of the back end's own, such
     * as which buffers may alias. */
    ws_status (*check_launch)(void *device, const ws_launch_command *launch);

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
    /* Optional: unsupported. */
    ws_status (*resident_blocks)(void *device, const void *function, uint32_t block_threads,
                                 size_t shared_bytes, uint32_t *blocks);
    void (*destroy_function)(void *device, void *function);
} ws_module_table;

#endif
