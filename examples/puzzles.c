#include "puzzles.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>

/* How far the true digit's score stands out, in standard deviations of the noise. */
static const double clarity = 2.8;

static double uniform(void)
{
    static uint64_t state = 2;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return ((double)(state >> 12) + 0.5) * 0x1p-52;
}

static int pick(int count)
{
    return (int)(uniform() * count);
}

static double gaussian(void)
{
    double radius = sqrt(-2 * log(uniform()));
    return radius * cos(2 * M_PI * uniform());
}

void make_puzzle(puzzle *made, digit_table scores)
{
    static const int grid[SIDE][SIDE] = {{0, 1, 2, 3}, {2, 3, 0, 1}, {1, 0, 3, 2}, {3, 2, 1, 0}};
    static const char clues[SIDE][SIDE + 1] = {"x.x.", ".xxx", "xx.x", ".xx."};

    /* A grid stays valid if its digits are renamed, or its rows or columns are swapped in pairs. */
    int names[SIDE] = {0};
    for (int digit = 1; digit < SIDE; digit++) {
        int other = pick(digit + 1);
        names[digit] = names[other];
        names[other] = digit;
    }
    int swaps = pick(CELLS);

    for (int cell = 0; cell < CELLS; cell++) {
        int row = (cell ^ swaps) / SIDE;
        int column = (cell ^ swaps) % SIDE;
        made->solution[cell] = names[grid[row][column]];
        made->is_clue[cell] = clues[row][column] == 'x';

        for (int digit = 0; digit < SIDE; digit++) {
            double seen = (digit == made->solution[cell] ? clarity : 0) + gaussian();
            scores[cell][digit] = made->is_clue[cell] ? (float)(clarity * seen) : 0;
        }
    }
}

static int best_digit(const float *numbers)
{
    int best = 0;
    for (int digit = 1; digit < SIDE; digit++)
        best = numbers[digit] > numbers[best] ? digit : best;
    return best;
}

bool reads_every_clue(const puzzle *asked, digit_table table)
{
    for (int cell = 0; cell < CELLS; cell++)
        if (asked->is_clue[cell] && best_digit(table[cell]) != asked->solution[cell])
            return false;
    return true;
}

double log_softmax_error(digit_table scores, digit_table log_weights)
{
    double largest = 0;
    for (int cell = 0; cell < CELLS; cell++) {
        double sum = 0;
        for (int digit = 0; digit < SIDE; digit++)
            sum += exp((double)scores[cell][digit]);

        for (int digit = 0; digit < SIDE; digit++) {
            double error = fabs(scores[cell][digit] - log(sum) - log_weights[cell][digit]);
            largest = isnan(error) ? INFINITY : fmax(largest, error);
        }
    }
    return largest;
}

/* Prints each cell's best digit and its probability. `table` is as read, or after the rules. */
static void print_row(const puzzle *asked, int row, digit_table table, bool as_read)
{
    static const char *const gaps[SIDE] = {"   ", "  ", "  |  ", "  "};
    for (int column = 0; column < SIDE; column++) {
        int cell = row * SIDE + column;
        int digit = best_digit(table[cell]);
        double probability = as_read ? expf(table[cell][digit]) : table[cell][digit];
        char mark = digit == asked->solution[cell] ? ' ' : '!';

        if (as_read && !asked->is_clue[cell])
            printf("%s.     ", gaps[column]);
        else
            printf("%s%d%c%3.0f%%", gaps[column], digit + 1, mark, 100 * probability);
    }
}

void print_puzzle(const puzzle *asked, digit_table log_weights, digit_table marginals)
{
    static const char rule[] = "----------------+----------------";
    printf("   %-39s%s\n", "The clues as read (! is wrong)", "The marginals, under the rules");
    for (int row = 0; row < SIDE; row++) {
        if (row == SIDE / 2)
            printf("   %-39s%s\n", rule, rule);
        print_row(asked, row, log_weights, true);
        printf("   ");
        print_row(asked, row, marginals, false);
        printf("\n");
    }
}
