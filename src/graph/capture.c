#include "graph/capture.h"

#include "base/util.h"

/* The value is walked twice: to measure it while `copy` is NULL, and to copy it. Restoring one walks it once, with
 * everything in place and only the pointers wrong. */
typedef struct {
    const vonk_broadcasts *broadcasts;
    char *copy;
    size_t bytes;
    bool failed, restoring;
    const vonk_moved_broadcast *moved;
    size_t moved_count;
} walk;

/* How many live broadcasts start at or before `at`. */
static size_t rank_of(const vonk_broadcasts *broadcasts, const void *at) {
    size_t low = 0;
    for (size_t high = broadcasts->live.len; low < high;) {
        size_t middle = (low + high) / 2;
        if ((uintptr_t)broadcasts->live.at[middle] <= (uintptr_t)at)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* True if `at` lies in a broadcast, which the copy then retains. */
static bool share(walk *w, const void *at) {
    size_t rank = w->broadcasts ? rank_of(w->broadcasts, at) : 0;
    if (!rank) return false;
    const void *broadcast = w->broadcasts->live.at[rank - 1];
    if ((uintptr_t)at - (uintptr_t)broadcast >= vonk_capture_head_of(broadcast)->bytes) return false;
    if (!w->copy) return true;
    vonk_capture_head *head = vonk_capture_head_of(w->copy);
    for (size_t i = head->shared.len; i--;)
        if (head->shared.at[i] == broadcast) return true;
    if (vonk_vec_push(&head->shared, broadcast))
        vonk_capture_retain(broadcast);
    else
        w->failed = true;
    return true;
}

/* True if the view lay in a broadcast. It then points into this process's copy. */
static bool repoint(walk *w, const vonk_schema *item, vonk_list *view) {
    for (const vonk_moved_broadcast *moved = w->moved; w->moved_count && moved < w->moved + w->moved_count; moved++) {
        size_t offset = (uintptr_t)view->at - moved->there, bytes = vonk_capture_head_of(moved->here)->bytes;
        if (offset >= bytes) continue;
        w->failed |= view->len > (bytes - offset) / (item ? item->type.size : 1);
        view->at = (const char *)moved->here + offset;
        return true;
    }
    return false;
}

static void visit(walk *w, const vonk_schema *schema, char *value);

static void visit_items(walk *w, const vonk_schema *item, char *items, size_t count) {
    for (size_t i = 0; item && item->has_views && i < count; i++) visit(w, item, items + i * item->type.size);
}

/* `item` is NULL for a string. */
static void visit_view(walk *w, const vonk_schema *item, vonk_list *view) {
    if (view->len && (w->restoring ? repoint(w, item, view) : share(w, view->at))) return;
    size_t start = vonk_round_up(w->bytes, item ? item->align : 1), bytes = 0;
    w->failed |= __builtin_mul_overflow(view->len, item ? item->type.size : 1, &bytes) ||
                 __builtin_add_overflow(start, bytes, &w->bytes) || w->bytes > SIZE_MAX / 4;
    if (w->restoring) w->failed |= w->bytes > vonk_capture_head_of(w->copy)->bytes;
    if (w->failed) return;
    if (w->copy) view->at = bytes && !w->restoring ? memcpy(w->copy + start, view->at, bytes) : w->copy + start;
    visit_items(w, item, (char *)view->at, view->len);
}

static void visit(walk *w, const vonk_schema *schema, char *value) {
    for (const vonk_step *step = schema->steps; step < schema->steps + schema->step_count; step++) {
        char *part = value + step->offset;
        switch (step->kind) {
        case VONK_STEP_BYTES: break;
        case VONK_STEP_STR: visit_view(w, NULL, (vonk_list *)part); break;
        case VONK_STEP_LIST: visit_view(w, step->item, (vonk_list *)part); break;
        case VONK_STEP_OPTION: visit_items(w, step->item, part + step->size, *part != 0); break;
        case VONK_STEP_ARRAY: visit_items(w, step->item, part, step->size); break;
        }
    }
}

static char *copy_value(vonk_memory *memory, const vonk_broadcasts *broadcasts, const vonk_schema *schema,
                        const void *value, vonk_error *err) {
    walk w = {.broadcasts = broadcasts, .bytes = schema->type.size};
    visit_items(&w, schema, (char *)value, 1);
    vonk_capture_head *head = vonk_memory_alloc(memory, w.failed ? SIZE_MAX : sizeof *head + w.bytes, err);
    if (!head) return NULL;
    *head = (vonk_capture_head){.refs = 1, .schema = schema, .bytes = w.bytes, .broadcast_id = -1};
    w = (walk){
        .broadcasts = broadcasts, .copy = memcpy(head + 1, value, schema->type.size), .bytes = schema->type.size};
    visit_items(&w, schema, w.copy, 1);
    if (!w.failed) return w.copy;
    vonk_capture_release(w.copy);
    vonk_error_nomem(err);
    return NULL;
}

const void *vonk_capture(vonk_memory *memory, vonk_broadcasts *broadcasts, const vonk_schema *schema, const void *value,
                         vonk_error *err) {
    if (!broadcasts || !schema->has_views) return copy_value(memory, NULL, schema, value, err);
    pthread_mutex_lock(&broadcasts->lock);
    const void *copy = copy_value(memory, broadcasts, schema, value, err);
    pthread_mutex_unlock(&broadcasts->lock);
    return copy;
}

const void *vonk_capture_restore(vonk_memory *memory, const vonk_schema *schema, vonk_str image,
                                 const vonk_moved_broadcast *moved, size_t moved_count, vonk_error *err) {
    vonk_capture_head *head = vonk_memory_alloc(memory, sizeof *head + image.len, err);
    if (!head) return NULL;
    *head = (vonk_capture_head){.refs = 1, .schema = schema, .bytes = image.len, .broadcast_id = -1};
    walk w = {.copy = memcpy(head + 1, image.at, image.len),
              .bytes = schema->type.size,
              .restoring = true,
              .moved = moved,
              .moved_count = moved_count};
    if (w.bytes <= image.len) visit_items(&w, schema, w.copy, 1);
    if (w.failed || w.bytes != image.len) {
        vonk_error_set(err, VONK_ECORRUPT, "a captured value is damaged");
    } else if (vonk_vec_reserve(&head->shared, moved_count)) {
        for (size_t i = 0; i < moved_count; i++)
            head->shared.at[head->shared.len++] = vonk_capture_retain(moved[i].here);
        return w.copy;
    } else {
        vonk_error_nomem(err);
    }
    vonk_capture_release(w.copy);
    return NULL;
}

const void *vonk_capture_retain(const void *capture) {
    if (capture) atomic_fetch_add(&vonk_capture_head_of(capture)->refs, 1);
    return capture;
}

void vonk_capture_release(const void *capture) {
    if (!capture) return;
    vonk_capture_head *head = vonk_capture_head_of(capture);
    if (atomic_fetch_sub(&head->refs, 1) != 1) return;
    if (head->home && head->home->on_free) head->home->on_free(head->home->owner, head->broadcast_id);
    vonk_captures_free(&head->shared);
    vonk_memory_free(head);
}

void vonk_captures_free(vonk_captures *captures) {
    for (size_t i = 0; i < captures->len; i++) vonk_capture_release(captures->at[i]);
    vonk_vec_free(captures);
}

void vonk_broadcasts_init(vonk_broadcasts *broadcasts) {
    *broadcasts = (vonk_broadcasts){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void vonk_broadcasts_destroy(vonk_broadcasts *broadcasts) { vonk_captures_free(&broadcasts->live); }

int64_t vonk_broadcasts_add(vonk_broadcasts *broadcasts, vonk_memory *memory, const vonk_schema *schema, void *value,
                            vonk_error *err) {
    const void *copy = copy_value(memory, NULL, schema, value, err);
    if (!copy) return -1;
    int64_t id = -1;
    pthread_mutex_lock(&broadcasts->lock);
    if (vonk_vec_reserve(&broadcasts->live, broadcasts->live.len + 1)) {
        size_t rank = rank_of(broadcasts, copy);
        const void **place = broadcasts->live.at + rank;
        memmove((void *)(place + 1), (void *)place, (broadcasts->live.len++ - rank) * sizeof *place);
        *place = copy;
        vonk_capture_head_of(copy)->home = broadcasts;
        id = vonk_capture_head_of(copy)->broadcast_id = broadcasts->next_id++;
        memcpy(value, copy, schema->type.size);
    } else {
        vonk_capture_release(copy);
        vonk_error_nomem(err);
    }
    pthread_mutex_unlock(&broadcasts->lock);
    return id;
}

void vonk_broadcasts_remove(vonk_broadcasts *broadcasts, int64_t id) {
    pthread_mutex_lock(&broadcasts->lock);
    for (size_t i = 0; i < broadcasts->live.len; i++) {
        const void **place = broadcasts->live.at + i;
        if (vonk_capture_head_of(*place)->broadcast_id != id) continue;
        vonk_capture_release(*place);
        memmove((void *)place, (void *)(place + 1), (--broadcasts->live.len - i) * sizeof *place);
        break;
    }
    pthread_mutex_unlock(&broadcasts->lock);
}
