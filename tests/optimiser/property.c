/* Random graphs over overlapping ranges give the same bytes once optimised. A race may not show in
 * the bytes, so the order of every conflicting pair is checked as well. */
#include <string.h>

#include "optimiser/fixture.h"

enum {
    MAX_NODES = 60,
    STORES = 3,
    TEMPORARIES = 3,
    VIEWS = STORES + 1,
    CELL = 200,
    CELLS = BYTES / CELL
};

typedef enum action { FILL, COPY, BLEND, ASSIGN, SMEAR, UNMARKED, CALL, EMPTY, ACTIONS } action;

typedef struct range {
    ws_buffer *buffer;
    size_t offset;
    size_t size;
} range;

typedef struct step {
    action action;
    range target;
    range source; /* Of no bytes if there is none. */
    uint32_t salt;
    uint64_t after; /* A bit for each node. */
    uint64_t ancestors;
    bool is_nested;
} step;

typedef struct world {
    uint64_t seed;
    bool whole_buffers;
    ws_buffer *buffers[VIEWS + TEMPORARIES]; /* The last view wraps a part of the first store. */
    step steps[MAX_NODES];
    size_t count;
    ws_kernel *kernels[ACTIONS];
    atomic_int calls;
} world;

static size_t below(world *self, size_t limit)
{
    return test_random(&self->seed) % limit;
}

static uintptr_t start_of(range of)
{
    return (uintptr_t)ws_buffer_native(of.buffer) + of.offset;
}

static bool overlap(range a, range b)
{
    return a.size && b.size && start_of(a) < start_of(b) + b.size &&
           start_of(b) < start_of(a) + a.size;
}

static bool is_opaque(const step *of)
{
    return of->action == UNMARKED || of->action == CALL;
}

static bool conflict(const step *a, const step *b)
{
    return overlap(a->target, b->target) || overlap(a->target, b->source) ||
           overlap(a->source, b->target);
}

static range random_range(world *self, size_t buffers, size_t size)
{
    ws_buffer *buffer = self->buffers[below(self, buffers)];
    if (ws_buffer_size(buffer) < size)
        buffer = self->buffers[0];
    return (range){buffer, CELL * below(self, (ws_buffer_size(buffer) - size) / CELL + 1), size};
}

static range beyond(range of)
{
    of.offset += of.size;
    of.offset = of.offset + of.size <= ws_buffer_size(of.buffer) ? of.offset : 0;
    return of;
}

/* Transfers often continue the one before, so that there is something to merge. */
static step random_work(world *self, size_t buffers)
{
    static const action actions[] = {FILL,  FILL,  FILL,  COPY,   COPY,     COPY,
                                     BLEND, BLEND, BLEND, ASSIGN, ASSIGN,   ASSIGN,
                                     SMEAR, SMEAR, EMPTY, EMPTY,  UNMARKED, CALL};
    size_t size =
        self->whole_buffers || !below(self, 6) ? BYTES : CELL * (1 + below(self, CELLS / 3));
    step made = {.action = actions[below(self, COUNT_OF(actions))],
                 .salt = (uint32_t)below(self, 2)};
    if (self->whole_buffers && below(self, 2))
        made.action = BLEND;
    if (made.action != CALL && made.action != EMPTY)
        made.target = random_range(self, made.action == UNMARKED ? VIEWS : buffers, size);
    if (made.target.size && made.action != FILL)
        made.source = random_range(self, buffers, size);

    const step *last = &self->steps[self->count ? self->count - 1 : 0];
    if (self->count && last->action <= COPY && !below(self, 3))
        made = (step){.action = last->action,
                      .salt = last->salt,
                      .target = beyond(last->target),
                      .source = last->action == COPY ? beyond(last->source) : last->source};
    if (overlap(made.target, made.source) && made.action != UNMARKED &&
        (made.action != BLEND || start_of(made.target) != start_of(made.source)))
        made.action = SMEAR;
    return made;
}

static void wait_for(world *self, step *fresh, size_t earlier)
{
    fresh->after |= (uint64_t)1 << earlier;
    fresh->ancestors |= (uint64_t)1 << earlier | self->steps[earlier].ancestors;
}

/* The edges are a stream's, or random ones plus those that rule out a race. */
static void append(world *self, step fresh, bool in_line)
{
    for (size_t earlier = self->count; earlier-- > 0;) {
        bool is_needed =
            conflict(&fresh, &self->steps[earlier]) && !(fresh.ancestors >> earlier & 1);
        if (is_needed || (in_line && earlier == self->count - 1) || !below(self, 12))
            wait_for(self, &fresh, earlier);
    }
    fresh.is_nested = !below(self, 10);
    self->steps[self->count++] = fresh;
}

/* Each temporary is filled before its first use, and is used for a part of the graph. */
static void invent(world *self, size_t count)
{
    bool in_line = below(self, 2);
    ws_buffer *temporaries[TEMPORARIES];
    memcpy((void *)temporaries, (void *)(self->buffers + VIEWS), sizeof temporaries);
    self->count = 0;
    for (size_t phase = 0; phase < TEMPORARIES; phase++) {
        self->buffers[VIEWS] = temporaries[phase];
        append(self, (step){.action = FILL, .target = {temporaries[phase], 0, BYTES}, .salt = 9},
               in_line);
        while (self->count < count * (phase + 1) / TEMPORARIES)
            append(self, random_work(self, VIEWS + 1), in_line);
    }
    self->buffers[VIEWS] = temporaries[0];
}

static void add_work(world *self, ws_graph *graph, ws_after after, const step *work)
{
    range to = work->target, from = work->source;
    if (work->action == FILL) {
        assert_ok(
            ws_graph_add_fill(graph, after, to.buffer, to.offset, to.size, &work->salt, 4, NULL));
    } else if (work->action == COPY) {
        assert_ok(ws_graph_add_copy(graph, after, to.buffer, to.offset, from.buffer, from.offset,
                                    to.size, NULL));
    } else if (work->action == CALL) {
        assert_ok(ws_graph_add_call(graph, after, count_call, &self->calls, NULL));
    } else if (work->action == EMPTY) {
        assert_ok(ws_graph_add_empty(graph, after, NULL));
    } else {
        ws_arg target = work->action == UNMARKED
                            ? ws_arg_pointer((void *)start_of(to))
                            : ws_arg_range(work->action == ASSIGN ? WS_ARG_OVERWRITE : WS_ARG_WRITE,
                                           to.buffer, to.offset, to.size);
        ws_launch *launch =
            OVER_ITEMS(target, ws_arg_range(WS_ARG_READ, from.buffer, from.offset, from.size),
                       ws_arg_u32(work->salt), ws_arg_i32((int)(to.size / 4)));
        launch->flags = work->action <= ASSIGN ? WS_LAUNCH_ELEMENTWISE : 0;
        assert_ok(ws_graph_add_launch(graph, after, self->kernels[work->action], launch, NULL));
    }
}

static ws_graph *build(world *self)
{
    ws_graph *graph;
    assert_ok(ws_graph_create(suite.device, NULL, &graph));
    for (const step *work = self->steps; work < self->steps + self->count; work++) {
        ws_node nodes[MAX_NODES];
        ws_after after = {nodes, 0};
        for (ws_node node = 0; node < self->count; node++)
            if (work->after >> node & 1)
                nodes[after.count++] = node;

        ws_graph *child = NULL;
        if (work->is_nested)
            assert_ok(ws_graph_create(suite.device, NULL, &child));
        add_work(self, child ? child : graph, child ? FIRST : after, work);
        if (child)
            assert_ok(ws_graph_add_child(graph, after, child, NULL));
        ws_graph_release(child);
    }
    return graph;
}

static void check_order(const world *self, const ws_graph *optimised)
{
    for (ws_node later = 0; later < self->count; later++) {
        for (ws_node earlier = 0; earlier < later; earlier++) {
            const step *a = &self->steps[earlier], *b = &self->steps[later];
            ws_node first = place_of(optimised, earlier), second = place_of(optimised, later);
            if (first == WS_NO_NODE || second == WS_NO_NODE || a->action == EMPTY ||
                b->action == EMPTY || !(b->ancestors >> earlier & 1) ||
                !(conflict(a, b) || is_opaque(a) || is_opaque(b)))
                continue;
            assert_that(first == second || is_ordered(optimised, first, second),
                        "node %u no longer waits for node %u", later, earlier);
        }
    }
}

static void check_bytes(world *self, ws_graph *graph, ws_executable *fast)
{
    ws_executable *plain;
    assert_ok(ws_graph_instantiate(graph, &plain));
    check_same_bytes(plain, fast, BUFFERS(self->buffers[0], self->buffers[1], self->buffers[2]));
    ws_executable_release(plain);
}

/* Moves one range of a store, if the graph stays free of races. */
static bool mutate(world *self)
{
    size_t index = below(self, self->count);
    step changed = self->steps[index];
    if (changed.action == CALL || changed.action == EMPTY ||
        index % (self->count / TEMPORARIES) == 0 || changed.salt == 9)
        return false;

    range *moved = changed.source.size && below(self, 2) ? &changed.source : &changed.target;
    *moved = random_range(self, VIEWS, moved->size);
    for (size_t other = 0; other < self->count; other++) {
        bool ordered = other < index ? changed.ancestors >> other & 1
                                     : self->steps[other].ancestors >> index & 1;
        if (other == index ? overlap(changed.target, changed.source)
                           : !ordered && conflict(&changed, &self->steps[other]))
            return false;
    }
    self->steps[index] = changed;
    return true;
}

typedef struct tally {
    uint64_t changes[WS_PASS_ROOM];
    size_t accepted;
    size_t refused;
} tally;

static void try_update(world *self, const ws_graph *optimised, ws_executable *fast, tally *total)
{
    if (!mutate(self))
        return;

    ws_graph *changed = build(self);
    ws_update_report report = {.struct_size = sizeof report};
    if (ws_executable_update(fast, changed, &report) == WS_OK) {
        total->accepted++;
        check_order(self, optimised);
        check_bytes(self, changed, fast);
    } else {
        assert_that(report.refusal == WS_REFUSAL_OPTIMIZED || report.refusal == WS_REFUSAL_DEVICE,
                    "%s", ws_last_error());
        total->refused++;
    }
    ws_graph_release(changed);
}

static void check_graph(world *self, uint32_t skip, tally *total)
{
    ws_graph *graph = build(self), *optimised;
    ws_optimizer_options *options =
        OPTIONS(.skip = skip, .temporaries = self->buffers + VIEWS, .temporary_count = TEMPORARIES);
    uint32_t needed = WS_PASS_BIT(WS_PASS_MEMORY) | WS_PASS_BIT(WS_PASS_FLATTEN);
    if (!(skip & needed) && below(self, 2))
        options->memory_budget = BYTES * (1 + below(self, 2));
    assert_ok(ws_graph_optimize(graph, options, &optimised));
    for (ws_pass pass = 0; ws_pass_name(pass); pass++) {
        total->changes[pass] += report_of(optimised).changes[pass];
        assert_true(!(skip & WS_PASS_BIT(pass)) || !report_of(optimised).changes[pass]);
    }

    ws_executable *fast;
    assert_ok(ws_graph_instantiate(optimised, &fast));
    check_order(self, optimised);
    check_bytes(self, graph, fast);
    if (skip & WS_PASS_BIT(WS_PASS_FUSE))
        try_update(self, optimised, fast, total);
    ws_executable_release(fast);
    ws_graph_release(optimised);
    ws_graph_release(graph);
}

static tally check_graphs(uint64_t rounds, size_t nodes, bool fuses)
{
    static world self;
    self.kernels[BLEND] = kernel_named("blend");
    self.kernels[ASSIGN] = kernel_named("assign");
    self.kernels[SMEAR] = self.kernels[UNMARKED] = kernel_named("smear");
    for (size_t index = 0; index < COUNT_OF(self.buffers); index++)
        self.buffers[index] = new_data();
    assert_ok(ws_buffer_wrap(suite.device, (char *)ws_buffer_native(self.buffers[0]) + 5 * CELL,
                             BYTES / 2, NULL, &self.buffers[STORES]));
    own_buffer(self.buffers[STORES]);

    tally total = {0};
    for (uint64_t round = 1; round <= rounds; round++) {
        self.seed = round;
        self.whole_buffers = fuses;
        invent(&self, nodes);
        uint32_t skip = below(&self, 3) || fuses ? 0 : (uint32_t)test_random(&self.seed);
        check_graph(&self, fuses ? skip : skip | WS_PASS_BIT(WS_PASS_FUSE), &total);
    }
    return total;
}

TEST(random_graphs_keep_their_bytes_and_their_order_through_passes_and_updates)
{
    tally total = check_graphs(400, MAX_NODES, false);
    for (ws_pass pass = 0; ws_pass_name(pass); pass++)
        assert_that(total.changes[pass] || pass == WS_PASS_FUSE, "%s never changed anything",
                    ws_pass_name(pass));
    assert_that(total.accepted && total.refused, "%zu updates were accepted and %zu refused",
                total.accepted, total.refused);
}

TEST(random_graphs_keep_their_bytes_and_their_order_when_fused)
{
    assert_true(check_graphs(5, 18, true).changes[WS_PASS_FUSE] > 0);
    if (suite.info.backend != WS_BACKEND_CPU)
        return;

    fuses_as_on_a_gpu = false;
    tally total = check_graphs(2, 18, true);
    fuses_as_on_a_gpu = true;
    assert_true(total.changes[WS_PASS_FUSE] > 0);
}

int run_property_tests(void)
{
    const struct CMUnitTest tests[] = {
        CASE(random_graphs_keep_their_bytes_and_their_order_through_passes_and_updates),
        CASE(random_graphs_keep_their_bytes_and_their_order_when_fused),
    };
    return cmocka_run_group_tests_name("properties", tests, NULL, NULL);
}
