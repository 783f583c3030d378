#include "io/listing.h"

#include <limits.h>
#include <string.h>

#include "io/s3/folders.h"
#include "io/s3/url.h"

enum { MOST_ALTERNATIVES = 100000, MOST_BRACES = 64 };

typedef struct {
    vonk_file_list *list;
    const vonk_settings *settings;
    vonk_s3_config *s3;
    vonk_error *err;
    /* Of the current item. */
    size_t alternatives;
    bool matched;
} expansion;

static vonk_s3_client client_of(const expansion *state) { return (vonk_s3_client){.config = state->s3}; }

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
    if (!*close && vonk_is_s3(pattern))
        return vonk_s3_list_matches(client_of(state), pattern, state->list, &state->matched, state->err);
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
            vonk_file_info_free(&list->at[i]);
    }
    list->len = kept;
}

/* The path that `name` means, inside it. NULL on failure. */
static const char *prepare(expansion *state, const char *name) {
    if (!vonk_is_s3(name)) return vonk_fs_local_path(name, state->err);
    return vonk_s3_resolve(state->s3, state->settings, state->err) ? NULL : name;
}

/* A name that is there means itself, whatever characters it has. */
static vonk_status is_literal(const expansion *state, const char *path, const char *special, bool *literal) {
    *literal = !strpbrk(path, special) || (!vonk_is_s3(path) && vonk_fs_exists(path));
    vonk_error ignored;
    if (*literal || !vonk_is_s3(path) || vonk_s3_check_path(path, &ignored) || strstr(vonk_s3_key(path), ":/") ||
        strstr(path, ",/"))
        return VONK_OK;
    return vonk_s3_exists(client_of(state), path, literal, state->err);
}

static vonk_status list_item(expansion state, const char *item) {
    vonk_error *err = state.err;
    const char *path = prepare(&state, item);
    bool literal = false;
    if (!path || is_literal(&state, path, "*?[{\\", &literal)) return err->status;
    size_t first = state.list->len;
    vonk_status status = VONK_OK;
    if (literal) {
        status = vonk_is_s3(path) ? vonk_s3_list(client_of(&state), path, state.list, err)
                                  : vonk_fs_list(path, state.list, err);
    } else {
        status = expand(&state, path, 0);
        if (!status && !state.matched) status = vonk_error_set(err, VONK_EIO, "no such file: nothing matches %s", path);
    }
    sort_without_repeats(state.list, first);
    return status;
}

vonk_status vonk_list_files(const char *typed, const vonk_settings *settings, vonk_s3_config *s3, vonk_file_list *list,
                            vonk_error *err) {
    expansion state = {list, settings, s3, .err = err};
    const char *whole = prepare(&state, typed);
    bool single = false;
    if (!whole || is_literal(&state, whole, ",", &single)) return err->status;
    if (single && strlen(typed) < PATH_MAX) return list_item(state, typed);
    /* An item may be Hadoop's old s3a://KEY:SECRET@BUCKET. */
    bool quotable = !strchr(typed, '@') || !strstr(typed, "://");
    for (const char *start = typed;;) {
        const char *end = find_outside_braces(start, ",");
        char item[PATH_MAX];
        if (end - start >= PATH_MAX)
            return vonk_error_set(err, VONK_ELIMIT, "a path is limited to %d bytes: %.200s...", PATH_MAX - 1, start);
        *(char *)mempcpy(item, start, (size_t)(end - start)) = '\0';
        if (list_item(state, item))
            return !quotable || (start == typed && !*end) ? err->status
                                                          : vonk_error_prefix(err, "in the list %.400s", typed);
        if (!*end) return VONK_OK;
        start = end + 1;
    }
}
