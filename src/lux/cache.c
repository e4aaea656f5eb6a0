/* Lux's cache: a search tree from variants to pointers that it does not own. */
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "lux/lux.h"

typedef struct row {
    LuxKernelVariant variant; /* First, so that a bare variant serves as a key to search for. */
    LuxKernel *kernel;
    struct row *next;
    char name[];
} row;

struct LuxKernelCache {
    pthread_rwlock_t lock;
    void *tree;
    row *entries;
};

static int compare(const void *left, const void *right)
{
    const LuxKernelVariant *a = left, *b = right;
    if (a->dtype != b->dtype)
        return a->dtype < b->dtype ? -1 : 1;
    if (a->size_hint != b->size_hint)
        return a->size_hint < b->size_hint ? -1 : 1;
    if (a->flags != b->flags)
        return a->flags < b->flags ? -1 : 1;
    return a->name && b->name ? strcmp(a->name, b->name) : !b->name - !a->name;
}

static row *find(LuxKernelCache *cache, const LuxKernelVariant *variant)
{
    row **node = tfind(variant, &cache->tree, compare);
    return node ? *node : NULL;
}

static row *insert(LuxKernelCache *cache, const LuxKernelVariant *variant)
{
    size_t name_size = variant->name ? strlen(variant->name) + 1 : 0;
    row *item = malloc(sizeof *item + name_size);
    if (!item)
        return NULL;
    item->variant = *variant;
    if (variant->name)
        item->variant.name = memcpy(item->name, variant->name, name_size);

    if (!tsearch(item, &cache->tree, compare)) {
        free(item);
        return NULL;
    }
    item->next = cache->entries;
    cache->entries = item;
    return item;
}

LuxKernelCache *lux_kernel_cache_create(void)
{
    LuxKernelCache *cache = calloc(1, sizeof *cache);
    if (cache && pthread_rwlock_init(&cache->lock, NULL) == 0)
        return cache;
    free(cache);
    return NULL;
}

void lux_kernel_cache_destroy(LuxKernelCache *cache)
{
    if (!cache)
        return;
    lux_kernel_cache_clear(cache);
    pthread_rwlock_destroy(&cache->lock);
    free(cache);
}

LuxKernel *lux_kernel_cache_get(LuxKernelCache *cache, const LuxKernelVariant *variant)
{
    if (!cache || !variant)
        return NULL;
    pthread_rwlock_rdlock(&cache->lock);
    row *item = find(cache, variant);
    LuxKernel *kernel = item ? item->kernel : NULL;
    pthread_rwlock_unlock(&cache->lock);
    return kernel;
}

void lux_kernel_cache_put(LuxKernelCache *cache, const LuxKernelVariant *variant, LuxKernel *kernel)
{
    if (!cache || !variant || !kernel)
        return;
    pthread_rwlock_wrlock(&cache->lock);
    row *item = find(cache, variant);
    item = item ? item : insert(cache, variant);
    if (item)
        item->kernel = kernel;
    pthread_rwlock_unlock(&cache->lock);
}

void lux_kernel_cache_clear(LuxKernelCache *cache)
{
    if (!cache)
        return;
    pthread_rwlock_wrlock(&cache->lock);
    while (cache->entries) {
        row *item = cache->entries;
        cache->entries = item->next;
        tdelete(item, &cache->tree, compare);
        free(item);
    }
    pthread_rwlock_unlock(&cache->lock);
}

void lux_kernel_cache_stats(LuxKernelCache *cache, size_t *count, size_t *memory_bytes)
{
    size_t entries = 0;
    size_t bytes = 0;
    if (cache) {
        pthread_rwlock_rdlock(&cache->lock);
        for (const row *item = cache->entries; item; item = item->next) {
            entries++;
            bytes += ws_lux_code_bytes(item->kernel);
        }
        pthread_rwlock_unlock(&cache->lock);
    }
    if (count)
        *count = entries;
    if (memory_bytes)
        *memory_bytes = bytes;
}
