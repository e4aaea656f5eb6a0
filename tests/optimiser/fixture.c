#include "optimiser/fixture.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_BUFFERS = 16, MAX_DEFINES = 4 };

bool fuses_as_on_a_gpu = true;

ws_launch *with_flags(ws_launch *launch, uint32_t flags)
{
    launch->flags = flags;
    return launch;
}

static ws_kernel *load(ws_kernel_source source)
{
    ws_kernel *kernel;
    const char *defines[MAX_DEFINES + 1] = {"__WS_AS_ON_A_GPU"};
    assert_true(source.define_count <= MAX_DEFINES);
    for (size_t index = 0; index < source.define_count; index++)
        defines[index + 1] = source.defines[index];
    source.defines = defines + !fuses_as_on_a_gpu;
    source.define_count += fuses_as_on_a_gpu;
    source.struct_size = sizeof source;
    assert_ok(ws_kernel_load(suite.device, &source, NULL, &kernel));
    return kernel;
}

/* The device's cache keeps it. */
ws_kernel *kernel_named(const char *entry)
{
    ws_kernel *kernel =
        load((ws_kernel_source){.path = "tests/optimiser/kernels.cu", .entry = entry});
    ws_kernel_release(kernel);
    return kernel;
}

ws_kernel *new_kernel_from(ws_kernel_source source)
{
    return own_kernel(load(source));
}

ws_kernel *new_kernel_of(const char *code, const char *entry)
{
    return new_kernel_from((ws_kernel_source){.code = code, .entry = entry});
}

ws_after after_last(const ws_graph *graph)
{
    static ws_node last;
    last = (ws_node)ws_graph_node_count(graph) - 1;
    return (ws_after){&last, ws_graph_node_count(graph) != 0};
}

void then_launch(ws_graph *graph, ws_kernel *kernel, const ws_launch *launch)
{
    assert_ok(ws_graph_add_launch(graph, after_last(graph), kernel, launch, NULL));
}

void then_fill(ws_graph *graph, ws_buffer *target, size_t offset, size_t size, int value)
{
    assert_ok(ws_graph_add_fill(graph, after_last(graph), target, offset, size, &value,
                                sizeof value, NULL));
}

void then_copy(ws_graph *graph, ws_buffer *target, size_t target_offset, ws_buffer *source,
               size_t source_offset, size_t size)
{
    assert_ok(ws_graph_add_copy(graph, after_last(graph), target, target_offset, source,
                                source_offset, size, NULL));
}

void then_apply(ws_graph *graph, ws_kernel *kernel, ws_buffer *x, float a)
{
    then_launch(graph, kernel, ELEMENTWISE(ws_arg_write(x), ws_arg_f32(a), ws_arg_i32(ITEMS)));
}

void then_blend(ws_graph *graph, ws_buffer *target, ws_buffer *source)
{
    then_launch(
        graph, kernel_named("blend"),
        ELEMENTWISE(ws_arg_write(target), ws_arg_read(source), ws_arg_u32(1), ws_arg_i32(ITEMS)));
}

void then_assign(ws_graph *graph, ws_buffer *target, ws_buffer *source)
{
    then_launch(graph, kernel_named("assign"),
                ELEMENTWISE(ws_arg_overwrite(target), ws_arg_read(source), ws_arg_u32(2),
                            ws_arg_i32(ITEMS)));
}

void then_smear(ws_graph *graph, ws_arg target, ws_arg source, int count)
{
    then_launch(graph, kernel_named("smear"),
                LAUNCH(1, 1, target, source, ws_arg_u32(3), ws_arg_i32(count)));
}

void then_stir(ws_graph *graph, ws_buffer *buffer)
{
    then_smear(graph, ws_arg_write(buffer), ws_arg_read(buffer), ITEMS);
}

ws_buffer *new_data(void)
{
    static uint64_t seed = 1;
    float values[ITEMS];
    for (size_t index = 0; index < ITEMS; index++)
        values[index] = 1 + (float)test_uniform(&seed);

    ws_buffer *buffer = new_ints(ITEMS);
    assert_ok(ws_buffer_write(buffer, 0, values, sizeof values));
    return buffer;
}

ws_graph *new_optimised(ws_graph *graph, const ws_optimizer_options *options)
{
    ws_graph *optimised;
    assert_ok(ws_graph_optimize(graph, options, &optimised));
    return own_graph(optimised);
}

ws_optimizer_report report_of(const ws_graph *optimised)
{
    ws_optimizer_report report = {.struct_size = sizeof report};
    assert_ok(ws_graph_get_report(optimised, &report));
    return report;
}

ws_node place_of(const ws_graph *optimised, ws_node original)
{
    ws_node node;
    assert_ok(ws_graph_get_place(optimised, original, &node));
    return node;
}

static ws_optimizer_note note_of(const ws_graph *optimised, size_t index)
{
    ws_optimizer_note note = {.struct_size = sizeof note};
    assert_ok(ws_graph_get_note(optimised, index, &note));
    return note;
}

void print_notes(const ws_graph *optimised)
{
    for (size_t index = 0; index < report_of(optimised).note_count; index++) {
        ws_optimizer_note note = note_of(optimised, index);
        print_error("%s, node %d: %s\n", ws_pass_name(note.pass), (int)note.node, note.text);
    }
}

void check_nodes(const ws_graph *optimised, size_t count)
{
    if (ws_graph_node_count(optimised) != count)
        print_notes(optimised);
    assert_int_equal(ws_graph_node_count(optimised), count);
}

void check_note(const ws_graph *optimised, ws_pass pass, bool applied, const char *text)
{
    for (size_t index = 0; index < report_of(optimised).note_count; index++) {
        ws_optimizer_note note = note_of(optimised, index);
        if (note.pass == pass && note.applied == applied && strstr(note.text, text))
            return;
    }
    print_notes(optimised);
    test_fail(__FILE__, __LINE__, "%s left no note with \"%s\"", ws_pass_name(pass), text);
}

bool is_ordered(const ws_graph *graph, ws_node earlier, ws_node later)
{
    if (earlier >= later)
        return false;

    bool *reached = calloc(later + (size_t)1, sizeof *reached);
    assert_that(reached, "out of memory");
    reached[later] = true;
    for (ws_node node = later; node > earlier; node--) {
        size_t edges = reached[node] ? node_info(graph, node).edge_count : 0;
        for (size_t index = 0; index < edges; index++) {
            ws_node from;
            ws_edge_kind kind;
            assert_ok(ws_graph_get_edge(graph, node, index, &from, &kind));
            reached[from] |= kind == WS_EDGE_END;
        }
    }
    bool found = reached[earlier];
    free(reached);
    return found;
}

bool stay_ordered(const ws_graph *optimised, ws_node earlier, ws_node later)
{
    return is_ordered(optimised, place_of(optimised, earlier), place_of(optimised, later));
}

static void read_all(ws_buffer *const *buffers, uint32_t contents[][ITEMS])
{
    assert_ok(ws_stream_synchronize(suite.stream));
    for (size_t at = 0; buffers[at]; at++) {
        assert_true(at < MAX_BUFFERS && ws_buffer_size(buffers[at]) == BYTES);
        assert_ok(ws_buffer_read(buffers[at], 0, contents[at], BYTES));
    }
}

void check_same_bytes(ws_executable *plain, ws_executable *optimised, ws_buffer *const *buffers)
{
    static uint32_t before[MAX_BUFFERS][ITEMS], wanted[MAX_BUFFERS][ITEMS], got[MAX_BUFFERS][ITEMS];
    read_all(buffers, before);
    replay(plain);
    read_all(buffers, wanted);

    for (size_t at = 0; buffers[at]; at++)
        assert_ok(ws_buffer_write(buffers[at], 0, before[at], BYTES));
    replay(optimised);
    read_all(buffers, got);

    for (size_t at = 0; buffers[at]; at++) {
        assert_ok(ws_buffer_write(buffers[at], 0, before[at], BYTES));
        for (size_t item = 0; item < ITEMS; item++)
            assert_that(got[at][item] == wanted[at][item],
                        "item %zu of buffer %zu went from %08x to %08x, not %08x", item, at,
                        before[at][item], got[at][item], wanted[at][item]);
    }
}

ws_graph *new_checked(ws_graph *graph, const ws_optimizer_options *options,
                      ws_buffer *const *buffers)
{
    ws_graph *optimised = new_optimised(graph, options);
    check_same_bytes(new_executable(graph), new_executable(optimised), buffers);
    return optimised;
}
