/* One compile with NVRTC. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "backend/cuda/image.h"
#include "backend/cuda/nvrtc/toolkit.h"
#include "backend/cuda/ptx.h"
#include "base/file.h"
#include "base/word_list.h"

/* The front end reads the name expressions from a header of this name, after all the others. */
#define NAME_MAP "__nv_name_map"

/* The oldest architectures that have targets such as "sm_90a" and "sm_100f". */
enum { FIRST_WITH_A = 90, FIRST_WITH_F = 100 };

typedef struct compilation {
    const ws_nvrtc *nvrtc;
    const ws_kernel_source *source;
    const char *target;
    ws_text name;  /* The program's. */
    ws_text words; /* The options, each followed by a NUL. */
    ws_string_array header_names;
    ws_string_array header_texts;
    nvrtcProgram program;
    int listing; /* A file in memory for the paths of the headers, or -1. */
    char listing_path[32];
} compilation;

static ws_status check(const compilation *work, nvrtcResult outcome)
{
    if (outcome == NVRTC_SUCCESS)
        return WS_OK;
    return ws_fail(outcome == NVRTC_ERROR_OUT_OF_MEMORY ? WS_NO_MEMORY : WS_COMPILE_ERROR,
                   "NVRTC failed on %s: %s", work->source->name,
                   work->nvrtc->nvrtcGetErrorString(outcome));
}

static void add_word(compilation *work, const char *flag, const char *value)
{
    ws_add_word(&work->words, "%s%s", flag, value);
}

/* NVRTC trims an option, and so would take "headers " for another folder. */
static void add_folder(compilation *work, const char *folder)
{
    bool ends_in_blank = isspace((unsigned char)folder[strlen(folder) - 1]);
    ws_add_word(&work->words, "--include-path=%s%s", folder, ends_in_blank ? "/" : "");
}

/* The 90 of "sm_90", "sm_90a" or "compute_90"; 0 for anything else. */
static long architecture_of(const char *target)
{
    if (!ws_starts_with(target, "sm_") && !ws_starts_with(target, "compute_"))
        return 0;
    const char *digits = strchr(target, '_') + 1;
    char *end;
    long number = strtol(digits, &end, 10);
    bool has_suffix =
        (*end == 'a' && number >= FIRST_WITH_A) || (*end == 'f' && number >= FIRST_WITH_F);
    return *digits >= '1' && *digits <= '9' && end[has_suffix] == '\0' ? number : 0;
}

/* A device that this NVRTC does not know gets PTX for the nearest older one, which its driver
 * finishes. A target that the caller named is never replaced. */
static ws_status add_target(compilation *work, const char *target)
{
    const ws_nvrtc *nvrtc = work->nvrtc;
    long wanted = architecture_of(target);
    if (!wanted)
        return ws_fail(WS_INVALID, "\"%s\" is not a CUDA target, such as sm_90 or compute_80",
                       target);

    int nearest = 0;
    for (int at = 0; at < nvrtc->architecture_count && nvrtc->architectures[at] <= wanted; at++)
        nearest = nvrtc->architectures[at];
    if (!nearest || (nearest != wanted && work->source->target))
        return ws_fail(WS_UNSUPPORTED,
                       "NVRTC %d.%d has no target %s; its own run from sm_%d to sm_%d",
                       nvrtc->major, nvrtc->minor, target, nvrtc->architectures[0],
                       nvrtc->architectures[nvrtc->architecture_count - 1]);

    char virtual_target[32];
    snprintf(virtual_target, sizeof virtual_target, "compute_%d", nearest);
    add_word(work, "--gpu-architecture=", nearest == wanted ? target : virtual_target);
    return WS_OK;
}

static bool options_choose_target(const ws_kernel_source *source)
{
    for (size_t at = 0; at < source->option_count; at++)
        if (ws_starts_with(source->options[at], "-arch") ||
            ws_starts_with(source->options[at], "--gpu-architecture"))
            return true;
    return false;
}

static void close_listing(compilation *work)
{
    if (work->listing >= 0)
        close(work->listing);
    work->listing = -1;
}

static void open_listing(compilation *work)
{
    work->listing = memfd_create("warmstart-headers", MFD_CLOEXEC);
    snprintf(work->listing_path, sizeof work->listing_path, "/proc/self/fd/%d", work->listing);
    if (access(work->listing_path, W_OK) != 0)
        close_listing(work);
}

static ws_status write_options(compilation *work)
{
    const ws_kernel_source *source = work->source;
    const ws_nvrtc *nvrtc = work->nvrtc;
    work->words.count = 0;
    if (!options_choose_target(source))
        WS_TRY(add_target(work, work->target));

    /* From 12.9 on, NVRTC keeps a second cache, and starts CUDA to reach it. */
    if (nvrtc->major > 12 || nvrtc->minor >= 9)
        add_word(work, "--no-cache", "");

    /* NVRTC documents no way to list headers, but it hands options to its front end, which has one.
     * Without a listing, the loader falls back on reading the source. */
    if (work->listing >= 0) {
        add_word(work, "-Xcudafe=--error_output=", work->listing_path);
        add_word(work, "-Xcudafe=-H", "");
    }

    for (size_t at = 0; at < source->define_count; at++)
        add_word(work, "--define-macro=", source->defines[at]);
    for (size_t at = 0; at < source->include_dir_count; at++)
        add_folder(work, source->include_dirs[at]);
    for (size_t at = 0; at < nvrtc->toolkit->include_dir_count; at++)
        add_word(work, "--include-path=", nvrtc->toolkit->include_dirs[at]);
    for (size_t at = 0; at < source->option_count; at++)
        add_word(work, source->options[at], "");
    return work->words.status;
}

static bool has_header(const compilation *work, const char *name)
{
    for (size_t at = 0; at < work->header_names.count; at++)
        if (strcmp(work->header_names.items[at], name) == 0)
            return true;
    return false;
}

static ws_status add_header(compilation *work, ws_header header)
{
    WS_TRY(ws_array_push(&work->header_names, header.name));
    return ws_array_push(&work->header_texts, header.text + ws_byte_order_mark_size(header.text));
}

/* NVRTC's sizes count a text's NUL, which `trailing` takes off again. */
static ws_status fetch(const compilation *work, nvrtcResult (*get_size)(nvrtcProgram, size_t *),
                       nvrtcResult (*get)(nvrtcProgram, char *), size_t trailing, ws_text *text)
{
    size_t size = 0;
    text->count = 0;
    WS_TRY(check(work, get_size(work->program, &size)));
    WS_TRY(ws_array_reserve(text, size + 1));
    if (size > trailing) {
        WS_TRY(check(work, get(work->program, text->items)));
        text->count = size - trailing;
    }
    return ws_text_append(text, NULL, 0);
}

static ws_status run_once(compilation *work, ws_text *log, nvrtcResult *outcome)
{
    const ws_nvrtc *nvrtc = work->nvrtc;
    const ws_kernel_source *source = work->source;
    if (work->program)
        nvrtc->nvrtcDestroyProgram(&work->program);
    WS_TRY(
        check(work, nvrtc->nvrtcCreateProgram(&work->program, source->code, work->name.items,
                                              (int)work->header_names.count,
                                              work->header_texts.items, work->header_names.items)));
    WS_TRY(check(work, nvrtc->nvrtcAddNameExpression(work->program, source->entry)));

    ws_string_array options = {0};
    ws_status status = ws_split_words(&work->words, &options);
    if (status == WS_OK)
        *outcome = nvrtc->nvrtcCompileProgram(work->program, (int)options.count, options.items);
    ws_array_free(&options);

    WS_TRY(status);
    return fetch(work, nvrtc->nvrtcGetProgramLogSize, nvrtc->nvrtcGetProgramLog, 1, log);
}

/* True if the first error lies in the name expression, and so not in the source. */
static bool only_entry_is_wrong(const char *log)
{
    const char *line = strstr(log, "error: ");
    while (line && line > log && line[-1] != '\n')
        line--;
    return line && ws_starts_with(line, NAME_MAP);
}

static ws_status explain_failure(const compilation *work, nvrtcResult outcome, ws_text *log)
{
    const ws_kernel_source *source = work->source;
    while (log->count && isspace((unsigned char)log->items[log->count - 1]))
        log->items[--log->count] = '\0';

    if (!log->count || outcome == NVRTC_ERROR_OUT_OF_MEMORY)
        return check(work, outcome);
    if (only_entry_is_wrong(log->items))
        return ws_fail(WS_NOT_FOUND, "%s has no kernel \"%s\"\n%s", source->name, source->entry,
                       log->items);
    return ws_fail(WS_COMPILE_ERROR, "%s%s", log->items,
                   strstr(log->items, WS_BYTE_ORDER_MARK)
                       ? "\nNVRTC cannot read a header file that starts with a byte order mark: "
                         "save it as UTF-8 without one"
                       : "");
}

/* True unless the log points at a line, as in "blur.cu(3): error". Its wording is not relied on. */
static bool may_be_about_options(nvrtcResult outcome, const char *log)
{
    return outcome == NVRTC_ERROR_INVALID_OPTION || !strstr(log, "): ");
}

static ws_status run(compilation *work, ws_compile_result *result)
{
    ws_text *log = &result->log;
    for (;;) {
        nvrtcResult outcome = NVRTC_SUCCESS;
        WS_TRY(write_options(work));
        WS_TRY(run_once(work, log, &outcome));
        if (outcome == NVRTC_SUCCESS)
            return WS_OK;
        if (work->listing >= 0 && may_be_about_options(outcome, log->items)) {
            close_listing(work);
            continue;
        }

        const ws_header *missing = ws_nvrtc_missing_header(log->items);
        if (!missing || has_header(work, missing->name))
            return explain_failure(work, outcome, log);
        WS_TRY(add_header(work, *missing));
        WS_TRY(ws_add_word(&result->own_included, "%s", missing->name));
    }
}

static ws_status mark_cubin(const compilation *work, ws_text *cubin)
{
    if (!ws_cuda_image_has_variables(cubin->items, cubin->count, WS_CUDA_IMAGE_CUBIN))
        return WS_OK;

    ws_text ptx = {0};
    ws_status status = fetch(work, work->nvrtc->nvrtcGetPTXSize, work->nvrtc->nvrtcGetPTX, 1, &ptx);
    if (status == WS_OK && ptx.count && !ws_ptx_uses_variables(ptx.items))
        status =
            ws_text_append(cubin, WS_CUBIN_USES_NO_VARIABLES, sizeof WS_CUBIN_USES_NO_VARIABLES);
    ws_text_free(&ptx);
    return status;
}

static ws_status fetch_code(const compilation *work, ws_compile_result *result)
{
    const ws_nvrtc *nvrtc = work->nvrtc;
    const ws_kernel_source *source = work->source;
    const char *symbol = NULL;
    WS_TRY(check(work, nvrtc->nvrtcGetLoweredName(work->program, source->entry, &symbol)));
    WS_TRY(ws_text_append(&result->symbol, symbol, strlen(symbol)));

    ws_text *image = &result->image;
    WS_TRY(fetch(work, nvrtc->nvrtcGetCUBINSize, nvrtc->nvrtcGetCUBIN, 0, image));
    if (image->count)
        return mark_cubin(work, image);

    WS_TRY(fetch(work, nvrtc->nvrtcGetPTXSize, nvrtc->nvrtcGetPTX, 1, image));
    if (!image->count)
        return ws_fail(WS_UNSUPPORTED, "with these options, NVRTC makes no cubin or PTX of %s",
                       source->name);
    return WS_OK;
}

/* The path's part below one of the toolkit's folders, or NULL. The last folder may lie inside the
 * first. Debian keeps the toolkit's headers among everyone's, and there each file is tracked. */
static const char *name_in_toolkit(const ws_toolkit *toolkit, const char *path)
{
    for (size_t at = toolkit->include_dir_count; at-- > 0;) {
        const char *folder = toolkit->include_dirs[at];
        if (ws_starts_with(path, folder) && path[strlen(folder)] == '/' &&
            strcmp(folder, "/usr/include") != 0)
            return path + strlen(folder) + 1;
    }
    return NULL;
}

/* The listing spells a header in memory by its name. A file found below a folder can have that same
 * path, and is then tracked to be safe. */
static bool is_in_memory(const compilation *work, const char *path)
{
    if (has_header(work, path))
        return !strchr(path, '/') || access(path, F_OK) != 0;
    return ws_starts_with(path, "__nv_") && access(path, F_OK) != 0;
}

static void note_header(const compilation *work, const char *path, ws_compile_result *result)
{
    const char *own = name_in_toolkit(work->nvrtc->toolkit, path);
    if (own)
        ws_add_word(&result->own_included, "%s", own);
    else if (!is_in_memory(work, path))
        ws_add_word(&result->included, "%s", path);
}

static ws_status read_listing(const compilation *work, ws_compile_result *result)
{
    ws_text listing = {0};
    ws_status status = ws_file_read(work->listing_path, &listing);
    char *rest = status == WS_OK ? listing.items : NULL;
    for (char *line; (line = strsep(&rest, "\n"));) {
        line += strspn(line, " "); /* Its depth. */
        result->lists_included |= strcmp(line, NAME_MAP) == 0;
        if (*line)
            note_header(work, line, result);
    }
    ws_text_free(&listing);

    WS_TRY(status);
    WS_TRY(result->included.status);
    return result->own_included.status;
}

static ws_status compile_with(compilation *work, ws_compile_result *result)
{
    WS_TRY(ws_nvrtc_load(&work->nvrtc));
    open_listing(work);

    /* NVRTC puts the name on its front end's command line, where a dash would start an option. */
    const char *name = work->source->path ? work->source->path : work->source->name;
    WS_TRY(ws_text_print(&work->name, "%s%s", *name == '-' ? "./" : "", name));
    for (size_t at = 0; at < work->source->header_count; at++)
        WS_TRY(add_header(work, work->source->headers[at]));
    WS_TRY(add_header(work, (ws_header){WS_NVRTC_STANDARD_NAME, ws_nvrtc_standard_text}));

    WS_TRY(run(work, result));
    WS_TRY(fetch_code(work, result));
    return work->listing >= 0 ? read_listing(work, result) : WS_OK;
}

static ws_status compile(const ws_compile_request *request, ws_compile_result *result)
{
    compilation work = {.source = request->source, .target = request->target, .listing = -1};
    ws_status status = compile_with(&work, result);

    if (work.program)
        work.nvrtc->nvrtcDestroyProgram(&work.program);
    close_listing(&work);
    ws_text_free(&work.name);
    ws_text_free(&work.words);
    ws_array_free(&work.header_names);
    ws_array_free(&work.header_texts);
    return status;
}

static ws_status identify(ws_key *identity)
{
    const ws_toolkit *toolkit;
    WS_TRY(ws_toolkit_locate(&toolkit));
    *identity = toolkit->identity;
    return WS_OK;
}

const ws_compiler ws_nvrtc_compiler = {
    .name = "NVRTC",
    .identify = identify,
    .compile = compile,
    .inspect = ws_nvrtc_inspect,
};
