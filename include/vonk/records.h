/* Record types: each macro defines a plain struct and its schema at once. Part of <vonk.h>. */
#ifndef VONK_RECORDS_H
#define VONK_RECORDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Names that end in an underscore serve the macros and are not for programs. */
#define VONK_API __attribute__((visibility("default")))
#define VONK_UNUSED_ __attribute__((unused))
#define VONK_INLINE_ static inline VONK_UNUSED_
#ifdef __cplusplus
#define VONK_ASSERT_(test, why) static_assert(test, why)
#else
#define VONK_ASSERT_(test, why) _Static_assert(test, why)
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Any bytes, with no terminator. A view: it owns nothing. */
typedef struct {
    const char *at;
    size_t len;
} vonk_str;

/* Saved files hold these numbers: add at the end only. */
typedef enum {
    VONK_KIND_I8,
    VONK_KIND_I16,
    VONK_KIND_I32,
    VONK_KIND_I64,
    VONK_KIND_U8,
    VONK_KIND_U16,
    VONK_KIND_U32,
    VONK_KIND_U64,
    VONK_KIND_F32,
    VONK_KIND_F64,
    VONK_KIND_BOOL,
    VONK_KIND_STR,
    VONK_KIND_RECORD,
    VONK_KIND_ARRAY,
    VONK_KIND_LIST,
    VONK_KIND_OPTION,
} vonk_kind;

typedef struct vonk_type vonk_type;

typedef struct {
    const vonk_type *type;
    size_t offset;
} vonk_field;

/* For language bindings whose keys are not decided by their bytes; see <vonk/binding.h>. */
typedef struct vonk_key_rules vonk_key_rules;

/* A schema. Two types match when their kinds, sizes and offsets do; names are only for messages. */
struct vonk_type {
    vonk_kind kind;
    const char *name; /* NULL for a type that the engine laid out */
    size_t size;
    size_t count;             /* of a record's fields or an array's items */
    const vonk_field *fields; /* a record's fields; for an array, list or option, one entry for the item */
    const vonk_key_rules *rules;
};

/* A pointer to one value, and to an array of values, tagged with the schema. */
typedef struct {
    const vonk_type *type;
    void *at;
} vonk_ref;
typedef struct {
    const vonk_type *type;
    const void *at;
    size_t len;
} vonk_span;

/* A stream of records, read with vonk_next_T. One reader at a time, on any thread. */
typedef struct vonk_rows vonk_rows;

typedef struct {
    const char *at;
    size_t left, step;
    const vonk_type *checked;
} vonk_rows_head_;
VONK_API bool vonk_rows_refill_(vonk_rows *rows, const vonk_type *type);

/* Where a function emits. It lives in the batch loop's registers, so `grow` returns the new room by value. */
typedef struct {
    char *at, *end;
} vonk_room_;
typedef struct {
    vonk_room_ room;
    struct vonk_emitter *emitter;
    bool copies;
} vonk_sink_;
VONK_API vonk_room_ vonk_emitter_grow_(struct vonk_emitter *emitter);
VONK_API void vonk_emitter_own_(struct vonk_emitter *emitter, void *record);

#ifdef __cplusplus
}
#endif

/* The schema of T, as a `const vonk_type *`. */
#define VONK_TYPE(T) (&vonk_type_##T)

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are type names */

/* Gives T its schema vonk_type_T, vonk_out_T, vonk_emit_T, vonk_next_T, vonk_ref_T and vonk_span_T. */
#define VONK_DEFINE_TYPE_(T, N, label, kind, count, fields)                                                       \
    static const vonk_type vonk_type_##N VONK_UNUSED_ = {kind, label, sizeof(T), count, fields, NULL};            \
    typedef struct {                                                                                              \
        vonk_sink_ *sink;                                                                                         \
    } vonk_out_##N;                                                                                               \
    VONK_INLINE_ void vonk_emit_##N(vonk_out_##N out, T record) {                                                 \
        vonk_sink_ *sink = out.sink;                                                                              \
        if (__builtin_expect(sink->room.at == sink->room.end, 0)) sink->room = vonk_emitter_grow_(sink->emitter); \
        *(T *)(void *)sink->room.at = record;                                                                     \
        if (sink->copies) vonk_emitter_own_(sink->emitter, sink->room.at);                                        \
        sink->room.at += sizeof(T);                                                                               \
    }                                                                                                             \
    VONK_INLINE_ const T *vonk_next_##N(vonk_rows *rows) {                                                        \
        vonk_rows_head_ *head = (vonk_rows_head_ *)(void *)rows;                                                  \
        if (!head || !head->left || head->checked != &vonk_type_##N)                                              \
            if (!vonk_rows_refill_(rows, &vonk_type_##N) || !head) return NULL;                                   \
        const T *record = (const T *)(const void *)head->at;                                                      \
        if (--head->left) head->at += head->step;                                                                 \
        return record;                                                                                            \
    }                                                                                                             \
    VONK_INLINE_ vonk_ref vonk_ref_##N(T *value) {                                                                \
        vonk_ref ref = {&vonk_type_##N, value};                                                                   \
        return ref;                                                                                               \
    }                                                                                                             \
    VONK_INLINE_ vonk_span vonk_span_##N(const T *array, size_t len) {                                            \
        vonk_span span = {&vonk_type_##N, array, len};                                                            \
        return span;                                                                                              \
    }                                                                                                             \
    VONK_ASSERT_(sizeof(T) <= VONK_MAX_TYPE_BYTES, "a record's fixed part is limited to 16 MiB")

#define VONK_MAX_TYPE_BYTES ((size_t)16 << 20)

#define VONK_BUILT_IN_(T, kind) VONK_DEFINE_TYPE_(T, T, #T, kind, 0, NULL)
VONK_BUILT_IN_(int8_t, VONK_KIND_I8);
VONK_BUILT_IN_(int16_t, VONK_KIND_I16);
VONK_BUILT_IN_(int32_t, VONK_KIND_I32);
VONK_BUILT_IN_(int64_t, VONK_KIND_I64);
VONK_BUILT_IN_(uint8_t, VONK_KIND_U8);
VONK_BUILT_IN_(uint16_t, VONK_KIND_U16);
VONK_BUILT_IN_(uint32_t, VONK_KIND_U32);
VONK_BUILT_IN_(uint64_t, VONK_KIND_U64);
VONK_BUILT_IN_(float, VONK_KIND_F32);
VONK_BUILT_IN_(double, VONK_KIND_F64);
VONK_BUILT_IN_(vonk_str, VONK_KIND_STR);
VONK_DEFINE_TYPE_(bool, _Bool, "bool", VONK_KIND_BOOL, 0, NULL);
/* Before C23 `bool` is a macro, so a name pasted from it may end in either spelling. */
#define vonk_type_bool vonk_type__Bool
#define vonk_out_bool vonk_out__Bool
#define vonk_emit_bool vonk_emit__Bool
#define vonk_next_bool vonk_next__Bool
#define vonk_ref_bool vonk_ref__Bool
#define vonk_span_bool vonk_span__Bool

/* VONK_RECORD(R, (T, name), ...) defines `typedef struct { T name; ... } R`, of 1 to 16 fields.
 * The first field is the key. A pair is a record of two fields. */
#define VONK_RECORD(R, ...)                                                                \
    typedef struct {                                                                       \
        VONK_EACH_(VONK_MEMBER_, R, __VA_ARGS__)                                           \
    } R;                                                                                   \
    static const vonk_field vonk_fields_##R[] = {VONK_EACH_(VONK_FIELD_, R, __VA_ARGS__)}; \
    VONK_DEFINE_TYPE_(R, R, #R, VONK_KIND_RECORD, VONK_COUNT_(__VA_ARGS__), vonk_fields_##R)

/* `typedef struct { T at[n]; } A` */
#define VONK_ARRAY(A, T, n)                                          \
    typedef struct {                                                 \
        T at[n];                                                     \
    } A;                                                             \
    static const vonk_field vonk_fields_##A[] = {{VONK_TYPE(T), 0}}; \
    VONK_DEFINE_TYPE_(A, A, #A, VONK_KIND_ARRAY, n, vonk_fields_##A)

/* `typedef struct { const T *at; size_t len; } L`, a view like vonk_str. */
#define VONK_LIST(L, T)                                              \
    typedef struct {                                                 \
        const T *at;                                                 \
        size_t len;                                                  \
    } L;                                                             \
    static const vonk_field vonk_fields_##L[] = {{VONK_TYPE(T), 0}}; \
    VONK_DEFINE_TYPE_(L, L, #L, VONK_KIND_LIST, 1, vonk_fields_##L)

/* `typedef struct { bool has; T value; } O`. The engine never reads `value` unless `has` is set. */
#define VONK_OPTION(O, T)                                                             \
    typedef struct {                                                                  \
        bool has;                                                                     \
        T value;                                                                      \
    } O;                                                                              \
    static const vonk_field vonk_fields_##O[] = {{VONK_TYPE(T), offsetof(O, value)}}; \
    VONK_DEFINE_TYPE_(O, O, #O, VONK_KIND_OPTION, 1, vonk_fields_##O)

#define VONK_MEMBER_(R, T, name) T name;
#define VONK_FIELD_(R, T, name) {VONK_TYPE(T), offsetof(R, name)},
/* NOLINTEND(bugprone-macro-parentheses) */

/* VONK_EACH_(M, R, (a, b), (c, d)) is M(R, a, b) M(R, c, d). */
#define VONK_COUNT_(...) VONK_17TH_(__VA_ARGS__, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define VONK_17TH_(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, ...) q
#define VONK_GLUE_(a, b) VONK_GLUE_NOW_(a, b)
#define VONK_GLUE_NOW_(a, b) a##b
#define VONK_UNWRAP_(...) __VA_ARGS__
#define VONK_APPLY_(M, ...) M(__VA_ARGS__)
#define VONK_EACH_(M, R, ...) VONK_GLUE_(VONK_EACH_, VONK_COUNT_(__VA_ARGS__))(M, R, __VA_ARGS__)
#define VONK_EACH_1(M, R, x) VONK_APPLY_(M, R, VONK_UNWRAP_ x)
#define VONK_EACH_2(M, R, x, ...) VONK_EACH_1(M, R, x) VONK_EACH_1(M, R, __VA_ARGS__)
#define VONK_EACH_3(M, R, x, ...) VONK_EACH_1(M, R, x) VONK_EACH_2(M, R, __VA_ARGS__)
#define VONK_EACH_4(M, R, x, ...) VONK_EACH_1(M, R, x) VONK_EACH_3(M, R, __VA_ARGS__)
#define VONK_EACH_5(M, R, x, ...) VONK_EACH_1(M, R, x) VONK_EACH_4(M, R, __VA_ARGS__)
#define VONK_EACH_6(M, R, x, ...) VONK_EACH_1(M, R, x) VONK_EACH_5(M, R, __VA_ARGS__)
#define VONK_EACH_7(M, R, x, ...) VONK_EACH_1(M, R, x) VONK_EACH_6(M, R, __VA_ARGS__)
#define VONK_EACH_8(M, R, x, ...) VONK_EACH_1(M, R, x) VONK_EACH_7(M, R, __VA_ARGS__)
#define VONK_EACH_9(M, R, x, ...) VONK_EACH_1(M, R, x) VONK_EACH_8(M, R, __VA_ARGS__)
#define VONK_EACH_10(M, R, x, ...) VONK_EACH_1(M, R, x) VONK_EACH_9(M, R, __VA_ARGS__)
#define VONK_EACH_11(M, R, x, ...) VONK_EACH_1(M, R, x) VONK_EACH_10(M, R, __VA_ARGS__)
#define VONK_EACH_12(M, R, x, ...) VONK_EACH_1(M, R, x) VONK_EACH_11(M, R, __VA_ARGS__)
#define VONK_EACH_13(M, R, x, ...) VONK_EACH_1(M, R, x) VONK_EACH_12(M, R, __VA_ARGS__)
#define VONK_EACH_14(M, R, x, ...) VONK_EACH_1(M, R, x) VONK_EACH_13(M, R, __VA_ARGS__)
#define VONK_EACH_15(M, R, x, ...) VONK_EACH_1(M, R, x) VONK_EACH_14(M, R, __VA_ARGS__)
#define VONK_EACH_16(M, R, x, ...) VONK_EACH_1(M, R, x) VONK_EACH_15(M, R, __VA_ARGS__)

#endif
