/* The Lux kernel loader's interface, served by warmstart.
 *
 * Every function accepts NULL, and any thread may call it. After a compile or a load gives NULL,
 * ws_last_error() of <warmstart/base.h> says why.
 */
#ifndef LUX_GPU_KERNEL_LOADER_H
#define LUX_GPU_KERNEL_LOADER_H

#include <warmstart/kernel.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum LuxKernelSourceType {
    LUX_KERNEL_SOURCE_EMBEDDED = 0,
    LUX_KERNEL_SOURCE_FILE = 1,
    LUX_KERNEL_SOURCE_BINARY = 2
} LuxKernelSourceType;

typedef enum LuxKernelLanguage {
    LUX_KERNEL_LANG_METAL = 0,
    LUX_KERNEL_LANG_CUDA = 1,
    LUX_KERNEL_LANG_PTX = 2,
    LUX_KERNEL_LANG_WGSL = 3,
    LUX_KERNEL_LANG_SPIRV = 4
} LuxKernelLanguage;

typedef struct LuxKernel LuxKernel;
typedef struct LuxKernelCache LuxKernelCache;

typedef struct LuxKernelVariant {
    const char *name; /* NULL is a name too. */
    uint32_t dtype;
    uint32_t size_hint;
    uint32_t flags;
} LuxKernelVariant;

/* With both a binary and a source, the source is compiled only if the binary does not load. */
typedef struct LuxKernelSource {
    LuxKernelSourceType type;
    LuxKernelLanguage lang;
    const char *source; /* The text, or for LUX_KERNEL_SOURCE_FILE the path. */
    size_t source_len;  /* 0 if it ends in NUL. */
    const void *binary;
    size_t binary_len;
    const char *entry_point;
    const char *compile_opts; /* Words between spaces, which quotes can join; or NULL. */
} LuxKernelSource;

typedef struct LuxEmbeddedKernel {
    const char *name;
    const char *entry_point;
    LuxKernelLanguage lang;
    const char *source;
    size_t source_len;
    const void *binary;
    size_t binary_len;
} LuxEmbeddedKernel;

typedef struct LuxKernelRegistry {
    const char *backend;
    const LuxEmbeddedKernel *kernels;
    size_t count;
} LuxKernelRegistry;

#define LUX_DECLARE_KERNEL(name, lang)                                                             \
    extern const char lux_kernel_##name##_source[];                                                \
    extern const size_t lux_kernel_##name##_source_len;

#define LUX_DEFINE_KERNEL(name, source_str)                                                        \
    const char lux_kernel_##name##_source[] = source_str;                                          \
    const size_t lux_kernel_##name##_source_len = sizeof(lux_kernel_##name##_source) - 1;

/* clang-format off */
#define LUX_KERNEL_ENTRY(name, entry, lang)                                                        \
    { #name, entry, lang, lux_kernel_##name##_source, lux_kernel_##name##_source_len, NULL, 0 }

#define LUX_KERNEL_ENTRY_BINARY(name, entry, lang, bin, bin_len)                                   \
    { #name, entry, lang, NULL, 0, bin, bin_len }
/* clang-format on */

/* The kernels that `warmstart kernel embed` built in for "cuda", "metal" or "webgpu", which may be
 * none; for "vulkan", if there are any; and NULL for another name. It stays valid. */
WS_API const LuxKernelRegistry *lux_kernel_registry_get(const char *backend);
WS_API const LuxEmbeddedKernel *lux_kernel_registry_find(const LuxKernelRegistry *registry,
                                                         const char *name);

/* A table from variants to pointers. It copies names and owns no kernel: it never frees one, and
 * what is put in it need not be a kernel at all. */
WS_API LuxKernelCache *lux_kernel_cache_create(void);
WS_API void lux_kernel_cache_destroy(LuxKernelCache *cache);
WS_API LuxKernel *lux_kernel_cache_get(LuxKernelCache *cache, const LuxKernelVariant *variant);

/* Does nothing for a NULL kernel, or without memory. */
WS_API void lux_kernel_cache_put(LuxKernelCache *cache, const LuxKernelVariant *variant,
                                 LuxKernel *kernel);
WS_API void lux_kernel_cache_clear(LuxKernelCache *cache);

/* `memory_bytes` is the code of the entries that are live kernels made by the functions below. */
WS_API void lux_kernel_cache_stats(LuxKernelCache *cache, size_t *count, size_t *memory_bytes);

/* `device_context` is a ws_device, or NULL for the default device for the language. Both go through
 * the device's kernel cache. A binary's language is told from how it starts. */
WS_API LuxKernel *lux_kernel_compile(void *device_context, const LuxKernelSource *source);
WS_API LuxKernel *lux_kernel_load_binary(void *device_context, const void *binary,
                                         size_t binary_len, const char *entry_point);
WS_API void lux_kernel_destroy(LuxKernel *kernel);
WS_API const char *lux_kernel_entry_point(LuxKernel *kernel);

/* The kernel to launch, borrowed; NULL if this is not a live kernel of this library's. */
WS_API ws_kernel *ws_kernel_of_lux(LuxKernel *kernel);

#ifdef __cplusplus
}
#endif

#endif
