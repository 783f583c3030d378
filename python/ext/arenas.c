#include "arenas.h"

#include <sys/mman.h>

#include "base/util.h"

#define HUGE_PAGE (2 * VONK_MIB)

static PyObjectArenaAllocator usual;
static bool in_use;
static vonk_str spare; /* what is left of the last huge page */

/* Python maps its own arenas too, so it can free these like any other. */
static void *take(void *owner, size_t bytes) {
    if (spare.len < bytes) {
        char *mapped = HUGE_PAGE % bytes ? NULL : usual.alloc(owner, 2 * HUGE_PAGE);
        if (!mapped) return usual.alloc(owner, bytes);
        size_t lead = -(uintptr_t)mapped % HUGE_PAGE;
        if (lead) munmap(mapped, lead);
        munmap(mapped + lead + HUGE_PAGE, HUGE_PAGE - lead);
        madvise(mapped + lead, HUGE_PAGE, MADV_HUGEPAGE);
        spare = (vonk_str){mapped + lead, HUGE_PAGE};
    }
    spare.len -= bytes;
    return (char *)spare.at + spare.len;
}

void vonk_py_use_huge_arenas(bool wanted) {
    if (wanted == in_use) return;
    if (wanted) PyObject_GetArenaAllocator(&usual);
    PyObject_SetArenaAllocator(wanted ? &(PyObjectArenaAllocator){usual.ctx, take, usual.free} : &usual);
    in_use = wanted;
}
