#include "driver/handles.h"

typedef struct {
    const void *first;
    const char *file;
    int line;
} note;

/* A stack, because other calls can run while the remaining arguments of one are evaluated. */
static _Thread_local note notes[16];
static _Thread_local size_t note_count;

static void remove_note(size_t index) {
    memmove(notes + index, notes + index + 1, (--note_count - index) * sizeof *notes);
}

void vonk_note_call_site(const void *first, const char *file, int line) {
    if (note_count == VONK_LENGTH(notes)) remove_note(0);
    notes[note_count++] = (note){first, file, line};
}

vonk_site vonk_take_call_site(const char *name, const void *first) {
    for (size_t i = note_count; i--;) {
        if (notes[i].first != first) continue;
        vonk_site site = {name, notes[i].file, notes[i].line};
        remove_note(i);
        return site;
    }
    return (vonk_site){name, NULL, 0};
}
