/* The executors that fit the Slurm allocation in which this process runs. */
#ifndef VONK_CLUSTER_ALLOCATION_H
#define VONK_CLUSTER_ALLOCATION_H

#include "base/settings.h"
#include "base/vec.h"

typedef struct {
    size_t node; /* its place in the allocation's list */
    int64_t cores, node_cores, bytes;
} vonk_berth;
typedef VONK_VEC(vonk_berth) vonk_berths;

/* One for each node, or with spark.executor.cores as many as fit. Free them whatever the outcome. */
vonk_status vonk_allocation_divide(const vonk_settings *settings, vonk_berths *berths, vonk_error *err);
/* With the master slurm, fills in its executors and cores. */
vonk_status vonk_allocation_size_master(vonk_settings *settings, vonk_error *err);

#endif
