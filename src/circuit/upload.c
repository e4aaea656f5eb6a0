/* A program as one buffer on a device, for numeric/job.h to read. */
#include "circuit/plan.h"

static void shorten(void *target, const void *slots, size_t count)
{
    for (size_t at = 0; at < count; at++)
        ((uint16_t *)target)[at] = (uint16_t)((const uint32_t *)slots)[at];
}

ws_status ws_plan_upload(ws_plan *plan, const ws_program *program, bool narrow)
{
    ws_layout layout = ws_program_layout(program, narrow ? sizeof(uint16_t) : sizeof(uint32_t));
    plan->settings.targets_offset = layout.targets;
    plan->settings.level_ends_offset = layout.level_ends;
    plan->settings.root_slots_offset = layout.root_slots;
    plan->settings.adjoint_slots_offset = layout.adjoint_slots;
    plan->info.program_bytes = layout.size;

    char *image = NULL;
    if (narrow) {
        image = ws_allocate(layout.size, 1);
        if (!image)
            return WS_NO_MEMORY;
        shorten(image, program->instructions, (size_t)program->instruction_count * WS_OPERANDS);
        shorten(image + layout.targets, program->targets, program->instruction_count);
        memcpy(image + layout.level_ends, program->level_ends, layout.size - layout.level_ends);
    }

    ws_buffer_options options = {.struct_size = sizeof options,
                                 .contents = image ? (void *)image : program->instructions};
    ws_status status = ws_buffer_create(plan->device, layout.size, &options, &plan->program);
    ws_free(image);
    return status;
}
