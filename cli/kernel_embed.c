/* `warmstart kernel embed`: gathering the files, their headers and their binaries. */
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

static cli_result compile_all(embed_plan *plan, const char *const *targets, size_t count)
{
    ws_kernel_cache_options options = {.struct_size = sizeof options, .backend = WS_BACKEND_CUDA};
    ws_kernel_cache *cache = NULL;
    if (count)
        CLI_CHECK(ws_kernel_cache_create(NULL, &options, &cache));

    cli_result result = CLI_DONE;
    embed_kernel *kernel;
    STAILQ_FOREACH (kernel, &plan->kernels, link)
        for (size_t at = 0; at < count && result == CLI_DONE; at++)
            if (kernel->source && kernel->backend == WS_BACKEND_CUDA)
                result = compile(plan, cache, kernel, targets[at]);
    ws_kernel_cache_release(cache);
    return result;
}

static void print_result(const embed_plan *plan, const cli_arguments *arguments, const char *path)
{
    const embed_kernel *kernel;
    if (!cli_has(arguments, OPTION(JSON))) {
        printf("wrote %s:", path);
        STAILQ_FOREACH (kernel, &plan->kernels, link)
            printf(" %s%s", kernel->name, STAILQ_NEXT(kernel, link) ? "," : "\n");
        return;
    }

    cli_json json = {.file = stdout};
    cli_json_object(&json, NULL);
    cli_json_string(&json, "output", path);
    cli_json_array(&json, "kernels");
    STAILQ_FOREACH (kernel, &plan->kernels, link) {
        cli_json_object(&json, NULL);
        cli_json_string(&json, "name", kernel->name);
        cli_json_string(&json, "backend", ws_backend_name(kernel->backend));
        cli_json_end(&json);
    }
    cli_json_end(&json);
    cli_json_end(&json);
}

typedef struct job {
    embed_plan plan;
    const char **targets;
    size_t target_count;
    cli_output registry;
    cli_output rule;
} job;

static cli_result spare_inputs(const embed_plan *plan, const char *output)
{
    const embed_code *code;
    const embed_header *header;
    STAILQ_FOREACH (code, &plan->codes, link) {
        CLI_TRY(cli_spare_file(code->path, output));
        STAILQ_FOREACH (header, &code->headers, link)
            CLI_TRY(cli_spare_file(header->path, output));
    }
    return CLI_DONE;
}

static cli_result perform(job *work, const cli_arguments *arguments)
{
    const char *path = cli_value(arguments, OPTION(OUTPUT));
    const char *rule_path = cli_value(arguments, OPTION(DEPFILE));
    if (!path)
        return cli_misuse("-o is needed");
    if (ws_language_of_path(path))
        return cli_misuse("-o names a C file to write, and %s is named like a kernel", path);

    CLI_TRY(add_operands(&work->plan, arguments, true));
    CLI_TRY(compile_all(&work->plan, work->targets, work->target_count));
    CLI_TRY(add_operands(&work->plan, arguments, false));
    CLI_TRY(spare_inputs(&work->plan, path));
    CLI_TRY(spare_inputs(&work->plan, rule_path));

    CLI_TRY(cli_output_open(&work->registry, path));
    embed_write_registry(work->registry.file, &work->plan);
    CLI_TRY(cli_output_close(&work->registry));
    if (rule_path) {
        CLI_TRY(cli_output_open(&work->rule, rule_path));
        CLI_TRY(embed_write_rule(work->rule.file, &work->plan, path));
        CLI_TRY(cli_output_close(&work->rule));
        CLI_TRY(cli_output_commit(&work->rule));
    }

    print_result(&work->plan, arguments, path);
    CLI_TRY(cli_flush());
    return cli_output_commit(&work->registry);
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

static cli_result run(const cli_arguments *arguments)
{
    job work = {.plan.settings.struct_size = sizeof(ws_kernel_source)};
    ws_kernel_source *settings = &work.plan.settings;
    settings->defines = cli_values(arguments, OPTION(DEFINE), &settings->define_count);
    settings->include_dirs = cli_values(arguments, OPTION(INCLUDE), &settings->include_dir_count);
    settings->options = cli_values(arguments, OPTION(COMPILER), &settings->option_count);
    STAILQ_INIT(&work.plan.codes);
    STAILQ_INIT(&work.plan.kernels);
    work.targets = cli_values(arguments, OPTION(TARGETS), &work.target_count);
    cli_result result = perform(&work, arguments);

    cli_output_free(&work.registry);
    cli_output_free(&work.rule);
    free_kernels(&work.plan);
    free_codes(&work.plan);
    free((void *)work.targets);
    cli_kernel_source_free(settings);
    return result;
}

const cli_command cli_kernel_embed = {
    .syntax =
        {
            .name = "kernel embed",
            .operands = "FILE[:ENTRY]... -o registry.c",
            .min_operands = 1,
            .max_operands = CLI_ANY_NUMBER,
            .summary = "Write a C file that builds kernels and their headers into a program",
            .details =
                "FILE alone embeds each kernel in it; name a template as FILE:'scale<float>'.\n"
                "A binary such as scale.cubin is tried before a scale.cu given with it.",
            .options = CLI_OPTIONS(OPTION(OUTPUT), OPTION(TARGETS), OPTION(DEFINE), OPTION(INCLUDE),
                                   OPTION(COMPILER), OPTION(DEPFILE), OPTION(JSON)),
        },
    .run = run,
};
