#include "peers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PEERS = 4096, LINE_BYTES = 1024 };

static cli_result read_lines(FILE *file, const char *path, const char *model, bench_peers *peers)
{
    char line[LINE_BYTES];
    for (size_t number = 1; fgets(line, sizeof line, file); number++) {
        char gpu[64], rows[32], microseconds[32], *rows_end, *time_end;
        bench_peer peer;
        int fields = sscanf(line, "%63s %127s %31s %31s", gpu, peer.circuit, rows, microseconds);
        if (number == 1 || fields <= 0)
            continue;
        if (fields < 4)
            return cli_fail("%s:%zu: expected a GPU, a circuit, a batch and a time", path, number);

        peer.rows = strtoul(rows, &rows_end, 10);
        peer.seconds = strtod(microseconds, &time_end) * 1e-6;
        if (*rows_end || *time_end || !peer.rows || !(peer.seconds > 0))
            return cli_fail("%s:%zu: the batch and the time must be positive numbers", path,
                            number);
        if (peers->count == MOST_PEERS)
            return cli_fail("%s:%zu: more than %d times", path, number, MOST_PEERS);
        if (strstr(model, gpu))
            peers->items[peers->count++] = peer;
    }
    return peers->count ? CLI_DONE : cli_fail("%s has no times for %s", path, model);
}

cli_result bench_read_peers(const char *path, const char *model, bench_peers *peers)
{
    FILE *file = fopen(path, "r");
    if (!file)
        return cli_fail("cannot open %s: %s", path, strerror(errno));

    peers->items = cli_allocate(MOST_PEERS, sizeof *peers->items);
    cli_result result = read_lines(file, path, model, peers);
    fclose(file);
    return result;
}
