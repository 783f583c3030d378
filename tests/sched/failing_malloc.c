/* The linker sends every allocation through here. */
#include "sched/world.h"

test_faults allocation_faults = {.countdown = -1};

static bool fails(void) {
    test_faults *faults = &allocation_faults;
    if (!faults->armed) return false;
    if (faults->countdown-- == 0) return faults->failed = true;
    return faults->failed && faults->lasting;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
void *__real_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t bytes);
void *__real_realloc(void *at, size_t bytes);

void *__wrap_malloc(size_t bytes) { return fails() ? NULL : __real_malloc(bytes); }
void *__wrap_calloc(size_t count, size_t bytes) { return fails() ? NULL : __real_calloc(count, bytes); }
void *__wrap_realloc(void *at, size_t bytes) { return fails() ? NULL : __real_realloc(at, bytes); }
/* NOLINTEND(bugprone-reserved-identifier) */
