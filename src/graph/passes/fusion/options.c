#include "graph/passes/fusion/options.h"

#include <string.h>

#include "kernel/request.h"

static ws_setting_kind kind_of_define(const char *define)
{
    return ws_starts_with(define, "__") || ws_starts_with(define, "NDEBUG")
               ? WS_SETTING_SHARED_DEFINE
               : WS_SETTING_OWN_DEFINE;
}

/* Leaves `*at` on the last word used. The defines come first, and the options count on from them.
 */
static const char *read_setting(const ws_kernel_source *source, size_t *at, ws_setting_kind *kind)
{
    static const char *const flags[] = {"-D", "--define-macro", NULL};
    if (*at < source->define_count) {
        *kind = kind_of_define(source->defines[*at]);
        return source->defines[*at];
    }

    size_t option = *at - source->define_count;
    const char *define = ws_option_value(source, &option, flags);
    *at = option + source->define_count;
    *kind = define ? kind_of_define(define) : WS_SETTING_OPTION;
    return define ? define : source->options[option];
}

const char *ws_next_setting(const ws_kernel_source *source, ws_setting_kind kind, size_t *at)
{
    while (*at < source->define_count + source->option_count) {
        ws_setting_kind found;
        const char *setting = read_setting(source, at, &found);
        ++*at;
        if (found == kind)
            return setting;
    }
    return NULL;
}

const char *ws_fusion_options_obstacle(const ws_kernel_source *source)
{
    static const char *const flags[] = {"-U", "--undefine-macro", "-include", "--pre-include"};
    for (size_t at = 0; at < source->option_count; at++)
        for (size_t flag = 0; flag < WS_COUNT_OF(flags); flag++)
            if (ws_starts_with(source->options[at], flags[flag]))
                return "its options undefine a macro or include a header";
    return NULL;
}

static bool are_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool settings_agree(const ws_kernel_source *a, const ws_kernel_source *b,
                           ws_setting_kind kind)
{
    for (size_t in_a = 0, in_b = 0;;) {
        const char *setting = ws_next_setting(a, kind, &in_a);
        if (!are_equal(setting, ws_next_setting(b, kind, &in_b)))
            return false;
        if (!setting)
            return true;
    }
}

bool ws_fusion_options_agree(const ws_kernel_source *a, const ws_kernel_source *b)
{
    return are_equal(a->target, b->target) && settings_agree(a, b, WS_SETTING_OPTION) &&
           settings_agree(a, b, WS_SETTING_SHARED_DEFINE);
}
