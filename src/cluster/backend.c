#include "cluster/backend.h"

void vonk_drop_blocks(vonk_store *store, const vonk_command *command) {
    int64_t id = command->drop.id, task_id = command->drop.task_id;
    switch (command->kind) {
    case VONK_DO_DROP_MAP_OUTPUT: vonk_store_drop_map_output(store, id, task_id); break;
    case VONK_DO_DROP_SHUFFLE: vonk_store_drop_shuffle(store, id); break;
    case VONK_DO_DROP_CACHED: vonk_store_drop_cached(store, id, command->drop.partition, task_id); break;
    case VONK_DO_DROP_NODE: vonk_store_drop_node(store, id); break;
    default: break;
    }
}
