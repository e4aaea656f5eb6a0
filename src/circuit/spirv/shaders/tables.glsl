// What a shader is told about one evaluation, and how it reaches the caller's tables.
#ifndef TABLES_GLSL
#define TABLES_GLSL

#include "machine.glsl"

layout(push_constant) uniform Call { ws_spirv_call call; };
layout(binding = WS_BINDING_SETTINGS) readonly buffer Settings { ws_spirv_settings settings; };

#define TABLE(access, table, type, name)                                                           \
    layout(binding = WS_BINDING_FIRST_TABLE + table) access buffer Table_##name { type name[]; }

TABLE(readonly, WS_SPIRV_WEIGHTS_TRUE, uint, weights_true_32);
TABLE(readonly, WS_SPIRV_WEIGHTS_TRUE, uint64_t, weights_true_64);
TABLE(readonly, WS_SPIRV_WEIGHTS_FALSE, uint, weights_false_32);
TABLE(readonly, WS_SPIRV_WEIGHTS_FALSE, uint64_t, weights_false_64);
TABLE(readonly, WS_SPIRV_EVIDENCE, int, evidence_words);
TABLE(readonly, WS_SPIRV_ROOT, uint, chosen_roots);
TABLE(readonly, WS_SPIRV_UPSTREAM, uint, upstream_32);
TABLE(readonly, WS_SPIRV_UPSTREAM, uint64_t, upstream_64);
TABLE(writeonly, WS_SPIRV_LOG_Z, uint, log_z_32);
TABLE(writeonly, WS_SPIRV_LOG_Z, uint64_t, log_z_64);
TABLE(writeonly, WS_SPIRV_STATUS, uint, statuses);
TABLE(writeonly, WS_SPIRV_GRAD_TRUE, uint, grad_true_32);
TABLE(writeonly, WS_SPIRV_GRAD_TRUE, uint64_t, grad_true_64);
TABLE(writeonly, WS_SPIRV_GRAD_FALSE, uint, grad_false_32);
TABLE(writeonly, WS_SPIRV_GRAD_FALSE, uint64_t, grad_false_64);

// `main` calls this first.
bool is_f32, smoothed;
void read_settings()
{
    machine = settings.machine;
    is_f32 = settings.is_f32 != 0;
    smoothed = settings.smoothed != 0;
}

bool has_table(uint table)
{
    return (call.present >> table & 1) != 0;
}

bool wants_gradients()
{
    return has_table(WS_SPIRV_GRAD_TRUE) || has_table(WS_SPIRV_GRAD_FALSE);
}

bool has_lone_root()
{
    return MANY_ROOTS == 0 || call.columns == 1;
}

uint index_in(uint table, uint row, uint column)
{
    uint skip = call.skips[table / 4] >> table % 4 * 8 & 0xff;
    return skip + row * call.row_strides[table] + column * call.column_strides[table];
}

// A buffer cannot be a function's argument. READ gives the bits of a double.
#define READ(name, index) (is_f32 ? widen(name##_32[index]) : name##_64[index])
#define WRITE(name, index, bits)                                                                   \
    if (is_f32)                                                                                    \
        name##_32[index] = uint(bits);                                                             \
    else                                                                                           \
        name##_64[index] = bits

// Results are bits of the plan's type.
uint64_t result_of(Wide value)
{
    return wide_to_bits(value, is_f32);
}

uint64_t nan_result()
{
    return is_f32 ? 0x7fc00000UL : NAN_BITS;
}

// `side` is 0 for the variable's true literal and 1 for its false one, here and throughout.
uint literal_slot(uint variable, uint side)
{
    return WS_SLOT_FIRST_LITERAL + 2 * variable + side;
}

uint adjoint_slot(uint variable, uint side)
{
    return program[settings.adjoint_slots_at + 2 * variable + side];
}

uint root_slot(uint root)
{
    return program[settings.root_slots_at + root];
}

uint seed_slot(uint root)
{
    return literal_slot(settings.variables, 0) + root;
}

ws_span forward_span()
{
    return ws_span(0, settings.forward_instructions, 0);
}

ws_span backward_span()
{
    return ws_span(settings.forward_instructions, settings.instruction_count,
                   settings.forward_levels);
}

// The root whose log Z goes in this column. A bad choice by the caller gives `root_count` or more.
uint root_of(uint row, uint column)
{
    return has_table(WS_SPIRV_ROOT) ? chosen_roots[index_in(WS_SPIRV_ROOT, row, 0)] : column;
}

uint64_t read_upstream(uint row, uint column)
{
    uint index = index_in(WS_SPIRV_UPSTREAM, row, column);
    return has_table(WS_SPIRV_UPSTREAM) ? READ(upstream, index) : ONE_BITS;
}

// One variable of one row, as the caller gave it.
struct Given {
    uint64_t first, second; // From the two tables of weights.
    int evidence;           // Positive if it is known to be true, negative if false.
};

Given read_given(uint row, uint variable)
{
    uint first = index_in(WS_SPIRV_WEIGHTS_TRUE, row, variable);
    uint second = index_in(WS_SPIRV_WEIGHTS_FALSE, row, variable);
    uint third = index_in(WS_SPIRV_EVIDENCE, row, variable);

    Given given = Given(READ(weights_true, first), 0UL, 0);
    if (has_table(WS_SPIRV_WEIGHTS_FALSE))
        given.second = READ(weights_false, second);
    if (has_table(WS_SPIRV_EVIDENCE))
        given.evidence = evidence_words[third / 4] << 24 - third % 4 * 8 >> 24;
    return given;
}

void write_result(uint row, uint column, uint result, Wide log_z)
{
    log_z = result == WS_RESULT_ZERO ? Wide(-1.0LF, WIDE_ENDLESS.exponent) : log_z;
    uint64_t bits = result == WS_RESULT_UNDEFINED ? nan_result() : result_of(log_z);
    if (has_table(WS_SPIRV_LOG_Z)) {
        WRITE(log_z, index_in(WS_SPIRV_LOG_Z, row, column), bits);
    }
    if (has_table(WS_SPIRV_STATUS))
        statuses[index_in(WS_SPIRV_STATUS, row, column)] = result;
}

void write_gradient(uint row, uint variable, u64vec2 sides)
{
    if (has_table(WS_SPIRV_GRAD_TRUE)) {
        WRITE(grad_true, index_in(WS_SPIRV_GRAD_TRUE, row, variable), sides.x);
    }
    if (has_table(WS_SPIRV_GRAD_FALSE)) {
        WRITE(grad_false, index_in(WS_SPIRV_GRAD_FALSE, row, variable), sides.y);
    }
}

#endif
