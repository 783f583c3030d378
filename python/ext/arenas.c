#include "arenas.h"

#include <stdatomic.h>
#include <sys/mman.h>

enum {
    HUGE_PAGE = 2 << 20,
    ARENA = HUGE_PAGE / 2,
    POPULATE_WRITE = 23, /* MADV_POPULATE_WRITE, which older headers lack. Kernels before 5.14 refuse it, harmlessly */
};

static PyObjectArenaAllocator usual;
static bool in_use;
static _Atomic(char *) second_half;

/* Python unmaps each arena by itself. */
static char *map_two(void) {
    char *room = mmap(NULL, 2 * (size_t)HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED) return NULL;
    size_t before = -(uintptr_t)room & (HUGE_PAGE - 1);
    if (before) munmap(room, before);
    munmap(room + before + HUGE_PAGE, HUGE_PAGE - before);
    madvise(room + before, HUGE_PAGE, MADV_HUGEPAGE);
    madvise(room + before, HUGE_PAGE, POPULATE_WRITE);
    return room + before;
}

static void *take(void *owner, size_t bytes) {
    if (bytes != ARENA) return usual.alloc(owner, bytes);
    char *arena = atomic_exchange(&second_half, NULL);
    if (!arena && (arena = map_two())) second_half = arena + ARENA;
    return arena;
}

void vonk_py_populate_arenas(bool wanted) {
    if (wanted == in_use) return;
    if (wanted) PyObject_GetArenaAllocator(&usual);
    PyObject_SetArenaAllocator(wanted ? &(PyObjectArenaAllocator){usual.ctx, take, usual.free} : &usual);
    in_use = wanted;
}
