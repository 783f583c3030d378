/* One seed draws a cluster, a graph, jobs and faults, and the pretend executors compute made-up values for real, from
 * the stores that the scheduler's commands leave them. A broken invariant stops the program and names the seed. */
#ifndef TESTS_SCHED_SIMULATOR_H
#define TESTS_SCHED_SIMULATOR_H

#include "sched/world.h"

typedef struct {
    uint64_t tasks, jobs_succeeded, jobs_failed, fetch_failures, rollbacks, copies, queued_ahead, given_back,
        deferring_steps;
} sim_totals;

/* Returns a hash of all commands and records. */
uint64_t simulate_seed(uint64_t seed, sim_totals *totals);
/* Also runs some of the seeds twice, to compare. */
sim_totals simulate_seeds(uint64_t first, uint64_t count);

/* ---- Shared by the simulator's own files ---- */

enum { SIM_NODES = 14, SIM_SHUFFLES = 8, SIM_PARTITIONS = 4, SIM_JOBS = 24, SIM_EXECUTORS = 12 };

/* A partition's made-up content, and the version of each map output that went into it (0 for none). */
typedef struct {
    uint64_t content;
    uint16_t versions[SIM_SHUFFLES][SIM_PARTITIONS];
} sim_value;

/* A map output or cached partition in an executor's store. */
typedef struct {
    bool is_output;
    int64_t id, task_id;
    int32_t partition, executor;
    sim_value value;
} sim_stored;

/* A task that has run and not yet reported. */
typedef struct {
    vonk_task_end end;
    sim_value value;
    vonk_cached_partition cached[SIM_NODES * SIM_PARTITIONS];
    uint64_t partition_bytes[SIM_PARTITIONS];
} sim_run;

typedef struct {
    test_world world;
    uint64_t random;
    sim_totals *totals;
    /* In thousandths. All are 0 once the faults have stopped. */
    struct {
        unsigned task, fetch, other;
    } faults;
    bool disturbed;                        /* data may have gone by other than the scheduler's own choice */
    bool fickle[SIM_SHUFFLES], any_fickle; /* its map tasks are not deterministic */
    bool dead[SIM_EXECUTORS];              /* perhaps not yet known to be */
    uint64_t checkpoints[SIM_NODES][SIM_PARTITIONS];
    VONK_VEC(sim_stored) store;
    VONK_VEC(vonk_event_block) evicted; /* and not yet reported */
    int32_t job_partitions[SIM_JOBS][SIM_PARTITIONS];
    sim_value results[SIM_JOBS][SIM_PARTITIONS]; /* by job id */
} simulation;

unsigned sim_below(simulation *sim, size_t bound);
bool sim_chance(simulation *sim, unsigned thousandths);

/* sim_setup.c */
void sim_draw_config(simulation *sim);
void sim_add_executor(simulation *sim, int least_slots);
void sim_add_node(simulation *sim);

/* sim_executor.c */
/* What a sequential evaluation gives, if no map task is fickle. */
uint64_t sim_expected(const simulation *sim, const vonk_node *node, int32_t partition);
void sim_run_task(simulation *sim, test_task *task);
void sim_on_command(test_world *world, const vonk_command *command);
void sim_empty_store(simulation *sim, int32_t executor, bool outputs_too);
void sim_check_data(simulation *sim);

#endif
