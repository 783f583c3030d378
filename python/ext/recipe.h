/* What a Python node does. Each has one job: it is a source, a list of steps or a sink. A task joins as many of them as
 * it can into one operator, which makes objects from records, runs all the steps, and makes records again. */
#ifndef VONK_PY_RECIPE_H
#define VONK_PY_RECIPE_H

#include <vonk/functions.h>

typedef enum {
    VONK_PY_FROM_RECORDS, /* as layouts.h reads them; a payload holds steps, unless there is a sink */
    VONK_PY_FROM_TEXT,    /* strings of a file, in `encoding`, or bytes if that is empty */
    VONK_PY_FROM_PLACED,  /* the same, each after its offset in the file */
    VONK_PY_FROM_FILES,   /* whole files, in the same way */
    VONK_PY_FROM_SORTED,  /* what TO_SORTED made */
    VONK_PY_FROM_GROUPS,  /* each group merged into one value, by the payload's combiner */
} vonk_py_from;

typedef enum {
    VONK_PY_TO_VALUES,
    VONK_PY_TO_KEYS,     /* each record as a key */
    VONK_PY_TO_PAIRS,    /* each record unpacked */
    VONK_PY_TO_UNHASHED, /* the same, for keys that need not have a hash */
    VONK_PY_TO_SORTED,   /* pairs of payload(record) and the record, which is empty if it is its own key */
    VONK_PY_TO_COMBINED, /* pairs, with many of each key's values combined by the payload's combiner */
    VONK_PY_TO_LINES,
    VONK_PY_TO_RAW,
    VONK_PY_TO_COUNT, /* as many empty records */
} vonk_py_to;

/* The env of a Python node. Both names end in a zero byte. */
VONK_RECORD(vonk_py_recipe, (int32_t, from), (int32_t, to), (vonk_str, payload), (vonk_str, encoding),
            (vonk_str, errors));

/* chain.c. The function of every Python node. */
extern const vonk_code vonk_py_chain_code;

/* placement.c. A partitioner's function: portable_hash, or that of a payload. */
vonk_map_fn vonk_py_placement(vonk_str payload, int64_t partitions);

#endif
