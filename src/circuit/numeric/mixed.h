/* A batch whose rows use different circuits of a cache: how a kernel finds a row's program. */
#ifndef WS_CIRCUIT_NUMERIC_MIXED_H
#define WS_CIRCUIT_NUMERIC_MIXED_H

#include "job.h"

/* One slot of a cache, as kernels see it. */
typedef struct ws_resident {
    ws_u64 handle; /* 0 while the slot has no circuit. Its low half is the slot. */
    const char *program;
    ws_settings settings;
} ws_resident;

/* The kernel's `program` parameter points to this, and a ws_resident for each slot follows it. */
typedef struct ws_directory {
    ws_u64 scratch_bytes; /* Enough for one row of any circuit that the cache has held. */
    ws_u64 unused;
} ws_directory;

/* Slots that the host chose travel with the launch, which spares a transfer. This many fit the
 * 4 KB of parameters that every driver allows, or half as many if they need more than 16 bits. */
enum { WS_MOST_LISTED_ROWS = 1536, WS_MOST_NARROW_SLOTS = 1 << 16 };

typedef struct ws_mixture {
    ws_u64 workspace_bytes;
    ws_u64 scratch_bytes; /* Enough for any listed row. */
    ws_u32 slot_count;
    ws_u32 shared_bytes; /* For values. */
    union {
        unsigned short narrow[WS_MOST_LISTED_ROWS];
        ws_u32 wide[WS_MOST_LISTED_ROWS / 2];
    } slots;
} ws_mixture;

WS_INLINE bool ws_mixed_is_narrow(const ws_mixture *mixture)
{
    return mixture->slot_count <= WS_MOST_NARROW_SLOTS;
}

WS_INLINE ws_u64 ws_mixed_scratch_bytes(const ws_job *call, const ws_mixture *mixture)
{
    const ws_directory *directory = (const ws_directory *)call->program;
    return call->tables[WS_TABLE_CIRCUIT] ? directory->scratch_bytes : mixture->scratch_bytes;
}

/* How many of the launch's blocks the workspace has room for. */
WS_INLINE ws_u32 ws_mixed_blocks(const ws_job *call, const ws_mixture *mixture, ws_u32 launched)
{
    ws_u64 room = mixture->workspace_bytes / ws_mixed_scratch_bytes(call, mixture);
    return room < launched ? (ws_u32)room : launched;
}

/* Null if the row's handle is stale. */
WS_INLINE const ws_resident *ws_mixed_resident(const ws_job *call, const ws_mixture *mixture,
                                               ws_u64 row)
{
    const ws_resident *residents = (const ws_resident *)(call->program + sizeof(ws_directory));
    const ws_u64 *handles = (const ws_u64 *)call->tables[WS_TABLE_CIRCUIT];
    ws_u64 listed = row - call->settings.first_row;
    if (!handles)
        return &residents[ws_mixed_is_narrow(mixture) ? mixture->slots.narrow[listed]
                                                      : mixture->slots.wide[listed]];

    ws_u64 handle = handles[ws_job_index(call, WS_TABLE_CIRCUIT, row, 0)];
    ws_u32 slot = (ws_u32)handle;
    return handle && slot < mixture->slot_count && residents[slot].handle == handle
               ? &residents[slot]
               : 0;
}

/* Writes what the row's circuit will not: gradients of 0 past its variables, or NaN throughout if
 * it cannot run. Gives whether it can. */
WS_INLINE bool ws_mixed_admit(const ws_job *call, const ws_resident *resident, ws_u64 row,
                              ws_u32 thread, ws_u32 threads)
{
    bool runs = resident && resident->settings.variables <= call->settings.variables;
    if (!runs && thread == 0)
        ws_job_write_result(call, row, 0, resident ? WS_RESULT_UNDEFINED : WS_RESULT_STALE, 0);

    ws_u32 variable = (runs ? resident->settings.variables : 0) + thread;
    for (; variable < call->settings.variables; variable += threads) {
        ws_job_write(call, WS_TABLE_GRAD_TRUE, row, variable, runs ? 0 : WS_NAN);
        ws_job_write(call, WS_TABLE_GRAD_FALSE, row, variable, runs ? 0 : WS_NAN);
    }
    return runs;
}

/* Replaces the program's part of a copy of the call. Each thread copies a share. */
WS_INLINE void ws_mixed_adopt(ws_job *job, const ws_resident *resident, ws_u32 thread,
                              ws_u32 threads)
{
    ws_u32 size = (ws_u32)((char *)&job->settings.input - (char *)&job->settings);
    for (ws_u32 at = thread; at < size; at += threads)
        ((char *)&job->settings)[at] = ((const char *)&resident->settings)[at];
    if (thread == 0)
        job->program = resident->program;
}

#endif
