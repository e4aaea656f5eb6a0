/* Streaming decompressors behind one table. */
#ifndef WS_FORMATS_CODEC_H
#define WS_FORMATS_CODEC_H

#include "base/status.h"

/* Enough of a file's start to tell how it is encoded. */
enum { WS_MAGIC_BYTES = 6 };

/* One step consumes some of `in` and fills some of `out`, and moves both on. */
typedef struct ws_flow {
    const uint8_t *in;
    size_t in_size;
    uint8_t *out;
    size_t out_size;
    bool last;     /* No input follows `in`. */
    bool complete; /* Set by a step: the data could end here. */
} ws_flow;

typedef struct ws_codec {
    const char *name;
    ws_status (*create)(void **state); /* On failure, `state` is still to be destroyed. */
    ws_status (*step)(void *state, ws_flow *flow);
    void (*destroy)(void *state);
} ws_codec;

/* The codec for a file that starts with these bytes, or NULL for plain text. WS_BAD_INPUT for an
 * encoding that is recognised but not read. */
ws_status ws_codec_detect(const uint8_t *start, size_t size, const ws_codec **codec);

#endif
