/* `warmstart kernel run`. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernel_arguments.h"
#include "kernel_input.h"

enum { FIRST_ARG = 2 }; /* After FILE and ENTRY. */

typedef struct job {
    const cli_arguments *arguments;
    ws_kernel_source source;
    ws_launch launch;
    cli_kernel_argument *values;
    ws_arg *args;

    ws_device *device;
    ws_device_info device_info;
    ws_kernel *kernel;
    ws_load_report report;
    ws_stream *stream;
    ws_event *start;
    ws_event *end;
    double seconds;
} job;

static cli_result get_shape(const cli_arguments *arguments, const cli_option *option,
                            ws_dim3 *shape)
{
    const char *value = cli_value(arguments, option);
    if (!value)
        return CLI_DONE;

    uint32_t *sizes[] = {&shape->x, &shape->y, &shape->z};
    *shape = (ws_dim3){1, 1, 1};
    const char *at = value;
    for (size_t axis = 0; axis < CLI_COUNT_OF(sizes); axis++) {
        uint64_t size = 0;
        if (!cli_scan_number(&at, &size) || size == 0 || size > UINT32_MAX)
            break;
        *sizes[axis] = (uint32_t)size;
        if (!*at)
            return CLI_DONE;
        if (*at++ != ',')
            break;
    }
    return cli_misuse("%s takes one to three sizes of at least 1, such as 16,16, not \"%s\"",
                      option->name, value);
}

static cli_result parse_launch(const cli_arguments *arguments, ws_launch *launch)
{
    if (!cli_has(arguments, OPTION(GRID)))
        return cli_misuse("--grid is needed");

    uint64_t shared_bytes = 0;
    CLI_TRY(get_shape(arguments, OPTION(GRID), &launch->grid));
    CLI_TRY(get_shape(arguments, OPTION(BLOCK), &launch->block));
    CLI_TRY(get_shape(arguments, OPTION(CLUSTER), &launch->cluster));
    CLI_TRY(cli_get_number(arguments, OPTION(SHARED), 0, UINT32_MAX, &shared_bytes));
    launch->shared_bytes = (size_t)shared_bytes;
    launch->flags = cli_has(arguments, OPTION(COOPERATIVE)) ? WS_LAUNCH_COOPERATIVE : 0;
    return CLI_DONE;
}

static cli_result parse_values(job *run)
{
    for (size_t i = 0; i < run->launch.arg_count; i++) {
        CLI_TRY(
            cli_kernel_argument_parse(run->arguments->operands[FIRST_ARG + i], &run->values[i]));

        const char *path = run->values[i].output_path;
        CLI_TRY(cli_spare_source(&run->source, path));
        for (size_t earlier = 0; path && strcmp(path, "/dev/null") != 0 && earlier < i; earlier++) {
            const char *other = run->values[earlier].output_path;
            if (other && strcmp(path, other) == 0)
                return cli_misuse("two outputs would be saved as %s", path);
        }
    }
    return CLI_DONE;
}

static cli_result prepare(job *run)
{
    CLI_TRY(cli_open_device(run->arguments, cli_kernel_needs(&run->source), &run->device,
                            &run->device_info));
    for (size_t i = 0; i < run->launch.arg_count; i++)
        CLI_TRY(cli_kernel_argument_upload(&run->values[i], run->device, &run->args[i]));
    CLI_CHECK(ws_kernel_load(run->device, &run->source, &run->report, &run->kernel));

    ws_event_options timed = {.struct_size = sizeof timed, .timing = true};
    CLI_CHECK(ws_event_create(run->device, &timed, &run->start));
    CLI_CHECK(ws_event_create(run->device, &timed, &run->end));
    return cli_check(ws_stream_create(run->device, NULL, &run->stream));
}

static void on_fault(int number)
{
    static const char message[] = "warmstart: error: the kernel used a bad address; check its "
                                  "arguments' order, and their sizes against the grid\n";
    ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
    (void)number, (void)written;
    _exit(EXIT_FAILURE);
}

/* A GPU reports a kernel's fault, but on the CPU the fault is this process's own. */
static void handle_faults(const job *run, void (*handler)(int))
{
    if (run->device_info.backend != WS_BACKEND_CPU)
        return;
    signal(SIGSEGV, handler);
    signal(SIGBUS, handler);
}

static cli_result launch(job *run)
{
    CLI_CHECK(ws_stream_record(run->stream, run->start));
    CLI_CHECK(ws_stream_launch(run->stream, run->kernel, &run->launch));
    CLI_CHECK(ws_stream_record(run->stream, run->end));
    CLI_CHECK(ws_stream_synchronize(run->stream));
    return cli_check(ws_event_elapsed(run->start, run->end, &run->seconds));
}

/* What the kernel prints goes to standard error, where it cannot break the JSON. */
static cli_result launch_aside(job *run)
{
    int saved = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    if (saved < 0)
        return launch(run);

    dup2(STDERR_FILENO, STDOUT_FILENO);
    cli_result result = launch(run);
    fflush(stdout);
    dup2(saved, STDOUT_FILENO);
    close(saved);
    return result;
}

static void print_json(const job *run)
{
    cli_json json = {.file = stdout};
    cli_json_object(&json, NULL);
    cli_json_string(&json, "device", run->device_info.name);
    cli_json_load_report(&json, &run->report);
    cli_json_number(&json, "run_seconds", run->seconds);
    cli_json_array(&json, "outputs");
    for (size_t i = 0; i < run->launch.arg_count; i++)
        if (run->values[i].output_path)
            cli_json_string(&json, NULL, run->values[i].output_path);
    cli_json_end(&json);
    cli_json_end(&json);
}

static void print_text(const job *run)
{
    cli_print_load_report(run->source.entry, &run->report);
    printf("%s: ran on %s in %s\n", run->source.entry, run->device_info.name,
           cli_seconds_text(run->seconds).text);
    for (size_t i = 0; i < run->launch.arg_count; i++)
        if (run->values[i].output_path)
            printf("%s: wrote %s\n", run->source.entry, run->values[i].output_path);
}

static cli_result perform(job *run)
{
    bool json = cli_has(run->arguments, OPTION(JSON));
    CLI_TRY(parse_launch(run->arguments, &run->launch));
    CLI_TRY(parse_values(run));
    CLI_TRY(prepare(run));
    handle_faults(run, on_fault);
    cli_result result = json ? launch_aside(run) : launch(run);
    handle_faults(run, SIG_DFL);
    CLI_TRY(result);

    /* Whatever else can fail comes before the first output is replaced. */
    for (size_t i = 0; i < run->launch.arg_count; i++)
        CLI_TRY(cli_kernel_argument_download(&run->values[i]));
    if (json)
        print_json(run);
    else
        print_text(run);
    CLI_TRY(cli_flush());

    for (size_t i = 0; i < run->launch.arg_count; i++)
        CLI_TRY(cli_output_commit(&run->values[i].output));
    return CLI_DONE;
}

static cli_result run_command(const cli_arguments *arguments)
{
    size_t count = arguments->operand_count - FIRST_ARG;
    job run = {
        .arguments = arguments,
        .source = cli_kernel_source(arguments),
        .values = cli_allocate(count, sizeof(cli_kernel_argument)),
        .args = cli_allocate(count, sizeof(ws_arg)),
        .report = {.struct_size = sizeof(ws_load_report)},
    };
    run.launch =
        (ws_launch){.struct_size = sizeof(ws_launch), .args = run.args, .arg_count = count};
    cli_result result = perform(&run);

    for (size_t i = 0; i < count; i++)
        cli_kernel_argument_free(&run.values[i]);
    free(run.values);
    free(run.args);
    cli_kernel_source_free(&run.source);
    ws_event_release(run.start);
    ws_event_release(run.end);
    ws_stream_release(run.stream);
    ws_kernel_release(run.kernel);
    ws_device_release(run.device);
    return result;
}

const cli_command cli_kernel_run = {
    .syntax =
        {
            .name = "kernel run",
            .operands = "FILE ENTRY --grid X[,Y[,Z]] [ARG...]",
            .min_operands = FIRST_ARG,
            .max_operands = CLI_ANY_NUMBER,
            .summary = "Compile a kernel, or take it from the cache, and launch it",
            .details = "Each ARG is one parameter of the kernel:\n"
                       "  i32:7                 A scalar; also u32, i64, u64, f32 and f64\n"
                       "  in:A.npy              A buffer that the kernel reads\n"
                       "  out:B.npy:f32:1024    One that starts as zeros and is saved as B.npy;\n"
                       "                        the size may be a shape, such as 32x32\n"
                       "  inout:A.npy:B.npy     One that starts as A.npy and is saved as B.npy",
            .options = CLI_OPTIONS(OPTION(GRID), OPTION(BLOCK), OPTION(CLUSTER), OPTION(SHARED),
                                   OPTION(COOPERATIVE), OPTION(DEFINE), OPTION(INCLUDE),
                                   OPTION(COMPILER), OPTION(TARGET), OPTION(DEVICE), OPTION(JSON)),
        },
    .run = run_command,
};
