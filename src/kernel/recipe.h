/* What a kernel was compiled from, kept so that it can be compiled again as part of another. */
#ifndef WS_KERNEL_RECIPE_H
#define WS_KERNEL_RECIPE_H

#include "kernel/record.h"

typedef struct ws_recipe {
    ws_request request; /* Borrows nothing. */
    char *dependencies;
    size_t dependencies_size;
} ws_recipe;

/* NULL if memory ran out. */
ws_recipe *ws_recipe_create(const ws_request *request, const ws_record *record);
void ws_recipe_free(ws_recipe *recipe);

#endif
