/* Defines become the values of overrides in the text itself, where every later step sees them. */
#include <ctype.h>
#include <math.h>

#include "backend/constant.h"
#include "backend/webgpu/wgsl/compiler.h"

typedef struct scalar_type {
    const char *name;
    const char *suffix; /* That a literal needs to be read exactly. */
    ws_constant_kind kind;
    size_t size;
} scalar_type;

static const scalar_type scalar_types[] = {
    {"i32", "", WS_CONSTANT_SIGNED, 4},  {"u32", "", WS_CONSTANT_UNSIGNED, 4},
    {"f32", "f", WS_CONSTANT_FLOAT, 4},  {"f16", "h", WS_CONSTANT_FLOAT, 2},
    {"f64", "lf", WS_CONSTANT_FLOAT, 8}, {"bool", "", WS_CONSTANT_BOOL, 4},
};

static const char *type_of_literal(const wgsl_token *number)
{
    int length = number->length;
    bool is_hexadecimal = length > 1 && tolower(number->text[1]) == 'x';
    bool is_float = strcspn(number->text, is_hexadecimal ? ".pP" : ".eEfh") < (size_t)length;
    char last = number->text[length - 1];
    if (!is_float)
        return last == 'u' ? "u32" : "i32";
    if (last == 'h')
        return "f16";
    return number->text[length - 2] == 'l' ? "f64" : "f32";
}

static ws_status type_of(wgsl_compiler *compiler, const wgsl_declaration *setting,
                         const scalar_type **type)
{
    const char *name = "";
    if (setting->type) {
        const wgsl_type *declared;
        WS_TRY(wgsl_type_at(compiler, setting->type, &declared));
        name = declared->scalar;
    } else {
        const wgsl_token *value = setting->value + wgsl_is(setting->value, "-");
        if (value + 1 == setting->last && value->kind == WGSL_NUMBER)
            name = type_of_literal(value);
        else if (value + 1 == setting->last && wgsl_is_any(value, "true false"))
            name = "bool";
    }

    for (*type = scalar_types; *type < scalar_types + WS_COUNT_OF(scalar_types); ++*type)
        if (strcmp((*type)->name, name) == 0)
            return WS_OK;
    return wgsl_fail(&compiler->module, setting->name, WS_INVALID,
                     "a define can set %.*s only if its type is written out",
                     WGSL_TEXT(setting->name));
}

static ws_status write_literal(const char *define, const scalar_type *type, ws_text *text)
{
    union {
        int32_t i32;
        uint32_t u32;
        float f32;
        double f64;
    } value;
    WS_TRY(ws_parse_constant(define, type->kind, type->size, &value));
    if (type->kind == WS_CONSTANT_BOOL)
        return ws_text_print(text, "%s", value.u32 ? "true" : "false");
    if (type->kind == WS_CONSTANT_SIGNED)
        return ws_text_print(text, "%d", value.i32);
    if (type->kind == WS_CONSTANT_UNSIGNED)
        return ws_text_print(text, "%u", value.u32);

    if (type->size == sizeof value.f32)
        value.f64 = (double){value.f32};
    else
        WS_TRY(ws_parse_constant(define, type->kind, sizeof value.f64, &value));
    if (!isfinite(value.f64))
        return ws_fail(WS_INVALID, "%s is not finite, as WGSL's constants must be", define);
    return ws_text_print(text, "%.17e%s", value.f64, type->suffix);
}

static ws_status write_value(wgsl_compiler *compiler, const wgsl_declaration *setting,
                             const char *define, ws_text *text)
{
    const scalar_type *type;
    WS_TRY(type_of(compiler, setting, &type));
    ws_text_print(text, ": %s = ", type->name);

    ws_status status = write_literal(define, type, text);
    if (status != WS_OK)
        return wgsl_fail(&compiler->module, setting->name, status, "%s", ws_last_error());
    return WS_OK;
}

/* Whether a define has this override's name or number. */
static ws_status matches(wgsl_compiler *compiler, const wgsl_declaration *setting,
                         const char *define, bool *is_match)
{
    size_t length;
    ws_split_define(define, &length);
    *is_match =
        length == (size_t)setting->name->length && memcmp(define, setting->name->text, length) == 0;
    if (!*is_match && wgsl_attribute(setting->first, "id")) {
        uint32_t id = 0;
        WS_TRY(wgsl_evaluate_attribute(compiler, setting->first, "id", &id));
        *is_match = ws_define_names(define, NULL, id);
    }
    return WS_OK;
}

static ws_status fail_unknown(const wgsl_module *module, const char *define)
{
    ws_text known = {0};
    WGSL_FOR_EACH (setting, module)
        if (wgsl_is(setting->keyword, "override"))
            ws_text_print(&known, "%s%.*s", known.count ? ", " : "", WGSL_TEXT(setting->name));
    ws_set_error("%s has no override %.*s for a define to set; it has %s", module->name,
                 (int)strcspn(define, "="), define, known.count ? known.items : "none");
    ws_text_free(&known);
    return WS_INVALID;
}

/* Gives each declaration the last define that sets it. */
static ws_status assign(wgsl_compiler *compiler, char *const *defines, const char **assigned)
{
    const wgsl_module *module = &compiler->module;
    for (; *defines; defines++) {
        bool is_match = false;
        WGSL_FOR_EACH (setting, module) {
            if (wgsl_is(setting->keyword, "override"))
                WS_TRY(matches(compiler, setting, *defines, &is_match));
            if (is_match) {
                assigned[setting - module->declarations.items] = *defines;
                break;
            }
        }
        if (!is_match)
            return fail_unknown(module, *defines);
    }
    return WS_OK;
}

/* Lines keep their numbers. */
static ws_status rewrite(wgsl_compiler *compiler, const char **assigned, ws_text *text)
{
    const wgsl_module *module = &compiler->module;
    const char *copied = module->text;
    WGSL_FOR_EACH (setting, module) {
        const char *define = assigned[setting - module->declarations.items];
        if (!define)
            continue;

        const char *name_end = setting->name->text + setting->name->length;
        ws_text_append(text, copied, (size_t)(name_end - copied));
        WS_TRY(write_value(compiler, setting, define, text));
        for (int line = setting->name->line; line < setting->last->line; line++)
            ws_text_print(text, "\n");
        copied = setting->last->text;
    }
    return ws_text_print(text, "%s", copied);
}

ws_status wgsl_set_overrides(wgsl_compiler *compiler, char *const *defines, ws_text *text)
{
    const char **assigned = ws_allocate(compiler->module.declarations.count, sizeof *assigned);
    ws_status status = assigned ? assign(compiler, defines, assigned) : WS_NO_MEMORY;
    if (status == WS_OK)
        status = rewrite(compiler, assigned, text);
    ws_free((void *)assigned);
    return status;
}

ws_status wgsl_check_overrides(const wgsl_module *module)
{
    WGSL_FOR_EACH (setting, module)
        if (setting->is_used && wgsl_is(setting->keyword, "override") && !setting->value)
            return wgsl_fail(module, setting->name, WS_INVALID,
                             "the override %.*s has no default, so a define must set it",
                             WGSL_TEXT(setting->name));
    return WS_OK;
}
