/* The order of the steps from a source to the text that the library builds. */
#include "backend/webgpu/wgsl/compiler.h"

ws_status wgsl_adopt_draft(wgsl_compiler *compiler)
{
    wgsl_module_free(&compiler->module);
    ws_text_free(&compiler->text);
    compiler->text = compiler->draft;
    compiler->draft = (ws_text){0};
    return wgsl_module_read(&compiler->module, compiler->name, compiler->text.items,
                            compiler->entry);
}

ws_status wgsl_run_steps(wgsl_compiler *compiler, char *const *defines)
{
    WS_TRY(wgsl_validate(compiler, compiler->name, compiler->draft.items));
    WS_TRY(wgsl_adopt_draft(compiler));

    WS_TRY(wgsl_set_overrides(compiler, defines, &compiler->draft));
    WS_TRY(wgsl_adopt_draft(compiler));
    WS_TRY(wgsl_check_overrides(&compiler->module));
    WS_TRY(wgsl_check_doubles(compiler));
    WS_TRY(wgsl_fix_remainders(compiler));

    WS_TRY(wgsl_read_signature(compiler));
    WS_TRY(wgsl_check_limits(compiler));
    return wgsl_zero_workgroup(compiler, &compiler->draft);
}
