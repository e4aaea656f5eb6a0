/* `warmstart kernel build`. */
#include <stdlib.h>
#include <string.h>

#include "common/files.h"
#include "kernel_input.h"

typedef struct job {
    const cli_arguments *arguments;
    ws_kernel_source source;
    char *target;
    ws_device *device;
    ws_kernel_cache *cache;
    ws_load_report report;
    ws_kernel_binary *binary;
    cli_output output;
} job;

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* A GPU's target needs no device. Anything else is built for a device that is here. */
static cli_result choose_target(job *build)
{
    const char *target = cli_value(build->arguments, OPTION(TARGET));
    if (target && cli_has(build->arguments, OPTION(DEVICE)))
        return cli_misuse("give --target or --device, not both");
    if (target && (starts_with(target, "sm_") || starts_with(target, "compute_"))) {
        build->target = cli_format("%s", target);
        return CLI_DONE;
    }
    if (target && strcmp(target, "cpu") != 0)
        return cli_misuse("--target takes a name such as sm_90, compute_80 or cpu, not \"%s\"",
                          target);

    ws_device_info info = {.struct_size = sizeof info};
    if (target) {
        CLI_CHECK(ws_device_open(target, &build->device));
        CLI_CHECK(ws_device_get_info(build->device, &info));
    } else {
        CLI_TRY(cli_open_device(build->arguments, cli_kernel_needs(&build->source), &build->device,
                                &info));
    }
    build->target = cli_format("%s", info.target);
    if (info.features & WS_FEATURE_BINDINGS && cli_has(build->arguments, OPTION(OUTPUT)))
        return cli_misuse("-o has nothing to save: what %s compiles is of use to its driver alone",
                          info.name);
    return CLI_DONE;
}

/* The output's ending says what the file must hold. */
static cli_result suit_target_to_output(job *build, const char *path)
{
    ws_language wanted = ws_language_of_path(path);
    if (wanted == WS_LANGUAGE_PTX && starts_with(build->target, "sm_")) {
        char *virtual_target = cli_format("compute_%s", build->target + strlen("sm_"));
        free(build->target);
        build->source.target = build->target = virtual_target;
    }
    if (!wanted || (wanted == WS_LANGUAGE_PTX && starts_with(build->target, "compute_")) ||
        (wanted == WS_LANGUAGE_CUBIN && starts_with(build->target, "sm_")))
        return CLI_DONE;
    return cli_misuse("code for %s cannot be saved as %s: a .cubin or a .ptx takes a --target such "
                      "as sm_90",
                      build->target, path);
}

/* An option such as -arch overrides the target. */
static cli_result check_code_suits_output(const ws_kernel_binary *binary, const char *path)
{
    ws_language wanted = ws_language_of_path(path);
    ws_language made = ws_language_of_code(binary->code, binary->code_size);
    if (!wanted || wanted == made)
        return CLI_DONE;
    return cli_fail("the compiler made %s, which cannot be saved as %s",
                    made == WS_LANGUAGE_PTX ? "PTX" : "a cubin", path);
}

static cli_result create_cache(job *build)
{
    ws_store_options disk = {
        .struct_size = sizeof disk,
        .flags = cli_has(build->arguments, OPTION(PUBLIC)) ? WS_STORE_PUBLIC : 0,
    };
    /* A hit in a read-only folder would leave this one without the kernel. */
    ws_kernel_cache_options options = {
        .struct_size = sizeof options,
        .disk = &disk,
        .read_only_dirs = (const char *const[]){NULL},
        .backend = build->device ? 0 : WS_BACKEND_CUDA,
    };
    return cli_check(ws_kernel_cache_create(build->device, &options, &build->cache));
}

static void print_result(const job *build, const char *path)
{
    if (!cli_has(build->arguments, OPTION(JSON))) {
        cli_print_load_report(build->source.entry, &build->report);
        if (path)
            printf("%s: wrote %s, for %s, with the symbol %s\n", build->source.entry, path,
                   build->target, build->binary->symbol);
        return;
    }

    cli_json json = {.file = stdout};
    cli_json_object(&json, NULL);
    cli_json_string(&json, "target", build->target);
    cli_json_load_report(&json, &build->report);
    if (path) {
        cli_json_string(&json, "output", path);
        cli_json_string(&json, "symbol", build->binary->symbol);
    }
    cli_json_end(&json);
}

static cli_result perform(job *build)
{
    const char *path = cli_value(build->arguments, OPTION(OUTPUT));
    CLI_TRY(choose_target(build));
    build->source.target = build->device ? NULL : build->target;
    CLI_TRY(suit_target_to_output(build, path));
    CLI_TRY(cli_spare_source(&build->source, path));
    CLI_TRY(create_cache(build));
    CLI_CHECK(ws_kernel_cache_build(build->cache, &build->source, &build->report,
                                    path ? &build->binary : NULL));
    if (path) {
        CLI_TRY(check_code_suits_output(build->binary, path));
        CLI_TRY(cli_output_open(&build->output, path));
        fwrite(build->binary->code, 1, build->binary->code_size, build->output.file);
        CLI_TRY(cli_output_close(&build->output));
    }

    print_result(build, path);
    CLI_TRY(cli_flush());
    return path ? cli_output_commit(&build->output) : CLI_DONE;
}

static cli_result run(const cli_arguments *arguments)
{
    job build = {
        .arguments = arguments,
        .source = cli_kernel_source(arguments),
        .report = {.struct_size = sizeof(ws_load_report)},
    };
    cli_result result = perform(&build);

    cli_output_free(&build.output);
    ws_kernel_binary_free(build.binary);
    ws_kernel_cache_release(build.cache);
    ws_device_release(build.device);
    free(build.target);
    cli_kernel_source_free(&build.source);
    return result;
}

const cli_command cli_kernel_build = {
    .syntax =
        {
            .name = "kernel build",
            .operands = "FILE ENTRY",
            .min_operands = 2,
            .max_operands = 2,
            .summary = "Compile a kernel into the cache, even for a GPU that is not here",
            .details = "-o also saves the code: PTX if the name ends in .ptx, and else a binary.",
            .options =
                CLI_OPTIONS(OPTION(TARGET), OPTION(DEFINE), OPTION(INCLUDE), OPTION(COMPILER),
                            OPTION(OUTPUT), OPTION(PUBLIC), OPTION(DEVICE), OPTION(JSON)),
        },
    .run = run,
};
