/* The one hash table. It numbers keys 0, 1, 2, ... in the order it first sees them, a batch at a time, and keeps a row
 * for each that starts with the key. Kernels index their own arrays by those ids, so their output order never depends
 * on the table's size. */
#ifndef VONK_EXEC_TABLE_H
#define VONK_EXEC_TABLE_H

#include "exec/op.h"

#define VONK_NOT_FOUND UINT32_MAX
/* What the table takes for each key, apart from its row: for estimates. */
enum { VONK_TABLE_BYTES_PER_KEY = 32 };

typedef struct {
    vonk_task *task;
    const vonk_schema *key;
    size_t row_bytes; /* 0 if the rows are not wanted */
    bool owns_keys;   /* else the records that were inserted must outlive their use */
    size_t count, slot_count;
    vonk_buffer slots;  /* uint32_t: an id plus 1, or 0 if empty */
    vonk_buffer prints; /* each key's fingerprint, at its id plus 1 */
    vonk_buffer rows;
    vonk_arena key_bytes;
} vonk_table;

/* What became of each record of an inserted batch. */
typedef struct {
    uint32_t ids[VONK_BATCH_ROWS];
    /* The records whose keys were new; those keys have the table's last ids. */
    size_t new_count;
    uint32_t firsts[VONK_BATCH_ROWS];
    /* The others, with their ids; in order for each key. */
    uint32_t repeats[VONK_BATCH_ROWS], repeat_ids[VONK_BATCH_ROWS];
} vonk_inserted;

vonk_table vonk_table_for(vonk_task *task, const vonk_schema *key, size_t row_bytes, bool owns_keys);
/* Empties it, to take at most `most_keys`. It starts near the size that it last needed. */
void vonk_table_clear(vonk_table *table, size_t most_keys);
void vonk_table_free(vonk_table *table);

/* Makes room at once for the keys of so many records, if they are within the working size. */
bool vonk_table_expect(vonk_table *table, size_t records);
bool vonk_table_insert(vonk_table *table, vonk_batch batch, vonk_inserted *result);
/* Inserts any number of records, and gives just their ids. */
bool vonk_table_insert_all(vonk_table *table, vonk_batch records, uint32_t *ids);
void vonk_table_find(const vonk_table *table, vonk_batch batch, uint32_t *ids);

static inline vonk_batch vonk_table_rows(const vonk_table *table) {
    return (vonk_batch){table->rows.at, table->row_bytes, table->count};
}
size_t vonk_table_bytes(const vonk_table *table);

#endif
