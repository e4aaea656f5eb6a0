/* Capture, graphs, the optimiser and executables. */
#include "binding.h"

FUNCTION(stream_begin_capture)
{
    ws_stream *stream;
    ws_capture_mode mode;
    return none_if(PARSE(IN(stream), IN(mode)) && RUN(ws_stream_begin_capture(stream, mode)));
}

FUNCTION(stream_end_capture)
{
    ws_stream *stream;
    ws_graph *graph;
    if (!PARSE(IN(stream)) || !RUN(ws_stream_end_capture(stream, NULL, &graph)))
        return NULL;
    return own_graph(graph);
}

FUNCTION(stream_is_capturing)
{
    ws_stream *stream;
    bool capturing;
    if (!PARSE(IN(stream)) || !RUN((capturing = ws_stream_is_capturing(stream), WS_OK)))
        return NULL;
    return VALUE(capturing);
}

FUNCTION(stream_replay)
{
    ws_stream *stream;
    ws_executable *executable;
    return none_if(PARSE(IN(stream), IN(executable)) && RUN(ws_stream_replay(stream, executable)));
}

FUNCTION(graph_stats)
{
    ws_graph *graph;
    ws_graph_stats stats = {.struct_size = sizeof stats};
    if (!PARSE(IN(graph)) || !RUN(ws_graph_get_stats(graph, &stats)))
        return NULL;
    return DICT(OUT(stats, nodes), OUT(stats, edges), OUT(stats, instantiations),
                OUT(stats, updates), OUT(stats, replays), OUT(stats, errors));
}

FUNCTION(graph_to_dot)
{
    ws_graph *graph;
    size_t length;
    if (!PARSE(IN(graph)) || !RUN(ws_graph_to_dot(graph, NULL, 0, &length)))
        return NULL;

    char *text = PyMem_Malloc(length + 1);
    if (!text)
        return PyErr_NoMemory();
    PyObject *dot = RUN(ws_graph_to_dot(graph, text, length + 1, &length)) ? of_text(text) : NULL;
    PyMem_Free(text);
    return dot;
}

FUNCTION(graph_optimize)
{
    ws_graph *graph;
    PyObject *given;
    ws_optimizer_options options = {.struct_size = sizeof options};
    if (!PARSE(IN(graph), IN(given), IN(options.memory_budget), IN(options.cache),
               IN(options.skip)))
        return NULL;

    ws_buffer **temporaries =
        parse_array(given, as_buffer, sizeof(ws_buffer *), &options.temporary_count);
    options.temporaries = temporaries;
    ws_graph *optimised;
    bool made = temporaries && RUN(ws_graph_optimize(graph, &options, &optimised));
    PyMem_Free(temporaries);
    return made ? own_graph(optimised) : NULL;
}

static PyObject *list_notes(const ws_graph *graph, size_t count)
{
    PyObject *notes = PyTuple_New((Py_ssize_t)count);
    for (size_t at = 0; notes && at < count; at++) {
        ws_optimizer_note note = {.struct_size = sizeof note};
        PyObject *text = NULL;
        if (check(ws_graph_get_note(graph, at, &note)))
            text = PyUnicode_FromFormat("%s: %s", ws_pass_name(note.pass), note.text);
        if (!text || PyTuple_SetItem(notes, (Py_ssize_t)at, text) != 0)
            Py_CLEAR(notes);
    }
    return notes;
}

FUNCTION(graph_report)
{
    ws_graph *graph;
    ws_optimizer_report report = {.struct_size = sizeof report};
    if (!PARSE(IN(graph)) || !check(ws_graph_get_report(graph, &report)))
        return NULL;
    return DICT(OUT(report, nodes_before), OUT(report, nodes_after), OUT(report, edges_before),
                OUT(report, edges_after), OUT(report, depth_before), OUT(report, depth_after),
                OUT(report, temporary_bytes_before), OUT(report, temporary_bytes_after),
                OUT(report, seconds), {"notes", list_notes(graph, report.note_count)});
}

FUNCTION(graph_instantiate)
{
    ws_graph *graph;
    ws_executable *executable;
    if (!PARSE(IN(graph)) || !RUN(ws_graph_instantiate(graph, &executable)))
        return NULL;
    return own_executable(executable);
}

FUNCTION(executable_update)
{
    ws_executable *executable;
    ws_graph *graph;
    return none_if(PARSE(IN(executable), IN(graph)) &&
                   RUN(ws_executable_update(executable, graph, NULL)));
}

PyMethodDef graph_functions[] = {EXPORT(stream_begin_capture),
                                 EXPORT(stream_end_capture),
                                 EXPORT(stream_is_capturing),
                                 EXPORT(stream_replay),
                                 EXPORT(graph_stats),
                                 EXPORT(graph_to_dot),
                                 EXPORT(graph_optimize),
                                 EXPORT(graph_report),
                                 EXPORT(graph_instantiate),
                                 EXPORT(executable_update),
                                 {0}};
