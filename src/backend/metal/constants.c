/* Function constants, from defines. Metal aborts on a wrong type, so each is checked here. */
#include <ctype.h>

#include "backend/metal/pipeline.h"

typedef struct constant {
    const char *name; /* Lasts until the pool ends. */
    size_t index;
    size_t type;
    bool is_missing;
} constant;

typedef WS_ARRAY(constant) constant_array;

const ws_metal_number *ws_metal_number_of(size_t type)
{
    static const ws_metal_number numbers[] = {
        {MTLDataTypeBool, WS_CONSTANT_BOOL, 1},       {MTLDataTypeChar, WS_CONSTANT_SIGNED, 1},
        {MTLDataTypeShort, WS_CONSTANT_SIGNED, 2},    {MTLDataTypeInt, WS_CONSTANT_SIGNED, 4},
        {MTLDataTypeLong, WS_CONSTANT_SIGNED, 8},     {MTLDataTypeUChar, WS_CONSTANT_UNSIGNED, 1},
        {MTLDataTypeUShort, WS_CONSTANT_UNSIGNED, 2}, {MTLDataTypeUInt, WS_CONSTANT_UNSIGNED, 4},
        {MTLDataTypeULong, WS_CONSTANT_UNSIGNED, 8},  {MTLDataTypeHalf, WS_CONSTANT_FLOAT, 2},
        {MTLDataTypeFloat, WS_CONSTANT_FLOAT, 4},
    };
    for (size_t index = 0; index < WS_COUNT_OF(numbers); index++)
        if (numbers[index].type == type)
            return &numbers[index];
    return NULL;
}

static ws_status list_constants(ws_id function, constant_array *constants)
{
    ws_id by_name = ws_mtl_function_constants(function);
    ws_id names = by_name ? ws_mtl_dictionary_keys(by_name) : NULL;
    for (ws_id name; names && (name = ws_mtl_next_object(names));) {
        ws_id found = ws_mtl_dictionary_at(by_name, name);
        constant item = {ws_metal_text(name), ws_mtl_constant_index(found),
                         ws_mtl_constant_type(found), ws_mtl_constant_is_required(found)};
        WS_TRY(ws_array_push(constants, item));
    }
    return WS_OK;
}

static ws_status no_such_constant(const constant_array *constants, const char *entry,
                                  const char *define)
{
    ws_set_error("`%s` has no function constant %.*s; it has%s", entry, (int)strcspn(define, "="),
                 define, constants->count ? "" : " none");
    for (size_t index = 0; index < constants->count; index++)
        ws_set_error("%s%s %s (%zu)", ws_last_error(), index ? "," : "",
                     constants->items[index].name, constants->items[index].index);
    return WS_INVALID;
}

static ws_status set_constant(ws_id values, constant *item, const char *define)
{
    const ws_metal_number *number = ws_metal_number_of(item->type);
    if (!number)
        return ws_fail(WS_UNSUPPORTED,
                       "a define cannot set the function constant %s, which is not a bool, an "
                       "integer, a half or a float",
                       item->name);

    uint64_t bytes;
    WS_TRY(ws_parse_constant(define, number->kind, number->size, &bytes));
    ws_mtl_set_constant(values, &bytes, item->type, item->index);
    item->is_missing = false;
    return WS_OK;
}

static ws_status set_constants(const ws_kernel_source *source, const ws_metal_unit *unit,
                               constant_array *constants, ws_id values)
{
    for (size_t at = 0; at < source->define_count; at++) {
        const char *define = source->defines[at];
        bool is_number = isdigit((unsigned char)*define);
        if (unit && !is_number && !ws_metal_declares(unit, define))
            continue;

        size_t index = 0;
        while (index < constants->count && !ws_define_names(define, constants->items[index].name,
                                                            constants->items[index].index))
            index++;

        /* A name that the source declares may be for another of its kernels. */
        if (index < constants->count)
            WS_TRY(set_constant(values, &constants->items[index], define));
        else if (!unit || is_number)
            return no_such_constant(constants, source->entry, define);
    }

    for (size_t index = 0; index < constants->count; index++)
        if (constants->items[index].is_missing)
            return ws_fail(WS_INVALID, "`%s` needs a define for its function constant %s",
                           source->entry, constants->items[index].name);
    return WS_OK;
}

ws_status ws_metal_new_constants(const ws_kernel_source *source, const ws_metal_unit *unit,
                                 ws_id function, ws_id *values)
{
    constant_array constants = {0};
    *values = NULL;
    ws_status status = list_constants(function, &constants);
    if (status == WS_OK && constants.count)
        status = ws_metal_create(ws_metal.MTLFunctionConstantValues, values);
    if (status == WS_OK)
        status = set_constants(source, unit, &constants, *values);

    if (status != WS_OK) {
        ws_metal_release(*values);
        *values = NULL;
    }
    ws_array_free(&constants);
    return status;
}
