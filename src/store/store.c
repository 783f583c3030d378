#include "store/store.h"

#include <inttypes.h>
#include <pthread.h>

#include "base/idmap.h"

typedef struct {
    int64_t task_id;
    vonk_segments segments;
} entry;

/* The map outputs of a shuffle by task id, or the cached partitions of a node by index. */
typedef struct vonk_store_family {
    vonk_idmap entries;
    /* For a shuffle: of one version of its locations. */
    vonk_shuffle_index index;
    uint64_t version;
} family;

struct vonk_store {
    vonk_blocks *blocks;
    pthread_rwlock_t lock;
    vonk_idmap shuffles, nodes;
};

static void free_entry(void *old) {
    if (old) vonk_segments_free(&((entry *)old)->segments);
    free(old);
}

void vonk_store_family_free(family *old) {
    if (!old) return;
    vonk_idmap_free_with(&old->entries, free_entry);
    vonk_shuffle_index_free(&old->index);
    free(old);
}

static void free_family(void *old) { vonk_store_family_free(old); }

vonk_store *vonk_store_create(vonk_memory *memory) {
    vonk_store *store = calloc(1, sizeof *store);
    if (!store || !(store->blocks = vonk_blocks_create(memory))) {
        free(store);
        return NULL;
    }
    pthread_rwlock_init(&store->lock, NULL);
    return store;
}

void vonk_store_destroy(vonk_store *store) {
    if (!store) return;
    vonk_idmap_free_with(&store->shuffles, free_family);
    vonk_idmap_free_with(&store->nodes, free_family);
    vonk_blocks_destroy(store->blocks);
    pthread_rwlock_destroy(&store->lock);
    free(store);
}

vonk_blocks *vonk_store_blocks(vonk_store *store) { return store->blocks; }

static entry *find(const vonk_idmap *families, int64_t family_id, int64_t key) {
    const family *found = vonk_idmap_get(families, (uint64_t)family_id);
    return found ? vonk_idmap_get(&found->entries, (uint64_t)key) : NULL;
}

static bool insert(vonk_idmap *families, int64_t family_id, int64_t key, entry *added) {
    family *into = vonk_idmap_get(families, (uint64_t)family_id);
    if (!into && (into = calloc(1, sizeof *into)) && !vonk_idmap_put(families, (uint64_t)family_id, into)) {
        free(into);
        return false;
    }
    return into && vonk_idmap_put(&into->entries, (uint64_t)key, added);
}

static vonk_status put(vonk_store *store, vonk_idmap *families, int64_t family_id, int64_t key, entry given,
                       vonk_error *err) {
    entry *added = malloc(sizeof *added);
    if (added) *added = given;
    pthread_rwlock_wrlock(&store->lock);
    bool present = find(families, family_id, key),
         inserted = !present && added && insert(families, family_id, key, added);
    pthread_rwlock_unlock(&store->lock);
    if (inserted) return VONK_OK;
    vonk_segments_free(&given.segments);
    free(added);
    return present ? VONK_OK : vonk_error_nomem(err);
}

static entry take_over(int64_t task_id, vonk_segments *segments) {
    entry taken = {task_id, *segments};
    *segments = (vonk_segments){0};
    return taken;
}

vonk_store_family *vonk_store_detach(vonk_store *store, bool is_shuffle, int64_t id) {
    pthread_rwlock_wrlock(&store->lock);
    family *old = vonk_idmap_remove(is_shuffle ? &store->shuffles : &store->nodes, (uint64_t)id);
    pthread_rwlock_unlock(&store->lock);
    return old;
}

static void drop_entry(vonk_store *store, vonk_idmap *families, int64_t family_id, int64_t key, int64_t task_id) {
    pthread_rwlock_wrlock(&store->lock);
    family *from = vonk_idmap_get(families, (uint64_t)family_id);
    entry *old = find(families, family_id, key);
    if (old && old->task_id != task_id) old = NULL;
    if (old) {
        vonk_idmap_remove(&from->entries, (uint64_t)key);
        vonk_shuffle_index_free(&from->index);
        if (!from->entries.count) vonk_store_family_free(vonk_idmap_remove(families, (uint64_t)family_id));
    }
    pthread_rwlock_unlock(&store->lock);
    free_entry(old);
}

vonk_status vonk_store_put_map_output(vonk_store *store, int64_t shuffle_id, int64_t task_id,
                                      vonk_segments *directories, vonk_error *err) {
    return put(store, &store->shuffles, shuffle_id, task_id, take_over(task_id, directories), err);
}

void vonk_store_drop_map_output(vonk_store *store, int64_t shuffle_id, int64_t task_id) {
    drop_entry(store, &store->shuffles, shuffle_id, task_id, task_id);
}

void vonk_store_drop_shuffle(vonk_store *store, int64_t shuffle_id) {
    vonk_store_family_free(vonk_store_detach(store, true, shuffle_id));
}

static vonk_status build_index(vonk_store *store, family *shuffle, const vonk_map_locations *locations,
                               int32_t executor, int32_t *missing_map, vonk_error *err) {
    vonk_shuffle_index *index = &shuffle->index;
    vonk_shuffle_index_free(index);
    shuffle->version = locations->version;
    for (size_t map = 0; map < locations->count; map++) {
        if (locations->at[map].executor != executor) continue;
        const entry *output = vonk_idmap_get(&shuffle->entries, (uint64_t)locations->at[map].task_id);
        if (!output) {
            *missing_map = (int32_t)map;
            return vonk_error_set(err, VONK_EFETCH, "the output of map %zu of shuffle %" PRId64 " is gone", map,
                                  locations->shuffle_id);
        }
        for (size_t i = 0; i < output->segments.len; i++)
            if (!vonk_vec_push(&index->directories, &output->segments.at[i])) return vonk_error_nomem(err);
    }
    return vonk_shuffle_index_build(index, store->blocks, err);
}

static bool is_indexed(const family *shuffle, const vonk_map_locations *locations) {
    return shuffle && shuffle->index.places && shuffle->version == locations->version;
}

vonk_status vonk_store_read_shuffle(vonk_store *store, const vonk_map_locations *locations, int32_t executor,
                                    int32_t partition, vonk_segments *out, int32_t *missing_map, vonk_error *err) {
    vonk_status status = VONK_OK;
    pthread_rwlock_rdlock(&store->lock);
    family absent = {0}, *shuffle = vonk_idmap_get(&store->shuffles, (uint64_t)locations->shuffle_id);
    if (!is_indexed(shuffle, locations)) {
        pthread_rwlock_unlock(&store->lock);
        pthread_rwlock_wrlock(&store->lock);
        shuffle = vonk_idmap_get(&store->shuffles, (uint64_t)locations->shuffle_id);
        if (!shuffle) shuffle = &absent;
        if (!is_indexed(shuffle, locations))
            status = build_index(store, shuffle, locations, executor, missing_map, err);
    }
    if (!status) status = vonk_shuffle_index_read(&shuffle->index, partition, out, err);
    pthread_rwlock_unlock(&store->lock);
    vonk_shuffle_index_free(&absent.index);
    return status;
}

vonk_status vonk_store_read_indexed(vonk_store *store, int64_t shuffle_id, uint64_t version, int32_t partition,
                                    vonk_segments *out, bool *found, vonk_error *err) {
    pthread_rwlock_rdlock(&store->lock);
    family *shuffle = vonk_idmap_get(&store->shuffles, (uint64_t)shuffle_id);
    *found = is_indexed(shuffle, &(vonk_map_locations){.version = version});
    vonk_status status = *found ? vonk_shuffle_index_read(&shuffle->index, partition, out, err) : VONK_OK;
    pthread_rwlock_unlock(&store->lock);
    return status;
}

vonk_status vonk_store_put_cached(vonk_store *store, int64_t node_id, int32_t partition, int64_t task_id,
                                  vonk_segments *segments, vonk_error *err) {
    return put(store, &store->nodes, node_id, partition, take_over(task_id, segments), err);
}

vonk_status vonk_store_get_cached(vonk_store *store, int64_t node_id, int32_t partition, vonk_segments *out,
                                  bool *found, vonk_error *err) {
    pthread_rwlock_rdlock(&store->lock);
    const entry *cached = find(&store->nodes, node_id, partition);
    bool added = !cached || vonk_segments_add_all(out, &cached->segments);
    pthread_rwlock_unlock(&store->lock);
    *found = cached;
    return added ? VONK_OK : vonk_error_nomem(err);
}

void vonk_store_drop_cached(vonk_store *store, int64_t node_id, int32_t partition, int64_t task_id) {
    drop_entry(store, &store->nodes, node_id, partition, task_id);
}

void vonk_store_drop_node(vonk_store *store, int64_t node_id) {
    vonk_store_family_free(vonk_store_detach(store, false, node_id));
}
