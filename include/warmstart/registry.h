/* Kernels that are built into the program, and loaded by name.
 *
 * `warmstart kernel embed` writes a C file that holds a registry for each back end, and adds them
 * when the program starts. Then:
 *
 *     ws_kernel_load_embedded(device, "saxpy", NULL, &kernel);
 */
#ifndef WARMSTART_REGISTRY_H
#define WARMSTART_REGISTRY_H

#include <warmstart/kernel.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ws_embedded_kernel {
    const char *name;
    /* The forms of one kernel, best first: binaries, and then the source to fall back on. */
    const ws_kernel_source *const *forms;
    size_t form_count;
} ws_embedded_kernel;

typedef struct ws_registry {
    size_t struct_size;
    ws_backend backend;
    const ws_embedded_kernel *kernels;
    size_t kernel_count;
} ws_registry;

/* Nothing is copied, so the registry must last until it is removed. Adding it again does nothing.
 * Where two have a kernel of one name for one back end, the one added later counts. */
WS_API ws_status ws_registry_add(const ws_registry *registry);
WS_API void ws_registry_remove(const ws_registry *registry);

/* The registries in the order that they were added; NULL past the last. */
WS_API const ws_registry *ws_registry_at(size_t index);

/* The kernel of this name, or else the first whose file has it, less the ending; or NULL. */
WS_API const ws_embedded_kernel *ws_registry_find(ws_backend backend, const char *name);

/* Loads the first form that the device takes, through the device's own cache; a binary made for the
 * device's very target goes first. A device that has no kernel of this name uses another back
 * end's source if it can compile that, as the CPU does with CUDA C. `report` may be NULL. */
WS_API ws_status ws_kernel_load_embedded(ws_device *device, const char *name,
                                         ws_load_report *report, ws_kernel **kernel);

/* `name` is as an #include spells it and `path` is where that was found. Where a macro hides the
 * name, it is NULL and `path` is the file that holds the directive. */
typedef void (*ws_header_visitor)(void *context, const char *name, const char *path);

/* Visits the header files that a source may include, whatever its conditions, apart from the
 * compiler's own. It needs no compiler, and the source needs no entry. */
WS_API ws_status ws_kernel_source_list_headers(const ws_kernel_source *source,
                                               ws_header_visitor visit, void *context);

#ifdef __cplusplus
}
#endif

#endif
