#include "backend/cpu/cuda_c/options.h"

#include <string.h>

#include "backend/cpu/cuda_c/toolchain.h"
#include "base/memory.h"

typedef enum effect {
    IGNORE, /* It tunes the GPU's code, or allows an error that the CPU need not make. */
    DEFINE,
    UNDEFINE,
    INCLUDE_FOLDER,
    PREINCLUDE,
    STANDARD,
    DEBUG,
    LINE_INFO,
    NO_WARNINGS,
    FLUSH_TO_ZERO
} effect;

static const struct option {
    const char *long_name;
    const char *short_name;
    effect effect;
    bool takes_value;
} known[] = {
    {"--define-macro", "-D", DEFINE, true},
    {"--undefine-macro", "-U", UNDEFINE, true},
    {"--include-path", "-I", INCLUDE_FOLDER, true},
    {"--pre-include", "-include", PREINCLUDE, true},
    {"--std", "-std", STANDARD, true},
    {"--device-debug", "-G", DEBUG, false},
    {"--generate-line-info", "-lineinfo", LINE_INFO, false},
    {"--disable-warnings", "-w", NO_WARNINGS, false},
    {"--ftz", "-ftz", FLUSH_TO_ZERO, true},
    {"--use_fast_math", "-use_fast_math", IGNORE, false},
    {"--fmad", "-fmad", IGNORE, true},
    {"--prec-div", "-prec-div", IGNORE, true},
    {"--prec-sqrt", "-prec-sqrt", IGNORE, true},
    {"--gpu-architecture", "-arch", IGNORE, true},
    {"--maxrregcount", "-maxrregcount", IGNORE, true},
    {"--ptxas-options", "-Xptxas", IGNORE, true},
    {"--dopt", "-dopt", IGNORE, true},
    {"--Ofast-compile", "-Ofc", IGNORE, true},
    {"--split-compile", "-split-compile", IGNORE, true},
    {"--diag-suppress", "-diag-suppress", IGNORE, true},
    {"--diag-warn", "-diag-warn", IGNORE, true},
    {"--extra-device-vectorization", "-extra-device-vectorization", IGNORE, false},
    {"--restrict", "-restrict", IGNORE, false},
    {"--device-as-default-execution-space", "-default-device", IGNORE, false},
    {"--device-int128", "-device-int128", IGNORE, false},
    {"--no-cache", "-no-cache", IGNORE, false},
    {"--minimal", "-minimal", IGNORE, false},
    {"--pch", "-pch", IGNORE, false},
    {"--Wno-deprecated-gpu-targets", "-Wno-deprecated-gpu-targets", IGNORE, false},
};

/* What follows the option's name in `word`, or NULL if it is another option. */
static const char *after_name(const char *word, const char *name, bool takes_value)
{
    size_t length = strlen(name);
    if (strncmp(word, name, length) != 0)
        return NULL;

    const char *rest = word + length;
    if (!*rest)
        return rest;
    if (takes_value && (*rest == '=' || *rest == ' '))
        return rest + 1;
    return takes_value && length == strlen("-D") ? rest : NULL;
}

static ws_status add_macro(ws_cuda_c_options *options, const char *flag, const char *macro)
{
    if (!*macro || strpbrk(macro, "\r\n"))
        return ws_fail(WS_INVALID, "the define `%s` is empty or has more than one line", macro);
    if (*macro == '@') /* GCC's driver splits the word, and then reads @FILE as more words. */
        return ws_fail(WS_INVALID, "`%s` is not the name of a macro", macro);
    return ws_add_word(&options->preprocessor, "%s%s", flag, macro);
}

/* The prefix keeps "", "-", "=..." and "@..." from meaning something else to the compiler. */
static ws_status add_folder(ws_cuda_c_options *options, const char *folder)
{
    return ws_add_word(&options->preprocessor, "-I%s%s", strchr("-=$@", *folder) ? "./" : "",
                       folder);
}

static ws_status set_standard(ws_cuda_c_options *options, const char *standard)
{
    /* The shim needs C++17, which also takes the code of the earlier standards. */
    static const char *const earlier[] = {"c++03", "c++11", "c++14", "c++17"};
    for (size_t index = 0; index < WS_COUNT_OF(earlier); index++)
        if (strcmp(standard, earlier[index]) == 0)
            return WS_OK;

    if (strcmp(standard, "c++20") != 0)
        return ws_fail(WS_COMPILE_ERROR, "the CPU back end does not know the standard `%s`",
                       standard);
    options->standard = standard;
    return WS_OK;
}

static ws_status apply(ws_cuda_c_options *options, effect what, const char *value)
{
    switch (what) {
    case DEFINE:
        return add_macro(options, "-D", value);
    case UNDEFINE:
        return add_macro(options, "-U", value);
    case INCLUDE_FOLDER:
        return add_folder(options, value);
    case PREINCLUDE:
        if (strpbrk(value, "\"\r\n"))
            return ws_fail(WS_INVALID, "`%s` cannot be the name of a header", value);
        return ws_text_print(&options->preincluded, "#include \"%s\"\n", value);
    case STANDARD:
        return set_standard(options, value);
    case FLUSH_TO_ZERO:
        if (strcmp(value, "false") == 0)
            return WS_OK;
        return ws_fail(WS_COMPILE_ERROR,
                       "the CPU back end does not support `--ftz=%s`: it keeps subnormal numbers",
                       value);
    default:
        options->debug |= what == DEBUG;
        options->line_info |= what == LINE_INFO;
        options->no_warnings |= what == NO_WARNINGS;
        return WS_OK;
    }
}

/* Moves `index` on if the value is the next word. */
static ws_status read_option(const ws_kernel_source *source, size_t *index,
                             ws_cuda_c_options *options)
{
    const char *word = source->options[*index];
    for (const struct option *option = known; option < known + WS_COUNT_OF(known); option++) {
        const char *value = after_name(word, option->long_name, option->takes_value);
        if (!value)
            value = after_name(word, option->short_name, option->takes_value);
        if (!value)
            continue;

        if (option->takes_value && !*value) {
            if (++*index == source->option_count)
                return ws_fail(WS_COMPILE_ERROR, "the option `%s` needs a value", word);
            value = source->options[*index];
        }
        return apply(options, option->effect, value);
    }
    return ws_fail(WS_COMPILE_ERROR, "the CPU back end does not support the option `%s`", word);
}

ws_status ws_cuda_c_read_options(const ws_kernel_source *source, ws_cuda_c_options *options)
{
    options->standard = "c++17";
    for (size_t index = 0; index < source->define_count; index++)
        WS_TRY(add_macro(options, "-D", source->defines[index]));
    for (size_t index = 0; index < source->include_dir_count; index++)
        WS_TRY(add_folder(options, source->include_dirs[index]));
    for (size_t index = 0; index < source->option_count; index++)
        WS_TRY(read_option(source, &index, options));
    return WS_OK;
}

void ws_cuda_c_options_free(ws_cuda_c_options *options)
{
    ws_text_free(&options->preprocessor);
    ws_text_free(&options->preincluded);
}
