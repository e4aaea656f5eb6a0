/* The commands of `warmstart`, and every option that any of them takes. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include <warmstart/warmstart.h>

#include "common/json.h"
#include "common/options.h"

typedef struct cli_command {
    cli_syntax syntax;
    cli_result (*run)(const cli_arguments *arguments);
} cli_command;

extern const cli_command cli_devices;
extern const cli_command cli_kernel_run;
extern const cli_command cli_kernel_build;
extern const cli_command cli_kernel_embed;
extern const cli_command cli_cache_stats;
extern const cli_command cli_cache_list;
extern const cli_command cli_cache_verify;
extern const cli_command cli_cache_prune;
extern const cli_command cli_cache_clear;
extern const cli_command cli_circuit_eval;
extern const cli_command cli_circuit_count;
extern const cli_command cli_circuit_mpe;
extern const cli_command cli_circuit_sample;
extern const cli_command cli_circuit_check;
extern const cli_command cli_circuit_save;

/* In the order of --help. Ends with NULL. */
extern const cli_command *const cli_commands[];

/* As roff, to standard output. */
void cli_print_manual(void);

enum {
    OPTION_JSON,
    OPTION_DEVICE,

    OPTION_DEFINE,
    OPTION_INCLUDE,
    OPTION_COMPILER,
    OPTION_TARGET,
    OPTION_TARGETS,
    OPTION_OUTPUT,
    OPTION_PUBLIC,
    OPTION_DEPFILE,
    OPTION_GRID,
    OPTION_BLOCK,
    OPTION_CLUSTER,
    OPTION_SHARED,
    OPTION_COOPERATIVE,

    OPTION_VARS,
    OPTION_WEIGHTS,
    OPTION_INPUT,
    OPTION_GIVEN,
    OPTION_GRAD,
    OPTION_TYPE,
    OPTION_AS_WRITTEN,
    OPTION_PER_VARIABLE,
    OPTION_ROOT,
    OPTION_STEPS,
    OPTION_SAMPLES,
    OPTION_SEED,

    OPTION_COUNT
};

extern const cli_option cli_options[OPTION_COUNT];

#define OPTION(name) (&cli_options[OPTION_##name])

/* Opens the device of --device, or else the fastest that meets the needs, and describes it. */
cli_result cli_open_device(const cli_arguments *arguments, ws_device_needs needs,
                           ws_device **device, ws_device_info *info);

#endif
