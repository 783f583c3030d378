/* vonk_sorted: the engine's sorter, lent to users' functions. */
#include "exec/op.h"
#include "record/move.h"
#include "record/sorter.h"

/* A function sorts once for each group, so its type is imported only the first time. A type that was built by hand may
 * have taken the address of another. */
static const vonk_schema *schema_for(vonk_task *task, const vonk_type *type) {
    const vonk_schema *schema = vonk_idmap_get(&task->sorted_schemas, (uintptr_t)type);
    if (schema && vonk_type_matches(&schema->type, type)) return schema;
    if (!task->schemas && !vonk_task_allocated(task, (task->schemas = vonk_schemas_create()))) return NULL;
    schema = vonk_schema_of(task->schemas, type, task->error);
    bool kept =
        schema && vonk_task_allocated(task, vonk_idmap_put(&task->sorted_schemas, (uintptr_t)type, (void *)schema));
    return kept ? schema : NULL;
}

void *vonk_sorted(vonk_span values, vonk_order order) {
    vonk_task *task = vonk_this_task();
    if (!task || vonk_task_failed(task)) return NULL;
    if (!values.type || (values.len && !values.at) || values.len >= UINT32_MAX ||
        (order != VONK_ASCENDING && order != VONK_DESCENDING)) {
        vonk_fail("vonk_sorted needs a span of fewer than 4294967295 values, and VONK_ASCENDING or VONK_DESCENDING");
        return NULL;
    }
    const vonk_schema *schema = schema_for(task, values.type);
    if (!schema) return NULL;
    vonk_batch records = {values.at, schema->type.size, values.len};
    vonk_arena scratch = {.memory = task->memory};
    vonk_ordered_keys keys;
    const uint32_t *picks = NULL;
    if (!vonk_ordered_keys_of(vonk_schema_key(schema), order == VONK_DESCENDING, records, &scratch, &keys, task->error))
        picks = vonk_sort(&keys, &scratch, task->error);
    char *sorted = picks ? vonk_alloc(records.count * records.step) : NULL;
    if (sorted) vonk_gather(sorted, records.step, records, picks, records.step);
    vonk_arena_free(&scratch);
    return sorted;
}
