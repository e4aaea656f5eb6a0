#include "circuit/formats/decimal.h"

#include <math.h>
#include <string.h>

#define MAX_EXPONENT INT64_C(1000000000)

/* A difference is known to 18 digits once it reaches this, and ten times it still fits. */
#define PRECISE INT64_C(500000000000000000)

/* Powers of ten up to this, times any ratio of two differences, fit a double. */
enum { SAFE_EXPONENT = 250 };

/* Digits left in the text. A digit's place is the power of ten that it counts. */
typedef struct decimal {
    const char *digits; /* From the first that is not 0; NULL if there is none. */
    const char *point;  /* A point among them, or NULL. */
    int64_t highest;    /* The places of the first and the last digit. */
    int64_t lowest;
} decimal;

/* value x 10^exponent. */
typedef struct scaled {
    int64_t value;
    int64_t exponent;
} scaled;

static const decimal zero = {0};
static const decimal one = {.digits = "1"};

/* Each scan gives where it stopped, or NULL if the text is not what it reads. */
static const char *scan_exponent(const char *at, const char *end, int64_t *exponent)
{
    if (at == end || (*at != 'e' && *at != 'E'))
        return at;

    at++;
    bool negative = at < end && *at == '-';
    at += at < end && (*at == '-' || *at == '+');
    const char *first = at;
    for (; at < end && ws_is_digit(*at); at++)
        *exponent = WS_MIN(10 * *exponent + (*at - '0'), 10 * MAX_EXPONENT);
    *exponent = negative ? -*exponent : *exponent;
    return at > first ? at : NULL;
}

static const char *scan_decimal(const char *at, const char *end, decimal *number)
{
    int64_t count = 0;
    int64_t significant = 0;
    int64_t decimals = 0;
    bool after_point = false;

    *number = zero;
    for (; at < end && (ws_is_digit(*at) || (*at == '.' && !after_point)); at++) {
        if (*at == '.') {
            after_point = true;
            number->point = number->digits ? at : NULL;
            continue;
        }
        if (!number->digits && *at != '0')
            number->digits = at;
        count++;
        significant += number->digits != NULL;
        decimals += after_point;
    }

    int64_t exponent = 0;
    at = count > 0 ? scan_exponent(at, end, &exponent) : NULL;
    number->lowest = exponent - decimals;
    number->highest = number->lowest + significant - 1;
    return at;
}

static int digit_at(const decimal *number, int64_t place)
{
    if (!number->digits || place > number->highest || place < number->lowest)
        return 0;
    const char *digit = number->digits + (number->highest - place);
    return digit[number->point && digit >= number->point] - '0';
}

/* a - b, where a is not 0. Leading digits cancel exactly before any are dropped. */
static scaled subtract(const decimal *a, const decimal *b)
{
    int64_t place = b->digits ? WS_MAX(a->highest, b->highest) : a->highest;
    int64_t lowest = b->digits ? WS_MIN(a->lowest, b->lowest) : a->lowest;
    int64_t value = 0;
    for (; place >= lowest && value < PRECISE && value > -PRECISE; place--)
        value = 10 * value + digit_at(a, place) - digit_at(b, place);
    return (scaled){value, place + 1};
}

static long double log_of_ratio(scaled top, scaled bottom)
{
    if (top.value <= 0)
        return top.value == 0 ? -INFINITY : NAN;

    long double ratio = (long double)top.value / (long double)bottom.value;
    long double exponent = (long double)(top.exponent - bottom.exponent);
    if (fabsl(exponent) > SAFE_EXPONENT)
        return logl(ratio) + exponent * logl(10);
    return logl(exponent < 0 ? ratio / powl(10, -exponent) : ratio * powl(10, exponent));
}

static void take_logs(const decimal *top, const decimal *bottom, ws_written_weight *weight)
{
    if (!top->digits) {
        *weight = (ws_written_weight){.log = -INFINITY, .log_complement = 0};
        return;
    }

    scaled whole = subtract(bottom, &zero);
    long double part = log_of_ratio(subtract(top, &zero), whole);
    long double rest = log_of_ratio(subtract(bottom, top), whole);

    /* A log near 0 keeps its relative accuracy only if it comes from the smaller of the two. */
    if (part < -1)
        rest = log1pl(-expl(part));
    else if (rest < -1 && isfinite(rest))
        part = log1pl(-expl(rest));
    weight->log = (double)part;
    weight->log_complement = (double)rest;
}

static ws_status explain(ws_word word)
{
    const char *advice = "write a decimal such as 0.25 or 1e-3, or a fraction such as 1/4";
    if (word.size == 0)
        return ws_fail(WS_BAD_INPUT, "expected a weight, found the end of the line");

    char last = word.text[word.size - 1];
    if (last == 'i' || last == 'j')
        advice = "complex weights are not supported";
    else if (memchr(word.text, ',', word.size))
        advice = "write a decimal point, and no commas";
    return ws_fail(WS_BAD_INPUT, "%s is not a weight: %s", ws_quote(word).text, advice);
}

static bool is_extreme(const decimal *number)
{
    return number->digits && (number->highest > MAX_EXPONENT || number->highest < -MAX_EXPONENT);
}

ws_status ws_parse_weight(ws_word word, ws_written_weight *weight)
{
    const char *at = word.text;
    const char *end = at + word.size;
    *weight = (ws_written_weight){.negative = at < end && *at == '-'};
    at += at < end && (*at == '-' || *at == '+');

    decimal top;
    decimal bottom = one;
    at = scan_decimal(at, end, &top);
    if (at && at < end && *at == '/')
        at = scan_decimal(at + 1, end, &bottom);

    if (at != end)
        return explain(word);
    if (!bottom.digits)
        return ws_fail(WS_BAD_INPUT, "the weight %s divides by zero", ws_quote(word).text);
    if (is_extreme(&top) || is_extreme(&bottom))
        return ws_fail(WS_OVER_LIMIT, "the exponent of %s is over the limit of %lld in size",
                       ws_quote(word).text, (long long)MAX_EXPONENT);
    take_logs(&top, &bottom, weight);
    return WS_OK;
}
