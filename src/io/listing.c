#include "io/listing.h"

#include <limits.h>
#include <string.h>

enum { MOST_ALTERNATIVES = 100000, MOST_BRACES = 64 };

typedef struct {
    vonk_file_list *list;
    size_t alternatives;
    bool matched;
    vonk_error *err;
} expansion;

/* The first of `stops` that is outside braces and not escaped, or else the end. */
static const char *find_outside_braces(const char *at, const char *stops) {
    for (size_t depth = 0; *at && (depth || !strchr(stops, *at)); at++) {
        if (*at == '{') depth++;
        if (*at == '}' && depth) depth--;
        if (*at == '\\' && at[1]) at++;
    }
    return at;
}

static vonk_status expand(expansion *state, const char *pattern, int depth) {
    const char *open = find_outside_braces(pattern, "{");
    const char *close = *open ? find_outside_braces(open + 1, "}") : open;
    if (depth > MOST_BRACES || (!*close && ++state->alternatives > MOST_ALTERNATIVES))
        return vonk_error_set(state->err, VONK_ELIMIT, "a pattern is limited to %d pairs of braces and %d alternatives",
                              MOST_BRACES, MOST_ALTERNATIVES);
    if (!*close) return vonk_fs_list_matches(pattern, state->list, &state->matched, state->err);

    char *choice = malloc(strlen(pattern));
    if (!choice) return vonk_error_nomem(state->err);
    char *middle = mempcpy(choice, pattern, (size_t)(open - pattern));
    vonk_status status = VONK_OK;
    for (const char *end = open; !status && end < close;) {
        const char *start = end + 1;
        end = find_outside_braces(start, ",}");
        stpcpy(mempcpy(middle, start, (size_t)(end - start)), close + 1);
        status = expand(state, choice, depth + 1);
    }
    free(choice);
    return status;
}

static int by_path(const void *a, const void *b) {
    return strcmp(((const vonk_file_info *)a)->path, ((const vonk_file_info *)b)->path);
}

/* Alternatives may overlap, and a file that two of them match is read once. */
static void sort_without_repeats(vonk_file_list *list, size_t first) {
    if (list->len <= first) return;
    qsort(list->at + first, list->len - first, sizeof list->at[0], by_path);
    size_t kept = first + 1;
    for (size_t i = kept; i < list->len; i++) {
        if (by_path(&list->at[i], &list->at[kept - 1]))
            list->at[kept++] = list->at[i];
        else
            free(list->at[i].path);
    }
    list->len = kept;
}

static vonk_status list_item(const char *item, vonk_file_list *list, vonk_error *err) {
    const char *path = vonk_fs_local_path(item, err);
    if (!path) return err->status;
    size_t first = list->len;
    vonk_status status = VONK_OK;
    if (!strpbrk(path, "*?[{\\") || vonk_fs_exists(path)) {
        status = vonk_fs_list(path, list, err);
    } else {
        expansion state = {.list = list, .err = err};
        status = expand(&state, path, 0);
        if (!status && !state.matched) status = vonk_error_set(err, VONK_EIO, "no such file: nothing matches %s", path);
    }
    sort_without_repeats(list, first);
    return status;
}

vonk_status vonk_list_files(const char *typed, vonk_file_list *list, vonk_error *err) {
    const char *whole = vonk_fs_local_path(typed, err);
    if (!whole) return err->status;
    if (vonk_fs_exists(whole)) return list_item(typed, list, err);
    for (const char *start = typed;;) {
        const char *end = find_outside_braces(start, ",");
        char item[PATH_MAX];
        if (end - start >= PATH_MAX)
            return vonk_error_set(err, VONK_ELIMIT, "a path is limited to %d bytes: %.200s...", PATH_MAX - 1, start);
        *(char *)mempcpy(item, start, (size_t)(end - start)) = '\0';
        if (list_item(item, list, err))
            return start == typed && !*end ? err->status : vonk_error_prefix(err, "in the list %.400s", typed);
        if (!*end) return VONK_OK;
        start = end + 1;
    }
}
