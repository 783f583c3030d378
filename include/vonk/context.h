/* The context, and the life of RDD handles. Part of <vonk.h>. */
#ifndef VONK_CONTEXT_H
#define VONK_CONTEXT_H

#include <vonk/errors.h>
#include <vonk/records.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct vonk_ctx vonk_ctx;
typedef struct vonk_rdd vonk_rdd;

/* docs/settings.md lists the keys. The master is the setting spark.master. */
typedef struct {
    const char *key, *value;
} vonk_setting;

/* Starts the context of a program; call it first in main. It removes `--master M` and `--conf KEY=VALUE` from the
 * arguments (up to a `--`, which it removes too), and these override what `vonk submit` passed. Unless the program has
 * its own handlers, SIGINT and SIGTERM then cancel all jobs, remove unfinished output and end the process.
 *
 * Under local-cluster the program is started again for each executor, and in those processes it does not return.
 *
 * It never returns NULL. With a bad setting it returns a failed context, whose actions return the error. */
VONK_API vonk_ctx *vonk_start(int *argc, char **argv);
/* The same for embedding: it reads no arguments, leaves signals alone, and runs tasks on threads only. Threads do not
 * survive fork, so a child must leave alone a context whose parent has run an action. */
VONK_API vonk_ctx *vonk_open(const vonk_setting *settings, size_t count);
/* The error of a failed context, or VONK_OK. */
VONK_API vonk_status vonk_check_context(vonk_ctx *ctx, vonk_error *err);
/* Cancels what still runs, waits for running functions to return, and frees the context with all its RDDs, jobs, rows,
 * broadcasts and accumulators. No other thread may be inside a call on any of them. */
VONK_API void vonk_stop(vonk_ctx *ctx);
/* Prints `usage: TEXT` and the options of vonk_start to stderr, stops the context and returns 2. */
VONK_API int vonk_usage(vonk_ctx *ctx, const char *text);

/* The value that was given, else the default, else NULL. Valid until vonk_stop. */
VONK_API const char *vonk_get_setting(vonk_ctx *ctx, const char *key);
/* spark.default.parallelism if it is set, else the master's number of cores. */
VONK_API int64_t vonk_default_parallelism(vonk_ctx *ctx);

/* The error of a failed RDD, or VONK_OK, without running anything. */
VONK_API vonk_status vonk_check(vonk_rdd *rdd, vonk_error *err);
/* 0 for a failed RDD. */
VONK_API int64_t vonk_partition_count(vonk_rdd *rdd);
/* The schema of its records, valid until vonk_stop. NULL for a failed RDD. */
VONK_API const vonk_type *vonk_record_type(vonk_rdd *rdd);

/* Spark's toDebugString: the lineage, an RDD a line. `+-` and a deeper indent mark each shuffle, where a new stage
 * begins, and (N) is a count of partitions. The caller frees the text; it is NULL on failure. */
VONK_API char *vonk_debug_string(vonk_rdd *rdd, vonk_error *err);
/* The same in Graphviz's language, with a box around each stage, up to 150 dependencies. */
VONK_API char *vonk_debug_graph(vonk_rdd *rdd, vonk_error *err);

/* A handle lives until vonk_stop, or until it is released. RDDs built on it and running jobs keep what they need;
 * shuffle output and cached partitions that nothing needs any more are freed. Accepts NULL. */
VONK_API void vonk_release(vonk_rdd *rdd);

typedef struct {
    vonk_ctx *ctx;
    uint64_t serial;
} vonk_marker;

/* vonk_release_since releases every handle that this thread has made since the mark, except `keep`, which may be NULL.
 * A marker can be used again and again, as in each round of a loop. */
VONK_API vonk_marker vonk_mark(vonk_ctx *ctx);
VONK_API void vonk_release_since(vonk_marker mark, vonk_rdd *keep);

#ifdef __cplusplus
}
#endif

#endif
