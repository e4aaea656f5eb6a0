#include "backend/webgpu/wgsl/module.h"

#include "base/hash.h"

typedef struct lookup {
    const wgsl_module *module;
    const wgsl_token *name;
} lookup;

static bool has_name(const void *context, uint64_t index)
{
    const lookup *wanted = context;
    const wgsl_token *name = wanted->module->declarations.items[index].name;
    return name->length == wanted->name->length &&
           memcmp(name->text, wanted->name->text, (size_t)name->length) == 0;
}

static uint64_t hash_of(const wgsl_token *name)
{
    return ws_hash(name->text, (size_t)name->length);
}

static wgsl_declaration *find(const wgsl_module *module, const wgsl_token *name)
{
    uint64_t index =
        ws_map_find(&module->by_name, hash_of(name), has_name, &(lookup){module, name});
    return index == WS_MAP_ABSENT ? NULL : &module->declarations.items[index];
}

/* The name that a keyword such as `var<private>` declares. */
static const wgsl_token *name_after(const wgsl_token *keyword)
{
    return keyword[1].close ? wgsl_next(keyword + 1) : keyword + 1;
}

static wgsl_declaration read_declaration(const wgsl_token *first, const wgsl_token *keyword)
{
    wgsl_declaration read = {.first = first, .keyword = keyword, .name = name_after(keyword)};
    if (wgsl_is_any(keyword, "fn struct")) {
        read.value = wgsl_seek(read.name, "{");
        read.last = wgsl_next(read.value) - 1;
        return read;
    }

    const wgsl_token *sign = wgsl_seek(read.name, "= ;");
    read.type = wgsl_is(read.name + 1, ":") ? read.name + 2 : NULL;
    read.value = wgsl_is(sign, "=") ? sign + 1 : NULL;
    read.last = wgsl_seek(sign, ";");
    return read;
}

static ws_status read_declarations(wgsl_module *module)
{
    for (const wgsl_token *at = module->tokens.items + 1; at->kind; at += at->kind != WGSL_END) {
        const wgsl_token *keyword = wgsl_skip_attributes(at);
        if (!wgsl_is_any(keyword, "alias const fn override struct var")) {
            at = wgsl_seek(keyword, ";");
            continue;
        }

        wgsl_declaration read = read_declaration(at, keyword);
        WS_TRY(ws_map_add(&module->by_name, hash_of(read.name), module->declarations.count));
        WS_TRY(ws_array_push(&module->declarations, read));
        at = read.last;
    }
    return WS_OK;
}

/* Scopes nest, so the latest end of any is when the name shows again. */
static void hide(wgsl_module *module, const wgsl_token *name, const wgsl_token *until)
{
    wgsl_declaration *hidden = find(module, name);
    if (hidden && (!hidden->hidden_until || hidden->hidden_until < until))
        hidden->hidden_until = until;
}

static void hide_parameters(wgsl_module *module, const wgsl_declaration *function)
{
    for (const wgsl_token *at = function->name; at < function->value; at++)
        if (wgsl_is(at, ":"))
            hide(module, at - 1, function->last);
}

/* The end of the scope of a local that this keyword declares. */
static const wgsl_token *scope_end(const wgsl_token *keyword)
{
    bool starts_loop = wgsl_is(keyword - 1, "(");
    if (starts_loop)
        return wgsl_next(wgsl_seek(wgsl_next(keyword - 1), "{")) - 1;
    return wgsl_seek(keyword, "}");
}

/* Gives each word of a declaration its meaning. */
static void resolve(wgsl_module *module, const wgsl_declaration *owner)
{
    bool is_function = wgsl_is(owner->keyword, "fn");
    const wgsl_token *local = NULL; /* The keyword of one whose statement has not ended. */

    for (const wgsl_token *at = owner->first; at < owner->last; at++) {
        bool is_in_body = is_function && at >= owner->value;
        if (at == owner->keyword) {
            at = owner->name;
        } else if (is_in_body && at == owner->value) {
            hide_parameters(module, owner);
        } else if (is_in_body && wgsl_is_any(at, "const let var")) {
            local = find(module, name_after(at)) ? at : NULL;
            at = name_after(at);
        } else if (local && wgsl_is(at, ";")) {
            hide(module, name_after(local), scope_end(local));
            local = NULL;
        } else if (wgsl_is(at, "@") && wgsl_is_any(at + 1, "builtin diagnostic interpolate")) {
            at = wgsl_next(at + 2) - 1;
        } else if (at->kind == WGSL_WORD && !wgsl_is_any(at - 1, ". @") &&
                   (is_in_body || !wgsl_is(at + 1, ":"))) {
            wgsl_declaration *found = find(module, at);
            if (found && (!found->hidden_until || found->hidden_until < at))
                module->tokens.items[at - module->tokens.items].meaning = found;
        }
    }
}

/* A statement that starts with a variable assigns to it. */
static bool is_store(const wgsl_token *word)
{
    if (wgsl_is(word - 1, "&") && wgsl_is(word - 2, "("))
        return !word[-3].meaning &&
               wgsl_is_any(word - 3,
                           "atomicStore atomicAdd atomicSub atomicMax atomicMin atomicAnd "
                           "atomicOr atomicXor atomicExchange atomicCompareExchangeWeak");
    bool is_in_loop_header = wgsl_is(word - 1, ";") && wgsl_is(wgsl_seek(word, ";"), ";") &&
                             wgsl_is(wgsl_seek(wgsl_seek(word, ";") + 1, ";"), ")");
    return wgsl_is_any(word - 1, "{ } ;") && !is_in_loop_header;
}

static ws_status mark_used(wgsl_module *module)
{
    wgsl_declaration **waiting = ws_allocate(module->declarations.count, sizeof(void *));
    if (!waiting)
        return WS_NO_MEMORY;

    size_t count = 0;
    waiting[count++] = module->entry;
    module->entry->is_used = true;
    while (count) {
        const wgsl_declaration *user = waiting[--count];
        for (const wgsl_token *at = user->first; at < user->last; at++) {
            if (!at->meaning)
                continue;
            if (!at->meaning->is_used)
                waiting[count++] = at->meaning;
            at->meaning->is_used = true;
            at->meaning->is_written |= is_store(at);
        }
    }
    ws_free(waiting);
    return WS_OK;
}

static ws_status find_entry(wgsl_module *module, const char *entry)
{
    ws_text others = {0};
    WGSL_FOR_EACH (function, module) {
        if (!wgsl_attribute(function->first, "compute"))
            continue;
        if (wgsl_is(function->name, entry))
            module->entry = function;
        ws_text_print(&others, "%s%.*s", others.count ? ", " : "", WGSL_TEXT(function->name));
    }

    if (!module->entry)
        ws_set_error("%s has no @compute entry named %s; it has %s", module->name, entry,
                     others.count ? others.items : "none");
    ws_text_free(&others);
    return module->entry ? WS_OK : WS_NOT_FOUND;
}

ws_status wgsl_module_read(wgsl_module *module, const char *name, const char *text,
                           const char *entry)
{
    *module = (wgsl_module){.name = name, .text = text};
    WS_TRY(wgsl_tokenize(text, &module->tokens));
    WS_TRY(ws_array_reserve(&module->declarations, 1)); /* C allows no arithmetic on NULL. */
    WS_TRY(read_declarations(module));
    WS_TRY(find_entry(module, entry));

    WGSL_FOR_EACH (declaration, module)
        resolve(module, declaration);
    return mark_used(module);
}

void wgsl_module_free(wgsl_module *module)
{
    ws_array_free(&module->tokens);
    ws_array_free(&module->declarations);
    ws_map_free(&module->by_name);
}

bool wgsl_is_variable(const wgsl_declaration *declaration, const char *space)
{
    const wgsl_token *keyword = declaration->keyword;
    return wgsl_is(keyword, "var") && keyword[1].close && wgsl_is(keyword + 2, space);
}
