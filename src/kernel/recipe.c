#include "kernel/recipe.h"

#include <string.h>

ws_recipe *ws_recipe_create(const ws_request *request, const ws_record *record)
{
    ws_recipe *recipe = ws_allocate(1, sizeof *recipe);
    if (!recipe)
        return NULL;

    recipe->request = *request;
    memset(&recipe->request.owned, 0, sizeof recipe->request.owned);
    recipe->dependencies_size = record->head->dependencies_size;
    recipe->dependencies = ws_copy_bytes(record->dependencies, recipe->dependencies_size);
    if (recipe->dependencies && ws_request_detach(&recipe->request) == WS_OK)
        return recipe;

    ws_recipe_free(recipe);
    return NULL;
}

void ws_recipe_free(ws_recipe *recipe)
{
    if (!recipe)
        return;

    ws_request_free(&recipe->request);
    ws_free(recipe->dependencies);
    ws_free(recipe);
}
