/* What the tests of the host's queries share. */
#ifndef WS_TESTS_QUERIES_H
#define WS_TESTS_QUERIES_H

#include <string.h>

#include "support/process.h"

static inline ws_circuit *parse_text(const char *text, uint32_t variables)
{
    ws_circuit *circuit;
    ws_circuit_options options = {.struct_size = sizeof options, .variables = variables};
    assert_ok(ws_circuit_parse(text, strlen(text), &options, &circuit));
    return circuit;
}

static inline ws_circuit_info info_of(const ws_circuit *circuit)
{
    ws_circuit_info info = {.struct_size = sizeof info};
    assert_ok(ws_circuit_get_info(circuit, &info));
    return info;
}

/* Releases the circuit. */
static inline uint64_t take_key(ws_circuit *circuit)
{
    uint64_t key = ws_circuit_key(circuit);
    ws_circuit_release(circuit);
    return key;
}

#endif
