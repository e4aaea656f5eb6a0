/* Executables. A DAG is sorted by depth, so that one barrier serves a whole level, and cut into
 * pieces wherever the host takes part. */
#include <stdlib.h>

#include "backend/serial/schedule.h"

typedef struct ws_piece {
    const ws_command *command; /* NULL for a run of steps that needs only the device. */
    size_t first_step;
    size_t step_count;
    ws_step recorded; /* Stands for the run once it has a `recording`. */
} ws_piece;

typedef struct replayable {
    ws_program *program;
    size_t replays; /* Of this program. */
    ws_entry *last; /* The end of the latest replay. */
} replayable;

typedef struct place {
    uint32_t depth;
    bool needs_host;
    uint32_t node;
    ws_step step;
} place;

static int compare_places(const void *first, const void *second)
{
    const place *a = first;
    const place *b = second;
    if (a->depth != b->depth)
        return a->depth < b->depth ? -1 : 1;
    if (a->needs_host != b->needs_host)
        return a->needs_host ? 1 : -1;
    return (a->node > b->node) - (a->node < b->node);
}

static void sort_nodes(const ws_serial *serial, const ws_dag *dag, place *places)
{
    for (uint32_t node = 0; node < dag->nodes.count; node++) {
        const ws_command *command = dag->nodes.items[node].command;
        place *own = &places[node];
        own->node = node;
        own->needs_host = !ws_step_of(serial, command, &own->step) ||
                          own->step.kind == WS_STEP_UPLOAD || own->step.kind == WS_STEP_DOWNLOAD;
        for (size_t edge = 0; edge < dag->nodes.items[node].edge_count; edge++)
            own->depth = WS_MAX(own->depth, places[ws_dag_edge_at(dag, node, edge)->from].depth);
        own->depth += command->kind != WS_COMMAND_EMPTY;
    }
    qsort(places, dag->nodes.count, sizeof *places, compare_places);
}

static ws_status cut(ws_program *program, const place *places, size_t count)
{
    size_t steps = 0;
    const place *previous = NULL;
    for (const place *at = places; at < places + count; at++) {
        const ws_command *command = at->step.command;
        if (command->kind == WS_COMMAND_EMPTY)
            continue;

        bool continues = previous && !previous->needs_host && !at->needs_host;
        if (!continues)
            WS_TRY(ws_array_push(&program->pieces,
                                 (ws_piece){.command = at->needs_host ? command : NULL,
                                            .first_step = steps,
                                            .recorded.kind = WS_STEP_RECORDING}));
        if (!at->needs_host) {
            program->steps[steps] = at->step;
            program->steps[steps++].may_overlap = continues && previous->depth == at->depth;
            program->pieces.items[program->pieces.count - 1].step_count++;
        }
        previous = at;
    }
    return WS_OK;
}

void ws_program_destroy(ws_serial *serial, ws_program *program)
{
    for (size_t index = 0; index < program->pieces.count; index++)
        if (program->pieces.items[index].recorded.recording)
            serial->table->discard(serial->device, program->pieces.items[index].recorded.recording);
    ws_array_free(&program->pieces);
    ws_free(program->steps);
    ws_free(program);
}

void ws_program_release(ws_serial *serial, ws_program *program)
{
    if (program && --program->references == 0)
        ws_list_append(&serial->dead_programs, &program->link);
}

static ws_status create_program(ws_serial *serial, const ws_dag *dag, ws_program **program)
{
    WS_TRY(ws_drivers_check_process());
    ws_program *self = ws_allocate(1, sizeof *self);
    if (!self)
        return WS_NO_MEMORY;

    self->references = 1;
    self->steps = ws_allocate(dag->nodes.count, sizeof *self->steps);
    place *places = ws_allocate(dag->nodes.count, sizeof *places);
    ws_status status = self->steps && places ? WS_OK : WS_NO_MEMORY;
    if (status == WS_OK) {
        sort_nodes(serial, dag, places);
        status = cut(self, places, dag->nodes.count);
    }
    ws_free(places);

    if (status == WS_OK)
        *program = self;
    else
        ws_program_destroy(serial, self);
    return status;
}

static ws_status record(const ws_serial *serial, ws_program *program)
{
    for (size_t index = 0; serial->table->record && index < program->pieces.count; index++) {
        ws_piece *piece = &program->pieces.items[index];
        if (piece->command || piece->recorded.recording)
            continue;

        void *recording = NULL;
        WS_TRY(serial->table->record(serial->device, program->steps + piece->first_step,
                                     piece->step_count, &recording));
        piece->recorded.recording = recording;
    }
    return WS_OK;
}

ws_status ws_serial_instantiate(void *device, const ws_dag *dag, ws_backend_object *executable)
{
    ws_serial *serial = ws_serial_of(device);
    replayable *self = ws_allocate(1, sizeof *self);
    if (!self)
        return WS_NO_MEMORY;

    ws_status status = create_program(serial, dag, &self->program);
    if (status == WS_OK)
        status = record(serial, self->program);
    if (status == WS_OK)
        *executable = (ws_backend_object){.self = self};
    else
        ws_serial_executable_destroy(device, self);
    return status;
}

void ws_serial_executable_destroy(void *device, void *executable)
{
    ws_serial *serial = ws_serial_of(device);
    replayable *self = executable;
    if (!ws_drivers_are_forked()) {
        pthread_mutex_lock(&serial->lock);
        ws_program_release(serial, self->program);
        ws_entry_release(self->last);
        ws_serial_unlock(serial);
    }
    ws_free(self);
}

ws_status ws_serial_update(void *device, void *executable, const ws_dag *current,
                           const ws_dag *next,
                           uint32_t *node) /* NOLINT(readability-non-const-parameter) */
{
    (void)current;
    (void)node;
    ws_serial *serial = ws_serial_of(device);
    replayable *self = executable;
    ws_program *program;
    WS_TRY(create_program(serial, next, &program));

    pthread_mutex_lock(&serial->lock);
    ws_program_release(serial, self->program);
    ws_serial_unlock(serial);
    self->program = program;
    self->replays = 0;
    return WS_OK;
}

static ws_status add_piece(const ws_serial *serial, ws_program *program, const ws_piece *piece,
                           ws_link *entries)
{
    WS_TRY(ws_entries_create(serial, piece->command, false, entries));
    if (piece->command)
        return WS_OK;

    ws_entry *entry = ws_entry_at(entries->previous);
    bool is_recorded = piece->recorded.recording != NULL;
    entry->steps = is_recorded ? &piece->recorded : program->steps + piece->first_step;
    entry->step_count = is_recorded ? 1 : piece->step_count;
    entry->program = program;
    return WS_OK;
}

/* The first entry waits for the executable's previous replay. */
static ws_status create_entries(const ws_serial *serial, ws_program *program, ws_link *entries)
{
    WS_TRY(ws_entries_create(serial, NULL, false, entries));
    for (size_t index = 0; index < program->pieces.count; index++)
        WS_TRY(add_piece(serial, program, &program->pieces.items[index], entries));
    return WS_OK;
}

static void enqueue_all(ws_serial *serial, ws_serial_stream *stream, replayable *self,
                        const ws_link *entries)
{
    pthread_mutex_lock(&serial->lock);
    ws_entry_at(entries->next)->awaited = self->last;
    self->last = ws_entry_retain(ws_entry_at(entries->previous));
    ws_entries_enqueue(serial, stream, entries);
    ws_serial_pump(serial, false);
    ws_serial_unlock(serial);
}

ws_status ws_serial_replay(ws_serial *serial, ws_serial_stream *stream, void *executable)
{
    /* An executable that is updated before each replay would never use a recording twice. If one
     * cannot be made, the steps are simply encoded each time. */
    replayable *self = executable;
    if (self->replays++ == 1)
        (void)record(serial, self->program);

    ws_link entries;
    ws_list_init(&entries);
    ws_status status = create_entries(serial, self->program, &entries);
    if (status == WS_OK)
        enqueue_all(serial, stream, self, &entries);
    else
        ws_entries_free(&entries);
    return status;
}
