#include "kernel/request.h"

#include <ctype.h>
#include <string.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/sized.h"
#include "device/device.h"
#include "kernel/language.h"

/* Takes `memory`, which may be a failed allocation's NULL. */
static void *own(ws_request *request, void *memory)
{
    if (memory && ws_array_push(&request->owned, memory) == WS_OK)
        return memory;
    ws_free(memory);
    return NULL;
}

void ws_request_free(ws_request *request)
{
    for (size_t at = 0; at < request->owned.count; at++)
        ws_free(request->owned.items[at]);
    ws_array_free(&request->owned);
}

/* Compilers paste these into lines of source, which a line break would end. */
static ws_status check_word(const char *word, const char *what)
{
    if (!word || !*word)
        return ws_fail(WS_INVALID, "a kernel's %s is %s", what, word ? "empty" : "NULL");
    if (strpbrk(word, "\r\n"))
        return ws_fail(WS_INVALID, "a kernel's %s holds a line break: %s", what, word);
    return WS_OK;
}

static ws_status check_words(const char *const *words, size_t count, const char *what)
{
    for (size_t at = 0; at < count; at++)
        WS_TRY(check_word(words ? words[at] : NULL, what));
    return WS_OK;
}

/* A shader's constant may go by its number. */
static ws_status check_define(const char *define, ws_language language)
{
    size_t digits = strspn(define, "0123456789");
    if (language >= WS_LANGUAGE_SPIRV && digits && (!define[digits] || define[digits] == '='))
        return WS_OK;

    const char *end = define;
    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    if (end == define || isdigit((unsigned char)*define) || !strchr("=(", *end))
        return ws_fail(WS_INVALID, "the define \"%s\" is not NAME or NAME=VALUE", define);
    return WS_OK;
}

static ws_status check_defines(const ws_kernel_source *source)
{
    for (size_t at = 0; at < source->define_count; at++)
        WS_TRY(check_define(source->defines[at], source->language));
    return WS_OK;
}

static ws_status check_headers(const ws_header *headers, size_t count)
{
    for (size_t at = 0; at < count; at++) {
        WS_TRY(check_word(headers ? headers[at].name : NULL, "header name"));
        if (!headers[at].text)
            return ws_fail(WS_INVALID, "the text of the header %s is NULL", headers[at].name);
        for (size_t before = 0; before < at; before++)
            if (strcmp(headers[before].name, headers[at].name) == 0)
                return ws_fail(WS_INVALID, "two headers are named %s", headers[at].name);
    }
    return WS_OK;
}

static ws_status check_fields(const ws_kernel_source *source)
{
    if (!source->code == !source->path)
        return ws_fail(WS_INVALID, "a kernel's source needs either `code` or `path`, and has %s",
                       source->code ? "both" : "neither");
    if (source->language && !ws_language_facts_of(source->language))
        return ws_fail(WS_INVALID, "%d is not a ws_language", (int)source->language);

    WS_TRY(check_words(source->defines, source->define_count, "define"));
    WS_TRY(check_words(source->include_dirs, source->include_dir_count, "include folder"));
    WS_TRY(check_words(source->options, source->option_count, "option"));
    return check_headers(source->headers, source->header_count);
}

/* Leaves the code in memory that ends in NUL. */
static ws_status read_code(ws_request *request)
{
    ws_kernel_source *source = &request->source;
    if (source->code && !source->code_size) {
        const ws_language_facts *language = ws_language_facts_of(source->language);
        if (language && !language->is_text)
            return ws_fail(WS_INVALID, "%s is %s, so it needs a `code_size`", source->name,
                           language->name);
        source->code_size = strlen(source->code);
        return WS_OK;
    }

    ws_text code = {0};
    ws_status status = source->path ? ws_file_read(source->path, &code)
                                    : ws_text_append(&code, source->code, source->code_size);
    if (status != WS_OK) {
        ws_text_free(&code);
        return status;
    }
    source->code_size = code.count;
    source->code = own(request, code.items);
    return source->code ? WS_OK : WS_NO_MEMORY;
}

/* A size from `sizeof` counts the text's NUL, and a compiler would stop at any other. */
static ws_status trim_text(ws_kernel_source *source)
{
    const char *text = source->code;
    while (source->code_size && !text[source->code_size - 1])
        source->code_size--;
    if (strlen(text) < source->code_size)
        return ws_fail(WS_BAD_INPUT, "%s is not %s in UTF-8: byte %zu is zero", source->name,
                       ws_language_facts_of(source->language)->name, strlen(text));
    return WS_OK;
}

static const char *value_of(const ws_kernel_source *source, size_t *at, const char *flag)
{
    const char *word = source->options[*at];
    if (strncmp(word, flag, strlen(flag)) != 0)
        return NULL;

    const char *value = word + strlen(flag);
    if (!*value)
        return *at + 1 < source->option_count ? source->options[++*at] : NULL;
    value += strspn(value, "= ");
    return *value ? value : NULL;
}

const char *ws_option_value(const ws_kernel_source *source, size_t *at, const char *const *flags)
{
    for (size_t last = *at; *flags; flags++, last = *at) {
        const char *value = value_of(source, &last, *flags);
        if (value) {
            *at = last;
            return value;
        }
    }
    return NULL;
}

/* NVRTC ignores blanks around an option, so whatever reads the options here must too. */
static ws_status trim_options(ws_request *request)
{
    ws_kernel_source *source = &request->source;
    if (!source->option_count)
        return WS_OK;

    const char **options = own(request, ws_allocate(source->option_count, sizeof *options));
    if (!options)
        return WS_NO_MEMORY;
    size_t kept = 0;
    for (size_t at = 0; at < source->option_count; at++) {
        const char *word = source->options[at] + strspn(source->options[at], " \t\f\v");
        size_t length = strlen(word);
        while (length && isspace((unsigned char)word[length - 1]))
            length--;
        if (word[length]) {
            char *copy = own(request, ws_copy_string(word));
            if (!copy)
                return WS_NO_MEMORY;
            copy[length] = '\0';
            word = copy;
        }
        if (length)
            options[kept++] = word;
    }
    source->options = options;
    source->option_count = kept;
    return WS_OK;
}

/* Moves the values of the options that have one of these flags to the end of a list. */
static ws_status take_from_options(ws_request *request, const char *const *flags,
                                   const char *const **list, size_t *count)
{
    ws_kernel_source *source = &request->source;
    if (!source->option_count)
        return WS_OK;

    size_t room = *count + source->option_count;
    const char **values = own(request, ws_allocate(room + source->option_count, sizeof *values));
    if (!values)
        return WS_NO_MEMORY;
    for (size_t at = 0; at < *count; at++)
        values[at] = (*list)[at];

    const char **options = values + room;
    size_t kept = 0;
    for (size_t at = 0; at < source->option_count; at++) {
        const char *value = ws_option_value(source, &at, flags);
        if (value)
            values[(*count)++] = value;
        else
            options[kept++] = source->options[at];
    }
    *list = values;
    source->options = options;
    source->option_count = kept;
    return WS_OK;
}

/* CUDA C's compilers read -D themselves, in order with -U. */
static ws_status sort_options(ws_request *request)
{
    static const char *const folder_flags[] = {"-I", "--include-path", NULL};
    static const char *const define_flags[] = {"-D", NULL};
    ws_kernel_source *source = &request->source;
    WS_TRY(trim_options(request));
    WS_TRY(take_from_options(request, folder_flags, &source->include_dirs,
                             &source->include_dir_count));
    if (source->language == WS_LANGUAGE_CUDA)
        return WS_OK;
    return take_from_options(request, define_flags, &source->defines, &source->define_count);
}

static ws_status assume_language(ws_request *request)
{
    static const char glsl[] = "#version";
    ws_kernel_source *ours = &request->source;
    if (ours->code_size >= strlen(glsl) && memcmp(ours->code, glsl, strlen(glsl)) == 0)
        return ws_fail(WS_UNSUPPORTED,
                       "%s is GLSL; compile it to SPIR-V first, as with glslangValidator -V",
                       ours->name);

    ours->language = WS_LANGUAGE_CUDA;
    request->language_is_assumed = true;
    return WS_OK;
}

ws_status ws_request_read(ws_request *request, const ws_kernel_source *source)
{
    *request = (ws_request){0};
    ws_kernel_source *ours = &request->source;
    WS_TRY(ws_sized_read(ours, source));
    WS_TRY(check_fields(ours));

    if (!ours->language)
        ours->language = ws_language_of_path(ours->path ? ours->path : ours->name);
    if (!ours->name || !*ours->name)
        ours->name = ours->path ? ours->path : "source";
    WS_TRY(read_code(request));
    size_t mark = ws_byte_order_mark_size(ours->code);
    ours->code = (const char *)ours->code + mark;
    ours->code_size -= mark;
    if (!ours->language)
        ours->language = ws_language_of_code(ours->code, ours->code_size);
    if (!ours->language)
        WS_TRY(assume_language(request));

    if (ws_language_facts_of(ours->language)->is_text)
        WS_TRY(trim_text(ours));
    if (!ours->code_size)
        return ws_fail(WS_BAD_INPUT, "%s is empty", ours->name);
    WS_TRY(sort_options(request));
    return check_defines(ours);
}

static void add_strings(ws_key *key, const char *const *strings, size_t count)
{
    for (size_t at = 0; at < count; at++)
        ws_key_add(key, strings[at], strlen(strings[at]));
}

/* The names and folders count because __FILE__, assertions and line tables put them in the code. */
static void compute_key(ws_request *request, ws_backend backend)
{
    const ws_kernel_source *source = &request->source;
    ws_key *parts = request->parts;
    const char *names[] = {source->entry, source->name, source->path ? source->path : ""};
    add_strings(&parts[WS_PART_NAMES], names, WS_COUNT_OF(names));

    parts[WS_PART_CODE].bytes[0] = (uint8_t)source->language;
    ws_key_add(&parts[WS_PART_CODE], source->code, source->code_size);
    for (size_t at = 0; at < source->header_count; at++) {
        const char *header[] = {source->headers[at].name, source->headers[at].text};
        add_strings(&parts[WS_PART_MEMORY_HEADERS], header, WS_COUNT_OF(header));
    }
    add_strings(&parts[WS_PART_DEFINES], source->defines, source->define_count);
    add_strings(&parts[WS_PART_OPTIONS], source->options, source->option_count);
    add_strings(&parts[WS_PART_INCLUDE_DIRS], source->include_dirs, source->include_dir_count);

    parts[WS_PART_TARGET].bytes[0] = (uint8_t)backend;
    add_strings(&parts[WS_PART_TARGET], &request->target, 1);
    request->key = ws_key_of(parts, sizeof request->parts);
}

/* A driver builds for its own device alone, and so may a compiler. A cache for a back end that has
 * no compiler always has a device. */
static ws_status check_target(const ws_kernel_source *source, const ws_backend_table *backend,
                              const ws_device *device)
{
    WS_TRY(check_word(source->target, "target"));
    char only[sizeof device->info.target];
    if (!backend->compiler)
        memcpy(only, device->info.target, sizeof only);
    else if (backend->compiler->name_only_target)
        backend->compiler->name_only_target(only, sizeof only);
    else
        return WS_OK;

    if (strcmp(source->target, only) != 0)
        return ws_fail(WS_UNSUPPORTED, "%s has the target %s, but %s builds only for %s here",
                       source->name, source->target, ws_backend_name(backend->id), only);
    return WS_OK;
}

/* Nothing would read them, so the kernel would not be the one that was asked for. */
static ws_status check_no_settings(const ws_kernel_source *source, const char *language)
{
    if (!source->define_count && !source->option_count)
        return WS_OK;
    return ws_fail(WS_INVALID, "%s is %s, which is compiled already, so it cannot take the %s %s",
                   source->name, language, source->define_count ? "define" : "option",
                   source->define_count ? source->defines[0] : source->options[0]);
}

ws_status ws_request_prepare(ws_request *request, const ws_kernel_source *source,
                             const ws_backend_table *backend, const ws_device *device)
{
    WS_TRY(ws_request_read(request, source));
    const ws_kernel_source *ours = &request->source;
    WS_TRY(check_word(ours->entry, "entry"));

    const ws_language_facts *language = ws_language_facts_of(ours->language);
    if (!(ws_backend_languages(backend->id) & WS_LANGUAGE_BIT(ours->language)))
        return ws_fail(
            WS_UNSUPPORTED, "%s is %s, which a %s device cannot run; it needs a %s device%s",
            ours->name, language->name, ws_backend_name(backend->id), language->runners,
            request->language_is_assumed
                ? ". If it is not, give its language, or a name with that language's ending"
                : "");

    if (language->is_compiled)
        WS_TRY(check_no_settings(ours, language->name));
    if (!ours->target && !device)
        return ws_fail(WS_INVALID, "%s needs a `target`, because the cache has no device",
                       ours->name);
    if (ours->target)
        WS_TRY(check_target(ours, backend, device));
    request->target = ours->target ? ours->target : device->info.target;
    compute_key(request, backend->id);
    return WS_OK;
}

static bool detach_string(ws_request *request, const char **string)
{
    if (!*string)
        return true;
    *string = own(request, ws_copy_string(*string));
    return *string != NULL;
}

static bool detach_strings(ws_request *request, const char *const **strings, size_t count)
{
    const char **copy = own(request, ws_copy_bytes(*strings, count * sizeof *copy));
    *strings = copy;
    for (size_t at = 0; copy && at < count; at++)
        if (!detach_string(request, &copy[at]))
            return false;
    return copy != NULL;
}

static bool detach_headers(ws_request *request)
{
    size_t count = request->source.header_count;
    ws_header *copy = own(request, ws_copy_bytes(request->source.headers, count * sizeof *copy));
    request->source.headers = copy;
    for (size_t at = 0; copy && at < count; at++)
        if (!detach_string(request, &copy[at].name) || !detach_string(request, &copy[at].text))
            return false;
    return copy != NULL;
}

ws_status ws_request_detach(ws_request *request)
{
    ws_kernel_source *source = &request->source;
    source->code = own(request, ws_copy_bytes(source->code, source->code_size + 1));
    bool copied =
        source->code && detach_string(request, &source->path) &&
        detach_string(request, &source->name) && detach_string(request, &source->entry) &&
        detach_string(request, &source->target) && detach_string(request, &request->target) &&
        detach_strings(request, &source->defines, source->define_count) &&
        detach_strings(request, &source->include_dirs, source->include_dir_count) &&
        detach_strings(request, &source->options, source->option_count) && detach_headers(request);
    return copied ? WS_OK : WS_NO_MEMORY;
}
