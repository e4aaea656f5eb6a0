/* A graph in Graphviz's DOT language. Numbers are whole, so no locale can change the text. */
#include <stdio.h>
#include <string.h>

#include "graph/critical_path.h"
#include "graph/graph.h"

/* Template names run to thousands of characters, and Graphviz refuses a string past 16 KiB. */
enum { LINE_CHARACTERS = 48, NAME_CHARACTERS = 6 * LINE_CHARACTERS };

#define CRITICAL_STYLE ", color=\"#c0392b\", penwidth=2.5"

/* The bytes of the printable UTF-8 character at `text`, or 0 if there is none. */
static size_t printable_bytes(const unsigned char *text)
{
    static const struct {
        unsigned char first[2], second[2], length;
    } forms[] = {{{0x20, 0x7e}, {0x00, 0xff}, 1}, {{0xc2, 0xc2}, {0xa0, 0xbf}, 2},
                 {{0xc3, 0xdf}, {0x80, 0xbf}, 2}, {{0xe0, 0xe0}, {0xa0, 0xbf}, 3},
                 {{0xe1, 0xec}, {0x80, 0xbf}, 3}, {{0xed, 0xed}, {0x80, 0x9f}, 3},
                 {{0xee, 0xef}, {0x80, 0xbf}, 3}, {{0xf0, 0xf0}, {0x90, 0xbf}, 4},
                 {{0xf1, 0xf3}, {0x80, 0xbf}, 4}, {{0xf4, 0xf4}, {0x80, 0x8f}, 4}};

    for (size_t form = 0; form < WS_COUNT_OF(forms); form++) {
        if (text[0] < forms[form].first[0] || text[0] > forms[form].first[1] ||
            text[1] < forms[form].second[0] || text[1] > forms[form].second[1])
            continue;

        size_t length = WS_MIN(forms[form].length, 2);
        while (length < forms[form].length && (text[length] & 0xc0) == 0x80)
            length++;
        return length == forms[form].length ? length : 0;
    }
    return 0;
}

/* Within a quoted label, where Graphviz also reads backslash escapes and HTML entities. */
static void write_name(ws_text *out, const char *name)
{
    const unsigned char *at = (const unsigned char *)name;
    for (size_t count = 0; *at && count < NAME_CHARACTERS; count++) {
        if (count && count % LINE_CHARACTERS == 0)
            ws_text_print(out, "\\n");

        size_t length = printable_bytes(at);
        if (length == 0)
            ws_text_print(out, "\\\\x%02x", *at);
        else if (*at == '"' || *at == '\\')
            ws_text_print(out, "\\%c", *at);
        else if (*at == '&')
            ws_text_print(out, "&amp;");
        else
            ws_text_append(out, at, length);
        at += WS_MAX(length, 1);
    }
    if (*at)
        ws_text_print(out, "...");
}

static void write_extent(ws_text *out, const char *before, ws_dim3 size)
{
    ws_text_print(out, "%s%u", before, size.x);
    if (size.y > 1 || size.z > 1)
        ws_text_print(out, "x%u", size.y);
    if (size.z > 1)
        ws_text_print(out, "x%u", size.z);
}

static void write_bytes(ws_text *out, size_t bytes, const char *after)
{
    enum { STEP = 1024, SMALLEST_ROUNDED = 10 * STEP };
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    for (; unit + 1 < WS_COUNT_OF(units) && (bytes >= SMALLEST_ROUNDED || bytes % STEP == 0);
         unit++)
        bytes = bytes / STEP + (bytes % STEP >= STEP / 2);
    ws_text_print(out, "\\n%zu %s%s", bytes, units[unit], after);
}

static const char *title(const ws_command *command, const ws_node_info *info)
{
    if (*info->name)
        return info->name;
    if (command->kind == WS_COMMAND_COPY && !command->copy.source.owner)
        return "upload";
    if (command->kind == WS_COMMAND_COPY && !command->copy.target.owner)
        return "download";
    return ws_node_kind_name(info->kind);
}

static void write_label(ws_text *out, const ws_command *command, const ws_node_info *info)
{
    write_name(out, title(command, info));
    if (info->kind == WS_NODE_LAUNCH) {
        write_extent(out, "\\ngrid ", info->grid);
        write_extent(out, ", block ", info->block);
    }
    if (info->cluster.x)
        write_extent(out, ", cluster ", info->cluster);
    if (info->flags & WS_LAUNCH_COOPERATIVE)
        ws_text_print(out, "\\ncooperative");
    if (info->bytes)
        write_bytes(out, info->bytes, "");
    if (info->shared_bytes)
        write_bytes(out, info->shared_bytes, " shared");
    if (info->priority)
        ws_text_print(out, "\\npriority %d", info->priority);
    if (info->foreign)
        ws_text_print(out, "\\n(another library's)");
}

/* The whole graph, or one child of it. */
typedef struct level {
    const ws_dag *dag;
    ws_path_node *path;
    bool critical;   /* Whether the graph's critical path runs through this level. */
    char prefix[16]; /* Of each node's number: a child's is its own number and a dot. */
} level;

static void write_node(ws_text *out, const level *self, uint32_t node)
{
    const ws_command *command = self->dag->nodes.items[node].command;
    ws_node_info info = ws_describe_command(command);
    const char *colour = info.foreign                  ? "#eeeeee"
                         : info.kind == WS_NODE_LAUNCH ? "#dbe9f6"
                         : info.bytes                  ? "#e2f0d9"
                                                       : "#ffffff";

    ws_text_print(out, "  \"%s%u\" [label=\"%s%u: ", self->prefix, node, self->prefix, node);
    write_label(out, command, &info);
    ws_text_print(out, "\", fillcolor=\"%s\"%s];\n", colour,
                  self->critical && self->path[node].critical ? CRITICAL_STYLE : "");
}

static void write_edges(ws_text *out, const level *self, uint32_t node)
{
    static const char *const styles[] = {[WS_DAG_EDGE_FULL] = "style=solid",
                                         [WS_DAG_EDGE_SIGNAL] = "style=dashed, label=\" signal\"",
                                         [WS_DAG_EDGE_START] = "style=dashed, label=\" start\""};
    const ws_path_node *entry = &self->path[node];
    for (size_t index = 0; index < self->dag->nodes.items[node].edge_count; index++) {
        const ws_dag_edge *edge = ws_dag_edge_at(self->dag, node, index);
        bool critical = self->critical && entry->critical && entry->previous == edge->from;
        ws_text_print(out, "  \"%s%u\" -> \"%s%u\" [%s%s", self->prefix, edge->from, self->prefix,
                      node, styles[edge->kind], critical ? CRITICAL_STYLE : "");

        /* An edge of a child ends at the frame round its nodes. */
        if (self->dag->nodes.items[edge->from].command->kind == WS_COMMAND_CHILD)
            ws_text_print(out, ", ltail=cluster_%u", edge->from);
        if (self->dag->nodes.items[node].command->kind == WS_COMMAND_CHILD)
            ws_text_print(out, ", lhead=cluster_%u", node);
        ws_text_print(out, "];\n");
    }
}

static ws_status write_child(ws_text *out, const level *parent, uint32_t node)
{
    level child = {.dag = parent->dag->nodes.items[node].command->graph.dag,
                   .critical = parent->path[node].critical};
    WS_TRY(ws_critical_path(child.dag, &child.path));
    snprintf(child.prefix, sizeof child.prefix, "%u.", node);

    ws_text_print(out, "  subgraph cluster_%u {\n  label=\"\"; color=\"#999999\";\n", node);
    write_node(out, parent, node);
    for (uint32_t inner = 0; inner < child.dag->nodes.count; inner++) {
        write_node(out, &child, inner);
        write_edges(out, &child, inner);
    }
    ws_text_print(out, "  }\n");
    ws_free(child.path);
    return WS_OK;
}

static ws_status write_graph(ws_text *out, const ws_graph *graph, const level *whole)
{
    ws_text_print(out, "digraph warmstart {\n  label=\"");
    write_name(out, ws_graph_name(graph));
    ws_text_print(out, "\";\n  labelloc=t; compound=true; fontname=Helvetica;\n"
                       "  node [shape=box, style=\"rounded,filled\", fontname=Helvetica];\n"
                       "  edge [fontname=Helvetica];\n");

    for (uint32_t node = 0; node < whole->dag->nodes.count; node++) {
        if (whole->dag->nodes.items[node].command->kind == WS_COMMAND_CHILD)
            WS_TRY(write_child(out, whole, node));
        else
            write_node(out, whole, node);
        write_edges(out, whole, node);
    }
    return ws_text_print(out, "}\n");
}

ws_status ws_graph_to_dot(const ws_graph *graph, char *text, size_t capacity, size_t *length)
{
    WS_REQUIRE(graph);
    WS_REQUIRE(length);

    ws_text out = {0};
    level whole = {.dag = graph->dag, .critical = true};
    WS_TRY(ws_critical_path(whole.dag, &whole.path));
    ws_status status = write_graph(&out, graph, &whole);
    ws_free(whole.path);

    if (status == WS_OK && text && capacity <= out.count)
        status = ws_fail(WS_INVALID, "the text and its NUL take %zu bytes, not %zu", out.count + 1,
                         capacity);
    if (status == WS_OK && text)
        memcpy(text, out.items, out.count + 1);
    if (status == WS_OK)
        *length = out.count;
    ws_text_free(&out);
    return status;
}
