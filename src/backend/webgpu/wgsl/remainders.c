/* naga turns a signed `%` into an instruction that Vulkan leaves undefined for negative operands,
 * and NVIDIA's driver does give other results than WGSL's. Each becomes a call that divides. */
#include <stdio.h>

#include "backend/webgpu/wgsl/compiler.h"

typedef struct site {
    const wgsl_token *first; /* Of the left operand. */
    const wgsl_token *sign;
    const wgsl_token *right;
    const wgsl_token *end;
    bool assigns;
} site;

static bool ends_operand(const wgsl_token *token)
{
    if (token->kind == WGSL_SYMBOL)
        return token->open && !wgsl_is(token, "}");
    return !wgsl_is_any(token, "if return switch while");
}

/* The left operand is the whole product that ends here. */
static const wgsl_token *start_of_product(const wgsl_token *at)
{
    for (const wgsl_token *before = at - 1;; before = at - 1) {
        bool is_prefix = wgsl_is_any(before, "- ! ~")
                             ? !ends_operand(before - 1)
                             : wgsl_is(before, "&") && wgsl_is(before - 1, "*");
        if (!ends_operand(before) && !wgsl_is_any(before, "* / % .") && !is_prefix)
            return at;
        at = before->open ? before->open : before;
    }
}

static const wgsl_token *end_of_factor(const wgsl_token *at)
{
    while (wgsl_is_any(at, "- ! ~ * &"))
        at++;
    for (at = wgsl_next(at); wgsl_is(at, ".") || (at->close && !wgsl_is(at, "{"));)
        at = at->close ? wgsl_next(at) : at + 2;
    return at;
}

static site site_at(const wgsl_token *sign)
{
    site found = {.first = start_of_product(sign), .sign = sign, .assigns = sign->text[1] == '='};
    found.right = sign + 1 + found.assigns;
    found.end = found.assigns ? wgsl_seek(found.right, ";") : end_of_factor(found.right);
    return found;
}

/* The `%` with this number, among those that the kernel computes when it runs; or NULL. */
static const wgsl_token *find_sign(const wgsl_module *module, size_t number)
{
    WGSL_FOR_EACH (function, module) {
        if (!function->is_used || !wgsl_is(function->keyword, "fn"))
            continue;
        for (const wgsl_token *at = function->value; at < function->last; at++) {
            if (wgsl_is_any(at, "const const_assert"))
                at = wgsl_seek(at, ";");
            else if (wgsl_is(at, "case"))
                at = wgsl_seek(at, "{");
            else if (wgsl_is(at, "<") && at->close)
                at = at->close;
            else if (wgsl_is(at, "%") && number-- == 0)
                return at;
        }
    }
    return NULL;
}

/* Gives the operation's type if it is a signed integer, or a vector of them, and otherwise "". */
static ws_status signed_type(wgsl_compiler *compiler, const site *at, char *type)
{
    *type = '\0';
    const wgsl_token *last = at->end - 1;
    if (last == at->right && last->kind == WGSL_NUMBER && last->text[last->length - 1] == 'u')
        return WS_OK;

    WS_TRY(at->assigns ? wgsl_infer(compiler, at->right, at->first, at->sign, type)
                       : wgsl_infer(compiler, at->first, at->first, at->end, type));
    if (!strstr(type, "i32") && !strstr(type, "i64"))
        *type = '\0';
    return WS_OK;
}

static bool may_have_effects(const wgsl_token *callee)
{
    if (!callee->meaning)
        return ws_starts_with(callee->text, "atomic");
    return wgsl_is(callee->meaning->keyword, "fn") && !ws_starts_with(callee->text, WGSL_OWN);
}

/* The left side of `%=` is written twice. */
static ws_status check_repeatable(const wgsl_module *module, const site *at)
{
    for (const wgsl_token *word = at->first; word < at->sign; word++)
        if (wgsl_is(word + 1, "(") && may_have_effects(word))
            return wgsl_fail(module, word, WS_UNSUPPORTED,
                             "a signed %%= cannot call %.*s on its left; give that a `let` first",
                             WGSL_TEXT(word));
    return WS_OK;
}

static ws_status rewrite(const wgsl_module *module, const site *at, const char *type, ws_text *text)
{
    char name[sizeof WGSL_OWN "remainder_" + WGSL_TYPE_NAME_BYTES];
    snprintf(name, sizeof name, WGSL_OWN "remainder_%s", type);
    for (char *bracket = name; (bracket = strpbrk(bracket, "<>"));)
        *bracket = '_';

    ws_text_append(text, module->text, (size_t)(at->first->text - module->text));
    if (at->assigns) {
        WS_TRY(check_repeatable(module, at));
        ws_text_print(text, "%.*s =", WGSL_SPAN(at->first, at->sign));
    }

    /* What lies between the tokens is kept, so that lines keep their numbers. */
    const char *right = at->right[-1].text + 1;
    ws_text_print(text, " %s(%s(%.*s), %s(%.*s))%s", name, type,
                  (int)(at->sign->text - at->first->text), at->first->text, type,
                  (int)(at->end->text - right), right, at->end->text);

    if (!strstr(module->text, name))
        ws_text_print(text,
                      "\nfn %s(a: %s, b: %s) -> %s {\n"
                      "    return (a - b * (a / b)) * %s(b != %s());\n}\n",
                      name, type, type, type, type, type);
    return text->status;
}

ws_status wgsl_fix_remainders(wgsl_compiler *compiler)
{
    size_t kept = 0;
    for (const wgsl_token *sign; (sign = find_sign(&compiler->module, kept));) {
        char type[WGSL_TYPE_NAME_BYTES];
        site found = site_at(sign);
        WS_TRY(signed_type(compiler, &found, type));
        if (!*type) {
            kept++;
            continue;
        }

        WS_TRY(rewrite(&compiler->module, &found, type, &compiler->draft));
        WS_TRY(wgsl_adopt_draft(compiler));
    }
    return WS_OK;
}
