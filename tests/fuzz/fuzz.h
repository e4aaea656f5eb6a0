/* What the fuzz targets share. scripts/fuzz builds and runs them. */
#ifndef WS_TESTS_FUZZ_H
#define WS_TESTS_FUZZ_H

#include <limits.h>
#include <warmstart/warmstart.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/text.h"

/* Each takes one input, which a NUL follows, and may change it. */
typedef void fuzz_target(char *data, size_t size);
fuzz_target fuzz_binary, fuzz_circuit, fuzz_entry, fuzz_npy, fuzz_source, fuzz_spirv, fuzz_weights,
    fuzz_wgsl, fuzz_xgcf;

/* These make the seeds that are no file of the project's, with fuzz_add_seed. */
void fuzz_seed_entries(void);
void fuzz_seed_npy(void);
void fuzz_seed_xgcf(void);
void fuzz_add_seed(const void *data, size_t size);

/* These change whole operands and tokens, since a validator refuses most changes of bytes. */
size_t fuzz_mutate_spirv(uint8_t *data, size_t size, size_t capacity, uint64_t seed);
size_t fuzz_mutate_wgsl(uint8_t *data, size_t size, size_t capacity, uint64_t seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

/* The next number of a seeded sequence, below `bound`. */
static inline uint32_t fuzz_draw(uint64_t *state, size_t bound)
{
    *state = ws_mix(*state + 1);
    return (uint32_t)(*state % bound);
}

_Noreturn void fuzz_fail(const char *file, int line, const char *condition);

#define fuzz_check(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
#define fuzz_ok(call) fuzz_check((call) == WS_OK)

/* Whether a call succeeds. If it fails, it must set a message, and not for want of memory. */
#define fuzz_accepts(call) (ws_set_error("%s", ""), fuzz_judge(call))
bool fuzz_judge(ws_status status);

/* What this thread has allocated so far, whether or not it has freed it. */
size_t fuzz_bytes_allocated(void);

/* A path in the run's own folder. No file outside that seems to exist. */
void fuzz_path(char path[PATH_MAX], const char *name);
void fuzz_write_file(const char *path, const void *data, size_t size);

/* Saves, loads, lowers, counts and checks a circuit, and compares the answers. Releases it. */
void fuzz_examine_circuit(ws_circuit *circuit);

/* Runs a program on arbitrary weights, modulo 2^64. Gives its slots, for ws_free. */
struct ws_program;
uint64_t *fuzz_run_program(const struct ws_program *program);

#endif
