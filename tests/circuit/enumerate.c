/* The oracle. It works on logs in long doubles, and shares nothing with the library. */
#include "formula.h"

/* A product of weights. Masks are summed apart, so that they do not round the rest away. */
typedef struct product {
    bool excluded;
    int zeros, infinities;
    long double masks, rest;
} product;

static const long double LEAST_MASK = 1e8L;

static long double log_weight(const batch *tables, size_t cell, int side)
{
    long double first = tables->weights[0][cell];
    switch (tables->input) {
    case WS_INPUT_WEIGHTS:
        return logl(tables->weights[side][cell]);
    case WS_INPUT_PROBABILITIES:
        return side ? log1pl(-first) : logl(first);
    case WS_INPUT_LOGITS:
        first = side ? -first : first;
        return fminl(first, 0) - log1pl(expl(-fabsl(first)));
    default:
        return tables->weights[side][cell];
    }
}

/* The literal `left_out` counts as 1, but evidence against it still holds. */
static product multiply(const long double *logs, const int8_t *evidence, uint32_t literals,
                        int left_out)
{
    product result = {0};
    for (int literal = 0; literal < 2 * MOST_VARIABLES; literal++) {
        if (!(literals >> literal & 1))
            continue;
        result.excluded |= literal % 2 ? evidence[literal / 2] > 0 : evidence[literal / 2] < 0;

        long double value = literal == left_out ? 0 : logs[literal];
        if (isinf(value))
            *(value < 0 ? &result.zeros : &result.infinities) += 1;
        else
            *(fabsl(value) >= LEAST_MASK ? &result.masks : &result.rest) += value;
    }
    return result;
}

static bool counts(product term)
{
    return !term.excluded && !term.zeros;
}

static long double quotient(product a, product b)
{
    if (!counts(a) || a.infinities < b.infinities)
        return 0;
    return a.infinities > b.infinities ? INFINITY : expl((a.masks - b.masks) + (a.rest - b.rest));
}

static void differentiate(const models *list, const batch *tables, const long double *logs,
                          const int8_t *evidence, product z, answer *result)
{
    bool linear = tables->input == WS_INPUT_WEIGHTS || tables->input == WS_INPUT_PROBABILITIES;
    for (int variable = 0; variable < (int)tables->variables; variable++) {
        long double sums[2] = {0};
        long double weights[2] = {expl(logs[2 * variable]), expl(logs[2 * variable + 1])};
        for (int side = 0; side < 2; side++) {
            int literal = 2 * variable + side;
            for (uint32_t at = 0; at < list->count; at++)
                if (list->literals[at] >> literal & 1)
                    sums[side] += quotient(
                        multiply(logs, evidence, list->literals[at], linear ? literal : -1), z);
        }

        long double allowed =
            (evidence[variable] < 0 ? 0 : weights[0]) + (evidence[variable] > 0 ? 0 : weights[1]);
        result->scales[variable] = linear ? 1 / allowed : 1;
        if (tables->input == WS_INPUT_PROBABILITIES)
            sums[0] -= sums[1];
        if (tables->input == WS_INPUT_LOGITS)
            sums[0] = sums[0] * weights[1] - sums[1] * weights[0];
        result->gradients[0][variable] = sums[0];
        result->gradients[1][variable] = sums[1];
    }
}

/* False if a weight is not a number. */
static bool find_logs(const batch *tables, size_t row, long double logs[2 * MOST_VARIABLES])
{
    for (size_t literal = 0; literal < 2 * tables->variables; literal++) {
        size_t cell = row * tables->variables + literal / 2;
        logs[literal] = log_weight(tables, cell, (int)(literal % 2));
        if (isnan(logs[literal]))
            return false;
    }
    return true;
}

/* Excluded if no model weighs anything. */
static product find_heaviest(const models *list, const long double *logs, const int8_t *evidence)
{
    product heaviest = {.excluded = true};
    for (uint32_t at = 0; at < list->count; at++) {
        product term = multiply(logs, evidence, list->literals[at], -1);
        if (counts(term) && (heaviest.excluded || quotient(term, heaviest) > 1))
            heaviest = term;
    }
    return heaviest;
}

static product sum_around(product heaviest, const models *list, const long double *logs,
                          const int8_t *evidence)
{
    long double sum = 0;
    for (uint32_t at = 0; at < list->count; at++)
        sum += quotient(multiply(logs, evidence, list->literals[at], -1), heaviest);
    heaviest.rest += logl(sum);
    return heaviest;
}

static double log_of(product value)
{
    return value.infinities ? INFINITY : (double)(value.masks + value.rest);
}

answer enumerate(const models *list, const batch *tables, size_t row)
{
    const answer undefined = {.status = WS_ROW_UNDEFINED, .log_z = NAN};
    const int8_t *evidence = tables->evidence + row * tables->variables;
    long double logs[2 * MOST_VARIABLES] = {0};
    if (!find_logs(tables, row, logs))
        return undefined;

    product heaviest = find_heaviest(list, logs, evidence);
    for (uint32_t at = 0; at < list->count && !heaviest.infinities; at++) {
        product term = multiply(logs, evidence, list->literals[at], -1);
        if (!term.excluded && term.zeros && term.infinities)
            return undefined;
    }
    if (heaviest.excluded)
        return (answer){.status = WS_ROW_ZERO, .log_z = -INFINITY};

    product z = sum_around(heaviest, list, logs, evidence);
    answer result = {.log_z = log_of(z)};
    differentiate(list, tables, logs, evidence, z, &result);
    return result;
}

double weigh_models(const models *list, const batch *tables, size_t row, double shares[MOST_MODELS])
{
    const int8_t *evidence = tables->evidence + row * tables->variables;
    long double logs[2 * MOST_VARIABLES] = {0};
    assert_true(find_logs(tables, row, logs));

    product heaviest = find_heaviest(list, logs, evidence);
    product z = sum_around(heaviest, list, logs, evidence);
    for (uint32_t at = 0; at < list->count; at++)
        shares[at] = (double)quotient(multiply(logs, evidence, list->literals[at], -1), z);
    return log_of(heaviest);
}
