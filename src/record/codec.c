#include "record/codec.h"

#include "record/move.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are encoded as they lie in memory");

enum { LONG_STRING = 255 };

/* Each walk is an inlined body for the top level, where the time goes, and a function for what is nested. */
static size_t items_bytes(const vonk_schema *item, const char *at, size_t count);
static char *encode_items(const vonk_schema *item, const char *at, size_t count, char *out);

VONK_ALWAYS_INLINE size_t record_bytes(const vonk_schema *schema, const char *record) {
    size_t bytes = schema->least_bytes;
    for (const vonk_step *step = schema->steps, *end = step + schema->step_count; step < end; step++) {
        const char *at = record + step->offset;
        const vonk_list *view = (const void *)at;
        if (step->kind == VONK_STEP_BYTES) continue;
        if (step->kind == VONK_STEP_STR)
            bytes += view->len + (view->len >= LONG_STRING ? 8 : 0);
        else if (step->kind == VONK_STEP_LIST)
            bytes += items_bytes(step->item, view->at, view->len);
        else if (step->kind == VONK_STEP_OPTION)
            bytes += items_bytes(step->item, at + step->size, *at != 0);
        else
            bytes += items_bytes(step->item, at, step->size) - step->size * step->item->least_bytes;
    }
    return bytes;
}

static size_t items_bytes(const vonk_schema *item, const char *at, size_t count) {
    if (item->dense) return count * item->type.size;
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) bytes += record_bytes(item, at + i * item->type.size);
    return bytes;
}

size_t vonk_encoded_bytes(const vonk_schema *schema, const void *record) { return record_bytes(schema, record); }

VONK_ALWAYS_INLINE char *encode_record(const vonk_schema *schema, const char *record, char *out) {
    for (const vonk_step *step = schema->steps, *end = step + schema->step_count; step < end; step++) {
        const char *at = record + step->offset;
        const vonk_list *view = (const void *)at;
        if (step->kind == VONK_STEP_BYTES) {
            vonk_copy(out, at, step->size);
            out += step->size;
        } else if (step->kind == VONK_STEP_STR) {
            vonk_list text = *view;
            *out++ = (char)vonk_min(text.len, LONG_STRING);
            if (VONK_UNLIKELY(text.len >= LONG_STRING)) {
                vonk_store_u64(out, text.len);
                out += 8;
            }
            out = vonk_append(out, (vonk_str){text.at, text.len});
        } else if (step->kind == VONK_STEP_LIST) {
            vonk_store_u64(out, view->len);
            out = encode_items(step->item, view->at, view->len, out + 8);
        } else if (step->kind == VONK_STEP_OPTION) {
            *out = (char)(*at != 0);
            out = encode_items(step->item, at + step->size, *at != 0, out + 1);
        } else {
            out = encode_items(step->item, at, step->size, out);
        }
    }
    return out;
}

static char *encode_items(const vonk_schema *item, const char *at, size_t count, char *out) {
    if (item->dense) return vonk_append(out, (vonk_str){at, count * item->type.size});
    for (size_t i = 0; i < count; i++) out = encode_record(item, at + i * item->type.size, out);
    return out;
}

void vonk_pack(const vonk_schema *schema, vonk_batch records, char *to, size_t to_step) {
    for (const vonk_step *step = schema->steps; step < schema->steps + schema->step_count; to += step++->size)
        vonk_gather(to, to_step, vonk_batch_field(&records, step->offset), NULL, step->size);
}

static vonk_status encode_fixed(const vonk_schema *schema, vonk_batch *batch, size_t enough_bytes, vonk_buffer *out,
                                vonk_memory *memory, vonk_error *err) {
    size_t size = schema->least_bytes, wanted = enough_bytes > out->len ? (enough_bytes - out->len - 1) / size + 1 : 1;
    vonk_status status = vonk_buffer_reserve(out, memory, out->len + vonk_min(wanted, batch->count) * size, err);
    if (status) return status;
    vonk_batch taken = vonk_batch_take(batch, wanted);
    vonk_pack(schema, taken, out->at + out->len, size);
    out->len += taken.count * size;
    return VONK_OK;
}

vonk_status vonk_encode(const vonk_schema *schema, vonk_batch *batch, size_t enough_bytes, vonk_buffer *out,
                        vonk_memory *memory, uint64_t *sizes, vonk_error *err) {
    if (schema->fixed) return encode_fixed(schema, batch, enough_bytes, out, memory, err);
    const vonk_schema plan = *schema; /* a local copy, which the stores below cannot alias */
    const vonk_batch rows = *batch;
    size_t count = 0, len = out->len;
    for (; count < rows.count && (!count || len < enough_bytes); count++) {
        size_t bytes = record_bytes(&plan, vonk_batch_row(&rows, count));
        if (sizes) sizes[count] = bytes;
        len += bytes;
    }
    vonk_status status = vonk_buffer_reserve(out, memory, len, err);
    if (status) return status;
    char *at = out->at + out->len;
    for (size_t i = 0; i < count; i++) at = encode_record(&plan, vonk_batch_row(&rows, i), at);
    out->len = len;
    vonk_batch_take(batch, count);
    return VONK_OK;
}

typedef struct {
    const char *end;
    vonk_arena *arena;
    vonk_error *err;
} decoder;

/* Decoding functions return the next byte to read, or NULL with the error set. */
static const char *decode_items(const decoder *from, const char *in, const vonk_schema *item, char *at, size_t count);

static const char *damaged(const decoder *from) {
    vonk_error_set(from->err, VONK_ECORRUPT, "a record is cut short or damaged");
    return NULL;
}

VONK_ALWAYS_INLINE const char *decode_list(const decoder *from, const char *in, const vonk_schema *item,
                                           vonk_list *list) {
    size_t least;
    if (from->end - in < 8) return damaged(from);
    size_t len = vonk_load_u64(in);
    in += 8;
    if (__builtin_mul_overflow(len, item->least_bytes, &least) || least > (size_t)(from->end - in))
        return damaged(from);
    if (item->dense && !((uintptr_t)in & (item->align - 1))) {
        *list = (vonk_list){in, len};
        return in + least;
    }
    char *items = vonk_arena_alloc(from->arena, len * item->type.size, item->align, from->err);
    *list = (vonk_list){items, len};
    return items ? decode_items(from, in, item, items, len) : NULL;
}

VONK_ALWAYS_INLINE const char *decode_str(const decoder *from, const char *in, vonk_str *text) {
    if (in == from->end) return damaged(from);
    size_t len = (uint8_t)*in++;
    if (VONK_UNLIKELY(len == LONG_STRING)) {
        if (from->end - in < 8) return damaged(from);
        len = vonk_load_u64(in);
        in += 8;
    }
    if (len > (size_t)(from->end - in)) return damaged(from);
    *text = (vonk_str){in, len};
    return in + len;
}

static const char *decode_option(const decoder *from, const char *in, const vonk_step *step, char *at) {
    if (in == from->end || (uint8_t)*in > 1) return damaged(from);
    memset(at, 0, step->size + step->item->type.size);
    *at = *in;
    return decode_items(from, in + 1, step->item, at + step->size, (uint8_t)*in);
}

VONK_ALWAYS_INLINE const char *decode_record(const decoder *from, const char *in, const vonk_schema *schema,
                                             char *record) {
    for (const vonk_step *step = schema->steps, *end = step + schema->step_count; in && step < end; step++) {
        char *at = record + step->offset;
        if (step->kind == VONK_STEP_BYTES) {
            if (step->size > (size_t)(from->end - in)) return damaged(from);
            vonk_copy(at, in, step->size);
            in += step->size;
        } else if (step->kind == VONK_STEP_STR) {
            in = decode_str(from, in, (void *)at);
        } else if (step->kind == VONK_STEP_LIST) {
            in = decode_list(from, in, step->item, (void *)at);
        } else if (step->kind == VONK_STEP_OPTION) {
            in = decode_option(from, in, step, at);
        } else {
            in = decode_items(from, in, step->item, at, step->size);
        }
    }
    return in;
}

static const char *decode_items(const decoder *from, const char *in, const vonk_schema *item, char *at, size_t count) {
    if (item->dense) {
        if (count * item->type.size > (size_t)(from->end - in)) return damaged(from);
        vonk_copy(at, in, count * item->type.size);
        return in + count * item->type.size;
    }
    for (size_t i = 0; in && i < count; i++) in = decode_record(from, in, item, at + i * item->type.size);
    return in;
}

static const char *decode_fixed(const vonk_schema *schema, const decoder *from, const char *in, char *records,
                                size_t *count) {
    size_t size = schema->least_bytes, len = (size_t)(from->end - in);
    *count = vonk_min(*count, (len - 1) / size + 1);
    if (*count * size > len) return damaged(from);
    vonk_batch packed = {in, size, *count};
    for (const vonk_step *step = schema->steps; step < schema->steps + schema->step_count; packed.at += step++->size)
        vonk_gather(records + step->offset, schema->type.size, packed, NULL, step->size);
    return in + *count * size;
}

static const char *decode_varying(const vonk_schema *schema, const decoder *source, const char *in, char *records,
                                  size_t *count) {
    const vonk_schema plan = *schema;
    const decoder from = *source;
    size_t done = 0;
    for (size_t most = *count; done < most && in && in < from.end; done++)
        in = decode_record(&from, in, &plan, records + done * plan.type.size);
    *count = done;
    return in;
}

vonk_status vonk_decode(const vonk_schema *schema, vonk_str *bytes, void *records, size_t *count, vonk_arena *arena,
                        vonk_error *err) {
    size_t done = *count;
    *count = 0;
    if (!bytes->len) return VONK_OK;
    const decoder from = {bytes->at + bytes->len, arena, err};
    const char *in = (schema->fixed ? decode_fixed : decode_varying)(schema, &from, bytes->at, records, &done);
    if (!in) return err->status;
    *bytes = (vonk_str){in, (size_t)(from.end - in)};
    *count = done;
    return VONK_OK;
}

static vonk_status own_strings(char *at, size_t step, size_t count, vonk_arena *arena, vonk_error *err) {
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) bytes += ((const vonk_str *)(at + i * step))->len;
    char *copy = vonk_arena_alloc(arena, bytes, 1, err);
    if (!copy) return err->status;
    for (size_t i = 0; i < count; i++) {
        vonk_str *text = (vonk_str *)(at + i * step), old = *text;
        text->at = copy;
        copy = vonk_append(copy, old);
    }
    return VONK_OK;
}

/* Of a list, option or array. */
static vonk_status own_items(const vonk_step *step, char *at, vonk_arena *arena, vonk_error *err) {
    size_t size = step->item->type.size;
    if (step->kind == VONK_STEP_OPTION) return vonk_own(step->item, at + step->size, size, *at != 0, arena, err);
    if (step->kind == VONK_STEP_ARRAY) return vonk_own(step->item, at, size, step->size, arena, err);
    vonk_list *list = (vonk_list *)at;
    char *copy = vonk_arena_alloc(arena, list->len * size, step->item->align, err);
    if (!copy) return err->status;
    vonk_append(copy, (vonk_str){list->at, list->len * size});
    list->at = copy;
    return step->item->has_views ? vonk_own(step->item, copy, size, list->len, arena, err) : VONK_OK;
}

vonk_status vonk_own(const vonk_schema *schema, char *records, size_t records_step, size_t count, vonk_arena *arena,
                     vonk_error *err) {
    vonk_status status = VONK_OK;
    for (const vonk_step *step = schema->steps, *end = step + schema->step_count; step < end && !status; step++) {
        if (step->kind == VONK_STEP_STR && count)
            status = own_strings(records + step->offset, records_step, count, arena, err);
        for (size_t i = 0; step->kind > VONK_STEP_STR && i < count && !status; i++)
            status = own_items(step, records + i * records_step + step->offset, arena, err);
    }
    return status;
}
