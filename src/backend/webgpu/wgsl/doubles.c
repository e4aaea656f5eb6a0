/* naga lets exp, log, sin and their like take f64, though SPIR-V defines them only up to 32 bits,
 * and drivers then compute garbage. For frexp it writes invalid SPIR-V. */
#include "backend/webgpu/wgsl/compiler.h"

static const char narrow_functions[] = "acos acosh asin asinh atan atan2 atanh cos cosh degrees "
                                       "exp exp2 frexp log log2 pow radians sin sinh tan tanh";

static bool has_doubles(const wgsl_module *module)
{
    for (const wgsl_token *at = module->tokens.items + 1; at->kind; at++)
        if (wgsl_is(at, "f64") || (at->kind == WGSL_NUMBER && at->length > 2 &&
                                   ws_starts_with(at->text + at->length - 2, "lf")))
            return true;
    return false;
}

static ws_status check_call(wgsl_compiler *compiler, const wgsl_token *call)
{
    /* frexp gives a struct, and the others give the type that they take. */
    bool asks_argument = wgsl_is(call, "frexp");
    const wgsl_token *first = asks_argument ? call + 2 : call;
    const wgsl_token *end = asks_argument ? wgsl_seek(first, ",") : wgsl_next(call + 1);

    char type[WGSL_TYPE_NAME_BYTES];
    WS_TRY(wgsl_infer(compiler, first, first, end, type));
    if (strstr(type, "f64"))
        return wgsl_fail(&compiler->module, call, WS_UNSUPPORTED,
                         "%.*s gives wrong results for f64 on WebGPU; convert its argument to f32",
                         WGSL_TEXT(call));
    return WS_OK;
}

ws_status wgsl_check_doubles(wgsl_compiler *compiler)
{
    if (!has_doubles(&compiler->module))
        return WS_OK;

    WGSL_FOR_EACH (function, &compiler->module) {
        if (!function->is_used || !wgsl_is(function->keyword, "fn"))
            continue;
        for (const wgsl_token *at = function->value; at < function->last; at++)
            if (!at->meaning && wgsl_is_any(at, narrow_functions) && wgsl_is(at + 1, "("))
                WS_TRY(check_call(compiler, at));
    }
    return WS_OK;
}
