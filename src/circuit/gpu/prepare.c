/* From a program to a number format and an executor. */
#include "circuit/gpu/gpu.h"
#include "circuit/precision.h"

static ws_format choose_format(ws_settings *settings, const ws_program *program, ws_format wanted)
{
    bool plain_suits = ws_fit_plain(program, settings);
    if (wanted ? wanted == WS_FORMAT_PLAIN : plain_suits)
        return WS_FORMAT_PLAIN;
    if (ws_fit_packed(program, settings) && wanted != WS_FORMAT_SPLIT)
        return WS_FORMAT_PACKED;

    ws_fit_split(settings);
    return WS_FORMAT_SPLIT;
}

ws_status ws_gpu_prepare(ws_plan *plan, const ws_program *program, ws_tuning tuning)
{
    ws_gpu_choice choice = {.format = choose_format(&plan->settings, program, tuning.format),
                            .narrow =
                                program->slot_count <= UINT16_MAX + 1 && !tuning.wide_operands};
    WS_TRY(ws_gpu_choose(plan, program, tuning, &choice));
    WS_TRY(ws_plan_upload(plan, program, choice.narrow));

    plan->info.executor = choice.executor;
    plan->settings.tile_shift = choice.tile_shift;
    return choice.executor == WS_EXECUTOR_LEVELS ? ws_levels_prepare(plan, program, &choice)
                                                 : ws_tiles_prepare(plan, &choice);
}
