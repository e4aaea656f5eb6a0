/* Lux's kernels: warmstart's, in a wrapper that can be told from any other pointer. */
#include <ctype.h>
#include <pthread.h>
#include <search.h>
#include <string.h>

#include "base/memory.h"
#include "base/status.h"
#include "lux/lux.h"

struct LuxKernel {
    ws_device *device; /* A handle of the program's, which keeps the device's cache. */
    ws_kernel *kernel;
    size_t code_bytes;
    char *entry_point;
};

static pthread_mutex_t live_lock = PTHREAD_MUTEX_INITIALIZER;
static void *live; /* A search tree of every LuxKernel that exists. */

static int by_address(const void *a, const void *b)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

/* A copy of the fields; all zero unless the kernel is live. */
static LuxKernel fields_of(const LuxKernel *kernel)
{
    pthread_mutex_lock(&live_lock);
    LuxKernel fields = kernel && tfind(kernel, &live, by_address) ? *kernel : (LuxKernel){0};
    pthread_mutex_unlock(&live_lock);
    return fields;
}

size_t ws_lux_code_bytes(const LuxKernel *kernel)
{
    return fields_of(kernel).code_bytes;
}

ws_kernel *ws_kernel_of_lux(LuxKernel *kernel)
{
    return fields_of(kernel).kernel;
}

const char *lux_kernel_entry_point(LuxKernel *kernel)
{
    return fields_of(kernel).entry_point;
}

static void destroy(LuxKernel *kernel)
{
    ws_kernel_release(kernel->kernel);
    ws_device_release(kernel->device);
    ws_free(kernel->entry_point);
    ws_free(kernel);
}

void lux_kernel_destroy(LuxKernel *kernel)
{
    pthread_mutex_lock(&live_lock);
    bool was_live = kernel && tdelete(kernel, &live, by_address);
    pthread_mutex_unlock(&live_lock);
    if (was_live)
        destroy(kernel);
}

/* The default device if that runs the language, and else the last resort for it. */
static ws_status open_default_device(ws_language language, ws_device **device)
{
    bool is_known = language > WS_LANGUAGE_AUTO && language <= WS_LANGUAGE_METALLIB;
    ws_device_needs needs = {.struct_size = sizeof needs,
                             .languages = WS_LANGUAGE_BIT(is_known ? language : WS_LANGUAGE_CUDA)};
    ws_device_info info = {.struct_size = sizeof info};
    ws_status status = ws_device_open_for(&needs, device);
    if (status != WS_OK || ws_device_get_info(*device, &info) != WS_OK ||
        info.languages & needs.languages)
        return status;

    ws_backend backend = WS_BACKEND_CPU;
    while (!(ws_backend_languages(backend) & needs.languages))
        backend++;
    ws_device_release(*device);
    return ws_device_open(ws_backend_name(backend), device);
}

static LuxKernel *load(ws_device *device, const ws_kernel_source *source, const char *entry_point)
{
    LuxKernel *kernel = ws_allocate(1, sizeof *kernel);
    if (!kernel)
        return NULL;
    kernel->entry_point = ws_copy_string(entry_point ? entry_point : "");

    ws_kernel_info info = {.struct_size = sizeof info};
    kernel->device = ws_device_retain(device);
    bool made = kernel->entry_point &&
                (device || open_default_device(source->language, &kernel->device) == WS_OK) &&
                ws_kernel_load(kernel->device, source, NULL, &kernel->kernel) == WS_OK &&
                ws_kernel_get_info(kernel->kernel, &info) == WS_OK;
    kernel->code_bytes = info.code_bytes;

    pthread_mutex_lock(&live_lock);
    if (made && !tsearch(kernel, &live, by_address)) {
        ws_set_error("out of host memory for the list of Lux's kernels");
        made = false;
    }
    pthread_mutex_unlock(&live_lock);
    if (made)
        return kernel;
    destroy(kernel);
    return NULL;
}

LuxKernel *lux_kernel_load_binary(void *device_context, const void *binary, size_t binary_len,
                                  const char *entry_point)
{
    ws_language language = ws_language_of_code(binary, binary_len);
    ws_kernel_source source = {
        .struct_size = sizeof source,
        .language = language ? language : WS_LANGUAGE_CUBIN,
        .code = binary,
        .code_size = binary_len,
        .name = "the binary",
        .entry = entry_point,
    };
    const ws_kernel_source *embedded = ws_lux_embedded_form(binary, entry_point);
    if (embedded) {
        source.entry = embedded->entry;
        source.defines = embedded->defines;
        source.define_count = embedded->define_count;
    }
    return load(device_context, &source, entry_point);
}

/* Splits `text` in place, at spaces outside quotes, and takes the quotes out. */
static size_t split_options(char *text, const char **words)
{
    size_t count = 0;
    for (char *from = text; *from;) {
        char *word = from, *to = from;
        for (char quote = 0; *from && (quote || !isspace((unsigned char)*from)); from++) {
            if (quote ? *from == quote : *from == '"' || *from == '\'')
                quote = (char)(quote ? 0 : *from);
            else
                *to++ = *from;
        }
        from += *from != '\0';
        *to = '\0';
        if (*word)
            words[count++] = word;
    }
    return count;
}

static LuxKernel *load_with_options(ws_device *device, ws_kernel_source source, const char *options)
{
    /* Lux passes over the options of code that is compiled already, where the loader would refuse.
     */
    bool is_compiled = source.language == WS_LANGUAGE_PTX || source.language == WS_LANGUAGE_CUBIN;
    char *text = ws_copy_string(options && !is_compiled ? options : "");
    const char **words =
        text ? ws_allocate(source.option_count + strlen(text) + 1, sizeof *words) : NULL;
    LuxKernel *kernel = NULL;
    if (words) {
        for (size_t at = 0; at < source.option_count; at++)
            words[at] = source.options[at];
        source.option_count += split_options(text, words + source.option_count);
        source.options = words;
        kernel = load(device, &source, source.entry);
    }
    ws_free(words);
    ws_free(text);
    return kernel;
}

/* A value that is not a language becomes one that the loader refuses, with its message. */
static ws_language language_of(LuxKernelLanguage lang)
{
    static const ws_language languages[] = {
        [LUX_KERNEL_LANG_METAL] = WS_LANGUAGE_METAL, [LUX_KERNEL_LANG_CUDA] = WS_LANGUAGE_CUDA,
        [LUX_KERNEL_LANG_PTX] = WS_LANGUAGE_PTX,     [LUX_KERNEL_LANG_WGSL] = WS_LANGUAGE_WGSL,
        [LUX_KERNEL_LANG_SPIRV] = WS_LANGUAGE_SPIRV,
    };
    return (size_t)lang < sizeof languages / sizeof *languages ? languages[lang] : (ws_language)-1;
}

static LuxKernel *compile_file(ws_device *device, const LuxKernelSource *given,
                               ws_kernel_source source)
{
    size_t length =
        given->source_len ? strnlen(given->source, given->source_len) : strlen(given->source);
    char *path = ws_allocate(length + 1, 1);
    if (!path)
        return NULL;
    memcpy(path, given->source, length);
    source.path = path;
    if (ws_language_of_path(path))
        source.language = ws_language_of_path(path);

    LuxKernel *kernel = load_with_options(device, source, given->compile_opts);
    ws_free(path);
    return kernel;
}

LuxKernel *lux_kernel_compile(void *device_context, const LuxKernelSource *source)
{
    static const LuxKernelSource nothing = {.lang = LUX_KERNEL_LANG_CUDA};
    source = source ? source : &nothing;
    if (source->binary) {
        LuxKernel *kernel = lux_kernel_load_binary(device_context, source->binary,
                                                   source->binary_len, source->entry_point);
        if (kernel || !source->source)
            return kernel;
    }

    ws_kernel_source ours = {.struct_size = sizeof ours,
                             .language = language_of(source->lang),
                             .entry = source->entry_point};
    if (source->type == LUX_KERNEL_SOURCE_FILE && source->source)
        return compile_file(device_context, source, ours);

    ours.code = source->source;
    ours.code_size = source->source_len;
    const ws_kernel_source *embedded = ws_lux_embedded_form(source->source, source->entry_point);
    if (embedded) {
        ours.name = embedded->name;
        ours.defines = embedded->defines;
        ours.define_count = embedded->define_count;
        ours.options = embedded->options;
        ours.option_count = embedded->option_count;
        ours.headers = embedded->headers;
        ours.header_count = embedded->header_count;
    }
    return load_with_options(device_context, ours, source->compile_opts);
}
