/* The readers of kernels' text: the scan for headers, the CPU's translator, the optimiser's
 * rewriter, Metal's assembler, `kernel embed`, and defines. The input is the source and a header of
 * it, and its first line is also a define and an option. */
#include <stdlib.h>

#include "backend/constant.h"
#include "backend/cpu/cuda_c/lexer.h"
#include "backend/cpu/cuda_c/options.h"
#include "backend/cpu/cuda_c/refusal.h"
#include "backend/cpu/cuda_c/translate.h"
#include "backend/metal/source.h"
#include "embed.h"
#include "fuzz.h"
#include "graph/passes/fusion/unit.h"
#include "kernel/directives.h"
#include "kernel/language.h"

#define LAST_HEADER "the last.h"

static ws_status note_directive(void *is_last_seen, const ws_directive *directive)
{
    if (directive->name) {
        fuzz_check(*directive->name && !strpbrk(directive->name, "\r\n"));
        *(bool *)is_last_seen |= strcmp(directive->name, LAST_HEADER) == 0;
    }
    return WS_OK;
}

/* Nothing may hide a later header, because the cache would then give stale code. */
static void scan(const char *data, size_t size)
{
    ws_text text = {0};
    bool is_last_seen = false;
    ws_text_append(&text, data, size);
    fuzz_ok(ws_text_print(&text, "\n\n#include \"" LAST_HEADER "\""));
    fuzz_ok(ws_scan_directives(text.items, text.count, note_directive, &is_last_seen));
    fuzz_check(is_last_seen);
    ws_text_free(&text);
}

static void translate(const ws_kernel_source *source)
{
    ws_translation translation = {0};
    (void)fuzz_accepts(ws_translate(source->code, source->entry, &translation));
    ws_translation_free(&translation);

    ws_cuda_c_options options = {0};
    (void)fuzz_accepts(ws_cuda_c_read_options(source, &options));
    ws_cuda_c_options_free(&options);

    /* As a compiler's log, it is kept whole. */
    if (strstr(source->code, "error: ") && ws_fail_with_log(source->code) != WS_OK)
        fuzz_check(strstr(ws_last_error(), source->code));

    /* Any text is one token once it is quoted. */
    ws_text quoted = {0};
    fuzz_ok(ws_cxx_quote(&quoted, source->code));
    fuzz_check(ws_cxx_read(quoted.items).end == quoted.items + quoted.count);
    ws_text_free(&quoted);
}

static void rewrite(const ws_kernel_source *source)
{
    ws_unit unit;
    ws_recipe recipe = {.request.source = *source};
    if (fuzz_accepts(ws_unit_create(&recipe, 0, &unit)))
        (void)fuzz_accepts(ws_unit_check_entry(&unit, source->entry));
    ws_unit_free(&unit);

    ws_metal_unit metal = {0};
    (void)fuzz_accepts(ws_metal_assemble(source, &metal));
    ws_text_free(&metal.text);
    ws_text_free(&metal.constants);
}

static cli_result check_entry(embed_plan *plan, embed_code *code, const char *entry)
{
    (void)plan;
    fuzz_check(*entry && (code->language == WS_LANGUAGE_SPIRV || !strpbrk(entry, "\"\\\n")));
    return CLI_DONE;
}

static void find_entries(char *data, size_t size)
{
    static const ws_language languages[] = {WS_LANGUAGE_CUDA, WS_LANGUAGE_PTX, WS_LANGUAGE_WGSL,
                                            WS_LANGUAGE_METAL};
    embed_code code = {.language = languages[size % WS_COUNT_OF(languages)], .bytes = {data, size}};
    fuzz_check(embed_find_entries(NULL, &code, check_entry) == CLI_DONE);
    fuzz_check(ws_language_of_code(data, size) <= WS_LANGUAGE_METALLIB);
}

static void read_constant(const char *define, size_t way)
{
    int64_t value = 0;
    size_t length;
    ws_constant_kind kind = (ws_constant_kind)(way % 4);
    size_t size = (size_t)2 << way / 4 % 3;
    const char *text = ws_split_define(define, &length);
    if (fuzz_accepts(ws_parse_constant(define, kind, size, &value)) && kind == WS_CONSTANT_UNSIGNED)
        fuzz_check((uint64_t)value == strtoull(text, NULL, strpbrk(text, "xX") ? 16 : 10));
}

void fuzz_source(char *data, size_t size)
{
    char *line = strndup(data, strcspn(data, "\r\n"));
    const char *words[] = {line};
    ws_header header = {"own.h", data + strlen(data) / 2};
    ws_kernel_source source = {.struct_size = sizeof source,
                               .language = WS_LANGUAGE_CUDA,
                               .code = data,
                               .code_size = strlen(data),
                               .name = line,
                               .entry = "scale",
                               .defines = words,
                               .define_count = *line >= 'A' && *line <= 'Z',
                               .options = words,
                               .option_count = *line == '-',
                               .headers = &header,
                               .header_count = 1};
    ws_request request;
    if (fuzz_accepts(ws_request_read(&request, &source))) {
        translate(&request.source);
        rewrite(&request.source);
    }
    ws_request_free(&request);

    scan(data, size);
    find_entries(data, size);
    read_constant(line, size);
    free(line);
}
