/* Writing the registry as C, and the rule that tells a build system when to write it again. */
#include <ctype.h>
#include <string.h>

#include "embed.h"

enum { BYTES_PER_LINE = 20 };

/* A question mark is escaped too, because two can start a trigraph. */
static void write_string(FILE *file, const char *text)
{
    fputc('"', file);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at < ' ' || *at > '~' || strchr("\"\\?", *at))
            fprintf(file, "\\%03o", *at);
        else
            fputc(*at, file);
    }
    fputc('"', file);
}

static void write_field(FILE *file, const char *field, const char *text)
{
    fprintf(file, "    .%s = ", field);
    write_string(file, text);
    fputs(",\n", file);
}

/* An array, because a string literal's length has a limit. Its NUL is written too. */
static void write_bytes(FILE *file, size_t code, size_t part, const cli_bytes *bytes)
{
    fprintf(file, "static const unsigned char bytes_%zu_%zu[] = {", code, part);
    for (size_t at = 0; at < bytes->size; at++)
        fprintf(file, "%s%u,", at % BYTES_PER_LINE ? "" : "\n    ", (unsigned char)bytes->data[at]);
    fputs("\n    0};\n\n", file);
}

static void write_code(FILE *file, const embed_code *code)
{
    const embed_header *header;
    size_t part = 0;
    write_bytes(file, code->number, part, &code->bytes);
    STAILQ_FOREACH (header, &code->headers, link)
        write_bytes(file, code->number, ++part, &header->text);
    if (!part)
        return;

    part = 0;
    fprintf(file, "static const ws_header headers_%zu[] = {\n", code->number);
    STAILQ_FOREACH (header, &code->headers, link) {
        fputs("    {", file);
        write_string(file, header->name);
        fprintf(file, ", (const char *)bytes_%zu_%zu},\n", code->number, ++part);
    }
    fputs("};\n\n", file);
}

static void write_list(FILE *file, const char *field, const char *const *words, size_t count)
{
    if (!count)
        return;
    fprintf(file, "    .%ss = (const char *const[]){", field);
    for (size_t at = 0; at < count; at++) {
        fputs(at ? ", " : "", file);
        write_string(file, words[at]);
    }
    fprintf(file, "},\n    .%s_count = %zu,\n", field, count);
}

static void write_form(FILE *file, const embed_plan *plan, const embed_code *code,
                       const char *entry)
{
    const embed_language *language = embed_language_of(code->language);
    fputs("&(const ws_kernel_source){\n    .struct_size = sizeof(ws_kernel_source),\n", file);
    fprintf(file, "    .language = %s,\n    .code = bytes_%zu_0,\n    .code_size = %zu,\n",
            language->constant, code->number, code->bytes.size);
    write_field(file, "name", code->name);
    write_field(file, "entry", entry);
    if (code->target)
        write_field(file, "target", code->target);

    /* A shader's binary still has constants to set. */
    if (language->is_source || language->backend != WS_BACKEND_CUDA)
        write_list(file, "define", plan->settings.defines, plan->settings.define_count);
    if (language->is_source)
        write_list(file, "option", plan->settings.options, plan->settings.option_count);
    if (!STAILQ_EMPTY(&code->headers))
        fprintf(file, "    .headers = headers_%zu,\n    .header_count = COUNT_OF(headers_%zu),\n",
                code->number, code->number);
    fputs("}, ", file);
}

static void write_forms(FILE *file, const embed_plan *plan, const embed_kernel *kernel,
                        size_t number)
{
    const embed_form *form;
    fprintf(file, "static const ws_kernel_source *const forms_%zu[] = {", number);
    STAILQ_FOREACH (form, &kernel->binaries, link)
        write_form(file, plan, form->code, form->entry);
    if (kernel->source)
        write_form(file, plan, kernel->source, kernel->name);
    fputs("};\n\n", file);
}

/* False if the back end has no kernel. */
static bool write_kernels(FILE *file, const embed_plan *plan, ws_backend backend)
{
    const embed_kernel *kernel;
    size_t number = 0;
    bool any = false;
    STAILQ_FOREACH (kernel, &plan->kernels, link) {
        number++;
        if (kernel->backend != backend)
            continue;
        if (!any)
            fprintf(file, "static const ws_embedded_kernel %s_kernels[] = {\n",
                    ws_backend_name(backend));
        any = true;
        fputs("    {", file);
        write_string(file, kernel->name);
        fprintf(file, ", forms_%zu, COUNT_OF(forms_%zu)},\n", number, number);
    }
    fputs(any ? "};\n\n" : "", file);
    return any;
}

static void write_registries(FILE *file, const embed_plan *plan)
{
    unsigned backends = 0;
    for (ws_backend backend = WS_BACKEND_CPU; ws_backend_name(backend); backend++)
        backends |= (unsigned)write_kernels(file, plan, backend) << backend;

    fputs("static const ws_registry registries[] = {\n", file);
    for (ws_backend backend = WS_BACKEND_CPU; ws_backend_name(backend); backend++) {
        const char *name = ws_backend_name(backend);
        if (!(backends >> backend & 1))
            continue;
        fputs("    {.struct_size = sizeof(ws_registry), .backend = WS_BACKEND_", file);
        for (const char *at = name; *at; at++)
            fputc(toupper((unsigned char)*at), file);
        fprintf(file, ",\n     .kernels = %s_kernels, .kernel_count = COUNT_OF(%s_kernels)},\n",
                name, name);
    }
    fputs("};\n", file);
}

static void write_hook(FILE *file, const char *when, const char *verb)
{
    fprintf(file,
            "\n__attribute__((%s)) static void %s_registries(void)\n{\n"
            "    for (size_t at = 0; at < COUNT_OF(registries); at++)\n"
            "        ws_registry_%s(&registries[at]);\n}\n",
            when, verb, verb);
}

void embed_write_registry(FILE *file, const embed_plan *plan)
{
    fputs("/* Written by `warmstart kernel embed`. Link it into a program, which can then load "
          "these\n"
          " * kernels with ws_kernel_load_embedded. */\n"
          "#include <warmstart/registry.h>\n\n"
          "#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))\n\n",
          file);

    const embed_code *code;
    STAILQ_FOREACH (code, &plan->codes, link)
        write_code(file, code);

    const embed_kernel *kernel;
    size_t number = 0;
    STAILQ_FOREACH (kernel, &plan->kernels, link)
        write_forms(file, plan, kernel, ++number);

    write_registries(file, plan);
    write_hook(file, "constructor", "add");
    write_hook(file, "destructor", "remove");
}

static cli_result write_path(FILE *file, const char *before, const char *path)
{
    if (strpbrk(path, ";\t\r\n"))
        return cli_fail("no rule for make can name %s, which holds a semicolon, a tab or a line "
                        "break; rename it, or leave out --depfile",
                        path);

    /* Backslashes are doubled only where they come before an escape. */
    fputs(before, file);
    for (; *path; path++) {
        const char *next = path + strspn(path, "\\");
        if (*next && strchr(" #:", *next))
            fputc('\\', file);
        if (*path == '$')
            fputc('$', file);
        fputc(*path, file);
    }
    return CLI_DONE;
}

cli_result embed_write_rule(FILE *file, const embed_plan *plan, const char *output)
{
    CLI_TRY(write_path(file, "", output));
    fputc(':', file);

    const embed_code *code;
    const embed_header *header;
    STAILQ_FOREACH (code, &plan->codes, link) {
        if (!code->target)
            CLI_TRY(write_path(file, " \\\n  ", code->path));
        STAILQ_FOREACH (header, &code->headers, link)
            CLI_TRY(write_path(file, " \\\n  ", header->path));
    }
    fputc('\n', file);
    return CLI_DONE;
}
