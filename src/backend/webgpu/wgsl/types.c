/* Sizes and offsets, by WGSL's rules of layout. This recurses as deeply as types nest, which naga
 * has done before it on the same stack. */
#include "backend/webgpu/wgsl/compiler.h"

/* Beyond every limit. Sizes stop here, so that they cannot overflow. */
static const uint64_t huge_size = UINT32_MAX;

static const struct {
    const char *name;
    uint32_t size;
    char suffix; /* As in vec3f. */
} scalars[] = {{"f32", 4, 'f'}, {"i32", 4, 'i'}, {"u32", 4, 'u'}, {"f16", 2, 'h'},
               {"f64", 8, 0},   {"i64", 8, 0},   {"u64", 8, 0},   {"bool", 4, 0}};

static void set_numbers(wgsl_type *type, const char *scalar, uint32_t size, uint32_t rows,
                        uint32_t columns)
{
    type->scalar = scalar;
    type->scalar_size = size;
    type->rows = rows;
    type->count = columns;
    type->alignment = type->stride = size * (rows == 3 ? 4 : rows);
    type->size = columns > 1 ? columns * type->stride : size * rows;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static ws_status read_numbers(wgsl_compiler *compiler, const wgsl_token *token, wgsl_type *type)
{
    const char *text = token->text;
    uint32_t rows = 1, columns = 1;
    int stem = 0;
    if (ws_starts_with(text, "vec") && token->length >= (int)strlen("vec2")) {
        stem = (int)strlen("vec2");
        rows = (uint32_t)(text[stem - 1] - '0');
    } else if (ws_starts_with(text, "mat") && token->length >= (int)strlen("mat2x2")) {
        stem = (int)strlen("mat2x2");
        rows = (uint32_t)(text[stem - 1] - '0');
        columns = (uint32_t)(text[strlen("mat")] - '0');
    }

    if (stem && token[1].close) {
        const wgsl_type *element;
        WS_TRY(wgsl_type_at(compiler, token + 2, &element));
        set_numbers(type, element->scalar, element->scalar_size, rows, columns);
        return WS_OK;
    }
    for (size_t index = 0; index < WS_COUNT_OF(scalars); index++) {
        if (stem ? text[stem] == scalars[index].suffix : wgsl_is(token, scalars[index].name)) {
            set_numbers(type, scalars[index].name, scalars[index].size, rows, columns);
            return WS_OK;
        }
    }
    return wgsl_fail(&compiler->module, token, WS_UNSUPPORTED, "kernels cannot use the type %.*s",
                     WGSL_TEXT(token));
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static ws_status read_array(wgsl_compiler *compiler, const wgsl_token *token, wgsl_type *type)
{
    WS_TRY(wgsl_type_at(compiler, token + 2, &type->element));
    const wgsl_token *length = wgsl_type_end(token + 2) + 1;
    uint32_t count = 1;
    if (length < token[1].close)
        WS_TRY(wgsl_evaluate(compiler, length, token[1].close, &count));
    if (!count)
        return wgsl_fail(&compiler->module, token, WS_COMPILE_ERROR,
                         "the array's length, %.*s, is 0", WGSL_SPAN(length, token[1].close));

    type->kind = wgsl_is(token, "atomic") ? WGSL_ATOMIC : WGSL_ARRAY;
    type->count = count;
    type->alignment = type->element->alignment;
    type->stride = ws_round_up(type->element->size, type->alignment);
    type->size = WS_MIN(type->stride * count, huge_size);
    return WS_OK;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static ws_status read_struct(wgsl_compiler *compiler, const wgsl_token *body, wgsl_type *type)
{
    type->kind = WGSL_STRUCT;
    type->alignment = 1;
    for (const wgsl_token *at = body + 1; at < body->close; at = wgsl_seek(at, ",") + 1) {
        wgsl_member member = {.name = wgsl_skip_attributes(at)};
        WS_TRY(wgsl_type_at(compiler, member.name + 2, &member.type));

        uint32_t size = (uint32_t)member.type->size;
        uint32_t alignment = (uint32_t)member.type->alignment;
        WS_TRY(wgsl_evaluate_attribute(compiler, at, "size", &size));
        WS_TRY(wgsl_evaluate_attribute(compiler, at, "align", &alignment));

        member.offset = ws_round_up(type->size, alignment);
        type->size = member.offset + size;
        type->alignment = WS_MAX(type->alignment, alignment);
        WS_TRY(ws_array_push(&type->members, member));
    }
    type->size = WS_MIN(ws_round_up(type->size, type->alignment), huge_size);
    return WS_OK;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
ws_status wgsl_type_at(wgsl_compiler *compiler, const wgsl_token *token, const wgsl_type **type)
{
    wgsl_declaration *named = token->meaning;
    if (named && !named->layout && wgsl_is(named->keyword, "alias"))
        WS_TRY(wgsl_type_at(compiler, named->value, &named->layout));
    if (named && named->layout) {
        *type = named->layout;
        return WS_OK;
    }

    WS_TRY(ws_array_reserve(&compiler->types, 1));
    wgsl_type *made = ws_allocate(1, sizeof *made);
    if (!made)
        return WS_NO_MEMORY;
    *type = compiler->types.items[compiler->types.count++] = made;
    made->spelling = token;

    if (named) {
        named->layout = made;
        return read_struct(compiler, named->value, made);
    }
    return wgsl_is_any(token, "array atomic") ? read_array(compiler, token, made)
                                              : read_numbers(compiler, token, made);
}
