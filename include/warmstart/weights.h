/* Weights files: one weight for each literal, as model counters write them. */
#ifndef WARMSTART_WEIGHTS_H
#define WARMSTART_WEIGHTS_H

#include <warmstart/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ws_weights ws_weights;

/* Reads a weights file in any dialect of docs/file-formats.md, plain or compressed. The path "-" is
 * standard input. WS_BAD_INPUT gives the file, the line and the cause. */
WS_API ws_status ws_weights_load(const char *path, ws_weights **weights);

/* The same, for a file's content in memory. `name` is for error messages, and may be NULL. */
WS_API ws_status ws_weights_parse(const void *data, size_t size, const char *name,
                                  ws_weights **weights);

WS_API void ws_weights_release(ws_weights *weights);

/* The largest variable that the file gives a weight, or that its CNF header declares. */
WS_API uint32_t ws_weights_variables(const ws_weights *weights);

/* Writes the natural logs of the weights of `variables` variables, variable 1 first.
 * WS_BAD_INPUT, with the line, if the file weighs none of them or a later one, or asks for a
 * projected count.
 */
WS_API ws_status ws_weights_get_logs(const ws_weights *weights, uint32_t variables,
                                     double *log_true, double *log_false);

#ifdef __cplusplus
}
#endif

#endif
