/* Random work of every kind, at any offset, against the same work done on the host. Most of it
 * depends on the work before it, so a missing barrier or a copy that is staged too soon shows. */
#include <stdlib.h>

#include "conformance/suite.h"

/* The first places are device buffers. Pinned ones follow, and then plain host memory. */
enum { FIRST_PINNED = 3, BUFFERS = 5, PLACES = 7, BYTES = 2048, STREAMS = 3 };
enum { STEPS = 24, REPLAYS = 3, ROUNDS = 12, BLOCK = 64, BINDING_ALIGNMENT = 256 };

typedef enum step_kind { COPY, UPLOAD, DOWNLOAD, FILL, LAUNCH_ADD, CALL, KINDS } step_kind;

typedef struct step {
    step_kind kind;
    size_t target, source; /* Places. */
    size_t target_offset, source_offset, size;
    uint64_t pattern;
    size_t pattern_size;
    unsigned char *host; /* Of the target, if it has an address. */
} step;

static struct {
    unsigned seed;
    ws_kernel *add;
    ws_buffer *buffers[BUFFERS];
    unsigned char *hosts[PLACES];
    unsigned char plain[PLACES - BUFFERS][BYTES];
    unsigned char wanted[PLACES][BYTES];
    ws_stream *streams[STREAMS];
    ws_stream *stream;
    step steps[3][STEPS]; /* Queued host calls point here. */
} world;

static size_t below(size_t end)
{
    return (size_t)rand_r(&world.seed) % end;
}

static size_t any_host_place(void)
{
    return FIRST_PINNED + below(PLACES - FIRST_PINNED);
}

static step draw(step_kind kind)
{
    bool binds_pinned = suite.info.features & WS_FEATURE_PINNED_ARGS;
    step made = {.kind = kind, .pattern_size = (size_t)1 << below(4)};
    made.pattern = below(RAND_MAX) * 0x9e3779b97f4a7c15;
    made.source = kind == UPLOAD ? any_host_place() : below(BUFFERS);
    made.target = kind == DOWNLOAD || kind == CALL
                      ? any_host_place()
                      : below(kind == LAUNCH_ADD && !binds_pinned ? FIRST_PINNED : BUFFERS);

    size_t unit = kind == LAUNCH_ADD ? BINDING_ALIGNMENT : made.pattern_size;
    made.target_offset = below(BYTES / unit) * unit;
    made.source_offset = below(BYTES / unit) * unit;
    size_t last = made.target_offset > made.source_offset ? made.target_offset : made.source_offset;
    made.size = (1 + below((BYTES - last) / unit)) * unit;
    made.host = made.target < FIRST_PINNED ? NULL : world.hosts[made.target] + made.target_offset;
    return made;
}

static step new_step(step_kind kind)
{
    step made;
    do
        made = draw(kind);
    while (made.target == made.source && made.target_offset < made.source_offset + made.size &&
           made.source_offset < made.target_offset + made.size);
    return made;
}

static void add_to_words(unsigned char *bytes, size_t size, uint32_t amount)
{
    for (size_t at = 0; at + sizeof amount <= size; at += sizeof amount) {
        uint32_t word;
        memcpy(&word, bytes + at, sizeof word);
        word += amount;
        memcpy(bytes + at, &word, sizeof word);
    }
}

static void call(void *context)
{
    const step *work = context;
    add_to_words(work->host, work->size, (uint32_t)work->pattern);
}

static void expect(const step *steps)
{
    for (const step *work = steps; work < steps + STEPS; work++) {
        unsigned char *target = world.wanted[work->target] + work->target_offset;
        if (work->kind == FILL)
            for (size_t at = 0; at < work->size; at += work->pattern_size)
                memcpy(target + at, &work->pattern, work->pattern_size);
        else if (work->kind == LAUNCH_ADD || work->kind == CALL)
            add_to_words(target, work->size, (uint32_t)work->pattern);
        else
            memcpy(target, world.wanted[work->source] + work->source_offset, work->size);
    }
}

static ws_status queue(step *work)
{
    ws_stream *stream = world.stream;
    if (work->kind == CALL)
        return ws_stream_call(stream, call, work);
    if (work->kind == DOWNLOAD)
        return ws_stream_download(stream, world.buffers[work->source], work->source_offset,
                                  work->host, work->size);

    ws_buffer *target = world.buffers[work->target];
    size_t offset = work->target_offset;
    if (work->kind == UPLOAD)
        return ws_stream_upload(stream, target, offset,
                                world.hosts[work->source] + work->source_offset, work->size);
    if (work->kind == COPY)
        return ws_stream_copy(stream, target, offset, world.buffers[work->source],
                              work->source_offset, work->size);
    if (work->kind == FILL)
        return ws_stream_fill(stream, target, offset, work->size, &work->pattern,
                              work->pattern_size);

    uint32_t words = (uint32_t)(work->size / sizeof(uint32_t));
    return ws_stream_launch(stream, world.add,
                            LAUNCH(words / BLOCK, BLOCK,
                                   ws_arg_range(WS_ARG_WRITE, target, offset, work->size),
                                   ws_arg_u32((uint32_t)work->pattern), ws_arg_u32(words)));
}

static void change_stream(void)
{
    ws_stream *next = world.streams[below(STREAMS)];
    if (next != world.stream)
        assert_ok(ws_stream_follow(next, world.stream));
    world.stream = next;
}

static ws_graph *capture(step *steps)
{
    assert_ok(ws_stream_begin_capture(world.stream, WS_CAPTURE_THREAD_LOCAL));
    for (size_t index = 0; index < STEPS; index++)
        assert_ok(queue(&steps[index]));
    return new_captured_graph(world.stream);
}

static void replay_several_times(ws_executable *executable, const step *steps)
{
    for (int turn = 0; turn < REPLAYS; turn++) {
        assert_ok(ws_stream_replay(world.stream, executable));
        expect(steps);
        change_stream();
    }
}

static void run_round(void)
{
    step *direct = world.steps[0], *first = world.steps[1], *second = world.steps[2];
    for (size_t index = 0; index < STEPS; index++) {
        direct[index] = new_step((step_kind)below(KINDS));
        first[index] = new_step((step_kind)below(KINDS));
        second[index] = new_step(first[index].kind);
        assert_ok(queue(&direct[index]));
        if (below(3) == 0)
            change_stream();
    }
    expect(direct);

    ws_graph *graph = capture(first);
    ws_graph *optimised;
    assert_ok(ws_graph_optimize(graph, NULL, &optimised));
    replay_several_times(new_executable(own_graph(optimised)), first);

    ws_executable *executable = new_executable(graph);
    replay_several_times(executable, first);
    assert_ok(ws_executable_update(executable, capture(second), NULL));
    replay_several_times(executable, second);
}

static void check_places(unsigned round)
{
    assert_ok(ws_stream_synchronize(world.stream));
    for (size_t place = 0; place < PLACES; place++) {
        unsigned char read[BYTES];
        if (place < BUFFERS)
            assert_ok(ws_buffer_read(world.buffers[place], 0, read, BYTES));
        const unsigned char *seen = place < BUFFERS ? read : world.hosts[place];
        for (size_t at = 0; at < BYTES; at++)
            assert_that(seen[at] == world.wanted[place][at],
                        "after round %u, byte %zu of place %zu is %d, not %d", round, at, place,
                        seen[at], world.wanted[place][at]);
    }
}

TEST(mixed_work_on_streams_and_in_graphs_gives_what_the_host_computes)
{
    memset(&world, 0, sizeof world);
    world.add = new_add(BLOCK);
    for (size_t index = 0; index < STREAMS; index++)
        world.stream = world.streams[index] = new_stream();
    for (size_t place = 0; place < BUFFERS; place++) {
        size_t count = BYTES / sizeof(int);
        world.buffers[place] = place < FIRST_PINNED ? new_ints(count) : new_pinned_ints(count);
        world.hosts[place] = ws_buffer_host(world.buffers[place]);
    }
    for (size_t place = BUFFERS; place < PLACES; place++)
        world.hosts[place] = world.plain[place - BUFFERS];

    for (unsigned round = 0; round < ROUNDS; round++) {
        run_round();
        check_places(round);
    }
}

int run_mixture_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(mixed_work_on_streams_and_in_graphs_gives_what_the_host_computes),
    };
    return suite_binds() ? cmocka_run_group_tests_name("mixtures", tests, NULL, NULL) : 0;
}
