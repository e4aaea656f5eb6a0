/* The circuit kernels' sources, which the build embeds, and their variants. */
#include "circuit/gpu/gpu.h"

/* The build writes this list: EMBEDDED(symbol, "file name") for each file. */
#define EMBEDDED(symbol, name) extern const char(symbol)[];
#include "circuit_kernel_files.h"
#undef EMBEDDED

static const ws_header FILES[] = {
#define EMBEDDED(symbol, name) {name, symbol},
#include "circuit_kernel_files.h"
};

static const struct {
    const char *name;
    const char *code;
    const char *entry;
    bool uses_format, uses_operands, uses_elements;
} KERNELS[] = {
    [WS_KERNEL_TILES] = {"tiles.cu", ws_text_tiles_cu, "evaluate_tiles", true, true, true},
    [WS_KERNEL_LOAD] = {"pass_load.cu", ws_text_pass_load_cu, "load_pass", true, false, false},
    [WS_KERNEL_STAGE] = {"pass_stage.cu", ws_text_pass_stage_cu, "run_stage", true, true, true},
    [WS_KERNEL_FLOW] = {"pass_flow.cu", ws_text_pass_flow_cu, "run_flow", true, true, false},
    [WS_KERNEL_FINISH] = {"pass_finish.cu", ws_text_pass_finish_cu, "finish_pass", true, false,
                          false},
    [WS_KERNEL_LEFTOVERS] = {"pass_leftovers.cu", ws_text_pass_leftovers_cu, "evaluate_leftovers",
                             false, true, false},
    [WS_KERNEL_ASSIGN] = {"assign.cu", ws_text_assign_cu, "assign_rows", false, true, false},
    [WS_KERNEL_MIXED] = {"mixed.cu", ws_text_mixed_cu, "evaluate_mixed", true, true, false},
};

static bool is_header(const char *name)
{
    return strcmp(strrchr(name, '.'), ".cu") != 0;
}

ws_status ws_gpu_load_kernel(ws_device *device, ws_gpu_variant variant, ws_gpu_kernel which,
                             ws_kernel **kernel)
{
    static const char *const formats[] = {[WS_FORMAT_PLAIN] = "WS_FORMAT=WS_FORMAT_PLAIN",
                                          [WS_FORMAT_PACKED] = "WS_FORMAT=WS_FORMAT_PACKED",
                                          [WS_FORMAT_SPLIT] = "WS_FORMAT=WS_FORMAT_SPLIT",
                                          [WS_FORMAT_COMPACT] = "WS_FORMAT=WS_FORMAT_COMPACT"};
    static const char *const row_shifts[] = {"WS_ROW_SHIFT=0", "WS_ROW_SHIFT=1", "WS_ROW_SHIFT=2"};
    bool uses_format = KERNELS[which].uses_format;
    bool narrow = KERNELS[which].uses_operands && variant.narrow;
    const char *defines[] = {
        formats[uses_format ? variant.format : WS_FORMAT_PLAIN],
        uses_format && variant.many_roots ? "WS_MANY_ROOTS=1" : "WS_MANY_ROOTS=0",
        variant.in_shared ? "WS_IN_SHARED=1" : "WS_IN_SHARED=0",
        row_shifts[KERNELS[which].uses_elements ? variant.row_shift : 0],
        "WS_NARROW_SLOTS",
    };

    ws_header headers[WS_COUNT_OF(FILES)];
    size_t header_count = 0;
    for (size_t at = 0; at < WS_COUNT_OF(FILES); at++)
        if (is_header(FILES[at].name))
            headers[header_count++] = FILES[at];

    /* Only the multiply-adds that the source spells out are fused, so each executor rounds alike.
     */
    const char *const options[] = {"--std=c++17", "--fmad=false"};
    ws_kernel_source source = {
        .struct_size = sizeof source,
        .language = WS_LANGUAGE_CUDA,
        .code = KERNELS[which].code,
        .name = KERNELS[which].name,
        .entry = KERNELS[which].entry,
        .defines = defines,
        .define_count = WS_COUNT_OF(defines) - (narrow ? 0 : 1),
        .options = options,
        .option_count = WS_COUNT_OF(options),
        .headers = headers,
        .header_count = header_count,
    };
    return ws_kernel_load(device, &source, NULL, kernel);
}
