/* Compiling takes two runs of the host's compiler. The first only preprocesses the kernel; the
 * second compiles its translation after the shim. So the kernel's macros never reach the shim. */
#include <string.h>

#include "backend/cpu/cpu.h"
#include "backend/cpu/cuda_c/cuda_c.h"
#include "backend/cpu/cuda_c/image.h"
#include "backend/cpu/cuda_c/lexer.h"
#include "backend/cpu/cuda_c/options.h"
#include "backend/cpu/cuda_c/refusal.h"
#include "backend/cpu/cuda_c/sanitizer.h"
#include "backend/cpu/cuda_c/shim.h"
#include "backend/cpu/cuda_c/toolchain.h"
#include "backend/cpu/cuda_c/translate.h"
#include "backend/cpu/cuda_c/workspace.h"
#include "base/build_id.h"
#include "base/hash.h"
#include "base/memory.h"

/* The source and the in-memory headers lie this deep, so that a name may begin with "../". */
#define SOURCE_FOLDER "source/1/2/3/4"
enum { SOURCE_DEPTH = 4 };

#define INCLUDE_FOLDER "shim/include"
#define ENTRY_FILE "<entry>"

/* Words with a space after each. CUDA code puns types freely, and counts on sums that wrap. */
static const char code_flags[] =
    "-shared -fPIC -pipe -fvisibility=hidden -fno-exceptions -fno-rtti -fno-threadsafe-statics "
    "-fno-strict-aliasing -fwrapv -ffp-contract=off -fno-math-errno -fno-trapping-math "
    "-ftls-model=local-dynamic -fno-stack-protector -fstack-clash-protection -ffunction-sections "
    "-fdata-sections "
    "-Wno-attributes -Wno-narrowing -Wno-psabi -Wno-register "
    "-fsanitize=float-cast-overflow,shift-exponent,integer-divide-by-zero,return "
    "-fno-sanitize-recover=all "
    "-nodefaultlibs -Wl,--gc-sections,-Bsymbolic,-z,separate-code ";

/* With -fwrapv, the only overflow that GCC still checks is that of a division, which would trap. */
static const char gcc_flags[] = "-fsanitize=signed-integer-overflow -fno-sanitize-recover=all "
                                "--param=max-inline-insns-auto=100 "
                                "-fwhole-program -fno-gnu-unique -Werror=frame-larger-than=524288 ";
static const char clang_flags[] = "-fno-sanitize-link-runtime  -Wno-unused-command-line-argument "
                                  "-Wframe-larger-than=524288 -Werror=frame-larger-than ";

typedef struct job {
    const ws_kernel_source *source;
    ws_compile_result *result;
    ws_cuda_c_options options;
    ws_translation translation;
    ws_text compiler;
    ws_text folder;
    ws_text command;
    ws_text scratch;
} job;

bool ws_cuda_c_uses_avx2(void)
{
#if defined(__x86_64__)
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __builtin_cpu_supports("bmi2");
#else
    return false;
#endif
}

static const char *processor_flags(void)
{
    return ws_cuda_c_uses_avx2() ? "-mavx2 -mfma -mbmi -mbmi2 " : "";
}

static void add_string(ws_key *key, const char *text)
{
    ws_key_add(key, text, strlen(text));
}

static ws_status identify(ws_key *identity)
{
    ws_key key = {0};
    ws_text compiler = {0};
    ws_status status = ws_toolchain_find(&compiler);
    if (status == WS_OK)
        status = ws_key_add_build_id(&key, compiler.items);
    ws_text_free(&compiler);
    WS_TRY(status);

    add_string(&key, ws_cuda_c_source_digest);
    add_string(&key, processor_flags());
    add_string(&key, WS_ADDRESS_SANITIZER ? "address" : "");
    *identity = key;
    return WS_OK;
}

static ws_status no_such_entry(const job *work, const char *details)
{
    return ws_fail(WS_NOT_FOUND, "%s has no kernel `%s`%s%s", work->source->name,
                   work->source->entry, *details ? ":\n" : "", details);
}

/* The entry becomes source text, so it may hold only what a name with template arguments needs. */
static ws_status check_entry(const job *work)
{
    size_t depth = 0;
    for (ws_cxx_token token = ws_cxx_read(work->source->entry); token.kind != WS_CXX_END;
         token = ws_cxx_read(token.end)) {
        depth += ws_cxx_is_one_of(token, "(");
        if (token.kind == WS_CXX_DIRECTIVE || *token.start == '"' ||
            ws_cxx_is_one_of(token, ";{}/\\%?") || (ws_cxx_is_one_of(token, ")") && depth-- == 0))
            return no_such_entry(work, "");
    }
    return depth || strpbrk(work->source->entry, "\r\n") ? no_such_entry(work, "") : WS_OK;
}

static bool stays_in_folder(const char *name)
{
    int depth = SOURCE_DEPTH;
    for (const char *part = name; *part && depth >= 0; part += *part == '/') {
        size_t length = strcspn(part, "/");
        if (length == 2 && strncmp(part, "..", 2) == 0)
            depth--;
        else if (length > 1 || (length == 1 && *part != '.'))
            depth++;
        part += length;
    }
    return *name && *name != '/' && depth >= 0;
}

/* Appends a file's text, under the name that messages should give it. */
static void add_file(ws_text *text, const char *name, const char *code, size_t size)
{
    size_t skipped = ws_byte_order_mark_size(code);

    ws_text_print(text, "#line 1 ");
    ws_cxx_quote(text, name);
    ws_text_print(text, "\n");
    ws_text_append(text, code + skipped, size - skipped);
    ws_text_print(text, "\n\n");
}

static ws_status write_scratch(job *work, const char *name)
{
    WS_TRY(work->scratch.status);
    size_t size = work->scratch.count;
    work->scratch.count = 0;
    return ws_workspace_write(work->folder.items, name, work->scratch.items, size);
}

static ws_status write_header(job *work, const ws_header *header)
{
    if (!stays_in_folder(header->name))
        return ws_fail(WS_UNSUPPORTED,
                       "on the CPU, the name of a header in memory must be relative and climb at "
                       "most %d folders: `%s`",
                       SOURCE_DEPTH, header->name);

    ws_text name = {0};
    add_file(&work->scratch, header->name, header->text, strlen(header->text));
    ws_status status = ws_text_print(&name, SOURCE_FOLDER "/%s", header->name);
    if (status == WS_OK)
        status = write_scratch(work, name.items);
    ws_text_free(&name);
    return status;
}

static ws_status write_sources(job *work)
{
    const ws_kernel_source *source = work->source;
    for (const ws_header *file = ws_cuda_c_shim; file->name; file++)
        WS_TRY(ws_workspace_write(work->folder.items, file->name, file->text, strlen(file->text)));
    for (size_t index = source->header_count; index-- > 0;)
        WS_TRY(write_header(work, &source->headers[index]));

    ws_text_append(&work->scratch, work->options.preincluded.items,
                   work->options.preincluded.count);
    add_file(&work->scratch, source->name, source->code, source->code_size);
    ws_text_print(&work->scratch,
                  "__warmstart_entry __shared__\n#line 1 \"" ENTRY_FILE
                  "\"\n__WARMSTART_ENTRY((%s), ",
                  source->entry);
    ws_cxx_quote(&work->scratch, source->entry);
    ws_text_print(&work->scratch, ")\n");
    return write_scratch(work, SOURCE_FOLDER "/warmstart-source");
}

static void add_flags(job *work, const char *flags)
{
    for (; *flags; flags += strcspn(flags, " ") + 1)
        ws_add_word(&work->command, "%.*s", (int)strcspn(flags, " "), flags);
}

static void add_path(job *work, const char *flags, const char *name)
{
    add_flags(work, flags);
    ws_add_word(&work->command, "%s/%s", work->folder.items, name);
}

static void begin_command(job *work)
{
    work->command.count = 0;
    ws_add_word(&work->command, "%s", work->compiler.items);
    ws_add_word(&work->command, "-std=%s", work->options.standard);
    add_flags(work, work->options.no_warnings ? "-w -x c++ " : "-x c++ ");
}

static ws_status run_command(job *work)
{
    ws_text *log = &work->result->log;
    ws_status status = ws_toolchain_run(&work->command, work->folder.items, log);
    if (status != WS_COMPILE_ERROR)
        return status;

    /* The entry comes last, so if the first error is there then the source itself is sound. */
    const char *line = strstr(log->items, "error: ");
    while (line && line > log->items && line[-1] != '\n')
        line--;
    if (line && ws_starts_with(line, ENTRY_FILE) && work->translation.reaches_entry)
        return no_such_entry(work, line);
    return ws_fail_with_log(log->items);
}

static ws_status preprocess(job *work)
{
    begin_command(work);
    add_path(work, "-E -Wfatal-errors -U_FORTIFY_SOURCE -include ", "shim/macros.cuh");
    add_path(work, "-I ", SOURCE_FOLDER);

    /* The source is compiled from a copy. As on a GPU, <x.h> does not look beside the original. */
    const char *path = work->source->path;
    if (path) {
        const char *slash = strrchr(path, '/');
        add_path(work, "-iquote ", SOURCE_FOLDER);
        ws_add_word(&work->command, "-iquote%s%.*s", *path == '/' ? "" : "./",
                    slash ? (int)(slash - path) + 1 : 0, path);
    }

    /* Ours come before the include folders, which may hold the toolkit's. */
    add_path(work, "-I ", INCLUDE_FOLDER);
    ws_text_append(&work->command, work->options.preprocessor.items,
                   work->options.preprocessor.count);
    add_path(work, "", SOURCE_FOLDER "/warmstart-source");
    add_path(work, "-o ", "preprocessed");
    return run_command(work);
}

static void report_included(job *work)
{
    static const char ours[] = "/" INCLUDE_FOLDER "/";
    const ws_text *included = &work->translation.included;
    for (const char *path = NULL; (path = ws_next_word(included, path));) {
        if (strstr(path, "/stdc-predef.h")) /* GCC reads this one unasked. */
            continue;

        if (!ws_starts_with(path, work->folder.items))
            ws_add_word(&work->result->included, "%s", path);
        else if (ws_starts_with(path + work->folder.count, ours))
            ws_add_word(&work->result->own_included, "%s",
                        path + work->folder.count + strlen(ours));
    }
    work->result->lists_included = true;
}

static ws_status translate(job *work)
{
    WS_TRY(ws_workspace_read(work->folder.items, "preprocessed", &work->scratch));
    WS_TRY(ws_translate(work->scratch.items, work->source->entry, &work->translation));
    work->scratch.count = 0;

    report_included(work);
    WS_TRY(work->result->included.status);
    WS_TRY(work->result->own_included.status);
    ws_text_append(&work->scratch, work->translation.parts.items, work->translation.parts.count);
    ws_text_append(&work->scratch, work->translation.code.items, work->translation.code.count);
    return write_scratch(work, "translated");
}

/* The thread sanitizer's instrumentation is the one way to have a call made before each volatile
 * access. The shim takes those calls; no sanitizer is linked. */
static void add_instrumentation(job *work)
{
    const ws_translation *facts = &work->translation;
    if (facts->uses_volatile)
        add_flags(work, facts->is_clang ? "-D__WARMSTART_VOLATILE -fsanitize=thread -mllvm "
                                          "-tsan-distinguish-volatile -mllvm "
                                          "-tsan-instrument-func-entry-exit=0 -mllvm "
                                          "-tsan-instrument-atomics=0 -mllvm "
                                          "-tsan-instrument-memintrinsics=0 "
                                        : "-D__WARMSTART_VOLATILE -fsanitize=thread -Wno-tsan "
                                          "--param=tsan-distinguish-volatile=1 "
                                          "--param=tsan-instrument-func-entry-exit=0 ");

    if (WS_ADDRESS_SANITIZER && !facts->uses_volatile)
        add_flags(work, "-fsanitize=address,bounds -fno-sanitize-recover=all -g1 ");
    else
        add_flags(work, "-Wl,-z,defs ");
}

static ws_status build(job *work)
{
    const ws_translation *facts = &work->translation;
    begin_command(work);
    add_flags(work, code_flags);
    add_flags(work, facts->is_clang ? clang_flags : gcc_flags);
    add_flags(work, processor_flags());
    add_instrumentation(work);

    /* __activemask tells lanes apart by their calls, which an optimiser would merge and copy. */
    if (facts->uses_active_mask || work->options.debug)
        add_flags(work, "-O0 -fno-omit-frame-pointer ");
    else
        add_flags(work, WS_ADDRESS_SANITIZER ? "-O1 -fno-omit-frame-pointer " : "-O3 ");
    if (work->options.debug || work->options.line_info)
        add_flags(work, "-g ");

    /* GCC would quote the line from whichever file has the name of code that came from memory. */
    if (!facts->is_clang && !work->source->path)
        add_flags(work, "-fno-diagnostics-show-caret ");

    add_path(work, "-U_FORTIFY_SOURCE -include ", "shim/prelude.cuh");
    add_path(work, "-I ", "shim");
    add_path(work, "", "translated");
    add_path(work, "-lm -lc -lgcc -o ", "module");
    return run_command(work);
}

/* The sanitizer's functions are the program's, so the linker could not insist on finding all. */
static ws_status check_links(const job *work)
{
    ws_cuda_c_module *module;
    ws_status status =
        ws_cuda_c_load(work->result->image.items, work->result->image.count, &module);
    ws_cuda_c_unload(module);
    return status == WS_BAD_INPUT ? WS_COMPILE_ERROR : status;
}

static ws_status run_job(job *work)
{
    WS_TRY(check_entry(work));
    WS_TRY(ws_cuda_c_read_options(work->source, &work->options));
    WS_TRY(ws_toolchain_find(&work->compiler));
    WS_TRY(ws_workspace_create(&work->folder));

    WS_TRY(write_sources(work));
    WS_TRY(preprocess(work));
    WS_TRY(translate(work));
    WS_TRY(build(work));
    if (!work->translation.declares_entry)
        return no_such_entry(work, "");

    WS_TRY(ws_workspace_read(work->folder.items, "module", &work->result->image));
    WS_TRY(ws_image_seal(&work->result->image));
    if (WS_ADDRESS_SANITIZER)
        WS_TRY(check_links(work));
    return ws_text_print(&work->result->symbol, "%s", work->source->entry);
}

static ws_status compile(const ws_compile_request *request, ws_compile_result *result)
{
    job work = {.source = request->source, .result = result};
    ws_status status = run_job(&work);

    ws_workspace_remove(&work.folder);
    ws_cuda_c_options_free(&work.options);
    ws_translation_free(&work.translation);
    ws_text_free(&work.compiler);
    ws_text_free(&work.command);
    ws_text_free(&work.scratch);
    return status;
}

const ws_compiler ws_cuda_c_compiler = {.name = "the host's C++ compiler",
                                        .identify = identify,
                                        .name_only_target = ws_cpu_name_target,
                                        .compile = compile};
