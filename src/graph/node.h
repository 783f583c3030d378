/* The lineage graph. A node is what Spark calls an RDD; a vonk_rdd is a user's handle to one.
 * Nodes are counted references, immutable once built except for the fields marked atomic. */
#ifndef VONK_GRAPH_NODE_H
#define VONK_GRAPH_NODE_H

#include <stdatomic.h>
#include <vonk/functions.h>

#include "base/buffer.h"
#include "record/schema.h"

enum { VONK_MAX_PARTITIONS = 1 << 24 };

typedef struct vonk_node vonk_node;
typedef struct vonk_shuffle vonk_shuffle;

/* A user's function with its own deep copy of the env. `code` is NULL where there is none. */
typedef struct {
    const vonk_code *code;
    const void *env;
} vonk_function;

/* One value or a run of records, in the codec's encoding. */
typedef vonk_buffer vonk_encoded;

typedef enum {
    VONK_PLACE_NONE,
    VONK_PLACE_HASH,
    VONK_PLACE_CUSTOM, /* `function` maps a key to an int64_t, taken modulo the count */
    VONK_PLACE_RANGE,  /* by the keys that a BOUNDS node computes */
    VONK_PLACE_DEAL,   /* record by record in turn, for repartition; never a node's partitioner */
} vonk_placement;

typedef struct {
    vonk_placement placement;
    int32_t count;
    vonk_function function;
    int64_t bounds_id; /* RANGE: the id of that BOUNDS node */
} vonk_partitioning;

/* A combining shuffle or COMBINE node turns (K, V) into (K, Acc). Without `create`, Acc is V. Without `add` and
 * `merge`, records with equal keys are duplicates and the first stays. */
typedef struct {
    vonk_function create; /* map: V to Acc */
    vonk_function add;    /* fold: V into Acc */
    vonk_function merge;  /* fold: Acc into Acc */
    vonk_encoded zero;    /* if not empty, Acc starts from this and `add` takes the first value too */
} vonk_combiner;

struct vonk_shuffle {
    int64_t id;
    atomic_size_t refs;
    vonk_node *parent;         /* the map stage's node; for RANGE, a ROUTE node */
    const vonk_schema *schema; /* of the records written */
    const vonk_schema *key;    /* at offset 0 of them, and of the parent's; may be the whole record */
    vonk_partitioning partitioning;
    int32_t fan_out;  /* sub-partitions of each partition: vonk_fan_out() for a kernel's input, else 1 */
    bool combines;    /* on the map side, with `combiner` */
    bool descending;  /* RANGE */
    bool engine_pass; /* the engine added this pass over the parent, so accumulator updates in it do not count */
    vonk_combiner combiner;
};

typedef enum {
    VONK_DEP_ONE_TO_ONE,
    VONK_DEP_RANGE,     /* union: partition `offset + i` reads i */
    VONK_DEP_PRUNED,    /* partition i reads picks[i] */
    VONK_DEP_GROUPED,   /* coalesce: an even share of neighbouring partitions */
    VONK_DEP_CARTESIAN, /* partition i reads (i / divisor) % the parent's count */
    VONK_DEP_SHUFFLE,   /* partition i reads i, or 0 if the shuffle has just one, so that all can read a summary */
} vonk_dep_kind;

typedef struct {
    vonk_dep_kind kind;
    vonk_node *parent;     /* narrow; NULL for a shuffle */
    vonk_shuffle *shuffle; /* NULL if narrow */
    int32_t offset, divisor;
    int32_t *picks;
} vonk_dep;

/* What a node computes. "Input" is a dependency, narrow or shuffle. A kernel's narrow inputs are one-to-one and already
 * partitioned like the node; its shuffle inputs all have the same partitioning and fan-out. */
typedef enum {
    VONK_OP_INLINE, /* partition i is the encoded records inline_data[inline_ends[i - 1] .. inline_ends[i]) */
    VONK_OP_FILES,  /* reads `input` */

    VONK_OP_MAP, /* these six apply `function` to their one input */
    VONK_OP_MAP_VALUES,
    VONK_OP_FILTER,
    VONK_OP_FLAT_MAP,
    VONK_OP_FLAT_MAP_VALUES,
    VONK_OP_PARTITIONS,

    VONK_OP_FIELD,      /* field `number` of each record */
    VONK_OP_MATCH_KEY,  /* the records whose key equals `value` */
    VONK_OP_SAMPLE,     /* by `fraction`, `with_replacement` and `seed` */
    VONK_OP_TOP,        /* the `number` first whole records in order, or last if `descending`; sorted */
    VONK_OP_CONCAT,     /* all that each input gives, in turn: union, coalesce, pruning, and a plain exchange */
    VONK_OP_ZIP,        /* (A, B) from two inputs of equal lengths */
    VONK_OP_CARTESIAN,  /* (A, B) */
    VONK_OP_COUNT,      /* one int64_t: the length of the input's partition */
    VONK_OP_OFFSETS,    /* for each int64_t, the sum of those before it */
    VONK_OP_WITH_INDEX, /* (T, int64_t) from input 0; input 1 is the first index, an OFFSETS of its COUNT */

    VONK_OP_COMBINE,   /* by `key` and `combiner`; the input is (K, Acc) if it is a combining shuffle */
    VONK_OP_GROUP,     /* (K, list V) from one input of pairs */
    VONK_OP_COGROUP,   /* (K, (list V, list W, ...)) */
    VONK_OP_INTERSECT, /* each key that both inputs hold, once; `key` is the whole record */
    VONK_OP_SUBTRACT,  /* the records of input 0 whose `key` is not in input 1 */
    VONK_OP_JOIN,      /* (K, (V, W)); a side is an option if the other side `keeps` its unmatched records */
    VONK_OP_SORT,      /* stably by `key`, `descending` or not */

    /* A range shuffle of X: X -> KEY_SAMPLE => BOUNDS, and then (X, => BOUNDS) -> ROUTE => SORT, where both of the
     * shuffles around BOUNDS have one partition. All three have `key`, `descending`, and as `number` the range
     * shuffle's partitions times its fan-out. */
    VONK_OP_KEY_SAMPLE, /* (K, double): some keys, and how many records each stands for */
    VONK_OP_BOUNDS, /* fewer than `number` keys, in order; a key lies in sub-partition i if i bounds come before it */
    VONK_OP_ROUTE,  /* input 0, unchanged; the shuffle writer reads input 1 */

    VONK_OP_BOUND, /* a language binding's own operator, which `function` opens: see vonk_opening in exec/op.h */
} vonk_op_kind;

typedef enum { VONK_KEEP_NOTHING, VONK_KEEP_IN_MEMORY, VONK_KEEP_ON_DISK } vonk_keep;

/* Where the user's program made a node or called an action. The strings outlive the context. */
typedef struct {
    const char *name; /* Spark's word for it, such as "reduceByKey" */
    const char *file;
    int line;
} vonk_site;

struct vonk_node {
    int64_t id;
    atomic_size_t refs;
    vonk_site site;
    struct vonk_graph *graph;
    vonk_node *next_doomed; /* while it is being freed */
    /* For the event log, where a binding makes one node of many steps: nodes with the same `chain`, unless that is 0,
     * each run its first `steps`. */
    struct {
        int64_t chain, steps;
    } fused;

    /* What the scheduler reads. */
    int32_t partitions;
    vonk_dep *deps;
    size_t dep_count;
    char **hosts; /* NULL, or for each partition NULL or a comma-separated list of preferred hosts */
    bool barrier;
    _Atomic vonk_keep keep;

    vonk_partitioning partitioning;
    uint64_t bytes_hint; /* roughly the input behind it; only tunes fan-out */
    size_t depth;        /* the longest chain of narrow dependencies below it */
    /* If above 1: each key comes once, in the order of so many sub-partitions of `partitioning`. */
    int32_t ordered_fan_out;
    /* Set once, when a checkpoint is finished: from then on tasks read this and ignore `op` and `deps`. */
    struct vonk_input *_Atomic checkpoint;
    char *checkpoint_dir;                 /* removed with the node */
    bool wants_checkpoint, checkpointing; /* under the driver's lock */

    /* What a task reads; vonk_op_kind says which fields each operator uses. wire_stage.c sends each. */
    vonk_op_kind op;
    const vonk_schema *schema, *key;
    vonk_function function;
    vonk_combiner combiner;
    struct vonk_input *input;
    vonk_encoded inline_data, value;
    size_t *inline_ends;
    int64_t number;
    uint64_t seed;
    double fraction;
    bool descending, with_replacement, keeps[2];
};

typedef struct {
    int32_t first, count;
} vonk_partition_range;

/* The parent's partitions, or for a shuffle the reduce partition, that one partition of `node` reads through `dep`. */
static inline vonk_partition_range vonk_dep_partitions(const vonk_node *node, const vonk_dep *dep, int32_t partition) {
    switch (dep->kind) {
    case VONK_DEP_ONE_TO_ONE: break;
    case VONK_DEP_RANGE: {
        int32_t index = partition - dep->offset;
        return (vonk_partition_range){index, index >= 0 && index < dep->parent->partitions};
    }
    case VONK_DEP_PRUNED: return (vonk_partition_range){dep->picks[partition], 1};
    case VONK_DEP_GROUPED: {
        int64_t all = dep->parent->partitions, first = all * partition / node->partitions;
        return (vonk_partition_range){(int32_t)first, (int32_t)(all * (partition + 1) / node->partitions - first)};
    }
    case VONK_DEP_CARTESIAN: return (vonk_partition_range){partition / dep->divisor % dep->parent->partitions, 1};
    case VONK_DEP_SHUFFLE: return (vonk_partition_range){dep->shuffle->partitioning.count == 1 ? 0 : partition, 1};
    }
    return (vonk_partition_range){partition, 1};
}

/* Whether it lays its inputs' partitions end to end. */
static inline bool vonk_is_union(const vonk_node *node) {
    return node->op == VONK_OP_CONCAT && node->dep_count && node->deps->kind == VONK_DEP_RANGE;
}

/* The index of the one dependency that a partition of a union reads. */
static inline size_t vonk_union_dep(const vonk_node *node, int32_t partition) {
    size_t low = 0;
    for (size_t high = node->dep_count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(node->deps[middle].offset <= partition ? &low : &high) = middle;
    }
    return low;
}

static inline vonk_node *vonk_dep_node(const vonk_dep *dep) {
    return dep->shuffle ? dep->shuffle->parent : dep->parent;
}

static inline const vonk_schema *vonk_dep_schema(const vonk_dep *dep) {
    return dep->shuffle ? dep->shuffle->schema : dep->parent->schema;
}

#endif
