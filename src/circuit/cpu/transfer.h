/* Moving a span between the caller's tables and the order of its pairs. */
#ifndef WS_CIRCUIT_CPU_TRANSFER_H
#define WS_CIRCUIT_CPU_TRANSFER_H

#include "circuit/cpu/tile.h"

/* The part of the tables that a span covers. */
typedef struct ws_window {
    ws_u64 first_row;
    size_t rows, filled; /* The tile's rows past those that are filled repeat the last. */
    size_t first_variable, variables;
} ws_window;

typedef enum ws_element { WS_DOUBLES, WS_FLOATS, WS_BYTES } ws_element;

WS_INLINE double ws_element_at(const void *table, size_t at, ws_element element)
{
    if (element == WS_BYTES)
        return ((const signed char *)table)[at];
    return element == WS_FLOATS ? ((const float *)table)[at] : ((const double *)table)[at];
}

WS_INLINE void ws_read_elements(const ws_job *job, int table, ws_window window,
                                double *restrict pairs, ws_element element)
{
    const void *elements = job->tables[table];
    size_t stride = job->settings.column_strides[table];
    size_t start = ws_job_index(job, table, window.first_row, (ws_u32)window.first_variable);
    if (window.rows == 1) {
        for (size_t variable = 0; variable < window.variables; variable++)
            pairs[variable] = ws_element_at(elements, start + variable * stride, element);
        return;
    }

    size_t starts[WS_LANES];
    for (size_t row = 0; row < WS_LANES; row++)
        starts[row] = start + WS_MIN(row, window.filled - 1) * job->settings.row_strides[table];
    for (size_t variable = 0; variable < window.variables; variable++) {
#pragma GCC unroll 8
        for (size_t row = 0; row < WS_LANES; row++)
            pairs[variable * WS_LANES + row] =
                ws_element_at(elements, starts[row] + variable * stride, element);
    }
}

/* An absent table, and the lanes past the last variable, read as `filler`. */
WS_OUTLINE_LOOP void ws_read_span(const ws_job *job, int table, const ws_window *window,
                                  double filler, double *pairs)
{
    size_t count = window->variables * window->rows;
    size_t given = job->tables[table] ? count : 0;
    for (size_t first = given - given % WS_LANES; first < count; first += WS_LANES)
        for (size_t lane = 0; lane < WS_LANES; lane++)
            pairs[first + lane] = filler;
    if (!job->tables[table])
        return;

    if (table == WS_TABLE_EVIDENCE)
        ws_read_elements(job, table, *window, pairs, WS_BYTES);
    else if (job->settings.is_f32)
        ws_read_elements(job, table, *window, pairs, WS_FLOATS);
    else
        ws_read_elements(job, table, *window, pairs, WS_DOUBLES);
}

WS_INLINE void ws_write_row(void *restrict elements, size_t start, size_t stride, bool is_f32,
                            const double *pairs, size_t rows, size_t variables)
{
    for (size_t variable = 0; variable < variables; variable++) {
        if (is_f32)
            ((float *)elements)[start + variable * stride] = (float)pairs[variable * rows];
        else
            ((double *)elements)[start + variable * stride] = pairs[variable * rows];
    }
}

WS_INLINE void ws_write_elements(const ws_job *job, int table, ws_window window, unsigned wanted,
                                 const double *pairs, bool is_f32)
{
    const size_t whole = WS_SPAN_PAIRS / WS_LANES;
    void *elements = job->tables[table];
    size_t stride = job->settings.column_strides[table];
    size_t row_stride = job->settings.row_strides[table];
    size_t start = ws_job_index(job, table, window.first_row, (ws_u32)window.first_variable);
    bool usual = window.rows == WS_LANES && window.variables == whole && stride == 1;

    for (size_t row = 0; row < window.rows; row++, start += row_stride) {
        if (!(wanted >> row & 1))
            continue;
        if (usual)
            ws_write_row(elements, start, 1, is_f32, pairs + row, WS_LANES, whole);
        else
            ws_write_row(elements, start, stride, is_f32, pairs + row, window.rows,
                         window.variables);
    }
}

/* `wanted` has a bit for each of the tile's rows that is to be written. */
WS_OUTLINE_LOOP void ws_write_span(const ws_job *job, int table, const ws_window *window,
                                   unsigned wanted, const double *pairs)
{
    if (job->tables[table] && job->settings.is_f32)
        ws_write_elements(job, table, *window, wanted, pairs, true);
    else if (job->tables[table])
        ws_write_elements(job, table, *window, wanted, pairs, false);
}

#endif
