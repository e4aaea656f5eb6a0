/* The shaders, which the build compiles and embeds, and their variants. */
#include <stdio.h>

#include "circuit/spirv/spirv.h"

static const uint32_t TILE[] = {
#include "tile.inc"
};
static const uint32_t LOAD[] = {
#include "load.inc"
};
static const uint32_t STAGE[] = {
#include "stage.inc"
};
static const uint32_t FINISH[] = {
#include "finish.inc"
};
static const uint32_t LEFTOVERS[] = {
#include "leftovers.inc"
};

static const struct {
    const char *name;
    const uint32_t *code;
    size_t size;
} SHADERS[] = {
    [WS_SHADER_TILE] = {"tile.comp", TILE, sizeof TILE},
    [WS_SHADER_LOAD] = {"load.comp", LOAD, sizeof LOAD},
    [WS_SHADER_WIDE_STAGE] = {"stage.comp", STAGE, sizeof STAGE},
    [WS_SHADER_NARROW_STAGE] = {"stage.comp", STAGE, sizeof STAGE},
    [WS_SHADER_FINISH] = {"finish.comp", FINISH, sizeof FINISH},
    [WS_SHADER_LEFTOVERS] = {"leftovers.comp", LEFTOVERS, sizeof LEFTOVERS},
};

enum { DEFINE_BYTES = 24 };

ws_status ws_spirv_load_kernel(const ws_plan *plan, const ws_spirv_choice *choice, ws_shader which,
                               uint32_t threads, ws_kernel **kernel)
{
    /* A constant that is left at 0 keeps its default, and makes no variant. */
    bool is_fast = which != WS_SHADER_LEFTOVERS;
    bool runs = which == WS_SHADER_TILE || SHADERS[which].code == STAGE;
    const uint32_t constants[] = {
        [WS_SPECIAL_THREADS] = threads,
        [WS_SPECIAL_FORMAT] = is_fast ? choice->format : 0,
        [WS_SPECIAL_WIDE_OPERANDS] = runs && !choice->narrow,
        [WS_SPECIAL_MANY_ROOTS] = !is_fast || plan->settings.root_count > 1,
        [WS_SPECIAL_SHARED_WORDS] = is_fast ? choice->shared_words : 0,
        [WS_SPECIAL_ONE_LEVEL] = which == WS_SHADER_WIDE_STAGE,
    };

    char texts[WS_COUNT_OF(constants)][DEFINE_BYTES];
    const char *defines[WS_COUNT_OF(constants)];
    size_t count = 0;
    for (unsigned id = 0; id < WS_COUNT_OF(constants); id++) {
        snprintf(texts[id], sizeof texts[id], "%u=%u", id, constants[id]);
        if (constants[id])
            defines[count++] = texts[id];
    }

    /* Every table was checked against its buffer, and every index comes from the lowering. */
    const char *const options[] = {"--no-bounds-checks"};
    ws_kernel_source source = {.struct_size = sizeof source,
                               .language = WS_LANGUAGE_SPIRV,
                               .code = SHADERS[which].code,
                               .code_size = SHADERS[which].size,
                               .name = SHADERS[which].name,
                               .entry = "main",
                               .defines = defines,
                               .define_count = count,
                               .options = options,
                               .option_count = WS_COUNT_OF(options)};
    return ws_kernel_load(plan->device, &source, NULL, kernel);
}
