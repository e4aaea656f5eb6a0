/* Times that were recorded for another evaluator, to compare cells with. */
#ifndef BENCH_PEERS_H
#define BENCH_PEERS_H

#include "bench.h"

typedef struct bench_peer {
    char circuit[128]; /* A file's name, without a compression ending. */
    size_t rows;
    double seconds;
} bench_peer;

typedef struct bench_peers {
    bench_peer *items; /* For free(). */
    size_t count;
} bench_peers;

/* Reads the lines whose GPU is named in `model`. After a line of headings, each starts with a GPU,
 * a circuit, a batch size and microseconds. */
cli_result bench_read_peers(const char *path, const char *model, bench_peers *peers);

#endif
