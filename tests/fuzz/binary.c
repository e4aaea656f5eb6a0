/* Compiled kernels: PTX, cubins and fatbins, and the CPU's modules. */
#include "backend/cpu/cuda_c/image.h"
#include "backend/cuda/image.h"
#include "fuzz.h"

#ifdef WS_HAVE_CUDA
#include "backend/cuda/nvrtc/toolkit.h"
#endif

static void read_cpu_module(const char *data, size_t size)
{
    ws_text image = {0};
    ws_image_facts facts = {0};
    ws_text_append(&image, data, size);
    fuzz_ok(ws_image_seal(&image));

    char *exact = ws_copy_bytes(image.items, image.count);
    if (fuzz_accepts(ws_image_read(exact, image.count, &facts)))
        for (size_t index = 0; index < facts.variables.count; index++)
            fuzz_check(strlen(facts.names.items + facts.variables.items[index].name) < size);
    ws_image_facts_free(&facts);
    ws_free(exact);
    ws_text_free(&image);
}

static void read_cuda_image(const char *data, size_t size)
{
    ws_cuda_image image;
    if (!fuzz_accepts(ws_cuda_image_check(data, size, &image)))
        return;

    ws_map spans = {0};
    if (image.kind == WS_CUDA_IMAGE_CUBIN)
        fuzz_ok(ws_cuda_cubin_parameters(data, size, &spans));
    ws_map_free(&spans);

    /* A fatbin is not looked into. */
    bool has_variables = ws_cuda_image_has_variables(data, size, image.kind);
    fuzz_check(has_variables || image.kind != WS_CUDA_IMAGE_FATBIN);
}

static void find_symbol(const char *data, size_t size)
{
#ifdef WS_HAVE_CUDA
    ws_kernel_source source = {.language = data[0] == '\x7f' ? WS_LANGUAGE_CUBIN : WS_LANGUAGE_PTX,
                               .code = data,
                               .code_size = size,
                               .name = "binary",
                               .entry = size % 2 ? "scale" : "filters::blur"};
    ws_text symbol = {0};
    if (fuzz_accepts(ws_nvrtc_inspect(&source, &symbol)))
        fuzz_check(strcmp(symbol.items, source.entry) == 0 ||
                   memmem(data, size, symbol.items, symbol.count));
    ws_text_free(&symbol);
#else
    (void)data, (void)size;
#endif
}

void fuzz_binary(char *data, size_t size)
{
    read_cpu_module(data, size);
    read_cuda_image(data, size);
    find_symbol(data, size);
}
