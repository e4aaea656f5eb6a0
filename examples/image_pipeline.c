/* Develops a camera's frame with plain code on one stream. Then it captures that code, optimises
 * the graph, checks that the picture is the same, and times all three.
 *
 *     image_pipeline [DEVICE [BEFORE.dot AFTER.dot]]
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <warmstart/warmstart.h>

#define CHECK(call) ((call) == WS_OK ? (void)0 : stop(ws_last_error()))

/* One thread for each pixel. */
#define RUN(self, step, launch_flags, ...)                                                         \
    CHECK(ws_stream_launch(                                                                        \
        (self)->stream, (self)->kernels[step],                                                     \
        &(ws_launch){.struct_size = sizeof(ws_launch),                                             \
                     .grid = {.x = (PIXELS + THREADS - 1) / THREADS},                              \
                     .block = {.x = THREADS},                                                      \
                     .flags = (launch_flags),                                                      \
                     .args = (ws_arg[]){__VA_ARGS__},                                              \
                     .arg_count = sizeof((ws_arg[]){__VA_ARGS__}) / sizeof(ws_arg)}))

extern const char image_pipeline_cu[];

enum { WIDTH = 1280, HEIGHT = 720, PIXELS = WIDTH * HEIGHT, PLANES = 3, THREADS = 256 };
enum { DECODE, BALANCE, DEVIGNETTE, BLUR, SHARPEN, TONE_MAP, ENCODE, STEPS };
enum { LIGHT, ROWS, SOFT, SHARP, SCRATCH_PER_PLANE };
enum { FRAMES_PER_WAIT = 4 };

static const double TIMING_SECONDS = 0.2;

typedef struct pipeline {
    ws_device *device;
    ws_stream *stream;
    ws_kernel *kernels[STEPS];
    ws_buffer *raw; /* Both hold one plane after another. */
    ws_buffer *picture;
    ws_buffer *scratch[PLANES * SCRATCH_PER_PLANE];
} pipeline;

static _Noreturn void stop(const char *message)
{
    fprintf(stderr, "image_pipeline: %s\n", message);
    exit(EXIT_FAILURE);
}

static void develop_plane(const pipeline *self, size_t plane)
{
    static const float gains[PLANES] = {1.9f, 1.0f, 1.5f};
    const uint32_t each = WS_LAUNCH_ELEMENTWISE;
    const size_t raw_bytes = PIXELS * sizeof(uint16_t);
    ws_buffer *const *scratch = self->scratch + plane * SCRATCH_PER_PLANE;
    ws_arg raw = ws_arg_range(WS_ARG_READ, self->raw, plane * raw_bytes, raw_bytes);
    ws_arg result = ws_arg_range(WS_ARG_OVERWRITE, self->picture, plane * PIXELS, PIXELS);
    ws_arg count = ws_arg_i32(PIXELS);

    RUN(self, DECODE, each, ws_arg_overwrite(scratch[LIGHT]), raw, ws_arg_f32(64), count);
    RUN(self, BALANCE, each, ws_arg_write(scratch[LIGHT]), ws_arg_f32(gains[plane]), count);
    RUN(self, DEVIGNETTE, each, ws_arg_write(scratch[LIGHT]), ws_arg_i32(WIDTH), count);
    RUN(self, BLUR, 0, ws_arg_overwrite(scratch[ROWS]), ws_arg_read(scratch[LIGHT]), ws_arg_i32(1),
        ws_arg_i32(WIDTH), count);
    RUN(self, BLUR, 0, ws_arg_overwrite(scratch[SOFT]), ws_arg_read(scratch[ROWS]),
        ws_arg_i32(WIDTH), ws_arg_i32(HEIGHT), count);
    RUN(self, SHARPEN, each, ws_arg_overwrite(scratch[SHARP]), ws_arg_read(scratch[LIGHT]),
        ws_arg_read(scratch[SOFT]), ws_arg_f32(0.8f), count);
    RUN(self, TONE_MAP, each, ws_arg_write(scratch[SHARP]), ws_arg_f32(2.5f), count);
    RUN(self, ENCODE, each, result, ws_arg_read(scratch[SHARP]), count);
}

static void develop(const pipeline *self)
{
    CHECK(ws_stream_fill(self->stream, self->picture, 0, PLANES * PIXELS, &(uint8_t){0}, 1));
    for (size_t plane = 0; plane < PLANES; plane++)
        develop_plane(self, plane);
}

static void open_pipeline(pipeline *self, const char *device_name)
{
    static const char *const entries[STEPS] = {"decode",  "balance",  "devignette", "blur",
                                               "sharpen", "tone_map", "encode"};
    CHECK(ws_device_open(device_name, &self->device));
    CHECK(ws_stream_create(self->device, NULL, &self->stream));
    for (int step = 0; step < STEPS; step++) {
        ws_kernel_source source = {
            .struct_size = sizeof source, .code = image_pipeline_cu, .entry = entries[step]};
        CHECK(ws_kernel_load(self->device, &source, NULL, &self->kernels[step]));
    }

    /* Rings, in twelve bits. */
    static uint16_t raw[PLANES * PIXELS];
    for (int index = 0; index < PLANES * PIXELS; index++) {
        int x = index % WIDTH - WIDTH / 2, y = index / WIDTH % HEIGHT - HEIGHT / 2;
        raw[index] = (uint16_t)((x * x + y * y) / (8 + index / PIXELS) % 4096);
    }

    ws_buffer_options filled = {.struct_size = sizeof filled, .contents = raw};
    CHECK(ws_buffer_create(self->device, sizeof raw, &filled, &self->raw));
    CHECK(ws_buffer_create(self->device, PLANES * PIXELS, NULL, &self->picture));
    for (int index = 0; index < PLANES * SCRATCH_PER_PLANE; index++)
        CHECK(ws_buffer_create(self->device, PIXELS * sizeof(float), NULL, &self->scratch[index]));
}

static void close_pipeline(pipeline *self)
{
    for (int index = 0; index < PLANES * SCRATCH_PER_PLANE; index++)
        ws_buffer_release(self->scratch[index]);
    for (int step = 0; step < STEPS; step++)
        ws_kernel_release(self->kernels[step]);
    ws_buffer_release(self->raw);
    ws_buffer_release(self->picture);
    ws_stream_release(self->stream);
    ws_device_release(self->device);
}

static double now(void)
{
    struct timespec time;
    timespec_get(&time, TIME_UTC);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* By the plain code if `executable` is NULL. */
static void run_frames(const pipeline *self, ws_executable *executable, int frames)
{
    for (int frame = 0; frame < frames; frame++) {
        if (executable)
            CHECK(ws_stream_replay(self->stream, executable));
        else
            develop(self);
    }
    CHECK(ws_stream_synchronize(self->stream));
}

/* Gives the picture, and the seconds for a frame. `graph` is NULL for the plain code. */
static double measure(const pipeline *self, ws_graph *graph, uint8_t *picture)
{
    ws_executable *executable = NULL;
    if (graph)
        CHECK(ws_graph_instantiate(graph, &executable));
    CHECK(ws_stream_fill(self->stream, self->picture, 0, PLANES * PIXELS, &(uint8_t){1}, 1));
    run_frames(self, executable, 1);
    CHECK(ws_buffer_read(self->picture, 0, picture, PLANES * PIXELS));

    int frames = 0;
    double start = now(), seconds;
    do {
        run_frames(self, executable, FRAMES_PER_WAIT);
        frames += FRAMES_PER_WAIT;
    } while ((seconds = now() - start) < TIMING_SECONDS);
    ws_executable_release(executable);
    return seconds / frames;
}

static void compare(const pipeline *self, ws_graph *captured, ws_graph *optimised)
{
    static const char *const names[] = {"plain", "as a graph", "optimised"};
    static uint8_t first[PLANES * PIXELS], later[PLANES * PIXELS];
    ws_graph *graphs[] = {NULL, captured, optimised};
    for (int form = 0; form < 3; form++) {
        printf("%-10s %10.1f us a frame\n", names[form],
               measure(self, graphs[form], form ? later : first) * 1e6);
        if (form && memcmp(first, later, sizeof first) != 0)
            stop("the pictures differ");
    }
    puts("The three pictures are the same.");
}

static void print_report(const ws_graph *optimised)
{
    ws_optimizer_report report = {.struct_size = sizeof report};
    CHECK(ws_graph_get_report(optimised, &report));
    printf("%d nodes, %d deep, became %d nodes, %d deep; %.1f MB of temporaries became %.1f.\n\n",
           (int)report.nodes_before, (int)report.depth_before, (int)report.nodes_after,
           (int)report.depth_after, (double)report.temporary_bytes_before / 1e6,
           (double)report.temporary_bytes_after / 1e6);

    for (size_t index = 0; index < report.note_count; index++) {
        ws_optimizer_note note = {.struct_size = sizeof note};
        CHECK(ws_graph_get_note(optimised, index, &note));
        printf("%-16s", ws_pass_name(note.pass));
        if (note.node != WS_NO_NODE)
            printf("node %u: ", note.node);
        puts(note.text);
    }
    putchar('\n');
}

static void write_dot(const ws_graph *graph, const char *path)
{
    size_t length;
    CHECK(ws_graph_to_dot(graph, NULL, 0, &length));
    char *text = malloc(length + 1);
    if (!text)
        stop("out of memory");
    CHECK(ws_graph_to_dot(graph, text, length + 1, &length));

    FILE *file = fopen(path, "w");
    if (!file || fputs(text, file) == EOF || fclose(file) != 0) {
        perror(path);
        exit(EXIT_FAILURE);
    }
    free(text);
}

int main(int count, char **words)
{
    if (count == 3 || count > 4 || (count > 1 && words[1][0] == '-')) {
        fputs("usage: image_pipeline [DEVICE [BEFORE.dot AFTER.dot]]\n", stderr);
        return 2;
    }

    pipeline self;
    open_pipeline(&self, count > 1 ? words[1] : NULL);

    ws_graph *captured, *optimised;
    CHECK(ws_stream_begin_capture(self.stream, WS_CAPTURE_THREAD_LOCAL));
    develop(&self);
    CHECK(ws_stream_end_capture(self.stream, NULL, &captured));

    ws_optimizer_options options = {.struct_size = sizeof options,
                                    .temporaries = self.scratch,
                                    .temporary_count = PLANES * SCRATCH_PER_PLANE};
    CHECK(ws_graph_optimize(captured, &options, &optimised));

    print_report(optimised);
    compare(&self, captured, optimised);
    if (count == 4) {
        write_dot(captured, words[2]);
        write_dot(optimised, words[3]);
    }

    ws_graph_release(optimised);
    ws_graph_release(captured);
    close_pipeline(&self);
    return EXIT_SUCCESS;
}
