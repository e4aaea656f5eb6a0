/* Blocks of limbs are converted one by one. Neighbours are then joined as high * power + low, in
 * decimal, until one is left. Those products are convolutions, taken by a Fourier transform modulo
 * a prime, which is exact: a sum of products of two groups stays below the prime. */
#include "circuit/analysis/digits.h"

#include <string.h>
#include <warmstart/circuit.h>

#include "base/memory.h"

#define PRIME UINT64_C(0xffffffff00000001) /* 2^64 - 2^32 + 1 */

enum {
    GENERATOR = 7,
    GROUP = 1000000,
    GROUP_DIGITS = 6,
    BLOCK_GROUPS = 128,
    BLOCK_LIMBS = 2496 / GMP_NUMB_BITS /* 2^2496 has 752 digits, so it fits a block's groups. */
};

/* A group holds over 16 bits. */
_Static_assert(WS_MAX_VARIABLES / 16 < PRIME / GROUP / GROUP, "a sum could pass the prime");

static uint64_t subtract(uint64_t a, uint64_t b)
{
    return a - b + (a < b ? PRIME : 0);
}

static uint64_t add(uint64_t a, uint64_t b)
{
    return subtract(a, PRIME - b);
}

/* Modulo the prime, 2^64 is 2^32 - 1, and 2^96 is -1. */
static uint64_t multiply(uint64_t a, uint64_t b)
{
    __uint128_t product = (__uint128_t)a * b;
    uint64_t low = (uint64_t)product, high = (uint64_t)(product >> 64);
    low -= low >= PRIME ? PRIME : 0;
    return add(subtract(low, high >> 32), (high & UINT32_MAX) * UINT32_MAX);
}

static uint64_t raise_to(uint64_t base, uint64_t exponent)
{
    uint64_t result = 1;
    for (; exponent; exponent /= 2, base = multiply(base, base))
        result = exponent % 2 ? multiply(result, base) : result;
    return result;
}

/* roots[half + i] is the i-th power of the root of unity of order 2 * half. */
static void fill_roots(uint64_t *roots, size_t count)
{
    for (size_t half = 1; half < count; half *= 2) {
        uint64_t root = raise_to(GENERATOR, (PRIME - 1) / (2 * half));
        roots[half] = 1;
        for (size_t at = 1; at < half; at++)
            roots[half + at] = multiply(roots[half + at - 1], root);
    }
}

/* Leaves its results in bit-reversed order, which is the order that transform_back takes. */
static void transform(uint64_t *values, size_t count, const uint64_t *roots)
{
    for (size_t half = count / 2; half; half /= 2) {
        for (uint64_t *part = values; part < values + count; part += 2 * half) {
            for (size_t at = 0; at < half; at++) {
                uint64_t a = part[at], b = part[half + at];
                part[at] = add(a, b);
                part[half + at] = multiply(subtract(a, b), roots[half + at]);
            }
        }
    }
}

/* With the same roots, so that result i, times `count`, ends up at index -i. */
static void transform_back(uint64_t *values, size_t count, const uint64_t *roots)
{
    for (size_t half = 1; half < count; half *= 2) {
        for (uint64_t *part = values; part < values + count; part += 2 * half) {
            for (size_t at = 0; at < half; at++) {
                uint64_t a = part[at], b = multiply(part[half + at], roots[half + at]);
                part[at] = add(a, b);
                part[half + at] = subtract(a, b);
            }
        }
    }
}

/* Each array has room for the whole number's groups, lowest first. */
typedef struct conversion {
    uint64_t *groups, *power, *spectrum, *product, *roots;
    size_t width; /* The groups of a block. `power` is the weight of one block over the next. */
} conversion;

static void take_spectrum(const conversion *work, const uint64_t *block, uint64_t *spectrum)
{
    memcpy(spectrum, block, work->width * sizeof *block);
    memset(spectrum + work->width, 0, work->width * sizeof *block);
    transform(spectrum, 2 * work->width, work->roots);
}

/* Turns two blocks, low and then high, into one. */
static void join(const conversion *work, uint64_t *pair)
{
    size_t count = 2 * work->width;
    uint64_t one_over_count = PRIME - (PRIME - 1) / count;
    take_spectrum(work, pair + work->width, work->product);
    for (size_t at = 0; at < count; at++)
        work->product[at] = multiply(work->product[at], work->spectrum[at]);
    transform_back(work->product, count, work->roots);

    uint64_t carry = 0;
    for (size_t at = 0; at < count; at++, carry /= GROUP) {
        carry += multiply(work->product[at ? count - at : 0], one_over_count);
        carry += at < work->width ? pair[at] : 0;
        pair[at] = carry % GROUP;
    }
}

static void convert_block(const mp_limb_t *limbs, size_t size, uint64_t *groups)
{
    mp_limb_t rest[BLOCK_LIMBS + 1];
    memcpy(rest, limbs, size * sizeof *limbs);
    for (; size; size -= !rest[size - 1])
        *groups++ = mpn_divrem_1(rest, 0, rest, (mp_size_t)size, GROUP);
}

static void convert(conversion *work, const mp_limb_t *limbs, size_t size, size_t count)
{
    for (size_t block = 0; block * BLOCK_LIMBS < size; block++)
        convert_block(limbs + block * BLOCK_LIMBS, WS_MIN(BLOCK_LIMBS, size - block * BLOCK_LIMBS),
                      work->groups + block * BLOCK_GROUPS);
    convert_block((const mp_limb_t[BLOCK_LIMBS + 1]){[BLOCK_LIMBS] = 1}, BLOCK_LIMBS + 1,
                  work->power);
    fill_roots(work->roots, count);

    for (work->width = BLOCK_GROUPS; work->width < count; work->width *= 2) {
        take_spectrum(work, work->power, work->spectrum);
        for (size_t at = 0; at < count; at += 2 * work->width)
            join(work, work->groups + at);
        if (2 * work->width == count)
            break;

        /* As a high block with no low one, the power is squared. */
        memcpy(work->power + work->width, work->power, work->width * sizeof *work->power);
        memset(work->power, 0, work->width * sizeof *work->power);
        join(work, work->power);
    }
}

ws_status ws_write_long_decimal(const mp_limb_t *limbs, size_t size, char **text)
{
    enum { ARRAYS = 5, DECIMAL = 10 };
    size_t count = BLOCK_GROUPS;
    while (count / BLOCK_GROUPS * BLOCK_LIMBS < size)
        count *= 2;
    uint64_t *memory = ws_allocate(ARRAYS * count, sizeof *memory);
    if (!memory)
        return WS_NO_MEMORY;

    conversion work = {.groups = memory,
                       .power = memory + count,
                       .spectrum = memory + 2 * count,
                       .product = memory + 3 * count,
                       .roots = memory + 4 * count};
    convert(&work, limbs, size, count);

    while (count && !work.groups[count - 1])
        count--;
    for (size_t at = 0; at < count; at++) {
        uint64_t group = work.groups[at];
        for (int digit = 0; digit < GROUP_DIGITS && (group || at + 1 < count); digit++) {
            *--*text = (char)('0' + group % DECIMAL);
            group /= DECIMAL;
        }
    }
    ws_free(memory);
    return WS_OK;
}
