/* The demo's data: 4x4 Sudoku puzzles, as an unreliable digit recogniser sees them. */
#ifndef PUZZLES_H
#define PUZZLES_H

#include <stdbool.h>

enum { SIDE = 4, CELLS = SIDE * SIDE, VARIABLES = CELLS * SIDE, PUZZLES = 4096 };

/* A number for each digit of each cell, which is the order of the circuit's variables. */
typedef float digit_table[CELLS][SIDE];

typedef struct puzzle {
    int solution[CELLS]; /* Digits count from 0 here. */
    bool is_clue[CELLS];
} puzzle;

/* The next puzzle of a fixed sequence. A blank cell scores the same for every digit. */
void make_puzzle(puzzle *made, digit_table scores);

/* Whether each clue's largest number in `table` is at its true digit. */
bool reads_every_clue(const puzzle *asked, digit_table table);

/* The largest error in `log_weights`, against a log softmax of `scores` on the host. */
double log_softmax_error(digit_table scores, digit_table log_weights);

/* Prints the recogniser's best guesses beside the best of the marginals. */
void print_puzzle(const puzzle *asked, digit_table log_weights, digit_table marginals);

#endif
