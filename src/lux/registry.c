/* Lux's registries: views of warmstart's, one for each back end. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "lux/lux.h"

/* Callers keep these pointers, so a view that a later registry makes out of date stays too. */
typedef struct view {
    LuxKernelRegistry registry;
    ws_backend backend;
    struct view *older;
    LuxEmbeddedKernel kernels[];
} view;

static pthread_mutex_t views_lock = PTHREAD_MUTEX_INITIALIZER;
static view *views;

static ws_language language_of(const ws_kernel_source *form)
{
    ws_language language = form->language ? form->language : ws_language_of_path(form->name);
    return language ? language : ws_language_of_code(form->code, form->code_size);
}

static LuxKernelLanguage lang_of(ws_language language)
{
    switch (language) {
    case WS_LANGUAGE_PTX:
        return LUX_KERNEL_LANG_PTX;
    case WS_LANGUAGE_SPIRV:
        return LUX_KERNEL_LANG_SPIRV;
    case WS_LANGUAGE_WGSL:
        return LUX_KERNEL_LANG_WGSL;
    case WS_LANGUAGE_METAL:
    case WS_LANGUAGE_METALLIB:
        return LUX_KERNEL_LANG_METAL;
    default:
        return LUX_KERNEL_LANG_CUDA;
    }
}

/* The first form is the binary, if any is, and the last the text, if any is. */
static LuxEmbeddedKernel describe(const ws_embedded_kernel *kernel)
{
    const ws_kernel_source *first = kernel->forms[0];
    const ws_kernel_source *last = kernel->forms[kernel->form_count - 1];
    ws_language language = language_of(last);
    bool is_text = language != WS_LANGUAGE_CUBIN && language != WS_LANGUAGE_SPIRV &&
                   language != WS_LANGUAGE_METALLIB;

    LuxEmbeddedKernel described = {kernel->name, last->entry, .lang = lang_of(language)};
    if (is_text && last->code) {
        described.source = last->code;
        described.source_len = last->code_size ? last->code_size : strlen(last->code);
    }
    if (!is_text || first != last) {
        described.binary = first->code;
        described.binary_len = first->code_size;
    }
    return described;
}

/* Counts the back end's kernels that no later one hides, and describes the first `room` of them. */
static size_t collect(ws_backend backend, LuxEmbeddedKernel *kernels, size_t room)
{
    size_t count = 0;
    const ws_registry *registry;
    for (size_t index = 0; (registry = ws_registry_at(index)); index++) {
        for (size_t at = 0; registry->backend == backend && at < registry->kernel_count; at++) {
            const ws_embedded_kernel *kernel = &registry->kernels[at];
            if (ws_registry_find(backend, kernel->name) == kernel && count++ < room)
                kernels[count - 1] = describe(kernel);
        }
    }
    return count;
}

static bool is_same(const view *a, const view *b)
{
    if (a->backend != b->backend || a->registry.count != b->registry.count)
        return false;
    for (size_t at = 0; at < a->registry.count; at++) {
        const LuxEmbeddedKernel *x = &a->kernels[at], *y = &b->kernels[at];
        if (x->name != y->name || x->entry_point != y->entry_point || x->lang != y->lang ||
            x->source != y->source || x->source_len != y->source_len || x->binary != y->binary ||
            x->binary_len != y->binary_len)
            return false;
    }
    return true;
}

/* Takes `fresh`, and gives it or an equal view that is already kept. */
static view *keep(view *fresh)
{
    pthread_mutex_lock(&views_lock);
    view *kept = views;
    while (kept && !is_same(kept, fresh))
        kept = kept->older;
    if (kept) {
        free(fresh);
    } else {
        fresh->older = views;
        views = kept = fresh;
    }
    pthread_mutex_unlock(&views_lock);
    return kept;
}

static ws_backend backend_named(const char *name)
{
    for (ws_backend backend = WS_BACKEND_CUDA; name && ws_backend_name(backend); backend++)
        if (strcmp(name, ws_backend_name(backend)) == 0)
            return backend;
    return (ws_backend)0;
}

const LuxKernelRegistry *lux_kernel_registry_get(const char *backend)
{
    ws_backend id = backend_named(backend);
    size_t room = id ? collect(id, NULL, 0) : 0;
    if (!id || (id == WS_BACKEND_VULKAN && !room))
        return NULL;

    view *fresh = calloc(1, sizeof *fresh + room * sizeof *fresh->kernels);
    if (!fresh)
        return NULL;
    size_t count = collect(id, fresh->kernels, room);
    fresh->backend = id;
    fresh->registry =
        (LuxKernelRegistry){ws_backend_name(id), fresh->kernels, count < room ? count : room};
    return &keep(fresh)->registry;
}

const LuxEmbeddedKernel *lux_kernel_registry_find(const LuxKernelRegistry *registry,
                                                  const char *name)
{
    if (!registry || !registry->kernels || !name)
        return NULL;
    for (size_t at = 0; at < registry->count; at++)
        if (registry->kernels[at].name && strcmp(registry->kernels[at].name, name) == 0)
            return &registry->kernels[at];

    /* An embedded kernel also goes by the name of its file. */
    const ws_embedded_kernel *kernel = ws_registry_find(backend_named(registry->backend), name);
    for (size_t at = 0; kernel && at < registry->count; at++)
        if (registry->kernels[at].name == kernel->name)
            return &registry->kernels[at];
    return NULL;
}

static const ws_kernel_source *form_with_code(const ws_embedded_kernel *kernel, const void *code,
                                              const char *entry)
{
    const char *own_entry = kernel->forms[kernel->form_count - 1]->entry;
    for (size_t at = 0; at < kernel->form_count; at++)
        if (kernel->forms[at]->code == code && own_entry && strcmp(own_entry, entry) == 0)
            return kernel->forms[at];
    return NULL;
}

const ws_kernel_source *ws_lux_embedded_form(const void *code, const char *entry)
{
    const ws_kernel_source *form = NULL;
    const ws_registry *registry;
    for (size_t index = 0; code && entry && !form && (registry = ws_registry_at(index)); index++)
        for (size_t at = 0; at < registry->kernel_count && !form; at++)
            form = form_with_code(&registry->kernels[at], code, entry);
    return form;
}
