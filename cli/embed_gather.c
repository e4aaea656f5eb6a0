/* Gathering what `kernel embed` writes: the files, their headers and their binaries. */
#include <stdlib.h>
#include <string.h>

#include "embed.h"
#include "kernel_input.h"

static embed_code *add_code(embed_plan *plan, char *path, ws_language language)
{
    embed_code *code = cli_allocate(1, sizeof *code);
    const char *slash = strrchr(path, '/');
    code->number = ++plan->code_count;
    code->path = path;
    code->name = slash ? slash + 1 : path;
    code->language = language;
    STAILQ_INIT(&code->headers);
    STAILQ_INSERT_TAIL(&plan->codes, code, link);
    return code;
}

static embed_kernel *kernel_named(embed_plan *plan, const embed_code *code, const char *name)
{
    ws_backend backend = embed_language_of(code->language)->backend;
    embed_kernel *kernel;
    STAILQ_FOREACH (kernel, &plan->kernels, link)
        if (kernel->backend == backend && strcmp(kernel->name, name) == 0)
            return kernel;

    kernel = cli_allocate(1, sizeof *kernel);
    kernel->name = cli_format("%s", name);
    kernel->backend = backend;
    STAILQ_INIT(&kernel->binaries);
    STAILQ_INSERT_TAIL(&plan->kernels, kernel, link);
    return kernel;
}

static void add_binary(embed_kernel *kernel, const embed_code *code, const char *entry)
{
    embed_form *form = cli_allocate(1, sizeof *form);
    form->code = code;
    form->entry = cli_format("%s", entry);
    STAILQ_INSERT_TAIL(&kernel->binaries, form, link);
}

static size_t stem_length(const embed_code *code)
{
    return (size_t)(strrchr(code->name, '.') - code->name);
}

static embed_kernel *kernel_named_after_file(embed_plan *plan, const embed_code *code)
{
    char *stem = cli_format("%.*s", (int)stem_length(code), code->name);
    embed_kernel *kernel = kernel_named(plan, code, stem);
    free(stem);
    return kernel;
}

/* Every entry that was compiled from GLSL is called "main". */
static cli_result add_entry(embed_plan *plan, embed_code *code, const char *entry)
{
    bool is_nameless = code->language == WS_LANGUAGE_SPIRV && strcmp(entry, "main") == 0;
    embed_kernel *kernel =
        is_nameless ? kernel_named_after_file(plan, code) : kernel_named(plan, code, entry);
    code->is_used = true;
    if (!embed_language_of(code->language)->is_source)
        add_binary(kernel, code, entry);
    else if (kernel->source && kernel->source != code)
        return cli_fail("%s and %s both have a kernel named %s", kernel->source->path, code->path,
                        entry);
    else
        kernel->source = code;
    return CLI_DONE;
}

typedef struct header_search {
    embed_code *code;
    cli_result result;
} header_search;

/* In memory a header has only the name that #include spells, so each name must mean one file. A
 * second name for a file forwards to the first, which keeps #pragma once working. */
static cli_result add_header(embed_code *code, const char *name, const char *path)
{
    const embed_header *other, *first = NULL;
    STAILQ_FOREACH (other, &code->headers, link) {
        bool same_file = strcmp(other->path, path) == 0;
        if (strcmp(other->name, name) == 0)
            return same_file
                       ? CLI_DONE
                       : cli_fail("in %s, \"%s\" means both %s and %s; rename one to embed them",
                                  code->path, name, other->path, path);
        first = same_file && !first ? other : first;
    }

    embed_header *header = cli_allocate(1, sizeof *header);
    header->name = cli_format("%s", name);
    header->path = cli_format("%s", path);
    STAILQ_INSERT_TAIL(&code->headers, header, link);
    if (!first)
        return cli_read_file(path, &header->text);
    header->text.data = strchr(first->name, '>') ? cli_format("#include \"%s\"\n", first->name)
                                                 : cli_format("#include <%s>\n", first->name);
    header->text.size = strlen(header->text.data);
    return CLI_DONE;
}

static void on_header(void *context, const char *name, const char *path)
{
    header_search *search = context;
    if (!name) {
        cli_message("warning", "%s names a header through a macro; that one is not embedded", path);
        return;
    }

    char *real = realpath(path, NULL);
    if (search->result == CLI_DONE)
        search->result = add_header(search->code, name, real ? real : path);
    free(real);
}

static cli_result read_code(embed_plan *plan, embed_code *code)
{
    CLI_TRY(cli_read_file(code->path, &code->bytes));
    if (!code->bytes.size)
        return cli_fail("%s is empty", code->path);
    if (!embed_language_of(code->language)->is_source)
        return CLI_DONE;

    ws_kernel_source source = plan->settings;
    source.path = code->path;
    header_search search = {code, CLI_DONE};
    CLI_CHECK(ws_kernel_source_list_headers(&source, on_header, &search));
    return search.result;
}

/* A binary stands in for the kernels of the source that has its name. Failing that, it holds one
 * kernel, which is named after it. */
static cli_result add_all_entries(embed_plan *plan, embed_code *code)
{
    const embed_language *language = embed_language_of(code->language);
    embed_kernel *kernel;
    STAILQ_FOREACH (kernel, &plan->kernels, link)
        if (!language->is_source && kernel->backend == language->backend && kernel->source &&
            stem_length(kernel->source) == stem_length(code) &&
            strncmp(kernel->source->name, code->name, stem_length(code)) == 0)
            CLI_TRY(add_entry(plan, code, kernel->name));

    if (language->marker && (language->is_source || !code->is_used))
        CLI_TRY(embed_find_entries(plan, code, add_entry));
    if (code->is_used)
        return CLI_DONE;
    if (language->marker)
        return cli_fail("%s has no kernel that is not a template or a macro; name one as %s:ENTRY",
                        code->path, code->path);

    kernel = kernel_named_after_file(plan, code);
    add_binary(kernel, code, kernel->name);
    return CLI_DONE;
}

/* The path ends at the first colon that follows a known ending, since an entry may hold "::". */
static char *path_of_operand(const char *operand)
{
    for (const char *colon = operand; (colon = strchr(colon, ':')); colon++) {
        char *path = cli_format("%.*s", (int)(colon - operand), operand);
        if (ws_language_of_path(path))
            return path;
        free(path);
    }
    return cli_format("%s", operand);
}

static cli_result add_file(embed_plan *plan, const char *path, const char *entry)
{
    embed_code *code;
    STAILQ_FOREACH (code, &plan->codes, link)
        if (strcmp(code->path, path) == 0)
            break;
    if (!code) {
        code = add_code(plan, cli_format("%s", path), ws_language_of_path(path));
        CLI_TRY(read_code(plan, code));
    }
    return *entry ? add_entry(plan, code, entry) : add_all_entries(plan, code);
}

static cli_result add_operands(embed_plan *plan, const cli_arguments *arguments, bool sources)
{
    cli_result result = CLI_DONE;
    for (size_t at = 0; at < arguments->operand_count && result == CLI_DONE; at++) {
        char *path = path_of_operand(arguments->operands[at]);
        const char *rest = arguments->operands[at] + strlen(path);
        ws_language language = ws_language_of_path(path);
        if (!language)
            result = cli_misuse("the ending of %s tells no language, as .cu or .ptx would", path);
        else if (embed_language_of(language)->is_source == sources)
            result = add_file(plan, path, rest + (*rest == ':'));
        free(path);
    }
    return result;
}

static cli_result compile(embed_plan *plan, ws_kernel_cache *cache, embed_kernel *kernel,
                          const char *target)
{
    ws_kernel_source source = plan->settings;
    source.path = kernel->source->path;
    source.entry = kernel->name;
    source.target = target;
    ws_kernel_binary *binary;
    CLI_CHECK(ws_kernel_cache_build(cache, &source, NULL, &binary));

    /* The kernels of one file mostly compile to the same bytes, which are then embedded once. */
    embed_code *code;
    STAILQ_FOREACH (code, &plan->codes, link)
        if (code->target == target && code->bytes.size == binary->code_size &&
            memcmp(code->bytes.data, binary->code, binary->code_size) == 0)
            break;
    if (!code) {
        code = add_code(plan, cli_format("%s", source.path),
                        ws_language_of_code(binary->code, binary->code_size));
        code->target = target;
        code->bytes = (cli_bytes){cli_allocate(binary->code_size + 1, 1), binary->code_size};
        memcpy(code->bytes.data, binary->code, binary->code_size);
    }
    add_binary(kernel, code, binary->symbol);
    ws_kernel_binary_free(binary);
    return CLI_DONE;
}

static cli_result compile_all(embed_plan *plan)
{
    ws_kernel_cache_options options = {.struct_size = sizeof options, .backend = WS_BACKEND_CUDA};
    ws_kernel_cache *cache = NULL;
    if (plan->target_count)
        CLI_CHECK(ws_kernel_cache_create(NULL, &options, &cache));

    cli_result result = CLI_DONE;
    embed_kernel *kernel;
    STAILQ_FOREACH (kernel, &plan->kernels, link)
        for (size_t at = 0; at < plan->target_count && result == CLI_DONE; at++)
            if (kernel->source && kernel->backend == WS_BACKEND_CUDA)
                result = compile(plan, cache, kernel, plan->targets[at]);
    ws_kernel_cache_release(cache);
    return result;
}

cli_result embed_gather(const cli_arguments *arguments, embed_plan *plan)
{
    *plan = (embed_plan){.settings = cli_kernel_settings(arguments)};
    STAILQ_INIT(&plan->codes);
    STAILQ_INIT(&plan->kernels);
    plan->targets = cli_values(arguments, OPTION(TARGETS), &plan->target_count);

    CLI_TRY(add_operands(plan, arguments, true));
    CLI_TRY(compile_all(plan));
    return add_operands(plan, arguments, false);
}

static void free_codes(embed_plan *plan)
{
    for (embed_code *code; (code = STAILQ_FIRST(&plan->codes)); free(code)) {
        STAILQ_REMOVE_HEAD(&plan->codes, link);
        for (embed_header *header; (header = STAILQ_FIRST(&code->headers)); free(header)) {
            STAILQ_REMOVE_HEAD(&code->headers, link);
            free(header->name);
            free(header->path);
            free(header->text.data);
        }
        free(code->path);
        free(code->bytes.data);
    }
}

static void free_kernels(embed_plan *plan)
{
    for (embed_kernel *kernel; (kernel = STAILQ_FIRST(&plan->kernels)); free(kernel)) {
        STAILQ_REMOVE_HEAD(&plan->kernels, link);
        for (embed_form *form; (form = STAILQ_FIRST(&kernel->binaries)); free(form)) {
            STAILQ_REMOVE_HEAD(&kernel->binaries, link);
            free(form->entry);
        }
        free(kernel->name);
    }
}

void embed_plan_free(embed_plan *plan)
{
    free_kernels(plan);
    free_codes(plan);
    free((void *)plan->targets);
    cli_kernel_source_free(&plan->settings);
}
