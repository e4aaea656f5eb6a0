/* The executable cache. An entry leaves the list while it is updated, so no lock is held then. */
#include <warmstart/executable_cache.h>

#include "base/sized.h"
#include "device/batch.h"
#include "graph/graph.h"
#include "graph/shape.h"

enum { DEFAULT_MAX_ENTRIES = 64 };

typedef struct entry {
    ws_link link;
    uint64_t shape;
    ws_executable *executable;
} entry;

struct ws_executable_cache {
    ws_object object;
    ws_device *device;
    size_t max_entries;
    ws_pressure_hook hook;

    pthread_mutex_t lock; /* Guards the rest. No other lock is waited for under it. */
    ws_link entries;      /* The least recently used first. */
    ws_executable_cache_stats stats;
};

static entry *entry_at(ws_link *link)
{
    return WS_CONTAINER(link, entry, link);
}

static void destroy_entry(entry *self)
{
    ws_object_release(self->executable);
    ws_free(self);
}

/* Removes the oldest entries until `kept` are left. */
static void shrink(ws_executable_cache *cache, size_t kept, bool evicting)
{
    ws_link removed;
    ws_list_init(&removed);
    pthread_mutex_lock(&cache->lock);
    for (; cache->stats.entries > kept; cache->stats.entries--) {
        ws_link *oldest = cache->entries.next;
        ws_list_remove(oldest);
        ws_list_append(&removed, oldest);
        cache->stats.evictions += evicting;
    }
    pthread_mutex_unlock(&cache->lock);

    for (ws_link *at = removed.next; at != &removed;) {
        entry *self = entry_at(at);
        at = at->next;
        destroy_entry(self);
    }
}

static void relieve(ws_pressure_hook *hook)
{
    shrink(WS_CONTAINER(hook, ws_executable_cache, hook), 0, true);
}

static void destroy_cache(ws_object *object)
{
    ws_executable_cache *cache = (ws_executable_cache *)object;
    ws_device_remove_hook(cache->device, &cache->hook);
    shrink(cache, 0, false);
    pthread_mutex_destroy(&cache->lock);
    ws_object_release(cache->device);
    ws_free(cache);
}

ws_status ws_executable_cache_create(ws_device *device, const ws_executable_cache_options *options,
                                     ws_executable_cache **cache)
{
    WS_REQUIRE(cache);
    *cache = NULL;
    WS_REQUIRE(device);

    ws_executable_cache_options chosen;
    WS_TRY(ws_sized_read(&chosen, options));
    ws_executable_cache *made = ws_allocate(1, sizeof *made);
    if (!made)
        return WS_NO_MEMORY;

    ws_object_init(&made->object, destroy_cache);
    made->device = ws_object_retain(device);
    made->max_entries = chosen.max_entries ? chosen.max_entries : DEFAULT_MAX_ENTRIES;
    made->hook.relieve = relieve;
    pthread_mutex_init(&made->lock, NULL);
    ws_list_init(&made->entries);
    ws_device_add_hook(device, &made->hook);
    *cache = made;
    return WS_OK;
}

ws_executable_cache *ws_executable_cache_retain(ws_executable_cache *cache)
{
    return ws_object_retain(cache);
}

void ws_executable_cache_release(ws_executable_cache *cache)
{
    ws_object_release(cache);
}

void ws_executable_cache_clear(ws_executable_cache *cache)
{
    if (cache)
        shrink(cache, 0, false);
}

typedef enum fit { FIT_NONE, FIT_UPDATE, FIT_EXACT } fit;

static fit judge(ws_executable *executable, const ws_graph *graph)
{
    /* Queued replays do not count, since an update does not reach them. */
    bool lent = atomic_load(&executable->object.references) % WS_HOLD > 1;
    ws_node node;
    fit result = FIT_NONE;

    /* Its holder may be compiling, or relieving memory pressure, which takes the cache's lock. */
    if (pthread_mutex_trylock(&executable->lock) != 0)
        return FIT_NONE;

    const ws_compiled_graph *compiled = &executable->compiled;
    const ws_dag *dag = compiled->optimisation ? compiled->dag : compiled->source;
    if (!compiled->optimisation != !graph->optimisation)
        result = FIT_NONE;
    else if (dag == graph->dag && compiled->counters == graph->counters)
        result = FIT_EXACT;
    else if (!lent && !ws_shape_compare(dag, graph->dag, &node))
        result = FIT_UPDATE;
    pthread_mutex_unlock(&executable->lock);
    return result;
}

/* Gives the executable of an exact fit, or else takes out an entry to update, or does neither. */
static void look_up(ws_executable_cache *cache, const ws_graph *graph, uint64_t shape,
                    ws_executable **executable, entry **taken)
{
    entry *best = NULL;
    fit best_fit = FIT_NONE;
    pthread_mutex_lock(&cache->lock);
    for (ws_link *at = cache->entries.previous; at != &cache->entries && best_fit != FIT_EXACT;
         at = at->previous) {
        fit found =
            entry_at(at)->shape == shape ? judge(entry_at(at)->executable, graph) : FIT_NONE;
        if (found > best_fit) {
            best = entry_at(at);
            best_fit = found;
        }
    }

    if (best)
        ws_list_remove(&best->link);
    if (best_fit == FIT_EXACT) {
        ws_list_append(&cache->entries, &best->link);
        *executable = ws_object_retain(best->executable);
        cache->stats.hits++;
    } else if (best) {
        *taken = best;
        cache->stats.entries--;
    }
    pthread_mutex_unlock(&cache->lock);
}

static ws_status instantiate_entry(ws_graph *graph, uint64_t shape, entry **made)
{
    entry *self = ws_allocate(1, sizeof *self);
    if (!self)
        return WS_NO_MEMORY;

    self->shape = shape;
    ws_status status = ws_graph_instantiate(graph, &self->executable);
    if (status == WS_OK)
        *made = self;
    else
        destroy_entry(self);
    return status;
}

ws_status ws_executable_cache_get(ws_executable_cache *cache, ws_graph *graph,
                                  ws_executable **executable)
{
    WS_REQUIRE(executable);
    *executable = NULL;
    WS_REQUIRE(cache);
    WS_REQUIRE(graph);
    WS_TRY(ws_device_check_same(cache->device, graph->device, "the graph"));

    uint64_t shape = ws_shape_hash(graph->dag);
    entry *self = NULL;
    look_up(cache, graph, shape, executable, &self);
    if (*executable)
        return WS_OK;

    bool updated = self && ws_executable_update(self->executable, graph, NULL) == WS_OK;
    bool refused = self && !updated;
    if (refused)
        destroy_entry(self);
    if (!updated)
        WS_TRY(instantiate_entry(graph, shape, &self));

    *executable = ws_object_retain(self->executable);
    pthread_mutex_lock(&cache->lock);
    ws_list_append(&cache->entries, &self->link);
    cache->stats.entries++;
    cache->stats.updates += updated;
    cache->stats.instantiations += !updated;
    cache->stats.evictions += refused;
    pthread_mutex_unlock(&cache->lock);

    shrink(cache, cache->max_entries, true);
    return WS_OK;
}

ws_status ws_executable_cache_get_stats(ws_executable_cache *cache,
                                        ws_executable_cache_stats *stats)
{
    WS_REQUIRE(cache);
    WS_REQUIRE(stats);
    pthread_mutex_lock(&cache->lock);
    ws_executable_cache_stats ours = cache->stats;
    pthread_mutex_unlock(&cache->lock);
    return ws_sized_write(stats, &ours);
}
