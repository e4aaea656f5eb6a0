#include "backend/cpu/cuda_c/translate.h"

#include <string.h>

#include "backend/cpu/cuda_c/lexer.h"
#include "base/array.h"
#include "base/hash.h"
#include "base/map.h"

typedef struct scope {
    uint64_t identity; /* The same each time that a namespace is opened. */
    bool is_namespace;
} scope;

typedef struct translator {
    ws_translation *out;
    const char *copied;       /* The input before this has been written or replaced. */
    const char *assembly_end; /* Of the latest asm statement. */
    ws_cxx_token token;
    ws_cxx_token previous;
    ws_cxx_token statement; /* The first token of the present one. */
    ws_cxx_token entry;     /* The entry's name, without namespaces or template arguments. */
    bool in_system_header;
    WS_ARRAY(scope) scopes;
    ws_map seen; /* Hashes of included paths, and of dynamic shared arrays in their scopes. */
    ws_text file;
} translator;

static size_t length_of(ws_cxx_token token)
{
    return (size_t)(token.end - token.start);
}

/* Writes `text` in place of the input from `start` to `end`, whose lines and markers stay. */
static void replace(translator *state, const char *start, const char *end, const char *text)
{
    ws_text *code = &state->out->code;
    ws_text_append(code, state->copied, (size_t)(start - state->copied));
    ws_text_append(code, text, strlen(text));

    for (const char *at = start; (at = memchr(at, '\n', (size_t)(end - at)));) {
        size_t kept = at[1] == '#' ? 1 + strcspn(at + 1, "\n") : 1;
        ws_text_append(code, at, kept);
        at += kept;
    }
    state->copied = end;
}

static void replace_token(translator *state, ws_cxx_token token, const char *text)
{
    replace(state, token.start, token.end, text);
}

static void insert(translator *state, const char *at, const char *text)
{
    replace(state, at, at, text);
}

static ws_status note_once(translator *state, uint64_t key, bool *is_first)
{
    *is_first = ws_map_get(&state->seen, key) == WS_MAP_ABSENT;
    return *is_first ? ws_map_add(&state->seen, key, 0) : WS_OK;
}

static ws_status read_directive(translator *state)
{
    ws_line_marker marker;
    state->file.count = 0;
    if (!ws_cxx_read_marker(state->token, &marker, &state->file)) {
        /* These are hints for the GPU's compiler, on which the host's would only remark. */
        ws_cxx_token subject = ws_cxx_read(ws_cxx_read(state->token.start + 1).end);
        if (subject.end <= state->token.end && state->token.start >= state->copied &&
            (ws_cxx_is(subject, "unroll") || ws_cxx_is(subject, "nounroll")))
            replace_token(state, state->token, "");
        return WS_OK;
    }
    WS_TRY(state->file.status);

    state->in_system_header = marker.in_system_header;
    if (!marker.enters_file || state->file.items[0] == '<')
        return WS_OK;

    bool is_first;
    WS_TRY(note_once(state, ws_hash(state->file.items, state->file.count), &is_first));
    if (is_first)
        ws_text_append(&state->out->included, state->file.items, state->file.count + 1);
    return WS_OK;
}

static scope present_scope(const translator *state)
{
    size_t depth = state->scopes.count;
    return depth ? state->scopes.items[depth - 1] : (scope){1, true};
}

static uint64_t identity_within(uint64_t parent, ws_cxx_token name)
{
    return ws_mix(parent) ^ ws_hash(name.start, length_of(name));
}

static ws_status open_scope(translator *state)
{
    ws_cxx_token first = state->statement;
    if (ws_cxx_is(first, "inline"))
        first = ws_cxx_next(first);

    scope opened = present_scope(state);
    if (ws_cxx_is(first, "namespace")) {
        for (ws_cxx_token name = first; name.start < state->token.start; name = ws_cxx_next(name))
            opened.identity = identity_within(opened.identity, name);
    } else if (!ws_cxx_is(first, "extern") || state->previous.kind != WS_CXX_LITERAL) {
        opened = (scope){ws_mix((uintptr_t)state->token.start), false};
    }
    return ws_array_push(&state->scopes, opened);
}

static bool takes_parentheses(ws_cxx_token word)
{
    return ws_cxx_is(word, "__attribute__") || ws_cxx_is(word, "alignas") ||
           ws_cxx_is(word, "decltype") || ws_cxx_is(word, "__typeof__") ||
           ws_cxx_is(word, "sizeof");
}

/* The next token of a declaration, past attributes and template arguments. */
static ws_cxx_token next_outside_type(ws_cxx_token token)
{
    for (size_t angles = 0;;) {
        token = ws_cxx_next(token);
        if (token.kind == WS_CXX_END || ws_cxx_is_one_of(token, ";{}"))
            return token;

        if (takes_parentheses(token))
            token = ws_cxx_closing(ws_cxx_next(token));
        else if (angles && ws_cxx_is_one_of(token, "(["))
            token = ws_cxx_closing(token);
        else if (ws_cxx_is_one_of(token, "<"))
            angles++;
        else if (angles)
            angles -= ws_cxx_is_one_of(token, ">");
        else
            return token;
    }
}

/* The first of `stops`, or of ";{}", from here on; and the token before it. */
static ws_cxx_token find_stop(ws_cxx_token from, const char *stops, ws_cxx_token *before)
{
    for (*before = from;; *before = from) {
        from = next_outside_type(from);
        if (from.kind == WS_CXX_END || ws_cxx_is_one_of(from, ";{}") ||
            ws_cxx_is_one_of(from, stops) || ws_cxx_is(from, "operator"))
            return from;
    }
}

/* Turns each declarator of `extern __shared__ T name[]` into a reference to the worker's dynamic
 * shared memory. CUDA lets a scope repeat such a declaration, and a repeat gets a spare name. */
static ws_status bind_dynamic_shared(translator *state, ws_cxx_token from)
{
    scope here = present_scope(state);
    for (;;) {
        ws_cxx_token name, last;
        ws_cxx_token stop = find_stop(from, "[,", &name);
        if (name.kind != WS_CXX_WORD || name.start < state->copied)
            return WS_OK;

        bool is_first;
        WS_TRY(note_once(state, identity_within(here.identity, name), &is_first));
        if (ws_cxx_is_one_of(stop, "["))
            stop = find_stop(stop, ",", &last);

        ws_text *code = &state->out->code;
        size_t place = code->count;
        int length = (int)length_of(name);
        replace_token(state, name, "");
        if (is_first)
            ws_text_print(code, "(&%.*s)", length, name.start);
        else
            ws_text_print(code, "(&__warmstart_repeat_%zu)", place);

        /* The label keeps the reference itself from being counted as static shared memory. In a
         * function, which may be a template, it is known by its guard variable instead. */
        insert(state, stop.start, "");
        if (here.is_namespace)
            ws_text_print(code, " __asm__(\"__warmstart_dynamic_%zu\")", place);
        ws_text_print(code, " = reinterpret_cast<decltype(%.*s)>(*::__warmstart::dynamic_shared())",
                      length, name.start);
        if (!ws_cxx_is_one_of(stop, ","))
            return WS_OK;
        from = stop;
    }
}

static ws_cxx_token find_specifier(ws_cxx_token token, const char *word)
{
    ws_cxx_token none = {WS_CXX_END, token.start, token.start};
    for (; !ws_cxx_is(token, word); token = next_outside_type(token))
        if (token.kind == WS_CXX_END || ws_cxx_is_one_of(token, ";{}([="))
            return none;
    return token;
}

/* A block runs on one worker thread from start to end, so that thread's storage is the block's.
 * The present token is `extern` or `__shared__`, whichever comes first. */
static ws_status translate_shared(translator *state)
{
    ws_cxx_token shared = find_specifier(state->token, "__shared__");
    ws_cxx_token external = find_specifier(state->token, "extern");
    if (shared.kind == WS_CXX_END)
        return WS_OK;
    if (external.kind == WS_CXX_END) {
        replace_token(state, shared, "thread_local");
        return WS_OK;
    }

    ws_cxx_token second = shared.start < external.start ? external : shared;
    ws_cxx_token linkage = ws_cxx_next(state->token);
    replace(state, state->token.start,
            linkage.kind == WS_CXX_LITERAL ? linkage.end : state->token.end, "static thread_local");
    replace_token(state, second, "");
    return bind_dynamic_shared(state, second);
}

/* Clang compiles every function that is not inline, whether the entry reaches it or not. */
static const char *function_specifier(const translator *state)
{
    bool may_be_inline = present_scope(state).is_namespace &&
                         !ws_cxx_is_one_of(state->previous, "*&]") &&
                         !ws_cxx_is(state->statement, "template") &&
                         find_specifier(state->statement, "inline").kind == WS_CXX_END;
    return state->out->is_clang && may_be_inline ? "inline" : "";
}

/* The host may read and write a variable, so it must stay, and its value cannot be assumed. */
static void translate_device(translator *state)
{
    ws_cxx_token last;
    ws_cxx_token stop = find_stop(state->token, "([=", &last);
    bool is_variable = present_scope(state).is_namespace && ws_cxx_is_one_of(stop, "[=;{") &&
                       !ws_cxx_is_one_of(state->previous, "]") &&
                       find_specifier(state->token, "__shared__").kind == WS_CXX_END;
    replace_token(state, state->token,
                  is_variable ? "__attribute__((used, visibility(\"default\")))"
                  : ws_cxx_is_one_of(stop, "[=;{") ? ""
                                                   : function_specifier(state));
}

static void translate_global(translator *state)
{
    ws_cxx_token name;
    find_stop(state->token, "(", &name);
    state->out->declares_entry |= length_of(name) == length_of(state->entry) &&
                                  memcmp(name.start, state->entry.start, length_of(name)) == 0;
    replace_token(state, state->token, function_specifier(state));
}

/* The call is an error only if it is compiled, so PTX that the kernel does not reach may stay. */
static void translate_assembly(translator *state)
{
    ws_cxx_token opening = ws_cxx_next(state->token);
    while (opening.kind == WS_CXX_WORD)
        opening = ws_cxx_next(opening);
    ws_cxx_token closing = ws_cxx_closing(opening);
    if (!ws_cxx_is_one_of(opening, "(") || closing.kind == WS_CXX_END)
        return;

    state->assembly_end = closing.end;
    ws_cxx_token text = ws_cxx_next(opening);
    bool is_empty = ws_cxx_is(text, "\"\"") && ws_cxx_is_one_of(ws_cxx_next(text), ":)");
    replace(state, state->token.start, closing.end,
            is_empty ? "__asm__ __volatile__(\"\" ::: \"memory\")" : "::__warmstart::inline_ptx()");
}

/* `__warmstart_use "part.cuh"` is how one of CUDA's headers asks for an optional part of the shim.
 * Parts are included first, where no namespace or linkage of the program's encloses them. */
static void translate_use(translator *state)
{
    ws_cxx_token part = ws_cxx_next(state->token);
    ws_text_print(&state->out->parts, "#include %.*s\n", (int)length_of(part), part.start);
    replace(state, state->token.start, part.end, "");
}

/* The marker is followed by `__shared__`, and then by the entry. After a source that breaks off,
 * the entry would only draw errors away from their cause. */
static void translate_entry(translator *state)
{
    ws_cxx_token marker = state->token, probe = ws_cxx_next(marker);
    const char *end = marker.end + strlen(marker.end);
    bool is_complete = !state->scopes.count && state->statement.start == marker.start;
    state->out->reaches_entry = is_complete && ws_cxx_is(probe, "__shared__");

    if (state->out->reaches_entry)
        replace(state, marker.start, probe.end, "");
    else if (is_complete) /* Shared variables would pass for local ones. */
        replace(state, marker.start, end,
                "static_assert(false, \"the CPU back end does not support redefining __shared__, "
                "as the toolkit's inner headers do\");");
    else
        replace(state, marker.start, end, "");
}

static ws_status translate_word(translator *state)
{
    ws_cxx_token word = state->token;
    if (ws_cxx_is(word, "__shared__") || ws_cxx_is(word, "extern"))
        return translate_shared(state);

    if (ws_cxx_is(word, "__device__") || ws_cxx_is(word, "__constant__"))
        translate_device(state);
    else if (ws_cxx_is(word, "__global__"))
        translate_global(state);
    else if (ws_cxx_is(word, "__noinline__") && !ws_cxx_is_one_of(state->previous, "(,"))
        replace_token(state, word, "__attribute__((noinline))");
    else if (ws_cxx_is(word, "__warmstart_clang"))
        state->out->is_clang = true;
    else if (ws_cxx_is(word, "__warmstart_use"))
        translate_use(state);
    else if (ws_cxx_is(word, "__warmstart_entry"))
        translate_entry(state);
    else if (state->in_system_header)
        return WS_OK;
    else if (ws_cxx_is(word, "asm") || ws_cxx_is(word, "__asm__") || ws_cxx_is(word, "__asm"))
        translate_assembly(state);
    else if (ws_cxx_is(word, "volatile"))
        state->out->uses_volatile = true;
    else if (ws_cxx_is(word, "__activemask"))
        state->out->uses_active_mask = true;
    return WS_OK;
}

static ws_status translate_symbol(translator *state)
{
    ws_cxx_token symbol = state->token;
    if (ws_cxx_is_one_of(symbol, "{"))
        return open_scope(state);

    if (ws_cxx_is_one_of(symbol, "}") && state->scopes.count)
        state->scopes.count--;
    else if (strncmp(symbol.start, "<<<", 3) == 0 && !ws_cxx_is(state->previous, "operator"))
        replace(state, symbol.start, symbol.start + 3, ", __warmstart_nested_launch <");
    return WS_OK;
}

static ws_status translate_token(translator *state)
{
    if (state->token.kind == WS_CXX_DIRECTIVE)
        return read_directive(state);
    if (ws_cxx_is_one_of(state->previous, ";{}") || state->previous.kind == WS_CXX_END)
        state->statement = state->token;

    ws_status status = WS_OK;
    if (state->token.start < state->copied)
        state->out->uses_volatile |=
            ws_cxx_is(state->token, "volatile") && state->token.start > state->assembly_end;
    else if (state->token.kind == WS_CXX_WORD)
        status = translate_word(state);
    else if (state->token.kind == WS_CXX_SYMBOL)
        status = translate_symbol(state);
    state->previous = state->token;
    return status;
}

static ws_cxx_token name_of_entry(const char *entry)
{
    ws_cxx_token name = ws_cxx_read(entry);
    for (ws_cxx_token token = name; token.kind != WS_CXX_END && !ws_cxx_is_one_of(token, "<");
         token = ws_cxx_next(token))
        if (token.kind == WS_CXX_WORD)
            name = token;
    return name;
}

ws_status ws_translate(const char *preprocessed, const char *entry, ws_translation *translation)
{
    translator state = {.out = translation,
                        .copied = preprocessed,
                        .assembly_end = preprocessed,
                        .previous = {WS_CXX_END, preprocessed, preprocessed},
                        .entry = name_of_entry(entry)};

    ws_status status = WS_OK;
    for (state.token = ws_cxx_read(preprocessed); status == WS_OK && state.token.kind != WS_CXX_END;
         state.token = ws_cxx_read(state.token.end))
        status = translate_token(&state);
    insert(&state, state.copied + strlen(state.copied), "\n");

    ws_array_free(&state.scopes);
    ws_map_free(&state.seen);
    ws_text_free(&state.file);
    WS_TRY(status);
    WS_TRY(translation->included.status);
    WS_TRY(translation->parts.status);
    return translation->code.status;
}

void ws_translation_free(ws_translation *translation)
{
    ws_text_free(&translation->code);
    ws_text_free(&translation->included);
    ws_text_free(&translation->parts);
}
