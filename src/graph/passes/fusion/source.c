#include "graph/passes/fusion/source.h"

#include <stdio.h>
#include <string.h>

#include "base/hash.h"
#include "base/word_list.h"
#include "graph/passes/fusion/options.h"
#include "graph/passes/fusion/unit.h"
#include "graph/passes/fusion/words.h"

extern const char ws_fusion_prelude[];

enum { NAME_BYTES = 64, NAMED_STAGES = 4 };

typedef struct writer {
    const ws_fusion_layout *layout;
    ws_unit units[WS_FUSION_MAX_STAGES];
    size_t unit_count;
    size_t unit_of[WS_FUSION_MAX_STAGES]; /* By stage. */
    ws_text entry;
    ws_text code;
    WS_ARRAY(ws_header) headers;
    ws_string_array defines;
    ws_string_array options;
} writer;

static const ws_kernel_source *source_of(const ws_fusion_layout *layout, size_t stage)
{
    return &ws_recipe_of(layout->stages[stage])->request.source;
}

static ws_status make_units(writer *self)
{
    for (size_t stage = 0; stage < self->layout->stage_count; stage++) {
        const ws_recipe *recipe = ws_recipe_of(self->layout->stages[stage]);
        size_t unit = 0;
        while (unit < self->unit_count && !ws_unit_serves(&self->units[unit], recipe))
            unit++;
        self->unit_of[stage] = unit;

        ws_status status = unit < self->unit_count
                               ? WS_OK
                               : ws_unit_create(recipe, unit, &self->units[self->unit_count++]);
        if (status == WS_OK)
            status = ws_unit_check_entry(&self->units[unit], recipe->request.source.entry);
        if (status != WS_OK)
            return ws_fail(status, "%s: %s", recipe->request.source.entry, ws_last_error());
    }
    return WS_OK;
}

/* Whether an earlier unit includes other headers of the compiler's, whose macros stay defined. */
static bool follows_other_headers(const writer *self, const ws_unit *unit)
{
    for (const ws_unit *earlier = self->units; earlier < unit; earlier++)
        if (!ws_key_equal(earlier->system_headers, (ws_key){0}) &&
            !ws_key_equal(earlier->system_headers, unit->system_headers))
            return true;
    return false;
}

static void open_unit(writer *self, const ws_unit *unit)
{
    ws_text *code = &self->code;
    if (follows_other_headers(self, unit))
        for (const char *macro = NULL; (macro = ws_next_word(&unit->macros, macro));)
            ws_text_print(code,
                          "#if defined(%s) && !defined(__ws_built_in_%s)\n#error one defines or "
                          "tests the macro "
                          "%s, which a header of another defines\n#endif\n",
                          macro, macro, macro);

    /* A function in the namespace would otherwise hide the built-in ones of its name. */
    ws_text_print(code, "namespace __ws_unit%zu {\n", unit->number);
    for (const char *function = NULL; (function = ws_next_word(&unit->builtins, function));)
        ws_text_print(code, "#ifndef %s\nusing ::%s;\n#endif\n", function, function);

    for (size_t root = 0; root < WS_UNIT_ROOTS; root++)
        ws_text_print(code, "#include \"%s\"\n", unit->files.items[root]->name);
}

/* An entry is spelt where the unit's own names and macros are in force. */
static void write_unit(writer *self, const ws_unit *unit)
{
    ws_text *code = &self->code;
    open_unit(self, unit);
    for (size_t stage = 0; stage < self->layout->stage_count; stage++) {
        const char *entry = source_of(self->layout, stage)->entry;
        entry += strspn(entry, ": ");
        if (self->unit_of[stage] == unit->number)
            ws_text_print(code,
                          "typedef decltype(__ws::signature(&%s)) __ws_signature%zu;\n"
                          "template <class... __ws_A> __device__ __forceinline__ void "
                          "__ws_stage%zu(const __ws_A &...__ws_a) { (%s)(__ws_a...); }\n",
                          entry, stage, stage, entry);
    }

    ws_text_print(code, "}\n");
    for (const char *macro = NULL; (macro = ws_next_word(&unit->macros, macro));)
        ws_text_print(code, "#ifdef __ws_set_%s\n#undef __ws_set_%s\n#undef %s\n#endif\n", macro,
                      macro, macro);
    for (size_t stage = 0; stage < self->layout->stage_count; stage++)
        if (self->unit_of[stage] == unit->number)
            ws_text_print(
                code,
                "using __ws_unit%zu::__ws_signature%zu;\nusing __ws_unit%zu::__ws_stage%zu;\n",
                unit->number, stage, unit->number, stage);
}

/* Such as fused_scale_shift, or fused_a_b_c_d_and_12_more. */
static ws_status write_entry(writer *self)
{
    size_t count = self->layout->stage_count;
    ws_text_print(&self->entry, "fused");
    for (size_t stage = 0; stage < WS_MIN(count, NAMED_STAGES); stage++) {
        ws_name name = ws_name_at(source_of(self->layout, stage)->entry);
        ws_text_print(&self->entry, "_%.*s", (int)WS_MIN(name.length, NAME_BYTES), name.start);
    }
    if (count > NAMED_STAGES)
        ws_text_print(&self->entry, "_and_%zu_more", count - NAMED_STAGES);
    return self->entry.status;
}

static ws_status write_code(writer *self)
{
    bool in_registers = true;
    ws_text_print(&self->code, "%s\n", ws_fusion_prelude);
    for (const ws_unit *unit = self->units; unit < self->units + self->unit_count; unit++) {
        in_registers &= !unit->needs_real_addresses;
        for (const char *macro = NULL; (macro = ws_next_word(&unit->macros, macro));)
            ws_text_print(&self->code, "#ifdef %s\n#define __ws_built_in_%s\n#endif\n", macro,
                          macro);
    }

    for (const ws_unit *unit = self->units; unit < self->units + self->unit_count; unit++)
        write_unit(self, unit);
    ws_fusion_write_body(self->layout, self->entry.items, in_registers, &self->code);
    return self->code.status;
}

static ws_status list_headers(writer *self)
{
    for (const ws_unit *unit = self->units; unit < self->units + self->unit_count; unit++) {
        for (size_t index = 0; index < unit->files.count; index++) {
            const ws_unit_file *file = unit->files.items[index];
            WS_TRY(ws_array_push(&self->headers, (ws_header){file->name, file->text.items}));
        }
    }
    return WS_OK;
}

static ws_status list_settings(const ws_kernel_source *source, ws_setting_kind kind,
                               ws_string_array *list)
{
    const char *setting;
    for (size_t at = 0; (setting = ws_next_setting(source, kind, &at));)
        WS_TRY(ws_array_push(list, setting));
    return WS_OK;
}

/* The source's name carries the layout's key. */
static void name_source(const ws_fusion_layout *layout, char name[NAME_BYTES])
{
    int length = snprintf(name, NAME_BYTES, "fused-");
    for (size_t at = 0; at < sizeof layout->key.bytes; at++)
        length +=
            snprintf(name + length, NAME_BYTES - (size_t)length, "%02x", layout->key.bytes[at]);
}

bool ws_fusion_kernel_suits(const ws_fusion_layout *layout, const ws_kernel *kernel)
{
    char name[NAME_BYTES];
    name_source(layout, name);
    return kernel->recipe && strcmp(kernel->recipe->request.source.name, name) == 0;
}

static ws_status load(writer *self, ws_kernel_cache *cache, ws_kernel **kernel)
{
    const ws_kernel_source *first = source_of(self->layout, 0);
    WS_TRY(make_units(self));
    WS_TRY(write_entry(self));
    WS_TRY(write_code(self));
    WS_TRY(list_headers(self));
    WS_TRY(list_settings(first, WS_SETTING_SHARED_DEFINE, &self->defines));
    WS_TRY(list_settings(first, WS_SETTING_OPTION, &self->options));

    char name[NAME_BYTES];
    name_source(self->layout, name);
    ws_kernel_source source = {.struct_size = sizeof source,
                               .language = WS_LANGUAGE_CUDA,
                               .code = self->code.items,
                               .name = name,
                               .entry = self->entry.items,
                               .defines = self->defines.items,
                               .define_count = self->defines.count,
                               .options = self->options.items,
                               .option_count = self->options.count,
                               .headers = self->headers.items,
                               .header_count = self->headers.count,
                               .target = first->target};
    ws_device *device = ((const ws_kernel *)self->layout->stages[0]->launch.kernel)->device;
    return cache ? ws_kernel_cache_load(cache, &source, NULL, kernel)
                 : ws_kernel_load(device, &source, NULL, kernel);
}

/* Kernels that ran apart still can, so only a failure of the device or of memory is passed on. */
static ws_status explain(ws_status status)
{
    if (status == WS_OK || status == WS_NO_MEMORY || status == WS_DEVICE_ERROR)
        return status;

    const char *error = status == WS_COMPILE_ERROR ? strstr(ws_last_error(), "error") : NULL;
    const char *line = error ? error : ws_last_error();
    return ws_fail(WS_UNSUPPORTED, "%s%.*s", error ? "they do not compile together: " : "",
                   (int)strcspn(line, "\n"), line);
}

ws_status ws_fusion_load(const ws_fusion_layout *layout, ws_kernel_cache *cache, ws_kernel **kernel)
{
    writer self = {.layout = layout};
    ws_status status = explain(load(&self, cache, kernel));

    for (size_t unit = 0; unit < self.unit_count; unit++)
        ws_unit_free(&self.units[unit]);
    ws_text_free(&self.entry);
    ws_text_free(&self.code);
    ws_array_free(&self.headers);
    ws_array_free(&self.defines);
    ws_array_free(&self.options);
    return status;
}
