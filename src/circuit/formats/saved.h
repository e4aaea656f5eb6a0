/* warmstart's own format for circuits. docs/file-formats.md has the layout. */
#ifndef WS_FORMATS_SAVED_H
#define WS_FORMATS_SAVED_H

#include <warmstart/circuit.h>

#include "circuit/formats/input.h"

/* No text, in ASCII or in UTF-8, starts with this byte. */
enum { WS_SAVED_FIRST_BYTE = 0x89 };

/* Reads the whole input through an empty builder. The options have a name. */
ws_status ws_read_saved(ws_byte_input *input, ws_builder *builder,
                        const ws_circuit_options *options, ws_circuit **circuit);

#endif
