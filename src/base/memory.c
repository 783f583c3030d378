#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/pool.h"
#include "base/util.h"

/* Below this malloc does well; from here on, fresh pages from the kernel would cost more than the work. */
#define POOLED_BYTES (32 * VONK_KIB)
#define MOST_WORKING_BYTES (64 * VONK_MIB)
#define SHELF_BYTES (8 * VONK_MIB)

/* The front of a mapped file that is handed out in small pieces. It goes with its last user. */
typedef struct {
    atomic_size_t users;
    size_t used_bytes;
} shelf;

struct vonk_memory {
    size_t budget_bytes;
    atomic_size_t used_bytes;
    char *spill_dir;
    vonk_pool pool;
    vonk_memory_spiller spill;
    void *spill_owner;
    pthread_mutex_t shelf_lock;
    shelf *shelf; /* the one being filled */
};

typedef enum { FROM_MALLOC, FROM_POOL, FROM_FILE, FROM_SHELF } origin;

/* Lies just before each allocation. */
typedef struct {
    _Alignas(16) vonk_memory *memory;
    void *start;
    size_t bytes;
    origin origin;
} header;

vonk_memory *vonk_memory_create(const vonk_memory_config *config) {
    vonk_memory *memory = calloc(1, sizeof *memory);
    if (!memory || !(memory->spill_dir = strdup(config->spill_dir))) {
        free(memory);
        return NULL;
    }
    pthread_mutex_init(&memory->shelf_lock, NULL);
    memory->budget_bytes = config->budget_bytes;
    vonk_pool_init(&memory->pool, config->budget_bytes, config->huge_pages);
    return memory;
}

static void leave_shelf(shelf *left) {
    if (left && atomic_fetch_sub(&left->users, 1) == 1) munmap(left, SHELF_BYTES);
}

void vonk_memory_destroy(vonk_memory *memory) {
    if (!memory) return;
    leave_shelf(memory->shelf);
    pthread_mutex_destroy(&memory->shelf_lock);
    vonk_pool_destroy(&memory->pool);
    free(memory->spill_dir);
    free(memory);
}

static void *map_file(vonk_memory *memory, size_t bytes, vonk_error *err) {
    int fd = vonk_open_unnamed(memory->spill_dir);
    void *start = MAP_FAILED;
    /* With the space set aside now, a full disk is an error here and not a SIGBUS later. */
    if (fd >= 0 && !(errno = posix_fallocate(fd, 0, (off_t)bytes)))
        start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (start == MAP_FAILED)
        vonk_error_describe_errno(err, "spilling %zu bytes to %s (spark.local.dir)", bytes, memory->spill_dir);
    if (fd >= 0) close(fd);
    return start == MAP_FAILED ? NULL : start;
}

/* Counts `bytes` as used and spills until they fit. They stay counted only if the result is not FROM_FILE. */
static vonk_status make_room(vonk_memory *memory, size_t bytes, origin *from, vonk_error *err) {
    vonk_status status = VONK_OK;
    size_t used = atomic_fetch_add(&memory->used_bytes, bytes) + bytes;
    for (bool freed = memory->spill; freed && !status && used > memory->budget_bytes;) {
        status = memory->spill(memory->spill_owner, &freed, err);
        used = atomic_load(&memory->used_bytes);
    }
    if (used > memory->budget_bytes && bytes >= VONK_MAPPABLE_BYTES) *from = FROM_FILE;
    if (status || *from == FROM_FILE) atomic_fetch_sub(&memory->used_bytes, bytes);
    return status;
}

void *vonk_memory_alloc(vonk_memory *memory, size_t bytes, vonk_error *err) {
    if (bytes > SIZE_MAX / 4) {
        vonk_error_set(err, VONK_ENOMEM, "out of memory: asked for %zu bytes", bytes);
        return NULL;
    }
    origin from = bytes < POOLED_BYTES ? FROM_MALLOC : FROM_POOL;
    size_t lead = from == FROM_MALLOC ? sizeof(header) : 64; /* large arrays start on a cache line */
    bytes += lead + VONK_PADDING;
    if (from == FROM_POOL) bytes = vonk_round_up(bytes, VONK_POOL_PAGE);
    if (bytes >= VONK_MAPPABLE_BYTES && bytes > memory->budget_bytes / 2) from = FROM_FILE;
    if (from != FROM_FILE && make_room(memory, bytes, &from, err)) return NULL;

    char *start = from == FROM_FILE   ? map_file(memory, bytes, err)
                  : from == FROM_POOL ? vonk_pool_take(&memory->pool, bytes)
                                      : malloc(bytes);
    if (start) {
        ((header *)(start + lead))[-1] = (header){memory, start, bytes, from};
        return start + lead;
    }
    if (from != FROM_FILE) {
        atomic_fetch_sub(&memory->used_bytes, bytes);
        vonk_error_set(err, VONK_ENOMEM, "out of memory: the system refused %zu bytes; try a lower vonk.memory", bytes);
    }
    return NULL;
}

void *vonk_memory_alloc_lasting(vonk_memory *memory, size_t bytes, vonk_error *err) {
    if (bytes >= VONK_MAPPABLE_BYTES || vonk_memory_used(memory) + bytes <= memory->budget_bytes)
        return vonk_memory_alloc(memory, bytes, err);
    bytes = vonk_round_up(sizeof(header) + bytes + VONK_PADDING, _Alignof(header));
    pthread_mutex_lock(&memory->shelf_lock);
    if (!memory->shelf || memory->shelf->used_bytes + bytes > SHELF_BYTES) {
        leave_shelf(memory->shelf);
        if ((memory->shelf = map_file(memory, SHELF_BYTES, err))) *memory->shelf = (shelf){1, sizeof(header)};
    }
    shelf *on = memory->shelf;
    header *made = on ? (header *)((char *)on + on->used_bytes) : NULL;
    if (made) {
        *made++ = (header){memory, on, bytes, FROM_SHELF};
        on->used_bytes += bytes;
        atomic_fetch_add(&on->users, 1);
    }
    pthread_mutex_unlock(&memory->shelf_lock);
    return made;
}

void vonk_memory_free(void *allocation) {
    if (!allocation) return;
    header was = ((header *)allocation)[-1];
    switch (was.origin) {
    case FROM_MALLOC: free(was.start); break;
    case FROM_POOL: vonk_pool_give_back(&was.memory->pool, was.start, was.bytes); break;
    case FROM_FILE: munmap(was.start, was.bytes); return;
    case FROM_SHELF: leave_shelf(was.start); return;
    }
    atomic_fetch_sub(&was.memory->used_bytes, was.bytes);
}

bool vonk_memory_is_mapped(const void *allocation) { return ((const header *)allocation)[-1].origin >= FROM_FILE; }

void vonk_memory_set_spiller(vonk_memory *memory, vonk_memory_spiller spill, void *owner) {
    memory->spill = spill;
    memory->spill_owner = owner;
}

size_t vonk_memory_budget(const vonk_memory *memory) { return memory->budget_bytes; }
size_t vonk_memory_used(const vonk_memory *memory) { return atomic_load(&memory->used_bytes); }
const char *vonk_memory_spill_dir(const vonk_memory *memory) { return memory->spill_dir; }

size_t vonk_working_bytes(size_t budget_bytes) {
    return vonk_clamp(budget_bytes / 6, 16 * VONK_KIB, MOST_WORKING_BYTES);
}

size_t vonk_affordable_tasks(size_t budget_bytes, size_t working_bytes) {
    /* A task may run a kernel and write a shuffle at once, each with up to a working size. */
    return vonk_max(1, budget_bytes / (2 * working_bytes));
}
