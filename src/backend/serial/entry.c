/* An entry's life, from a command to its end. */
#include <string.h>

#include "backend/serial/schedule.h"
#include "base/clock.h"

enum { ROOM_ALIGNMENT = 16 };

static bool is_on_device(const ws_serial *serial, const ws_span *span)
{
    return span->handle ||
           (serial->table->is_direct && serial->table->is_direct(serial->device, span));
}

bool ws_step_of(const ws_serial *serial, const ws_command *command, ws_step *step)
{
    *step = (ws_step){.kind = WS_STEP_LAUNCH, .command = command};
    if (command->kind == WS_COMMAND_FILL) {
        step->kind = WS_STEP_FILL;
        return command->fill.target.handle != NULL;
    }
    if (command->kind != WS_COMMAND_COPY)
        return command->kind == WS_COMMAND_LAUNCH;

    bool to_device = is_on_device(serial, &command->copy.target);
    bool from_device = is_on_device(serial, &command->copy.source);
    step->kind = !from_device ? WS_STEP_UPLOAD : to_device ? WS_STEP_COPY : WS_STEP_DOWNLOAD;
    return to_device || from_device;
}

static void classify(const ws_serial *serial, ws_entry *entry)
{
    const ws_command *command = entry->command;
    entry->steps = &entry->own_step;
    if (command->kind == WS_COMMAND_RECORD) {
        const ws_serial_event *event = command->event.event;
        entry->is_timed = event->timing;
        entry->own_step.kind = WS_STEP_TIMESTAMP;
        entry->step_count = event->timing && serial->has_timestamps;
    } else if (ws_step_of(serial, command, &entry->own_step)) {
        entry->step_count = 1;
    } else {
        entry->is_on_host = command->kind != WS_COMMAND_WAIT && command->kind != WS_COMMAND_EMPTY;
    }
}

static ws_status add_entry(const ws_serial *serial, const ws_command *command, bool copy,
                           ws_link *entries)
{
    const size_t head = ws_round_up(sizeof(ws_entry), ROOM_ALIGNMENT);
    const size_t body = ws_round_up(sizeof(ws_command), ROOM_ALIGNMENT);
    char *block = ws_allocate_aligned(copy ? head + body + ws_command_extra_bytes(command) : head,
                                      ROOM_ALIGNMENT);
    if (!block)
        return WS_NO_MEMORY;

    ws_entry *entry = (void *)block;
    *entry = (ws_entry){.references = 1, .command = command};
    ws_list_init(&entry->download_link);
    if (copy) {
        ws_command *own = (void *)(block + head);
        ws_command_copy(own, command, block + head + body);
        entry->command = own;
    }
    if (command)
        classify(serial, entry);
    ws_list_append(entries, &entry->link);
    return WS_OK;
}

static ws_span part_of(ws_span span, size_t start)
{
    span.offset += start;
    span.address += start;
    span.size = WS_MIN(span.size - start, WS_SERIAL_PART_BYTES);
    return span;
}

ws_status ws_entries_create(const ws_serial *serial, const ws_command *command, bool copy,
                            ws_link *entries)
{
    ws_step step;
    if (!command || command->kind != WS_COMMAND_COPY ||
        command->copy.target.size <= WS_SERIAL_PART_BYTES || !ws_step_of(serial, command, &step) ||
        step.kind == WS_STEP_COPY)
        return add_entry(serial, command, copy, entries);

    for (size_t start = 0; start < command->copy.target.size; start += WS_SERIAL_PART_BYTES) {
        ws_command part = {
            .kind = WS_COMMAND_COPY,
            .copy = {part_of(command->copy.target, start), part_of(command->copy.source, start)}};
        WS_TRY(add_entry(serial, &part, true, entries));
    }
    return WS_OK;
}

void ws_entries_free(const ws_link *entries)
{
    for (ws_link *at = entries->next, *next; at != entries; at = next) {
        next = at->next;
        ws_free(ws_entry_at(at));
    }
}

void ws_entry_run_on_host(const ws_entry *entry)
{
    const ws_command *command = entry->command;
    if (command->kind == WS_COMMAND_CALL)
        command->call.function(command->call.context);
    else if (command->kind == WS_COMMAND_COPY)
        memcpy(command->copy.target.address, command->copy.source.address,
               command->copy.target.size);
    else
        ws_fill_memory(command->fill.target.address, command->fill.target.size,
                       command->fill.pattern, command->fill.pattern_size);
}

ws_entry *ws_entry_retain(ws_entry *entry)
{
    if (entry)
        entry->references++;
    return entry;
}

void ws_entry_release(ws_entry *entry)
{
    if (entry && --entry->references == 0) {
        ws_object_release(entry->failure);
        ws_free(entry);
    }
}

/* Puts a stream behind the busy ones that are at least as urgent. */
static void line_up(ws_serial *serial, ws_serial_stream *stream)
{
    ws_link *next = &serial->busy_streams;
    while (next->previous != &serial->busy_streams &&
           WS_CONTAINER(next->previous, ws_serial_stream, link)->priority < stream->priority)
        next = next->previous;
    ws_list_append(next, &stream->link);
}

static void enqueue(ws_serial *serial, ws_serial_stream *stream, ws_entry *entry)
{
    ws_command_kind kind = entry->command ? entry->command->kind : WS_COMMAND_EMPTY;
    if (kind == WS_COMMAND_RECORD) {
        ws_serial_event *event = entry->command->event.event;
        ws_entry_release(event->latest);
        event->latest = ws_entry_retain(entry);
    } else if (kind == WS_COMMAND_WAIT) {
        const ws_serial_event *event = entry->command->event.event;
        entry->awaited = ws_entry_retain(event->latest);
    }

    if (ws_list_is_empty(&stream->queued))
        line_up(serial, stream);
    ws_list_append(&stream->queued, &entry->link);
    entry->stream = stream;
    stream->last = entry;
    serial->unfinished++;
    if (entry->program)
        entry->program->references++;
}

void ws_entries_enqueue(ws_serial *serial, ws_serial_stream *stream, const ws_link *entries)
{
    for (ws_link *at = entries->next, *next; at != entries; at = next) {
        next = at->next;
        enqueue(serial, stream, ws_entry_at(at));
    }
}

static void keep_first(ws_serial_stream *stream, ws_failure *failure)
{
    if (!stream->failure)
        stream->failure = ws_object_retain(failure);
}

void ws_entry_end(ws_serial *serial, ws_entry *entry, ws_failure *failure)
{
    ws_serial_stream *stream = entry->stream;
    keep_first(stream, entry->failure);
    keep_first(stream, failure);
    if (entry->awaited && entry->command)
        keep_first(stream, entry->awaited->failure);
    ws_object_release(failure);
    ws_object_release(entry->failure);
    entry->failure = ws_object_retain(stream->failure);
    entry->is_doomed = entry->failure != NULL;
    stream->is_doomed |= entry->is_doomed;

    if (entry->is_timed && !serial->has_timestamps)
        entry->time = ws_now();
    if (entry->is_on_host)
        stream->is_on_host = false;
    if (stream->last == entry)
        stream->last = NULL;
    ws_serial_stream_free_if_unused(stream);

    entry->phase = WS_ENTRY_ENDED;
    serial->unfinished--;
    pthread_cond_broadcast(&serial->progressed);
    ws_program_release(serial, entry->program);
    ws_entry_release(entry->awaited);
    ws_entry_release(entry);
}
