/* Circuits: deterministic, decomposable logic circuits (d-DNNF, Decision-DNNF, SDD).
 *
 * Variables count from 1. A literal is v for true and -v for false. A circuit is immutable, so
 * threads and plans may share it. To evaluate one, see plan.h.
 *
 * Syntax, cycles, the range of variables and decomposability are always checked. Determinism, that
 * no assignment satisfies two children of an OR, is assumed.
 */
#ifndef WARMSTART_CIRCUIT_H
#define WARMSTART_CIRCUIT_H

#include <warmstart/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ws_circuit ws_circuit;
typedef struct ws_builder ws_builder;

#define WS_MAX_VARIABLES (1 << 24)
#define WS_MAX_ROOTS (1 << 24)
#define WS_MAX_GATES (1 << 28)
#define WS_MAX_EDGES (1 << 30)

typedef struct ws_circuit_options {
    size_t struct_size;
    /* Z sums over all of these, whether the circuit mentions them or not. The default is the count
     * in a c2d header or in the .vtree beside an SDD, and otherwise the largest one mentioned. */
    uint32_t variables;
    /* Raises that last resort, for variables that are known from elsewhere, such as weights. */
    uint32_t min_variables;
    const char *name; /* What error messages call the input; the default is its path. */
} ws_circuit_options;

/* Reads a c2d, d4, SDD or saved circuit, plain or compressed with gzip, xz or zstd; the content
 * tells which. The path "-" is standard input. WS_BAD_INPUT gives the file, the line and the cause;
 * WS_OVER_LIMIT is for input past the limits in docs/file-formats.md; WS_UNSUPPORTED is for a
 * circuit saved in a newer version of the format. */
WS_API ws_status ws_circuit_load(const char *path, const ws_circuit_options *options,
                                 ws_circuit **circuit);

/* The same, for a file's content in memory. */
WS_API ws_status ws_circuit_parse(const void *data, size_t size, const ws_circuit_options *options,
                                  ws_circuit **circuit);

/* Writes the circuit, with all its roots, in warmstart's own format, which every later release
 * loads on any machine. The file is replaced all at once or not at all. */
WS_API ws_status ws_circuit_save(const ws_circuit *circuit, const char *path);

/* The same bytes in memory, for ws_circuit_parse. With `data` NULL it only gives their `size`.
 * WS_INVALID if they need more than `capacity`. */
WS_API ws_status ws_circuit_serialize(const ws_circuit *circuit, void *data, size_t capacity,
                                      size_t *size);

/* A key for caches, in constant time. The same gates, roots and count of variables give the same
 * key in every process and release, whether built, parsed or saved and loaded. 0 for NULL. */
WS_API uint64_t ws_circuit_key(const ws_circuit *circuit);

/* A key for the circuit that ws_circuit_load would give, without parsing or checking it: a hash of
 * the file's bytes, of the options' counts and of any .vtree file beside it. It is not that
 * circuit's ws_circuit_key. WS_INVALID for standard input or a pipe, which hashing would use up. */
WS_API ws_status ws_circuit_file_key(const char *path, const ws_circuit_options *options,
                                     uint64_t *key);

WS_API ws_circuit *ws_circuit_retain(ws_circuit *circuit);
WS_API void ws_circuit_release(ws_circuit *circuit);

typedef struct ws_circuit_info {
    size_t struct_size;
    uint32_t variables;
    bool variables_guessed; /* Nothing declared the count, so it is the largest variable seen. */
    uint32_t roots;
    /* Of what the roots reach once constants are folded away, before smoothing. */
    uint32_t depth;
    uint64_t gates;
    uint64_t edges;
    /* The figures of the XGCF that the circuit came from. For any other circuit, its nodes are the
     * two constants, every literal and the gates, in that order; the levels are `depth` + 1; and
     * the root is the node of root 0. */
    uint32_t source_nodes;
    uint32_t source_edges;
    uint32_t source_levels;
    uint32_t source_root;
} ws_circuit_info;

WS_API ws_status ws_circuit_get_info(const ws_circuit *circuit, ws_circuit_info *info);

/* A gate of one builder. A gate's children exist before it does, so there can be no cycle.
 *
 *     ws_gate both[] = {ws_builder_literal(b, -1), ws_builder_literal(b, 2)};
 *     ws_gate either[] = {ws_builder_literal(b, 1), ws_builder_and(b, both, 2)};
 *     ws_gate root = ws_builder_or(b, either, 2);
 *     status = ws_builder_finish(b, &root, 1, NULL, &circuit);
 *
 * A call that fails gives WS_NO_GATE, and so does every later one; ws_builder_finish reports the
 * first failure. One thread at a time may use a builder. */
typedef uint32_t ws_gate;
#define WS_NO_GATE UINT32_MAX

WS_API ws_status ws_builder_create(ws_builder **builder);
WS_API void ws_builder_release(ws_builder *builder);

WS_API ws_gate ws_builder_constant(ws_builder *builder, bool value);
WS_API ws_gate ws_builder_literal(ws_builder *builder, int32_t literal);

/* An AND of no children is true, and an OR of none is false. */
WS_API ws_gate ws_builder_and(ws_builder *builder, const ws_gate *children, size_t count);
WS_API ws_gate ws_builder_or(ws_builder *builder, const ws_gate *children, size_t count);

/* Checks what the roots reach and makes a circuit of it. The builder stays usable.
 * WS_BAD_INPUT names a gate that is not decomposable, and the variable. */
WS_API ws_status ws_builder_finish(ws_builder *builder, const ws_gate *roots, size_t root_count,
                                   const ws_circuit_options *options, ws_circuit **circuit);

#ifdef __cplusplus
}
#endif

#endif
