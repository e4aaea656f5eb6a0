/* `warmstart kernel embed`. */
#include <string.h>

#include "embed.h"
#include "kernel_input.h"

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
    if (rule_path && strcmp(rule_path, path) == 0)
        return cli_misuse("-o and --depfile both name %s", path);

    CLI_TRY(embed_gather(arguments, &work->plan));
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

static cli_result run(const cli_arguments *arguments)
{
    job work = {0};
    cli_result result = perform(&work, arguments);

    cli_output_free(&work.registry);
    cli_output_free(&work.rule);
    embed_plan_free(&work.plan);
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
