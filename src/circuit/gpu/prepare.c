/* From a program to a number format and an executor. */
#include "circuit/gpu/gpu.h"
#include "circuit/precision.h"

ws_status ws_gpu_prepare(ws_plan *plan, const ws_program *program, ws_tuning tuning)
{
    ws_format wanted = tuning.format == WS_FORMAT_COMPACT ? WS_FORMAT_AUTO : tuning.format;
    ws_gpu_choice choice = {.format = ws_choose_format(program, &plan->settings, wanted),
                            .narrow =
                                program->slot_count <= UINT16_MAX + 1 && !tuning.wide_operands};
    WS_TRY(ws_gpu_choose(plan, program, tuning, &choice));
    WS_TRY(ws_plan_upload(plan, program, choice.narrow));
    if (choice.format == WS_FORMAT_COMPACT)
        ws_fit_compact(program, &plan->settings);

    plan->info.executor = choice.executor;
    plan->settings.tile_shift = choice.tile_shift;
    if (choice.executor != WS_EXECUTOR_LEVELS)
        return ws_tiles_prepare(plan, program, &choice);
    return choice.flows ? ws_flow_prepare(plan, program, &choice)
                        : ws_stages_prepare(plan, program, &choice);
}
