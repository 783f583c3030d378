#include "types.h"

#include <assert.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"

enum { MOST_FIELDS = 16, NAME_BYTES = 1024, BUCKETS = 4096 };

/* In the order of vonk_kind. */
static const char letters[] = "bhilBHILfdts";
static const size_t sizes[] = {1, 2, 4, 8, 1, 2, 4, 8, 4, 8, 1, sizeof(vonk_str)};

typedef struct entry {
    vonk_type type;
    vonk_field fields[MOST_FIELDS];
    size_t align;
    struct entry *next;
    char name[];
} entry;

static entry *buckets[BUCKETS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static size_t name_length(const char *name) {
    size_t len = 0;
    for (int depth = 0;;) {
        char c = name[len++];
        depth += (c == '(' || c == '[') - (c == ')' || c == ']');
        if (!depth && c != '?' && (c < '1' || c > '9')) return len;
    }
}

static const entry *intern(const char *name);

static void lay_out_record(entry *made) {
    size_t count = 0, end = 0;
    made->align = 1;
    for (const char *name = made->name + 1; *name != ')'; name += name_length(name)) {
        const entry *field = intern(name);
        assert(count < MOST_FIELDS);
        end = vonk_round_up(end, field->align);
        made->fields[count++] = (vonk_field){&field->type, end};
        end += field->type.size;
        made->align = vonk_max(made->align, field->align);
    }
    made->type = (vonk_type){VONK_KIND_RECORD, made->name, vonk_round_up(end, made->align), count, made->fields, NULL};
}

static void lay_out_container(entry *made) {
    const entry *item = intern(made->name + 1);
    made->fields[0].type = &item->type;
    made->align = item->align;
    made->type = (vonk_type){VONK_KIND_ARRAY, made->name, 0, 1, made->fields, NULL};
    if (made->name[0] == '[') {
        made->type.kind = VONK_KIND_LIST;
        made->type.size = sizeof(vonk_str);
        made->align = _Alignof(vonk_str);
    } else if (made->name[0] == '?') {
        made->type.kind = VONK_KIND_OPTION;
        made->type.size = item->align + item->type.size;
        made->fields[0].offset = item->align;
    } else {
        made->type.count = (size_t)(made->name[0] - '0');
        made->type.size = made->type.count * item->type.size;
    }
}

/* The type whose name starts at `name`. */
static const entry *intern(const char *name) {
    size_t len = name_length(name), hash = 0;
    for (size_t i = 0; i < len; i++) hash = hash * 31 + (size_t)name[i];
    for (entry *known = buckets[hash % BUCKETS]; known; known = known->next)
        if (strncmp(known->name, name, len) == 0) return known;

    entry *made = calloc(1, sizeof *made + len + 1);
    assert(made);
    memcpy(made->name, name, len);
    const char *letter = strchr(letters, name[0]);
    if (letter) {
        made->type = (vonk_type){(vonk_kind)(letter - letters), made->name, sizes[letter - letters], 0, NULL, NULL};
        made->align = vonk_min(made->type.size, 8);
    } else if (name[0] == '(') {
        lay_out_record(made);
    } else {
        lay_out_container(made);
    }
    made->next = buckets[hash % BUCKETS];
    return buckets[hash % BUCKETS] = made;
}

const vonk_type *type_named(vonk_str name) {
    pthread_mutex_lock(&lock);
    const entry *found = intern(name.at);
    pthread_mutex_unlock(&lock);
    return &found->type;
}

const vonk_type *type_of(const char *format, ...) {
    char name[NAME_BYTES];
    va_list arguments;
    va_start(arguments, format);
    int len = vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    assert(len < NAME_BYTES);
    return type_named(vonk_cstr(name));
}

const vonk_type *random_type(uint64_t *random, int depth) {
    uint64_t draw = vonk_random(random), pick = draw >> 8;
    if (depth == 0 || draw % 5 < 3) {
        static const char favoured[] = "lllssssdLibhBHIft"; /* the engine has its own paths for the first few */
        return type_of("%c", favoured[pick % strlen(favoured)]);
    }
    const vonk_type *a = random_type(random, depth - 1), *b = random_type(random, depth - 1);
    switch (pick % 7) {
    case 0: return type_of("[%s]", a->name);
    case 1: return type_of("?%s", a->name);
    case 2: return type_of("%d%s", 1 + (int)(pick / 7 % 4), a->name);
    case 3: return type_of("(%s)", a->name);
    case 4: return type_of("(%s%s%s)", a->name, b->name, random_type(random, 0)->name);
    default: return pair_type(a, b);
    }
}
