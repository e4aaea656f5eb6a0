#include "backend/webgpu/image.h"

/* A `bool` that holds anything else cannot be read. */
static bool is_truth(const bool *value)
{
    return *(const unsigned char *)value <= 1;
}

static bool is_sound_binding(const ws_wgsl_binding *binding)
{
    return is_truth(&binding->is_read_only) && is_truth(&binding->is_written) &&
           is_truth(&binding->is_uniform) && !binding->name[WS_WGSL_NAME_BYTES];
}

static bool is_sound_field(const ws_scalar_field *field, uint32_t scalar_bytes)
{
    return is_truth(&field->is_float) && field->offset <= scalar_bytes &&
           field->size <= scalar_bytes - field->offset;
}

const char *ws_wgpu_image_text(const ws_text *image)
{
    const ws_wgsl_image *head = (const void *)image->items;
    if (image->count <= sizeof *head || head->version != WS_WGSL_IMAGE_VERSION ||
        head->binding_count > WS_MAX_BINDINGS || head->scalar_bytes > WS_MAX_SCALAR_BYTES)
        return NULL;

    const ws_scalar_field *fields = (const void *)(head + 1);
    size_t start = sizeof *head + head->field_count * sizeof *fields;
    bool is_sound = start < image->count && !image->items[image->count - 1];
    for (uint32_t index = 0; is_sound && index < head->binding_count; index++)
        is_sound = is_sound_binding(&head->bindings[index]);
    for (uint32_t index = 0; is_sound && index < head->field_count; index++)
        is_sound = is_sound_field(&fields[index], head->scalar_bytes);
    return is_sound ? image->items + start : NULL;
}
