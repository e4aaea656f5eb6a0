/* The circuit kernels' sources, which the build embeds, and their variants. */
#include "circuit/gpu/gpu.h"

extern const char ws_text_portable_h[], ws_text_wide_h[], ws_text_job_h[], ws_text_weights_h[],
    ws_text_roots_h[], ws_text_gradient_h[], ws_text_full_h[], ws_text_full_row_h[],
    ws_text_pass_h[], ws_text_leftovers_cuh[], ws_text_number_cuh[], ws_text_run_cuh[],
    ws_text_rows_cuh[], ws_text_tiles_cu[], ws_text_pass_load_cu[], ws_text_pass_stage_cu[],
    ws_text_pass_finish_cu[], ws_text_pass_leftovers_cu[];

static const ws_header HEADERS[] = {
    {"portable.h", ws_text_portable_h},
    {"wide.h", ws_text_wide_h},
    {"job.h", ws_text_job_h},
    {"weights.h", ws_text_weights_h},
    {"roots.h", ws_text_roots_h},
    {"gradient.h", ws_text_gradient_h},
    {"full.h", ws_text_full_h},
    {"full_row.h", ws_text_full_row_h},
    {"pass.h", ws_text_pass_h},
    {"number.cuh", ws_text_number_cuh},
    {"run.cuh", ws_text_run_cuh},
    {"rows.cuh", ws_text_rows_cuh},
    {"leftovers.cuh", ws_text_leftovers_cuh},
};

static const struct {
    const char *name;
    const char *code;
    const char *entry;
    bool uses_format, uses_operands;
} KERNELS[] = {
    [WS_KERNEL_TILES] = {"tiles.cu", ws_text_tiles_cu, "evaluate_tiles", true, true},
    [WS_KERNEL_LOAD] = {"pass_load.cu", ws_text_pass_load_cu, "load_pass", true, false},
    [WS_KERNEL_STAGE] = {"pass_stage.cu", ws_text_pass_stage_cu, "run_stage", true, true},
    [WS_KERNEL_FINISH] = {"pass_finish.cu", ws_text_pass_finish_cu, "finish_pass", true, false},
    [WS_KERNEL_LEFTOVERS] = {"pass_leftovers.cu", ws_text_pass_leftovers_cu, "evaluate_leftovers",
                             false, true},
};

ws_status ws_gpu_load_kernel(const ws_plan *plan, const ws_gpu_choice *choice, ws_gpu_kernel which,
                             ws_kernel **kernel)
{
    static const char *const formats[] = {[WS_FORMAT_PLAIN] = "WS_FORMAT=WS_FORMAT_PLAIN",
                                          [WS_FORMAT_PACKED] = "WS_FORMAT=WS_FORMAT_PACKED",
                                          [WS_FORMAT_SPLIT] = "WS_FORMAT=WS_FORMAT_SPLIT"};
    bool uses_format = KERNELS[which].uses_format;
    const char *defines[] = {
        formats[uses_format ? choice->format : WS_FORMAT_PLAIN],
        uses_format && plan->settings.root_count > 1 ? "WS_MANY_ROOTS=1" : "WS_MANY_ROOTS=0",
        choice->executor == WS_EXECUTOR_SHARED ? "WS_IN_SHARED=1" : "WS_IN_SHARED=0",
        "WS_NARROW_SLOTS",
    };
    bool narrow = KERNELS[which].uses_operands && choice->narrow;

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
        .headers = HEADERS,
        .header_count = WS_COUNT_OF(HEADERS),
    };
    return ws_kernel_load(plan->device, &source, NULL, kernel);
}
