/* The bytes of a file or of memory, decompressed as they are read. */
#ifndef WS_FORMATS_INPUT_H
#define WS_FORMATS_INPUT_H

#include "circuit/formats/codec.h"

typedef struct ws_source {
    const char *path; /* "-" is standard input. NULL means `data`. */
    const void *data;
    size_t size;
    const char *name; /* For messages; NULL for a default. */
} ws_source;

const char *ws_source_name(const ws_source *source);

/* All zero is a closed one. */
typedef struct ws_byte_input {
    int descriptor;
    bool owns_descriptor;
    uint8_t *chunk; /* What was last read from the descriptor. */
    ws_flow flow;
    bool detected;
    const ws_codec *codec;
    void *decoder;
    uint64_t consumed; /* Bytes into and out of the decoder. */
    uint64_t produced;
    uint8_t peeked;
    size_t peeked_size;   /* 1 while that byte is still to be read. */
    uint64_t source_size; /* Before decompression. 0 if it is not known. */
} ws_byte_input;

/* Close the input even if this fails. */
ws_status ws_input_open(ws_byte_input *input, const ws_source *source);
void ws_input_close(ws_byte_input *input);

/* Gives between 1 and `capacity` bytes, or 0 at the end. The message does not name the file. */
ws_status ws_input_read(ws_byte_input *input, void *target, size_t capacity, size_t *size);

/* The byte that the next read will start with, or -1 at the end. */
ws_status ws_input_peek(ws_byte_input *input, int *byte);

#endif
