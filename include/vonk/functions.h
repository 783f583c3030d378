/* User functions: write an ordinary function, then name its kind with a macro. Part of <vonk.h>.
 *
 *   VONK_MAP(f, In, Out)                 Out  f(In)
 *   VONK_FILTER(f, T)                    bool f(T)
 *   VONK_FOREACH(f, T)                   void f(T)
 *   VONK_FLAT_MAP(f, In, Out)            void f(In, vonk_out_Out)
 *   VONK_FOLD(f, Acc, T)                 Acc  f(Acc, T)
 *   VONK_REDUCE(f, T)                    T    f(T, T)
 *   VONK_PARTITIONS(f, In, Out, State)   bool f(State *, vonk_rows *in, vonk_out_Out)
 *   VONK_FOREACH_PARTITION(f, T)         void f(vonk_rows *in)
 *
 * Each defines a batch loop with f inlined in it, and f_fn(), which is what operators take. Each has an _ENV twin
 * with one more argument, a record type Env of up to 256 bytes: f gets a last parameter `Env env`, and the operator
 * takes f_fn(env) and copies env deeply.
 *
 * A partition function emits about a batch, then returns true to be called again, or false when it is done. State is
 * any C type, zeroed at first.
 *
 * Strings and lists in a function's input, and vonk_alloc memory, are valid until the call returns; never write to
 * an input. What a per-record function returns or emits is borrowed: it may point into the input, the env, vonk_alloc
 * memory or a literal, but never into the stack. What a partition function emits is copied at once.
 *
 * Functions run on many threads at once, and may run in other processes, which do not see globals set after
 * vonk_start: pass values through the env. */
#ifndef VONK_FUNCTIONS_H
#define VONK_FUNCTIONS_H

#include <vonk/records.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Fails the running task, and returns: the batch's output is dropped. The first message stands. */
VONK_API void vonk_fail(const char *format, ...) __attribute__((format(printf, 1, 2), cold));
/* The same. If `where` points into a line of input, the message gains the file, the position and the line. */
VONK_API void vonk_fail_at(vonk_str where, const char *format, ...) __attribute__((format(printf, 2, 3), cold));
/* Memory for what the function returns or emits, aligned for any type; never free it. Outside a task it returns NULL;
 * when the system has no memory left it fails the task and returns NULL. */
VONK_API void *vonk_alloc(size_t bytes);
/* A copy in vonk_alloc memory, for a string that lies on the stack. */
VONK_API vonk_str vonk_str_copy(vonk_str text);
typedef enum { VONK_ASCENDING, VONK_DESCENDING } vonk_order;
/* A copy in vonk_alloc memory, sorted stably by key as vonk_sort_by_key would, and several times faster than qsort.
 * Strings and lists in it still point to the originals. NULL outside a task, or if the task has failed. */
VONK_API void *vonk_sorted(vonk_span values, vonk_order order);
/* The index of the partition that the running function is computing; -1 outside a task. */
VONK_API int64_t vonk_partition_index(void);
/* How often this task was tried before; -1 outside a task. */
VONK_API int vonk_attempt(void);
/* True once the task has been killed or has failed: a long call should poll it and return. */
VONK_API bool vonk_cancelled(void);
/* Calls fn(arg) when the task ends, however it ends, latest first. A partition function's State is still valid then. */
VONK_API void vonk_on_task_end(void (*fn)(void *), void *arg);

/* One call of a batch loop. */
typedef struct {
    const char *in;
    size_t in_step, count;
    char *out; /* map and filter: the results; fold: the accumulators */
    size_t out_step;
    const uint32_t *picks, *slots; /* fold: in[picks[i]] goes into out[slots[i]]; if NULL, all go into out[0] */
    vonk_sink_ *sink;              /* flat map and partitions */
    const char *full;              /* flat map: return once the sink has got this far, or has grown */
    const char **starts;           /* flat map, if not NULL: gets where each record's output starts */
    void *state;
    vonk_rows *rows;
    const void *env;
} vonk_call;

/* What a macro knows of its function. It is static, so its place in the binary names it in every process. */
typedef struct {
    size_t (*loop)(const vonk_call *call); /* returns records kept (filter) or read (flat map), or "call again" */
    const char *name, *file;
    int line;
    const vonk_type *in, *out, *env;
    size_t state_bytes;
} vonk_code;

#define VONK_MAX_ENV_BYTES 256

typedef struct {
    const vonk_code *code;
    uint64_t env[VONK_MAX_ENV_BYTES / 8];
} vonk_fn;

/* One type for each kind, so that the compiler refuses the wrong kind. */
/* clang-format off */
typedef struct { vonk_fn fn; } vonk_map_fn;
typedef struct { vonk_fn fn; } vonk_filter_fn;
typedef struct { vonk_fn fn; } vonk_foreach_fn;
typedef struct { vonk_fn fn; } vonk_flat_map_fn;
typedef struct { vonk_fn fn; } vonk_fold_fn;
typedef struct { vonk_fn fn; } vonk_partitions_fn;
typedef struct { vonk_fn fn; } vonk_foreach_partition_fn;
/* clang-format on */

#ifdef __cplusplus
}
#include <type_traits>
#define VONK_HAS_TYPE_(f, ...) (std::is_convertible<decltype(&f), __VA_ARGS__>::value)
#else
#define VONK_HAS_TYPE_(f, ...) _Generic(&(f), __VA_ARGS__ : 1, default : 0)
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are type names */

/* E is VONK_PLAIN_ or VONK_WITH_: the pieces in which a function without and with an env differ. */
#define VONK_PLAIN_TYPE(Env) NULL
#define VONK_PLAIN_PARAMETER(Env)
#define VONK_PLAIN_LOAD(Env) (void)0
#define VONK_PLAIN_ARGUMENT(Env)
#define VONK_PLAIN_TAKES(Env) void
#define VONK_PLAIN_STORE(Env) (void)0
#define VONK_WITH_TYPE(Env) VONK_TYPE(Env)
#define VONK_WITH_PARAMETER(Env) , Env
#define VONK_WITH_LOAD(Env) const Env env_ = *(const Env *)call_->env
#define VONK_WITH_ARGUMENT(Env) , env_
#define VONK_WITH_TAKES(Env) Env env_
#define VONK_WITH_STORE(Env)                                                                                   \
    VONK_ASSERT_(sizeof(Env) <= VONK_MAX_ENV_BYTES, "an env is limited to 256 bytes: put the rest in a list"); \
    __builtin_memcpy(made_.fn.env, &env_, sizeof(Env))

#define VONK_LOOP_(f) __attribute__((flatten)) static size_t f##_loop(const vonk_call *call_)
#define VONK_READ_(T, i) (*(const T *)(const void *)(c_.in + (i)*c_.in_step))
#define VONK_SLOT_(T, i) (*(T *)(void *)(c_.out + (i)*c_.out_step))

/* Defines f_fn(), and checks that f is what its macro line says. */
#define VONK_DESCRIBE_(f, Kind, in, out, state_bytes, E, Env, ...)                                            \
    static const vonk_code f##_code = {f##_loop, #f, __FILE__, __LINE__, in, out, E##TYPE(Env), state_bytes}; \
    VONK_INLINE_ Kind f##_fn(E##TAKES(Env)) {                                                                 \
        Kind made_ = {{&f##_code, {0}}};                                                                      \
        E##STORE(Env);                                                                                        \
        return made_;                                                                                         \
    }                                                                                                         \
    VONK_ASSERT_(VONK_HAS_TYPE_(f, __VA_ARGS__), #f " does not have the signature that this macro line gives it")

#define VONK_MAP_(f, In, Out, E, Env)                                                                          \
    VONK_LOOP_(f) {                                                                                            \
        const vonk_call c_ = *call_;                                                                           \
        E##LOAD(Env);                                                                                          \
        for (size_t i_ = 0; i_ < c_.count; i_++) VONK_SLOT_(Out, i_) = f(VONK_READ_(In, i_) E##ARGUMENT(Env)); \
        return c_.count;                                                                                       \
    }                                                                                                          \
    VONK_DESCRIBE_(f, vonk_map_fn, VONK_TYPE(In), VONK_TYPE(Out), 0, E, Env, Out (*)(In E##PARAMETER(Env)))

#define VONK_FILTER_(f, T, E, Env)                          \
    VONK_LOOP_(f) {                                         \
        const vonk_call c_ = *call_;                        \
        E##LOAD(Env);                                       \
        size_t kept_ = 0;                                   \
        for (size_t i_ = 0; i_ < c_.count; i_++) {          \
            VONK_SLOT_(T, kept_) = VONK_READ_(T, i_);       \
            kept_ += f(VONK_READ_(T, i_) E##ARGUMENT(Env)); \
        }                                                   \
        return kept_;                                       \
    }                                                       \
    VONK_DESCRIBE_(f, vonk_filter_fn, VONK_TYPE(T), NULL, 0, E, Env, bool (*)(T E##PARAMETER(Env)))

#define VONK_FOREACH_(f, T, E, Env)                                                     \
    VONK_LOOP_(f) {                                                                     \
        const vonk_call c_ = *call_;                                                    \
        E##LOAD(Env);                                                                   \
        for (size_t i_ = 0; i_ < c_.count; i_++) f(VONK_READ_(T, i_) E##ARGUMENT(Env)); \
        return c_.count;                                                                \
    }                                                                                   \
    VONK_DESCRIBE_(f, vonk_foreach_fn, VONK_TYPE(T), NULL, 0, E, Env, void (*)(T E##PARAMETER(Env)))

#define VONK_FLAT_MAP_(f, In, Out, E, Env)                                                 \
    VONK_LOOP_(f) {                                                                        \
        const vonk_call c_ = *call_;                                                       \
        E##LOAD(Env);                                                                      \
        vonk_sink_ sink_ = {c_.sink->room, c_.sink->emitter, false};                       \
        const char *end_ = sink_.room.end;                                                 \
        vonk_out_##Out out_ = {&sink_};                                                    \
        size_t i_ = 0;                                                                     \
        for (; i_ < c_.count && sink_.room.end == end_ && sink_.room.at < c_.full; i_++) { \
            if (c_.starts) c_.starts[i_] = sink_.room.at;                                  \
            f(VONK_READ_(In, i_), out_ E##ARGUMENT(Env));                                  \
        }                                                                                  \
        c_.sink->room = sink_.room;                                                        \
        return i_;                                                                         \
    }                                                                                      \
    VONK_DESCRIBE_(f, vonk_flat_map_fn, VONK_TYPE(In), VONK_TYPE(Out), 0, E, Env,          \
                   void (*)(In, vonk_out_##Out E##PARAMETER(Env)))

#define VONK_FOLD_(f, Acc, T, E, Env)                                                                    \
    VONK_LOOP_(f) {                                                                                      \
        const vonk_call c_ = *call_;                                                                     \
        E##LOAD(Env);                                                                                    \
        if (c_.slots) {                                                                                  \
            for (size_t i_ = 0; i_ < c_.count; i_++) {                                                   \
                Acc *acc_ = &VONK_SLOT_(Acc, c_.slots[i_]);                                              \
                *acc_ = f(*acc_, VONK_READ_(T, c_.picks[i_]) E##ARGUMENT(Env));                          \
            }                                                                                            \
        } else {                                                                                         \
            Acc acc_ = VONK_SLOT_(Acc, 0);                                                               \
            for (size_t i_ = 0; i_ < c_.count; i_++) acc_ = f(acc_, VONK_READ_(T, i_) E##ARGUMENT(Env)); \
            VONK_SLOT_(Acc, 0) = acc_;                                                                   \
        }                                                                                                \
        return c_.count;                                                                                 \
    }                                                                                                    \
    VONK_DESCRIBE_(f, vonk_fold_fn, VONK_TYPE(T), VONK_TYPE(Acc), 0, E, Env, Acc (*)(Acc, T E##PARAMETER(Env)))

#define VONK_PARTITIONS_(f, In, Out, State, E, Env)                                             \
    VONK_LOOP_(f) {                                                                             \
        E##LOAD(Env);                                                                           \
        vonk_out_##Out out_ = {call_->sink};                                                    \
        return f((State *)call_->state, call_->rows, out_ E##ARGUMENT(Env));                    \
    }                                                                                           \
    VONK_DESCRIBE_(f, vonk_partitions_fn, VONK_TYPE(In), VONK_TYPE(Out), sizeof(State), E, Env, \
                   bool (*)(State *, vonk_rows *, vonk_out_##Out E##PARAMETER(Env)))

#define VONK_FOREACH_PARTITION_(f, T, E, Env) \
    VONK_LOOP_(f) {                           \
        E##LOAD(Env);                         \
        f(call_->rows E##ARGUMENT(Env));      \
        return 0;                             \
    }                                         \
    VONK_DESCRIBE_(f, vonk_foreach_partition_fn, VONK_TYPE(T), NULL, 0, E, Env, void (*)(vonk_rows * E##PARAMETER(Env)))

#define VONK_MAP(f, In, Out) VONK_MAP_(f, In, Out, VONK_PLAIN_, _)
#define VONK_FILTER(f, T) VONK_FILTER_(f, T, VONK_PLAIN_, _)
#define VONK_FOREACH(f, T) VONK_FOREACH_(f, T, VONK_PLAIN_, _)
#define VONK_FLAT_MAP(f, In, Out) VONK_FLAT_MAP_(f, In, Out, VONK_PLAIN_, _)
#define VONK_FOLD(f, Acc, T) VONK_FOLD_(f, Acc, T, VONK_PLAIN_, _)
#define VONK_REDUCE(f, T) VONK_FOLD_(f, T, T, VONK_PLAIN_, _)
#define VONK_PARTITIONS(f, In, Out, State) VONK_PARTITIONS_(f, In, Out, State, VONK_PLAIN_, _)
#define VONK_FOREACH_PARTITION(f, T) VONK_FOREACH_PARTITION_(f, T, VONK_PLAIN_, _)

#define VONK_MAP_ENV(f, In, Out, Env) VONK_MAP_(f, In, Out, VONK_WITH_, Env)
#define VONK_FILTER_ENV(f, T, Env) VONK_FILTER_(f, T, VONK_WITH_, Env)
#define VONK_FOREACH_ENV(f, T, Env) VONK_FOREACH_(f, T, VONK_WITH_, Env)
#define VONK_FLAT_MAP_ENV(f, In, Out, Env) VONK_FLAT_MAP_(f, In, Out, VONK_WITH_, Env)
#define VONK_FOLD_ENV(f, Acc, T, Env) VONK_FOLD_(f, Acc, T, VONK_WITH_, Env)
#define VONK_REDUCE_ENV(f, T, Env) VONK_FOLD_(f, T, T, VONK_WITH_, Env)
#define VONK_PARTITIONS_ENV(f, In, Out, State, Env) VONK_PARTITIONS_(f, In, Out, State, VONK_WITH_, Env)
#define VONK_FOREACH_PARTITION_ENV(f, T, Env) VONK_FOREACH_PARTITION_(f, T, VONK_WITH_, Env)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
