#include "arenas.h"

#include <sys/mman.h>

/* MADV_POPULATE_WRITE, which older headers lack. Kernels before 5.14 refuse it, and no harm is done. */
enum { POPULATE_WRITE = 23 };

static PyObjectArenaAllocator usual;
static bool in_use;

static void *take(void *owner, size_t bytes) {
    void *arena = usual.alloc(owner, bytes);
    if (arena) madvise(arena, bytes, POPULATE_WRITE);
    return arena;
}

void vonk_py_populate_arenas(bool wanted) {
    if (wanted == in_use) return;
    if (wanted) PyObject_GetArenaAllocator(&usual);
    PyObject_SetArenaAllocator(wanted ? &(PyObjectArenaAllocator){usual.ctx, take, usual.free} : &usual);
    in_use = wanted;
}
