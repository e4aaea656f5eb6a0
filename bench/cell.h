/* One cell of the circuit benchmark: a circuit and a batch size, checked and then timed. */
#ifndef BENCH_CELL_H
#define BENCH_CELL_H

#include "bench.h"

typedef struct bench_cell {
    ws_plan_options options; /* The batch has `max_rows` rows. */
    bool masks;              /* Mask some literals that the heaviest models do without. */

    ws_plan_info plan;
    double plan_seconds;
    double seconds; /* For log Z and every gradient of the batch. */
} bench_cell;

cli_result bench_run_cell(ws_device *device, ws_circuit *circuit, bench_cell *cell);

#endif
