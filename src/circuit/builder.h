/* What the file readers need of a builder, beyond its public functions. */
#ifndef WS_CIRCUIT_BUILDER_H
#define WS_CIRCUIT_BUILDER_H

#include <warmstart/circuit.h>

/* Gates made from now on come from this line, counted from 1. A failed check in ws_builder_finish
 * then starts with "NAME:LINE: ", where NAME is the one in its options. */
void ws_builder_set_line(ws_builder *builder, uint32_t line);

/* For input that has no lines: gates made from now on come from this node, counted from 0, and a
 * failed check starts with "NAME: node NODE: ". */
void ws_builder_set_node(ws_builder *builder, uint32_t node);

/* The count of variables that the input declares, which may be 0. Options override it. */
void ws_builder_declare_variables(ws_builder *builder, uint32_t variables);

/* Makes room for this many more, which saves copying them as the arrays grow. */
ws_status ws_builder_reserve(ws_builder *builder, size_t gates, size_t edges);

/* The first failure so far. If there is one, it becomes this thread's message again. */
ws_status ws_builder_status(const ws_builder *builder);

#endif
