/* Writes sudoku.nnf: the rules of a 4x4 Sudoku as a circuit, in the c2d format.
 *
 * The grid is filled cell by cell. What is left to do depends only on which digits each row, column
 * and box already has, so partial grids that agree on that share one node. Its children differ in
 * the next cell's digit (deterministic), and join that cell to later ones (decomposable). */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 4, CELLS = SIDE * SIDE, VARIABLES = CELLS * SIDE, MAX_STATES = 1024, NONE = -1 };

/* The partial grids that reach one cell. */
typedef struct level {
    int count;
    uint64_t taken[MAX_STATES]; /* A bit for each digit of each row, column and box. */
    int node[MAX_STATES];       /* The ways to finish it, or NONE if there are none. */
} level;

static level levels[CELLS + 1];
static FILE *body;
static int node_count;
static int edge_count;

static uint64_t marks(int cell, int digit)
{
    int row = cell / SIDE;
    int column = cell % SIDE;
    int box = row / 2 * 2 + column / 2;
    uint64_t bit = UINT64_C(1) << digit;
    return bit << SIDE * row | bit << SIDE * (SIDE + column) | bit << SIDE * (2 * SIDE + box);
}

/* The state after this one once `digit` is in `cell`, or NONE if the rules forbid that. */
static int follow(int cell, int state, int digit)
{
    uint64_t taken = levels[cell].taken[state];
    if (taken & marks(cell, digit))
        return NONE;

    level *next = &levels[cell + 1];
    taken |= marks(cell, digit);
    for (int known = 0; known < next->count; known++)
        if (next->taken[known] == taken)
            return known;
    next->taken[next->count] = taken;
    return next->count++;
}

static int write_gate(const char *kind, const int *children, int count)
{
    fprintf(body, "%s %d", kind, count);
    for (int i = 0; i < count; i++)
        fprintf(body, " %d", children[i]);
    fputc('\n', body);
    edge_count += count;
    return node_count++;
}

/* Writes, for each digit, the gate "this cell has that digit and no other". */
static void write_choices(int cell, int choices[SIDE])
{
    int first = node_count;
    for (int digit = 0; digit < SIDE; digit++) {
        int variable = cell * SIDE + digit + 1;
        fprintf(body, "L %d\nL %d\n", variable, -variable);
        node_count += 2;
    }

    for (int digit = 0; digit < SIDE; digit++) {
        int literals[SIDE];
        for (int other = 0; other < SIDE; other++)
            literals[other] = first + 2 * other + (other != digit);
        choices[digit] = write_gate("A", literals, SIDE);
    }
}

static int write_state(int cell, int state, const int choices[SIDE])
{
    int ways[SIDE];
    int count = 0;
    for (int digit = 0; digit < SIDE; digit++) {
        int next = follow(cell, state, digit);
        if (next != NONE && levels[cell + 1].node[next] != NONE)
            ways[count++] =
                write_gate("A", (int[]){choices[digit], levels[cell + 1].node[next]}, 2);
    }
    if (count == 0)
        return NONE;
    return count == 1 ? ways[0] : write_gate("O 0", ways, count);
}

int main(void)
{
    levels[0].count = 1;
    for (int cell = 0; cell < CELLS; cell++)
        for (int state = 0; state < levels[cell].count; state++)
            for (int digit = 0; digit < SIDE; digit++)
                follow(cell, state, digit);

    /* The header counts the nodes, so they are collected first. Children precede parents. */
    char *text = NULL;
    size_t size = 0;
    body = open_memstream(&text, &size);
    if (!body)
        return EXIT_FAILURE;

    levels[CELLS].node[0] = write_gate("A", NULL, 0);
    for (int cell = CELLS - 1; cell >= 0; cell--) {
        int choices[SIDE];
        write_choices(cell, choices);
        for (int state = 0; state < levels[cell].count; state++)
            levels[cell].node[state] = write_state(cell, state, choices);
    }
    if (fclose(body) != 0)
        return EXIT_FAILURE;

    printf("c The 288 grids of a 4x4 Sudoku, written by make_sudoku.c.\n"
           "c Variable 16 * row + 4 * column + digit is true if that cell has that digit.\n"
           "c Rows and columns count from 0, and digits from 1.\n"
           "nnf %d %d %d\n%s",
           node_count, edge_count, VARIABLES, text);
    free(text);
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
