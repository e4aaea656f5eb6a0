/* The buffers that the caller called temporary: who uses each, and whose memory it lives in.
 *
 * This keeps none of them alive, and knows them by serial number. */
#ifndef WS_GRAPH_PASSES_TEMPORARIES_H
#define WS_GRAPH_PASSES_TEMPORARIES_H

#include <warmstart/optimizer.h>

#include "base/map.h"
#include "command/dag.h"

typedef struct ws_temporary {
    ws_buffer *buffer; /* Only while the graph is optimised, and afterwards for a host of others. */
    size_t number;     /* In the caller's list. */
    ws_u32_array users;   /* Steps, in order. */
    const char *obstacle; /* Why it must have its memory to itself, or NULL. */
    size_t host;          /* The temporary whose memory it uses; its own index if it stays. */
    bool is_shared;
    bool is_owned; /* These two outlast `buffer`. */
    ws_span memory;
} ws_temporary;

typedef struct ws_temporaries {
    WS_ARRAY(ws_temporary) list; /* In the caller's order, without repeats. */
    ws_map by_serial;
} ws_temporaries;

/* Free the result after a failure too. */
ws_status ws_temporaries_create(ws_device *device, const ws_optimizer_options *options,
                                const ws_dag *steps, ws_temporaries *temporaries);
void ws_temporaries_free(ws_temporaries *temporaries);

/* NULL unless the range is of a temporary. */
ws_temporary *ws_temporaries_find(const ws_temporaries *temporaries, const ws_span *span);

/* Of those that are used, and that stay where they are. */
size_t ws_temporaries_bytes(const ws_temporaries *temporaries);

/* The DAG, children and all, with each range of a temporary moved to its host. Release the result
 * after a failure too. */
ws_status ws_temporaries_rebind(const ws_temporaries *temporaries, ws_dag *dag, ws_dag **rebound);

/* WS_UNSUPPORTED if the command would add the step to the users of one that shares memory. */
ws_status ws_temporaries_check(const ws_temporaries *temporaries, uint32_t step,
                               const ws_command *command);

/* WS_UNSUPPORTED, and the step, if steps that were rebound reach one that shares memory through
 * another buffer or an unmarked pointer, neither of which moved with it. */
ws_status ws_temporaries_check_aliases(const ws_temporaries *temporaries, const ws_dag *steps,
                                       uint32_t *step);

#endif
