/* Cardinality constraints as gates, so that common losses need no knowledge compiler.
 *
 * Each counts the true ones among `count` literals, whose variables must differ. The result is
 * deterministic and decomposable, and its depth is at most about log2(count) * log2(k). It has
 * about count * k edges, or count * (count - k) if that is less. Failures are as for any gate (see
 * circuit.h).
 */
#ifndef WARMSTART_CONSTRAINTS_H
#define WARMSTART_CONSTRAINTS_H

#include <warmstart/circuit.h>

#ifdef __cplusplus
extern "C" {
#endif

WS_API ws_gate ws_builder_exactly_one(ws_builder *builder, const int32_t *literals, size_t count);
WS_API ws_gate ws_builder_exactly(ws_builder *builder, size_t k, const int32_t *literals,
                                  size_t count);
WS_API ws_gate ws_builder_at_most(ws_builder *builder, size_t k, const int32_t *literals,
                                  size_t count);
WS_API ws_gate ws_builder_at_least(ws_builder *builder, size_t k, const int32_t *literals,
                                   size_t count);

#ifdef __cplusplus
}
#endif

#endif
