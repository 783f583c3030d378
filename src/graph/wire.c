/* A parcel's bookkeeping. */
#include "base/util.h"
#include "graph/wire_parts.h"
#include "io/output.h"

enum { MENTION_NULL, MENTION_NEW, MENTION_FIRST_KNOWN };

bool vonk_parcel_failed(const vonk_parcel *parcel) { return vonk_wire_failed(&parcel->wire); }

void vonk_parcel_fail(vonk_parcel *parcel, const vonk_error *cause) {
    if (vonk_parcel_failed(parcel)) return;
    parcel->error = *cause;
    *(vonk_parcel_reads(parcel) ? &parcel->wire.in->failed : &parcel->wire.out->failed) = true;
}

bool vonk_parcel_check(vonk_parcel *parcel, bool good) {
    if (!good && vonk_parcel_reads(parcel)) parcel->wire.in->failed = true;
    return good;
}

bool vonk_parcel_allocated(vonk_parcel *parcel, bool good) {
    static const vonk_error no_memory = {VONK_ENOMEM, "out of memory"};
    if (!good) vonk_parcel_fail(parcel, &no_memory);
    return good;
}

void *vonk_parcel_room(vonk_parcel *parcel, const void *items, size_t count, size_t item_bytes) {
    if (!vonk_parcel_reads(parcel)) return (void *)items;
    if (vonk_parcel_failed(parcel)) return NULL;
    vonk_error cause;
    void *room = vonk_arena_alloc(&parcel->arena, count * item_bytes, 16, &cause);
    if (!room) vonk_parcel_fail(parcel, &cause);
    return room ? memset(room, 0, count * item_bytes) : NULL;
}

bool vonk_pass_mention(vonk_parcel *parcel, vonk_part_kind kind, const void **part, size_t *place) {
    __typeof__(parcel->parts[0]) *parts = &parcel->parts[kind];
    bool reads = vonk_parcel_reads(parcel);
    uint64_t mention = MENTION_NULL;
    if (!reads && *part) mention = MENTION_NEW + (uintptr_t)vonk_idmap_get(&parcel->numbers[kind], (uintptr_t)*part);
    mention = vonk_pass_number(&parcel->wire, mention, parts->len + MENTION_NEW);
    if (reads) {
        *part = mention >= MENTION_FIRST_KNOWN ? parts->at[mention - MENTION_FIRST_KNOWN] : NULL;
        vonk_parcel_check(parcel, *part || mention < MENTION_FIRST_KNOWN); /* nothing contains itself */
    }
    *place = parts->len;
    return mention == MENTION_NEW && !vonk_parcel_failed(parcel) &&
           vonk_parcel_allocated(
               parcel, vonk_vec_push(parts, (void *)*part) &&
                           (reads || vonk_idmap_put(&parcel->numbers[kind], (uintptr_t)*part, (void *)parts->len)));
}

void vonk_pass_name(vonk_parcel *parcel, const char **text) {
    vonk_pass_text(&parcel->wire, text);
    if (!vonk_parcel_reads(parcel) || !*text) return;
    size_t bytes = strlen(*text) + 1;
    char *copy = vonk_parcel_room(parcel, NULL, bytes, 1);
    *text = copy ? memcpy(copy, *text, bytes) : NULL;
}

void vonk_pass_encoded(vonk_parcel *parcel, vonk_encoded *bytes) {
    vonk_str passed = vonk_pass_str(&parcel->wire, (vonk_str){bytes->at, bytes->len});
    char *copy = vonk_parcel_reads(parcel) && passed.len ? vonk_parcel_room(parcel, NULL, passed.len, 1) : NULL;
    if (copy) *bytes = (vonk_encoded){memcpy(copy, passed.at, passed.len), passed.len, passed.len};
}

vonk_status vonk_parcel_finish(vonk_parcel *parcel, vonk_error *err) {
    for (size_t kind = 0; kind < VONK_PART_KINDS; kind++) vonk_idmap_free(&parcel->numbers[kind]);
    bool failed = vonk_parcel_failed(parcel), reads = vonk_parcel_reads(parcel);
    if (!reads)
        for (size_t kind = 0; kind < VONK_PART_KINDS; kind++) vonk_vec_free(&parcel->parts[kind]);
    parcel->wire = (vonk_wire){0};
    if (!failed) return VONK_OK;
    if (!parcel->error.status)
        return reads ? vonk_error_set(err, VONK_ECORRUPT, "its description is damaged") : vonk_error_nomem(err);
    *err = parcel->error;
    return err->status;
}

void vonk_parcel_free(vonk_parcel *parcel) {
    for (size_t i = 0; i < parcel->parts[VONK_PART_CAPTURE].len; i++)
        vonk_capture_release(parcel->parts[VONK_PART_CAPTURE].at[i]);
    for (size_t i = 0; i < parcel->parts[VONK_PART_NODE].len; i++) {
        vonk_node *node = parcel->parts[VONK_PART_NODE].at[i];
        if (!node) continue;
        vonk_input_free(node->input);
        vonk_input_free(node->checkpoint);
    }
    for (size_t kind = 0; kind < VONK_PART_KINDS; kind++) vonk_vec_free(&parcel->parts[kind]);
    vonk_output_free(parcel->output);
    vonk_idmap_free(&parcel->withheld);
    vonk_arena_free(&parcel->arena);
}
