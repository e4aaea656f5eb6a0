/* What `make run` shows. A digit recogniser has read a batch of Sudoku puzzles, with mistakes.
 * A kernel turns its scores into log weights, and a circuit of the rules corrects them.
 *
 * Usage: demo [DEVICE] */
#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <warmstart/warmstart.h>

#include "puzzles.h"

/* The build embeds log_softmax.cu and sudoku.nnf. */
extern const char log_softmax_cu[];
extern const char sudoku_nnf[];

static puzzle puzzles[PUZZLES];
static digit_table scores[PUZZLES];
static digit_table log_weights[PUZZLES];
static digit_table marginals[PUZZLES];
static float log_z[PUZZLES];

static char cache_folder[1024];

static void require(bool condition, const char *otherwise)
{
    if (!condition) {
        fprintf(stderr, "demo: %s\n", otherwise);
        exit(EXIT_FAILURE);
    }
}

static void check(ws_status status)
{
    require(status == WS_OK, ws_last_error());
}

static double milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static ws_buffer *create_buffer(ws_stream *stream, size_t size, const void *contents)
{
    ws_buffer *buffer;
    ws_buffer_options options = {.struct_size = sizeof options, .contents = contents};
    check(ws_buffer_create(ws_stream_device(stream), size, &options, &buffer));
    return buffer;
}

/* Part 1: a kernel. */

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk)
{
    (void)facts, (void)kind, (void)walk;
    return remove(path);
}

static void remove_cache_folder(void)
{
    nftw(cache_folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* A program would just call ws_kernel_load, which uses the user's cache folder. The demo starts
 * from an empty one, so that it has a compile to show on every run. */
static void create_cache_folder(void)
{
    const char *parent = getenv("TMPDIR");
    snprintf(cache_folder, sizeof cache_folder, "%s/warmstart-XXXXXX",
             parent && *parent ? parent : "/tmp");
    require(mkdtemp(cache_folder), "cannot create a temporary folder");
    atexit(remove_cache_folder);
}

static ws_kernel_cache *open_cache(ws_device *device)
{
    ws_kernel_cache *cache;
    ws_store_options disk = {.struct_size = sizeof disk, .path = cache_folder};
    ws_kernel_cache_options options = {.struct_size = sizeof options, .disk = &disk};
    check(ws_kernel_cache_create(device, &options, &cache));
    return cache;
}

static ws_kernel *load_kernel(ws_kernel_cache *cache, const char *occasion)
{
    static const char *const origins[] = {
        [WS_ORIGIN_COMPILED] = "compiled",
        [WS_ORIGIN_DISK] = "from disk",
        [WS_ORIGIN_MEMORY] = "from memory",
    };
    ws_kernel_source source = {
        .struct_size = sizeof source,
        .code = log_softmax_cu,
        .name = "log_softmax.cu",
        .entry = "log_softmax",
    };

    ws_kernel *kernel;
    ws_load_report report = {.struct_size = sizeof report};
    check(ws_kernel_cache_load(cache, &source, &report, &kernel));
    printf("   %-36s%-12s%9.3f ms\n", occasion, origins[report.origin], 1e3 * report.seconds);
    return kernel;
}

static ws_kernel *show_kernel_cache(ws_device *device)
{
    create_cache_folder();
    ws_kernel_cache *cache = open_cache(device);
    ws_kernel_release(load_kernel(cache, "The first load"));
    ws_kernel_cache_release(cache);

    cache = open_cache(device);
    ws_kernel_release(load_kernel(cache, "In a new cache, as after a restart"));
    ws_kernel *kernel = load_kernel(cache, "Once more");
    ws_kernel_cache_release(cache);
    return kernel;
}

/* Leaves the log weights on the device, for the circuit. */
static ws_buffer *launch_kernel(ws_stream *stream, ws_kernel *kernel)
{
    enum { THREADS = 256, ALL_CELLS = PUZZLES * CELLS };
    ws_buffer *input = create_buffer(stream, sizeof scores, scores);
    ws_buffer *output = create_buffer(stream, sizeof log_weights, NULL);

    ws_arg args[] = {ws_arg_overwrite(output), ws_arg_read(input), ws_arg_i32(ALL_CELLS)};
    ws_launch launch = {
        .struct_size = sizeof launch,
        .grid = {.x = (ALL_CELLS + THREADS - 1) / THREADS},
        .block = {.x = THREADS},
        .args = args,
        .arg_count = 3,
    };
    check(ws_stream_launch(stream, kernel, &launch));
    ws_buffer_release(input); /* The queued launch keeps it alive. */

    check(ws_stream_download(stream, output, 0, log_weights, sizeof log_weights));
    check(ws_stream_synchronize(stream));

    double error = 0;
    for (int i = 0; i < PUZZLES; i++)
        error = fmax(error, log_softmax_error(scores[i], log_weights[i]));
    require(error < 1e-4, "the kernel's results differ from the host's");
    printf("   Launched on %d cells; within %.1e of the host's results.\n", ALL_CELLS, error);
    return output;
}

/* Part 2: a circuit. */

static ws_plan *create_plan(ws_device *device)
{
    double start = milliseconds();
    ws_circuit *circuit;
    check(ws_circuit_parse(sudoku_nnf, strlen(sudoku_nnf), NULL, &circuit));

    ws_plan *plan;
    ws_plan_options options = {.struct_size = sizeof options, .type = WS_F32, .max_rows = PUZZLES};
    check(ws_plan_create(device, circuit, &options, &plan));
    ws_circuit_release(circuit);
    printf("   %-48s%9.3f ms\n", "Read, checked and planned", milliseconds() - start);
    return plan;
}

/* Where every literal weighs 1, Z is the number of models. */
static double count_models(ws_plan *plan)
{
    float zeros[VARIABLES] = {0};
    float log_count;
    ws_host_evaluation evaluation = {
        .struct_size = sizeof evaluation,
        .rows = 1,
        .weights_true = zeros,
        .weights_false = zeros,
        .log_z = &log_count,
    };
    check(ws_plan_evaluate_host(plan, &evaluation));
    return expf(log_count);
}

static void evaluate_batch(ws_stream *stream, ws_plan *plan, ws_buffer *weights)
{
    enum { REPEATS = 5 };

    /* "This cell is not that digit" weighs 1 throughout, so one log weight of 0 serves for all. */
    ws_buffer *zero = create_buffer(stream, sizeof(float), &(float){0});
    ws_evaluation evaluation = {
        .struct_size = sizeof evaluation,
        .rows = PUZZLES,
        .weights_true = {.buffer = weights},
        .weights_false = {.buffer = zero,
                          .row_stride = WS_BROADCAST,
                          .column_stride = WS_BROADCAST},
        .log_z = {.buffer = create_buffer(stream, sizeof log_z, NULL)},
        .grad_true = {.buffer = create_buffer(stream, sizeof marginals, NULL)},
    };
    check(ws_plan_evaluate(plan, stream, &evaluation));
    check(ws_stream_download(stream, evaluation.log_z.buffer, 0, log_z, sizeof log_z));
    check(ws_stream_download(stream, evaluation.grad_true.buffer, 0, marginals, sizeof marginals));
    check(ws_stream_synchronize(stream));

    /* A training loop pays only this: each call queues work, and allocates nothing. */
    double start = milliseconds();
    for (int i = 0; i < REPEATS; i++)
        check(ws_plan_evaluate(plan, stream, &evaluation));
    check(ws_stream_synchronize(stream));
    printf("   log Z and %d marginals for each of %d puzzles%9.3f ms\n", VARIABLES, PUZZLES,
           (milliseconds() - start) / REPEATS);

    ws_buffer_release(zero);
    ws_buffer_release(evaluation.log_z.buffer);
    ws_buffer_release(evaluation.grad_true.buffer);
}

static void show_answers(void)
{
    int right_alone = 0;
    int right_with_rules = 0;
    int shown = -1;
    for (int i = 0; i < PUZZLES; i++) {
        bool alone = reads_every_clue(&puzzles[i], log_weights[i]);
        bool with_rules = reads_every_clue(&puzzles[i], marginals[i]);
        right_alone += alone;
        right_with_rules += with_rules;
        if (shown < 0 && with_rules && !alone)
            shown = i;
    }
    require(right_with_rules > right_alone, "the rules corrected nothing");

    printf("\n   The first puzzle that the rules correct, number %d:\n\n", shown + 1);
    print_puzzle(&puzzles[shown], log_weights[shown], marginals[shown]);
    printf("\n   Its log Z is %.4f: the log of the chance that a guess obeys the rules.\n",
           log_z[shown]);
    printf("   Puzzles with every clue right: %.1f%% as read, %.1f%% under the rules.\n",
           100.0 * right_alone / PUZZLES, 100.0 * right_with_rules / PUZZLES);
}

int main(int argc, char **argv)
{
    if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
        fputs("usage: demo [DEVICE]\n", stderr);
        return 2;
    }

    for (int i = 0; i < PUZZLES; i++)
        make_puzzle(&puzzles[i], scores[i]);

    ws_device *device;
    ws_stream *stream;
    ws_device_info info = {.struct_size = sizeof info};
    check(ws_device_open(argc > 1 ? argv[1] : NULL, &device));
    check(ws_device_get_info(device, &info));
    check(ws_stream_create(device, NULL, &stream));
    printf("\nwarmstart %s on %s: %s\n", ws_version(), info.name, info.model);

    printf("\n1. A CUDA kernel turns a digit recogniser's scores into log weights.\n\n");
    ws_kernel *kernel = show_kernel_cache(device);
    ws_buffer *weights = launch_kernel(stream, kernel);

    printf("\n2. A circuit holds the rules of 4x4 Sudoku, and weighs every grid at once.\n\n");
    ws_plan *plan = create_plan(device);
    evaluate_batch(stream, plan, weights);
    printf("   It counts %.0f grids.\n", count_models(plan));
    show_answers();

    printf("\nNext: build/warmstart circuit eval examples/sudoku.nnf --given 1,6 --grad\n");

    ws_plan_release(plan);
    ws_buffer_release(weights);
    ws_kernel_release(kernel);
    ws_stream_release(stream);
    ws_device_release(device);
    return EXIT_SUCCESS;
}
