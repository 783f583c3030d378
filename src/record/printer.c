#include "record/printer.h"

#include "base/memory.h"
#include "record/move.h"
#include "record/text.h"

/* A field that is no record. That of an array, list or option is followed by the `body` steps of its item. */
typedef struct vonk_print_step {
    vonk_kind kind;
    uint32_t after_len;
    size_t offset, body;
    const vonk_schema *schema;
    char after[VONK_MAX_SEPARATOR_BYTES];
} step;

_Static_assert(VONK_NUMBER_ROOM + VONK_MAX_SEPARATOR_BYTES <= VONK_PADDING, "a step may start just short of `full`");

static bool compile(vonk_printer *printer, const vonk_schema *schema, size_t offset, vonk_str after) {
    const vonk_type *type = &schema->type;
    if (type->kind == VONK_KIND_RECORD) {
        for (size_t i = 0; i < type->count; i++)
            if (!compile(printer, vonk_schema_field(schema, i), offset + vonk_schema_offset(schema, i),
                         i + 1 < type->count ? printer->separator : after))
                return false;
        return true;
    }
    step made = {.kind = type->kind, .after_len = (uint32_t)after.len, .offset = offset, .schema = schema};
    memcpy(made.after, after.at, after.len);
    size_t index = printer->steps.len;
    if (!vonk_vec_push(&printer->steps, made)) return false;
    if (type->kind > VONK_KIND_RECORD && !compile(printer, vonk_schema_field(schema, 0), 0, vonk_cstr("")))
        return false;
    printer->steps.at[index].body = printer->steps.len - index - 1;
    return true;
}

vonk_status vonk_printer_init(vonk_printer *printer, const vonk_schema *schema, vonk_str separator, vonk_error *err) {
    *printer = (vonk_printer){.separator = separator};
    return compile(printer, schema, 0, vonk_cstr("\n")) ? VONK_OK : vonk_error_nomem(err);
}

void vonk_printer_omit_line_ends(vonk_printer *printer) { printer->steps.at[0].after_len = 0; }

void vonk_printer_free(vonk_printer *printer) { vonk_vec_free(&printer->steps); }

static char *drain(vonk_print_sink *sink, char *out) {
    sink->at = out;
    while (sink->at >= sink->full) sink->drain(sink);
    return sink->at;
}

static char *print_long_string(vonk_print_sink *sink, char *out, vonk_str text) {
    while (text.len) {
        size_t part = vonk_min(text.len, (size_t)(sink->full - out));
        out = drain(sink, mempcpy(out, text.at, part));
        vonk_consume_(&text, part);
    }
    return out;
}

VONK_ALWAYS_INLINE char *print_string(vonk_print_sink *sink, char *out, vonk_str text) {
    if (VONK_UNLIKELY(text.len >= (size_t)(sink->full - out))) return print_long_string(sink, out, text);
    return vonk_append(out, text);
}

VONK_ALWAYS_INLINE char *print_after(vonk_print_sink *sink, char *out, const step *s) {
    memcpy(out, s->after, sizeof s->after);
    out += s->after_len;
    return VONK_LIKELY(out < sink->full) ? out : drain(sink, out);
}

static char *print_other(vonk_print_sink *sink, char *out, const step *s, const char *value);

VONK_ALWAYS_INLINE char *print_steps(vonk_print_sink *sink, char *out, const step *s, size_t count,
                                     const char *record) {
    for (const step *end = s + count; s < end; s++) {
        const char *value = record + s->offset;
        if (s->kind == VONK_KIND_I64) {
            out = print_after(sink, vonk_format_i64(out, *(const int64_t *)value), s);
        } else if (s->kind == VONK_KIND_STR) {
            out = print_after(sink, print_string(sink, out, *(const vonk_str *)value), s);
        } else {
            out = print_after(sink, print_other(sink, out, s, value), s);
            s += s->body;
        }
    }
    return out;
}

static char *print_items(vonk_print_sink *sink, char *out, const step *s, vonk_list items) {
    static const step comma = {.after = ",", .after_len = 1};
    size_t item_bytes = vonk_schema_field(s->schema, 0)->type.size;
    for (size_t i = 0; i < items.len; i++) {
        if (i) out = print_after(sink, out, &comma);
        out = print_steps(sink, out, s + 1, s->body, items.at + i * item_bytes);
    }
    return out;
}

/* Only the separators, so that later fields keep their columns. */
static char *print_absent(vonk_print_sink *sink, char *out, const step *option) {
    for (const step *s = option + 1; s <= option + option->body; s += 1 + s->body)
        out = print_after(sink, s->kind == VONK_KIND_OPTION ? print_absent(sink, out, s) : out, s);
    return out;
}

static char *print_other(vonk_print_sink *sink, char *out, const step *s, const char *value) {
    switch (s->kind) {
    case VONK_KIND_I8: return vonk_format_i64(out, *(const int8_t *)value);
    case VONK_KIND_I16: return vonk_format_i64(out, *(const int16_t *)value);
    case VONK_KIND_I32: return vonk_format_i64(out, *(const int32_t *)value);
    case VONK_KIND_U8: return vonk_format_u64(out, *(const uint8_t *)value);
    case VONK_KIND_U16: return vonk_format_u64(out, *(const uint16_t *)value);
    case VONK_KIND_U32: return vonk_format_u64(out, *(const uint32_t *)value);
    case VONK_KIND_U64: return vonk_format_u64(out, *(const uint64_t *)value);
    case VONK_KIND_F32: return vonk_format_f32(out, *(const float *)value);
    case VONK_KIND_F64: return vonk_format_f64(out, *(const double *)value);
    case VONK_KIND_BOOL: return stpcpy(out, *value ? "true" : "false");
    case VONK_KIND_ARRAY: return print_items(sink, out, s, (vonk_list){value, s->schema->type.count});
    case VONK_KIND_LIST: return print_items(sink, out, s, *(const vonk_list *)value);
    case VONK_KIND_OPTION:
        if (!*value) return print_absent(sink, out, s);
        return print_items(sink, out, s, (vonk_list){value + vonk_schema_offset(s->schema, 0), 1});
    default: return out; /* records are flattened, and print_steps does the rest */
    }
}

/* Rows of nothing but integers need no steps. This prints as many as surely fit, and leaves the rest in `rows`. */
__attribute__((noinline)) static void print_integers(const vonk_printer *printer, size_t count, vonk_batch *rows,
                                                     vonk_print_sink *sink) {
    const size_t most_bytes = count * sizeof "-9223372036854775808", step_bytes = rows->step;
    const char separator = printer->separator.at[0];
    char *out = sink->at;
    const char *row = rows->at;
    size_t fitting = vonk_min(rows->count, (size_t)(sink->full - out - 1) / most_bytes);
    for (size_t i = 0; i < fitting; i++, row += step_bytes) {
        for (size_t k = 0; k < count; k++) {
            out = vonk_format_i64(out, ((const int64_t *)row)[k]);
            *out++ = separator;
        }
        out[-1] = '\n';
    }
    sink->at = out;
    rows->at = row;
    rows->count -= fitting;
}

static size_t count_integers(const vonk_printer *printer) {
    for (size_t i = 0; i < printer->steps.len; i++)
        if (printer->steps.at[i].kind != VONK_KIND_I64 || printer->steps.at[i].offset != i * sizeof(int64_t)) return 0;
    return printer->separator.len == 1 ? printer->steps.len : 0;
}

void vonk_print(const vonk_printer *printer, const vonk_batch *batch, vonk_print_sink *sink) {
    const step *steps = printer->steps.at;
    const size_t step_count = printer->steps.len, integers = count_integers(printer);
    vonk_batch rows = *batch;
    if (integers) print_integers(printer, integers, &rows, sink);
    char *out = sink->at;
    for (size_t i = 0; i < rows.count; i++) out = print_steps(sink, out, steps, step_count, vonk_batch_row(&rows, i));
    sink->at = out;
}
