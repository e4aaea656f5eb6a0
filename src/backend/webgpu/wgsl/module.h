/* What warmstart reads from WGSL, since wgpu has no reflection: tokens, the declarations at module
 * scope, and which of them an entry uses. naga has accepted the text before it is read here. */
#ifndef WS_BACKEND_WEBGPU_WGSL_MODULE_H
#define WS_BACKEND_WEBGPU_WGSL_MODULE_H

#include "base/array.h"
#include "base/map.h"
#include "base/text.h"

typedef enum wgsl_token_kind { WGSL_END, WGSL_WORD, WGSL_NUMBER, WGSL_SYMBOL } wgsl_token_kind;

typedef struct wgsl_declaration wgsl_declaration;
typedef struct wgsl_type wgsl_type;

/* Tokens lie in one array, with WGSL_END before the first and after the last. */
typedef struct wgsl_token {
    wgsl_token_kind kind;
    const char *text;
    int length; /* 1 for a symbol. */
    int line;
    const struct wgsl_token *close; /* For what opens brackets or a template list; else NULL. */
    const struct wgsl_token *open;  /* Likewise for what closes them. */
    wgsl_declaration *meaning;      /* For a word that refers to one. */
} wgsl_token;

typedef WS_ARRAY(wgsl_token) wgsl_tokens;

struct wgsl_declaration {
    const wgsl_token *first; /* Its first attribute, or its keyword. */
    const wgsl_token *keyword;
    const wgsl_token *name;
    const wgsl_token *type;         /* NULL if it is left out. */
    const wgsl_token *value;        /* What follows its `=`, or the `{` of its body; or NULL. */
    const wgsl_token *last;         /* Its `;` or `}`. */
    const wgsl_token *hidden_until; /* By a local name, while names are resolved. */
    const wgsl_type *layout;        /* Of a struct or an alias, once it has been asked for. */
    bool is_used;                   /* By the entry, through any number of calls. */
    bool is_written;                /* Certainly, by what the entry uses. */
};

typedef struct wgsl_module {
    const char *name; /* For messages. */
    const char *text;
    wgsl_tokens tokens;
    WS_ARRAY(wgsl_declaration) declarations;
    ws_map by_name;
    wgsl_declaration *entry;
} wgsl_module;

#define WGSL_FOR_EACH(declaration, module)                                                         \
    for (wgsl_declaration * (declaration) = (module)->declarations.items;                          \
         (declaration) < (module)->declarations.items + (module)->declarations.count;              \
         (declaration)++)

/* The arguments of "%.*s" for a token, and for the tokens from `first` up to before `end`. */
#define WGSL_TEXT(token) (token)->length, (token)->text
#define WGSL_SPAN(first, end)                                                                      \
    (int)((end)[-1].text + (end)[-1].length - (first)->text), (first)->text

/* Fails with a message that starts with the token's place. */
#define wgsl_fail(module, token, status, format, ...)                                              \
    ws_fail(status, "%s:%d: " format, (module)->name, (token)->line, __VA_ARGS__)

/* Text must pass this before naga sees it. */
ws_status wgsl_check_encoding(const char *name, const char *text, size_t size);

ws_status wgsl_tokenize(const char *text, wgsl_tokens *tokens);

static inline bool wgsl_is(const wgsl_token *token, const char *text)
{
    return strlen(text) == (size_t)token->length && ws_starts_with(token->text, text);
}

/* Whether the token is one of these words, which spaces divide. */
bool wgsl_is_any(const wgsl_token *token, const char *words);

/* The token after this one, or after the brackets that it opens. */
static inline const wgsl_token *wgsl_next(const wgsl_token *token)
{
    return (token->close ? token->close : token) + 1;
}

/* The first of these words at the depth of `token`, or else what ends that depth. */
const wgsl_token *wgsl_seek(const wgsl_token *token, const char *words);

/* The token after the attributes that start here, if any do. */
const wgsl_token *wgsl_skip_attributes(const wgsl_token *token);

/* The token after the name of this attribute, among those that start here; or NULL. */
const wgsl_token *wgsl_attribute(const wgsl_token *token, const char *name);

/* Whether it is a `var` in this address space. */
bool wgsl_is_variable(const wgsl_declaration *declaration, const char *space);

/* The module borrows the texts. WS_NOT_FOUND lists the entries if none has this name. */
ws_status wgsl_module_read(wgsl_module *module, const char *name, const char *text,
                           const char *entry);
void wgsl_module_free(wgsl_module *module);

#endif
