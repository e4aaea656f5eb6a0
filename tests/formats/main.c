#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "circuit/circuit.h"
#include "formats.h"

const char sample_c2d[] = "nnf 7 6 3\nL 1\nL 2\nA 2 0 1\nL -1\nL -3\nA 2 3 4\nO 1 2 2 5\n";
const char sample_d4[] = "o 1 0\no 2 0\nt 3 0\n2 3 1 2 0\n2 3 -1 -3 0\n1 2 0\n";
const char sample_sdd[] = "sdd 5\nL 4 0 1\nL 3 2 2\nL 12 0 -1\nL 1 4 -3\nD 0 1 2 4 3 12 1\n";

static char warnings[4096];

static void keep_warning(void *context, ws_log_level level, const char *message)
{
    (void)context, (void)level;
    size_t used = strlen(warnings);
    snprintf(warnings + used, sizeof warnings - used, "%s\n", message);
}

const char *take_warnings(void)
{
    static char taken[sizeof warnings];
    memcpy(taken, warnings, sizeof taken);
    warnings[0] = '\0';
    return taken;
}

ws_status parse(const void *data, size_t size, ws_circuit **circuit)
{
    take_warnings();
    ws_circuit_options options = {.struct_size = sizeof options, .name = "in"};
    return ws_circuit_parse(data, size, &options, circuit);
}

unsigned take_models(ws_circuit *circuit)
{
    static const uint8_t columns[] = {0xaa, 0xcc, 0xf0};
    uint32_t first_gate = ws_first_gate_id(circuit);
    uint8_t *tables = calloc(first_gate + circuit->gates.count, 1);
    assert_that(tables, "no memory");

    tables[WS_ID_TRUE] = UINT8_MAX;
    for (uint32_t i = 0; i < circuit->variables && i < COUNT_OF(columns); i++) {
        tables[WS_ID_FIRST_LITERAL + 2 * i] = columns[i];
        tables[WS_ID_FIRST_LITERAL + 2 * i + 1] = (uint8_t)~columns[i];
    }
    for (size_t i = 0; i < circuit->gates.count; i++) {
        ws_circuit_gate gate = circuit->gates.items[i];
        uint8_t table = gate.is_and ? UINT8_MAX : 0;
        for (uint32_t child = 0; child < gate.child_count; child++) {
            uint8_t other = tables[circuit->children.items[gate.first_child + child]];
            table = gate.is_and ? table & other : table | other;
        }
        tables[first_gate + i] = table;
    }

    unsigned models = tables[circuit->roots.items[0]];
    free(tables);
    ws_circuit_release(circuit);
    return models;
}

int main(void)
{
    ws_set_log(WS_LOG_WARNING, keep_warning, NULL);
    return test_circuits() + test_compression() + test_refusals() + test_weights() != 0;
}
