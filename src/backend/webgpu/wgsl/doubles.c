/* naga lets exp, log, sin and their like take f64, though SPIR-V defines them only up to 32 bits,
 * and drivers then compute garbage; for frexp it writes invalid SPIR-V. To find such a call without
 * inferring types, each one's first argument goes through a function that takes only f32, and naga
 * says whether that is valid. */
#include "backend/webgpu/wgsl/compiler.h"

static const char narrow_functions[] =
    "acos acosh asin asinh atan atan2 atanh cos cosh degrees exp "
    "exp2 frexp log log2 pow radians sin sinh tan tanh";

static bool has_doubles(const wgsl_module *module)
{
    for (const wgsl_token *at = module->tokens.items + 1; at->kind; at++)
        if (wgsl_is(at, "f64") || (at->kind == WGSL_NUMBER && at->length > 2 &&
                                   ws_starts_with(at->text + at->length - 2, "lf")))
            return true;
    return false;
}

static bool is_narrow_call(const wgsl_token *word)
{
    return !word->meaning && wgsl_is_any(word, narrow_functions) && wgsl_is(word + 1, "(");
}

/* Whether naga computes the call itself, which it then does rightly or refuses. */
static bool is_constant(const wgsl_token *call)
{
    for (const wgsl_token *at = call + 2; at < call[1].close; at++) {
        bool is_builtin = !at->meaning && wgsl_is(wgsl_type_end(at), "(");
        bool is_known = at->meaning && wgsl_is(at->meaning->keyword, "const");
        if (at->kind == WGSL_WORD && !is_builtin && !is_known)
            return false;
    }
    return true;
}

typedef WS_ARRAY(const wgsl_token *) token_list;

static ws_status find_calls(const wgsl_module *module, token_list *calls)
{
    WGSL_FOR_EACH (function, module) {
        if (!function->is_used || !wgsl_is(function->keyword, "fn"))
            continue;
        for (const wgsl_token *at = function->value; at < function->last; at++) {
            if (wgsl_is_any(at, "const const_assert"))
                at = wgsl_seek(at, ";");
            else if (is_narrow_call(at) && !is_constant(at))
                WS_TRY(ws_array_push(calls, at));
        }
    }
    return WS_OK;
}

/* Validates the module with the first `count` calls wrapped. */
static ws_status try_calls(wgsl_compiler *compiler, const token_list *calls, size_t count)
{
    const wgsl_module *module = &compiler->module;
    token_list open = {0};
    ws_text text = {0};
    const char *copied = module->text;
    size_t next = 0;

    ws_status status = ws_array_reserve(&open, count);
    while (status == WS_OK && (next < count || open.count)) {
        bool closes =
            open.count && (next == count || open.items[open.count - 1] < calls->items[next]);
        const wgsl_token *at = closes ? open.items[--open.count] : calls->items[next++] + 2;
        if (!closes)
            open.items[open.count++] = wgsl_seek(at, ",");
        ws_text_append(&text, copied, (size_t)(at->text - copied));
        ws_text_print(&text, "%s", closes ? ")" : "quantizeToF16(");
        copied = at->text;
    }
    if (status == WS_OK)
        status = ws_text_print(&text, "%s", copied);
    if (status == WS_OK)
        status = wgsl_validate(compiler, module->name, text.items);

    ws_text_free(&text);
    ws_array_free(&open);
    return status;
}

static ws_status check_calls(wgsl_compiler *compiler, const token_list *calls)
{
    ws_status status = calls->count ? try_calls(compiler, calls, calls->count) : WS_OK;
    if (status != WS_COMPILE_ERROR)
        return status;

    size_t valid = 0, invalid = calls->count;
    while (invalid - valid > 1) {
        size_t middle = (valid + invalid) / 2;
        *(try_calls(compiler, calls, middle) == WS_OK ? &valid : &invalid) = middle;
    }
    const wgsl_token *call = calls->items[valid];
    return wgsl_fail(
        &compiler->module, call, WS_UNSUPPORTED,
        "%.*s gives wrong results for f64 on WebGPU, so a module that has f64 may call "
        "it only on f32",
        WGSL_TEXT(call));
}

ws_status wgsl_check_doubles(wgsl_compiler *compiler)
{
    token_list calls = {0};
    ws_status status =
        has_doubles(&compiler->module) ? find_calls(&compiler->module, &calls) : WS_OK;
    if (status == WS_OK)
        status = check_calls(compiler, &calls);
    ws_array_free(&calls);
    return status;
}
