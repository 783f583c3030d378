#include "cluster/allocation.h"

#include <inttypes.h>

#include "base/machine.h"
#include "base/util.h"

enum { MOST_NODES = 1 << 16 };

/* NOLINTBEGIN(concurrency-mt-unsafe): we never change the environment */
static int64_t megabytes_in(const char *variable) {
    const char *text = getenv(variable);
    return text ? (int64_t)(vonk_min(strtoull(text, NULL, 10), INT32_MAX) * VONK_MIB) : 0;
}

/* Each node as one executor. The list is like `72(x2),36`. */
static vonk_status read_nodes(vonk_berths *nodes, vonk_error *err) {
    const char *list = getenv("SLURM_JOB_CPUS_PER_NODE");
    if (!list)
        return vonk_error_set(err, VONK_EINVAL,
                              "the master slurm needs an allocation: use `vonk submit --master slurm`, which asks for "
                              "one, or run under sbatch or salloc");
    int64_t per_node = megabytes_in("SLURM_MEM_PER_NODE"), per_core = megabytes_in("SLURM_MEM_PER_CPU");
    if (!per_node && !per_core) per_node = vonk_machine_bytes();
    for (char *rest = (char *)list;; rest++) {
        int64_t cores = strtol(rest, &rest, 10), count = 1;
        bool repeated = !strncmp(rest, "(x", 2);
        if (repeated) count = strtol(rest + 2, &rest, 10);
        if ((repeated && *rest++ != ')') || (*rest && *rest != ',') || cores < 1 || cores > VONK_MAX_CORES ||
            count < 1 || count > MOST_NODES - (int64_t)nodes->len)
            return vonk_error_set(err, VONK_EINVAL,
                                  "SLURM_JOB_CPUS_PER_NODE is \"%.100s\"; expected the like of 4(x2),8", list);
        for (vonk_berth node = {0, cores, cores, per_node ? per_node : per_core * cores}; count; count--) {
            node.node = nodes->len;
            if (!vonk_vec_push(nodes, node)) return vonk_error_nomem(err);
        }
        if (!*rest) return VONK_OK;
    }
}
/* NOLINTEND(concurrency-mt-unsafe) */

vonk_status vonk_allocation_divide(const vonk_settings *settings, vonk_berths *berths, vonk_error *err) {
    vonk_berths nodes = {0};
    vonk_status status = read_nodes(&nodes, err);
    size_t most = settings->executor_instances > 0 ? (size_t)settings->executor_instances : SIZE_MAX;
    /* One to each node in turn, so that a limited number are spread out. */
    for (size_t round = 1, before = SIZE_MAX; !status && berths->len != before; round++) {
        before = berths->len;
        for (size_t i = 0; !status && i < nodes.len && berths->len < most; i++) {
            vonk_berth next = nodes.at[i];
            if (settings->executor_cores > 0) next.cores = settings->executor_cores;
            if (next.cores * (int64_t)round > next.node_cores || next.cores < settings->task_cpus) continue;
            next.bytes /= next.node_cores / next.cores;
            if (settings->executor_bytes > 0 && settings->executor_bytes < next.bytes)
                next.bytes = settings->executor_bytes;
            if (!vonk_vec_push(berths, next)) status = vonk_error_nomem(err);
        }
    }
    vonk_vec_free(&nodes);
    if (status || berths->len) return status;
    return vonk_error_set(err, VONK_EINVAL,
                          "no node of the allocation has the cores that spark.executor.cores and spark.task.cpus need");
}

vonk_status vonk_allocation_size_master(vonk_settings *settings, vonk_error *err) {
    if (settings->master.kind != VONK_MASTER_SLURM) return VONK_OK;
    vonk_berths berths = {0};
    vonk_status status = vonk_allocation_divide(settings, &berths, err);
    size_t cores = 0;
    for (size_t i = 0; i < berths.len; i++) cores += (size_t)berths.at[i].cores;
    if (berths.len) {
        settings->master.executors = (int64_t)berths.len;
        settings->master.cores = (int64_t)(cores / berths.len);
    }
    vonk_vec_free(&berths);
    return status;
}
