#include "graph/passes/rewrite.h"

#include <stdio.h>

#include "base/word_list.h"

enum { NOTE_BYTES = 512 };

void ws_journal_add(ws_journal *journal, ws_pass pass, bool applied, ws_node node,
                    const char *format, ...)
{
    char text[NOTE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    journal->report.left[pass] += !applied;
    if (ws_array_push(&journal->notes, (ws_note){pass, applied, node, journal->texts.count}) !=
        WS_OK)
        journal->texts.status = WS_NO_MEMORY;
    ws_add_word(&journal->texts, "%s", text);
}

ws_status ws_rewrite_begin(ws_rewrite *work, ws_dag *steps, const ws_node *origins)
{
    size_t count = steps->nodes.count;
    *work = (ws_rewrite){.dag = ws_object_retain(steps),
                         .step_count = count,
                         .places = ws_allocate(count, sizeof *work->places),
                         .dead = ws_allocate(count, sizeof *work->dead),
                         .origins = ws_copy_bytes(origins, count * sizeof *origins)};
    if (!work->places || !work->dead || !work->origins)
        return WS_NO_MEMORY;

    for (uint32_t step = 0; step < count; step++)
        work->places[step] = step;
    return WS_OK;
}

void ws_rewrite_free(ws_rewrite *work)
{
    ws_object_release(work->dag);
    ws_free(work->places);
    ws_free(work->dead);
    ws_free(work->origins);
    ws_array_free(&work->journal.notes);
    ws_text_free(&work->journal.texts);
    *work = (ws_rewrite){0};
}

static ws_status follow_moves(ws_rewrite *work, size_t count, const uint32_t *moves)
{
    ws_node *origins = ws_allocate(count, sizeof *origins);
    if (!origins)
        return WS_NO_MEMORY;

    for (size_t node = work->dag->nodes.count; node-- > 0;)
        if (moves[node] != WS_NO_NODE)
            origins[moves[node]] = work->origins[node];
    ws_free(work->origins);
    work->origins = origins;

    for (size_t step = 0; step < work->step_count; step++)
        if (work->places[step] != WS_NO_NODE)
            work->places[step] = moves[work->places[step]];
    return WS_OK;
}

ws_status ws_rewrite_commit(ws_rewrite *work, ws_dag *next, const uint32_t *moves)
{
    if (moves)
        WS_TRY(follow_moves(work, next->nodes.count, moves));

    ws_object_retain(next);
    ws_object_release(work->dag);
    work->dag = next;
    return WS_OK;
}

ws_status ws_dag_replace(ws_dag **dag, size_t node, ws_command *stored)
{
    WS_TRY(ws_dag_unshare(dag));
    ws_command *old = (*dag)->nodes.items[node].command;
    (*dag)->nodes.items[node].command = ws_object_retain(stored);
    ws_object_release(old);
    return WS_OK;
}

ws_status ws_dag_blank(ws_dag **dag, size_t node)
{
    ws_command *empty = ws_command_store(&(ws_command){.kind = WS_COMMAND_EMPTY});
    ws_status status = empty ? ws_dag_replace(dag, node, empty) : WS_NO_MEMORY;
    ws_object_release(empty);
    return status;
}

int ws_compare_nodes(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}
