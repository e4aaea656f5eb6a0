// A tile's values, and the inner loop: levels of instructions on them. A workgroup's tile is its y.
#ifndef RUN_GLSL
#define RUN_GLSL

#include "number.glsl"

// With 1, the values are in the workspace.
layout(constant_id = WS_SPECIAL_SHARED_WORDS) const uint SHARED_WORDS = 1;
shared uint64_t shared_values[SHARED_WORDS];

// In a dispatch of one level no thread reads what another wrote, so every cache may serve it.
layout(constant_id = WS_SPECIAL_ONE_LEVEL) const uint ONE_LEVEL = 0;
layout(binding = WS_BINDING_WORKSPACE) buffer Cached { uint64_t cached_workspace[]; };

// A slot holds the tile's rows side by side.
uint word_of(uint slot)
{
    uint words = FORMAT == WS_FORMAT_SPLIT ? 2 : 1;
    uint tile = SHARED_WORDS > 1 ? 0 : gl_WorkGroupID.y * machine.tile_words;
    return slot * (words << machine.tile_shift) + (tile + row_in_tile() * words);
}

uint64_t read_word(uint at)
{
    if (SHARED_WORDS > 1)
        return shared_values[at];
    return ONE_LEVEL != 0 ? cached_workspace[at] : workspace[at];
}

void write_word(uint at, uint64_t word)
{
    if (SHARED_WORDS > 1)
        shared_values[at] = word;
    else if (ONE_LEVEL != 0)
        cached_workspace[at] = word;
    else
        workspace[at] = word;
}

Stored read_value(uint slot)
{
    uint at = word_of(slot);
    return Stored(read_word(at), FORMAT == WS_FORMAT_SPLIT ? read_word(at + 1) : 0UL);
}

void write_value(uint slot, Stored value)
{
    uint at = word_of(slot);
    write_word(at, value.x);
    if (FORMAT == WS_FORMAT_SPLIT)
        write_word(at + 1, value.y);
}

void values_barrier()
{
    if (SHARED_WORDS > 1)
        barrier();
    else
        workspace_barrier();
}

const bool NARROW = WIDE_OPERANDS == 0;

// As fetched: nothing is unpacked until it runs, so that the fetch need not be waited for.
struct Instruction {
    uvec4 first, second; // Narrow operands are all in the first.
    uint targets;
};

Instruction fetch(uint index)
{
    if (NARROW)
        return Instruction(program_quads[index], uvec4(0), program[machine.targets_at + index / 2]);
    return Instruction(program_quads[2 * index], program_quads[2 * index + 1],
                       program[machine.targets_at + index]);
}

// All the loads start before any arithmetic, so a long instruction waits for memory only once.
void execute(Instruction instruction, uint index)
{
    uvec4 first = instruction.first;
    uvec4 left = NARROW ? first & 0xffff : uvec4(first.xz, instruction.second.xz);
    uvec4 right = NARROW ? first >> 16 : uvec4(first.yw, instruction.second.yw);
    uint target = NARROW ? instruction.targets >> index % 2 * 16 & 0xffff : instruction.targets;
    bool has_two = left.y != WS_SLOT_ZERO;
    bool has_more = left.z != WS_SLOT_ZERO;

    Stored a = read_value(left.x), b = read_value(right.x);
    Stored c = Stored(0), d = c, e = c, f = c, g = c, h = c;
    if (has_two) {
        c = read_value(left.y);
        d = read_value(right.y);
    }
    if (has_more) {
        e = read_value(left.z);
        f = read_value(right.z);
        g = read_value(left.w);
        h = read_value(right.w);
    }

    Number sum = multiply(a, b);
    if (has_two)
        sum = add(sum, multiply(c, d));
    if (has_more)
        sum = add(sum, add(multiply(e, f), multiply(g, h)));
    write_value(target, to_stored(sum));
}

// For a team of any size. Each thread fetches its next instruction while it runs one.
void run_level(ws_span span, Team team)
{
    uint index = span.first + team.member;
    Instruction next = fetch(min(index, span.end - 1));
    for (; index < span.end; index += team.size) {
        Instruction present = next;
        if (index + team.size < span.end)
            next = fetch(index + team.size);
        execute(present, index);
    }
}

// Each turn runs as much of one level as the team can at once, while it fetches the next. There is
// no barrier at the end.
void run(ws_span span, Team team)
{
    uint start = span.first;
    uint ends_at = machine.level_ends_at + span.level;
    uint level_end = program[ends_at];
    uint next_level_end = program[ends_at + 1];
    Instruction next = Instruction(uvec4(0), uvec4(0), 0);
    if (start + team.member < span.end)
        next = fetch(start + team.member);

    while (start < span.end) {
        Instruction present = next;
        uint index = start + team.member;
        bool has_work = index < level_end;
        bool ends_level = start + team.size >= level_end;
        start = min(start + team.size, level_end);
        if (ends_level) {
            level_end = next_level_end;
            ends_at++;
            next_level_end = program[ends_at + 1];
        }

        if (start + team.member < min(level_end, span.end))
            next = fetch(start + team.member);
        if (has_work)
            execute(present, index);
        if (ends_level && start < span.end)
            values_barrier();
    }
}

#endif
