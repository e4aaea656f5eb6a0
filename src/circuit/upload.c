/* A program as one buffer on a device, in the layout that numeric/job.h reads. */
#include "circuit/plan.h"

enum {
    PART_ALIGNMENT = 128,
    SPARE_LEVELS = 2 /* Kernels read this far ahead. */
};

/* Gives the offset of a part, and moves `size` past it. */
static size_t reserve(size_t *size, size_t count, size_t element_bytes)
{
    size_t offset = *size;
    *size = ws_round_up(offset + count * element_bytes, PART_ALIGNMENT);
    return offset;
}

static void copy_slots(char *target, const void *slots, size_t count, bool narrow)
{
    if (!narrow) {
        memcpy(target, slots, count * sizeof(uint32_t));
        return;
    }
    for (size_t at = 0; at < count; at++)
        ((uint16_t *)target)[at] = (uint16_t)((const uint32_t *)slots)[at];
}

ws_status ws_plan_upload(ws_plan *plan, const ws_program *program, bool narrow)
{
    ws_settings *settings = &plan->settings;
    size_t slot_bytes = narrow ? sizeof(uint16_t) : sizeof(uint32_t);
    size_t count = program->instruction_count;
    size_t adjoint_count = program->adjoint_slots ? 2 * (size_t)program->variables : 0;

    size_t size = 0;
    reserve(&size, count * WS_OPERANDS, slot_bytes);
    settings->targets_offset = reserve(&size, count, slot_bytes);
    settings->level_ends_offset =
        reserve(&size, (size_t)program->level_count + SPARE_LEVELS, sizeof(uint32_t));
    settings->root_slots_offset = reserve(&size, program->root_count, sizeof(uint32_t));
    settings->adjoint_slots_offset = reserve(&size, adjoint_count, sizeof(uint32_t));

    char *image = ws_allocate(size, 1);
    if (!image)
        return WS_NO_MEMORY;
    copy_slots(image, program->instructions, count * WS_OPERANDS, narrow);
    copy_slots(image + settings->targets_offset, program->targets, count, narrow);
    copy_slots(image + settings->level_ends_offset, program->level_ends, program->level_count,
               false);
    copy_slots(image + settings->root_slots_offset, program->root_slots, program->root_count,
               false);
    if (adjoint_count)
        copy_slots(image + settings->adjoint_slots_offset, program->adjoint_slots, adjoint_count,
                   false);

    ws_buffer_options options = {.struct_size = sizeof options, .contents = image};
    ws_status status = ws_buffer_create(plan->device, size, &options, &plan->program);
    ws_free(image);
    plan->info.program_bytes = size;
    return status;
}
