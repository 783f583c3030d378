#include "store/store.h"

#include <assert.h>
#include <inttypes.h>
#include <pthread.h>

#include "base/idmap.h"

typedef struct {
    int64_t task_id;
    vonk_segments segments;
} entry;

/* The map outputs of a shuffle by task id, or the cached partitions of a node by index. */
typedef struct {
    vonk_idmap entries;
    /* For a shuffle: the segments of one version of its locations, by reduce partition and then by map. */
    bool indexed;
    uint64_t version;
    const vonk_segment **by_partition;
    size_t *ends, partitions;
} family;

struct vonk_store {
    vonk_blocks *blocks;
    pthread_mutex_t lock;
    vonk_idmap shuffles, nodes;
};

bool vonk_segments_add(vonk_segments *segments, vonk_segment segment) {
    if (!vonk_vec_push(segments, segment)) return false;
    vonk_block_retain(segment.block);
    return true;
}

bool vonk_segments_add_all(vonk_segments *segments, const vonk_segments *more) {
    for (size_t i = 0; i < more->len; i++)
        if (!vonk_segments_add(segments, more->at[i])) return false;
    return true;
}

void vonk_segments_free(vonk_segments *segments) {
    for (size_t i = 0; i < segments->len; i++) vonk_block_release(segments->at[i].block);
    vonk_vec_free(segments);
}

static void free_entry(entry *old) {
    if (old) vonk_segments_free(&old->segments);
    free(old);
}

static void forget_index(family *shuffle) {
    free((void *)shuffle->by_partition);
    free(shuffle->ends);
    *shuffle = (family){.entries = shuffle->entries};
}

static void free_family(family *old) {
    if (!old) return;
    for (size_t i = 0; i < old->entries.capacity; i++) free_entry(old->entries.slots[i].value);
    vonk_idmap_free(&old->entries);
    forget_index(old);
    free(old);
}

static void free_families(vonk_idmap *families) {
    for (size_t i = 0; i < families->capacity; i++) free_family(families->slots[i].value);
    vonk_idmap_free(families);
}

vonk_store *vonk_store_create(vonk_memory *memory) {
    vonk_store *store = calloc(1, sizeof *store);
    if (!store || !(store->blocks = vonk_blocks_create(memory))) {
        free(store);
        return NULL;
    }
    pthread_mutex_init(&store->lock, NULL);
    return store;
}

void vonk_store_destroy(vonk_store *store) {
    if (!store) return;
    free_families(&store->shuffles);
    free_families(&store->nodes);
    vonk_blocks_destroy(store->blocks);
    pthread_mutex_destroy(&store->lock);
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
    pthread_mutex_lock(&store->lock);
    bool present = find(families, family_id, key),
         inserted = !present && added && insert(families, family_id, key, added);
    pthread_mutex_unlock(&store->lock);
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

/* Blocks are freed outside the lock. */
static void drop_family(vonk_store *store, vonk_idmap *families, int64_t family_id) {
    pthread_mutex_lock(&store->lock);
    family *old = vonk_idmap_remove(families, (uint64_t)family_id);
    pthread_mutex_unlock(&store->lock);
    free_family(old);
}

static void drop_entry(vonk_store *store, vonk_idmap *families, int64_t family_id, int64_t key, int64_t task_id) {
    pthread_mutex_lock(&store->lock);
    family *from = vonk_idmap_get(families, (uint64_t)family_id);
    entry *old = find(families, family_id, key);
    if (old && old->task_id != task_id) old = NULL;
    if (old) {
        vonk_idmap_remove(&from->entries, (uint64_t)key);
        forget_index(from);
        if (!from->entries.count) free_family(vonk_idmap_remove(families, (uint64_t)family_id));
    }
    pthread_mutex_unlock(&store->lock);
    free_entry(old);
}

vonk_status vonk_store_put_map_output(vonk_store *store, int64_t shuffle_id, int64_t task_id, vonk_segments *segments,
                                      vonk_error *err) {
    return put(store, &store->shuffles, shuffle_id, task_id, take_over(task_id, segments), err);
}

void vonk_store_drop_map_output(vonk_store *store, int64_t shuffle_id, int64_t task_id) {
    drop_entry(store, &store->shuffles, shuffle_id, task_id, task_id);
}

void vonk_store_drop_shuffle(vonk_store *store, int64_t shuffle_id) {
    drop_family(store, &store->shuffles, shuffle_id);
}

/* The segments of one map's output if it is meant to be here, none if it is elsewhere, and NULL if it is missing. */
static const vonk_segments *output_of(const family *shuffle, vonk_map_location location, int32_t executor) {
    static const vonk_segments none;
    if (location.executor != executor) return &none;
    const entry *output = vonk_idmap_get(&shuffle->entries, (uint64_t)location.task_id);
    return output ? &output->segments : NULL;
}

/* A counting sort of the segments that exist, so that an empty pair of map and reducer costs nothing. */
static vonk_status build_index(family *shuffle, const vonk_map_locations *locations, int32_t executor,
                               int32_t *missing_map, vonk_error *err) {
    forget_index(shuffle);
    size_t total = 0, partitions = 0;
    for (size_t map = 0; map < locations->count; map++) {
        const vonk_segments *output = output_of(shuffle, locations->at[map], executor);
        if (!output) {
            *missing_map = (int32_t)map;
            return vonk_error_set(err, VONK_EFETCH, "the output of map %zu of shuffle %" PRId64 " is gone", map,
                                  locations->shuffle_id);
        }
        total += output->len;
        for (size_t i = 0; i < output->len; i++)
            if ((size_t)output->at[i].partition >= partitions) partitions = (size_t)output->at[i].partition + 1;
    }
    size_t *ends = shuffle->ends = calloc(partitions + 1, sizeof *ends);
    shuffle->by_partition = calloc(total + 1, sizeof(vonk_segment *));
    if (!ends || !shuffle->by_partition) return vonk_error_nomem(err);
    for (size_t map = 0; map < locations->count; map++) {
        const vonk_segments *output = output_of(shuffle, locations->at[map], executor);
        for (size_t i = 0; i < output->len; i++) ends[output->at[i].partition + 1]++;
    }
    for (size_t i = 1; i < partitions; i++) ends[i] += ends[i - 1];
    for (size_t map = 0; map < locations->count; map++) {
        const vonk_segments *output = output_of(shuffle, locations->at[map], executor);
        for (size_t i = 0; i < output->len; i++)
            shuffle->by_partition[ends[output->at[i].partition]++] = &output->at[i];
    }
    shuffle->indexed = true;
    shuffle->version = locations->version;
    shuffle->partitions = partitions;
    return VONK_OK;
}

static bool add_partition(const family *shuffle, size_t partition, vonk_segments *out) {
    if (!shuffle->ends || partition >= shuffle->partitions) return true;
    for (size_t i = partition ? shuffle->ends[partition - 1] : 0; i < shuffle->ends[partition]; i++) {
        assert(shuffle->by_partition[i]);
        if (!vonk_segments_add(out, *shuffle->by_partition[i])) return false;
    }
    return true;
}

vonk_status vonk_store_read_shuffle(vonk_store *store, const vonk_map_locations *locations, int32_t executor,
                                    int32_t partition, vonk_segments *out, int32_t *missing_map, vonk_error *err) {
    vonk_status status = VONK_OK;
    pthread_mutex_lock(&store->lock);
    family absent = {0}, *shuffle = vonk_idmap_get(&store->shuffles, (uint64_t)locations->shuffle_id);
    if (!shuffle) shuffle = &absent;
    if (!shuffle->indexed || shuffle->version != locations->version)
        status = build_index(shuffle, locations, executor, missing_map, err);
    if (!status && !add_partition(shuffle, (size_t)partition, out)) status = vonk_error_nomem(err);
    pthread_mutex_unlock(&store->lock);
    forget_index(&absent);
    return status;
}

vonk_status vonk_store_put_cached(vonk_store *store, int64_t node_id, int32_t partition, int64_t task_id,
                                  vonk_segments *segments, vonk_error *err) {
    return put(store, &store->nodes, node_id, partition, take_over(task_id, segments), err);
}

vonk_status vonk_store_get_cached(vonk_store *store, int64_t node_id, int32_t partition, vonk_segments *out,
                                  bool *found, vonk_error *err) {
    pthread_mutex_lock(&store->lock);
    const entry *cached = find(&store->nodes, node_id, partition);
    bool added = !cached || vonk_segments_add_all(out, &cached->segments);
    pthread_mutex_unlock(&store->lock);
    *found = cached;
    return added ? VONK_OK : vonk_error_nomem(err);
}

void vonk_store_drop_cached(vonk_store *store, int64_t node_id, int32_t partition, int64_t task_id) {
    drop_entry(store, &store->nodes, node_id, partition, task_id);
}

void vonk_store_drop_node(vonk_store *store, int64_t node_id) { drop_family(store, &store->nodes, node_id); }
