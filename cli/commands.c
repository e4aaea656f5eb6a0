#include "commands.h"

const cli_command *const cli_commands[] = {
    &cli_devices,
    &cli_kernel_run,
    &cli_circuit_eval,
    NULL,
};

const cli_option cli_options[OPTION_COUNT] = {
    [OPTION_JSON] = {.name = "--json", .help = "Print the result as one JSON object"},
    [OPTION_DEVICE] = {.name = "--device",
                       .value = "NAME[:N]",
                       .help = "cpu, cuda, vulkan, webgpu or metal\n"
                               "(default: $WARMSTART_DEVICE, or the fastest present)"},

    [OPTION_DEFINE] = {.name = "-D",
                       .value = "NAME[=VALUE]",
                       .help = "Define a macro",
                       .repeats = true},
    [OPTION_INCLUDE] = {.name = "-I",
                        .value = "DIR",
                        .help = "Look for headers in this folder too",
                        .repeats = true},
    [OPTION_GRID] = {.name = "--grid", .value = "X[,Y[,Z]]", .help = "Blocks in the grid"},
    [OPTION_BLOCK] = {.name = "--block",
                      .value = "X[,Y[,Z]]",
                      .help = "Threads in a block (default: 1)"},
    [OPTION_CLUSTER] = {.name = "--cluster", .value = "X[,Y[,Z]]", .help = "Blocks in a cluster"},
    [OPTION_SHARED] = {.name = "--shared",
                       .value = "BYTES",
                       .help = "Dynamic shared memory for each block"},
    [OPTION_COOPERATIVE] = {.name = "--cooperative",
                            .help = "Let the kernel synchronise the whole grid"},

    [OPTION_VARS] = {.name = "--vars",
                     .value = "N",
                     .help = "Sum over variables 1 to N (default: the c2d header's\n"
                             "or the .vtree's count, or else the largest seen)"},
    [OPTION_WEIGHTS] = {.name = "--weights",
                        .value = "FILE",
                        .help = "A weights file, a CNF with weights, or a .npy batch\n"
                                "(default: every literal weighs 1)"},
    /* In the order of ws_input. */
    [OPTION_INPUT] = {.name = "--input",
                      .value = "log-weights|weights|probabilities|logits",
                      .help = "What a .npy batch holds (default: weights)"},
    [OPTION_GIVEN] = {.name = "--given",
                      .value = "LIT[,LIT...]",
                      .help = "Keep only assignments with these literals, such as 3,-7",
                      .repeats = true},
    [OPTION_GRAD] = {.name = "--grad",
                     .help = "Also print each literal's marginal, d log Z / d log w"},
    /* In the order of ws_type. */
    [OPTION_TYPE] = {.name = "--type",
                     .value = "f64|f32",
                     .help = "The type of log weights and results (default: f64)"},
    [OPTION_AS_WRITTEN] = {.name = "--as-written",
                           .help = "Do not smooth: a variable that a branch leaves out\n"
                                   "counts 1 there"},
};
