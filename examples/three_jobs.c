/* Three jobs that share stages, and what the scheduler does with them. docs/scheduling.md walks through the output.
 * With --fail, Stage0 fails.
 *
 *   RDD0 (Stage0) =shuffle=> RDD2 -> RDD3 (Stage1)   job 0
 *   RDD4 (Stage2) =shuffle=> RDD6 (Stage3)           job 1
 *   RDD1 (Stage4) =shuffle=> RDD5 (Stage5)           job 2; RDD5 also reads RDD2 and RDD6
 *
 * So that every run prints the same, each map stage is slow until main lets it finish. That takes shared variables,
 * which is why this program, unlike a real one, always runs on threads. */
#include <stdio.h>
#include <string.h>
#include <threads.h>
#include <vonk.h>

enum { STAGES = 6, PARTITIONS = 2, JOBS = 3 };
typedef enum { HOLD, FINISH, FAIL } verdict;

static mtx_t lock;
static cnd_t changed;
static verdict verdicts[STAGES];
static int started[STAGES], stopped[STAGES]; /* tasks; the latter counts those that did not succeed */

VONK_RECORD(Pair, (int64_t, key), (int64_t, value));

static Pair slowly(int64_t number, int64_t stage) {
    mtx_lock(&lock);
    while (verdicts[stage] != FINISH && !vonk_cancelled()) {
        if (verdicts[stage] == FAIL && vonk_partition_index() == 0)
            vonk_fail("told to fail");
        else
            cnd_wait(&changed, &lock);
    }
    mtx_unlock(&lock);
    return (Pair){number % 4, number};
}
VONK_MAP_ENV(slowly, int64_t, Pair, int64_t);

static int64_t add(int64_t a, int64_t b) { return a + b; }
VONK_REDUCE(add, int64_t);

static int64_t twice(int64_t value) { return 2 * value; }
VONK_MAP(twice, int64_t, int64_t);

static void print_job(const vonk_progress *event) {
    printf("job %d starts\n", (int)event->job_id);
    for (const vonk_progress_stage *stage = event->stages; stage < event->stages + event->stage_count; stage++) {
        printf("  Stage%d is a %s stage of %d tasks", (int)stage->id, stage->is_map ? "map" : "result",
               (int)stage->tasks);
        for (size_t i = 0; i < stage->parent_count; i++)
            printf("%s Stage%d", i ? "," : ", after", (int)stage->parents[i]);
        printf("\n");
    }
}

static void hear(const vonk_progress *event, void *unused) {
    (void)unused;
    int stage = event->stage_count ? (int)event->stages[0].id : 0;
    mtx_lock(&lock);
    switch (event->kind) {
    case VONK_JOB_STARTED: print_job(event); break;
    case VONK_STAGE_SUBMITTED: printf("Stage%d is submitted\n", stage); break;
    case VONK_TASK_STARTED:
        if (!started[stage]++) printf("Stage%d runs\n", stage);
        break;
    case VONK_TASK_ENDED: stopped[stage] += event->failure != NULL; break;
    case VONK_STAGE_COMPLETED: printf("Stage%d %s\n", stage, event->failure ? "fails" : "ends"); break;
    case VONK_JOB_ENDED: printf("job %d %s\n", (int)event->job_id, event->failure ? "fails" : "succeeds"); break;
    }
    cnd_broadcast(&changed);
    mtx_unlock(&lock);
}

static void decide(int stage, verdict what) {
    mtx_lock(&lock);
    verdicts[stage] = what;
    cnd_broadcast(&changed);
    mtx_unlock(&lock);
}

static void await_all_tasks(const int *count) {
    mtx_lock(&lock);
    while (*count < PARTITIONS) cnd_wait(&changed, &lock);
    mtx_unlock(&lock);
}

static vonk_rdd *slow_pairs(vonk_ctx *ctx, int64_t stage) {
    static const int64_t numbers[] = {1, 2, 3, 4, 5, 6, 7, 8};
    return vonk_map(vonk_parallelize(ctx, vonk_span_int64_t(numbers, 8), PARTITIONS), slowly_fn(stage));
}

int main(int argc, char **argv) {
    /* A slot for each task of the three map stages. */
    vonk_ctx *ctx = vonk_open((vonk_setting[]){{"spark.master", "local[6]"}, {"vonk.memory", "1g"}}, 2);
    bool fail = argc == 2 && !strcmp(argv[1], "--fail");
    if (argc > 1 + fail || vonk_check_context(ctx, NULL)) {
        fputs("usage: three_jobs [--fail]\n", stderr);
        vonk_stop(ctx);
        return 2;
    }
    mtx_init(&lock, mtx_plain);
    cnd_init(&changed);
    vonk_listen(ctx, hear, NULL);

    /* Transformations: nothing runs yet. */
    vonk_partitioner by_key = vonk_hashed(PARTITIONS);
    vonk_rdd *rdd0 = slow_pairs(ctx, 0), *rdd1 = slow_pairs(ctx, 4), *rdd4 = slow_pairs(ctx, 2);
    vonk_rdd *rdd2 = vonk_reduce_by_key(rdd0, add_fn(), by_key);
    vonk_rdd *rdd3 = vonk_map_values(rdd2, twice_fn());
    vonk_rdd *rdd6 = vonk_partition_by(rdd4, by_key);
    vonk_rdd *rdd5 = vonk_group_with((vonk_rdd *[]){rdd2, rdd1, rdd6}, 3, by_key);

    /* Actions: each submits a job. */
    vonk_rdd *ends[JOBS] = {rdd3, rdd6, rdd5};
    vonk_job *jobs[JOBS];
    for (int job = 0; job < JOBS; job++) {
        jobs[job] = vonk_count_async(ends[job]);
        await_all_tasks(&started[2 * job]);
    }

    vonk_error errors[JOBS];
    for (int job = 0; job < JOBS; job++) {
        decide(2 * job, fail && job == 0 ? FAIL : FINISH);
        if (!vonk_job_wait(jobs[job], VONK_FOREVER, &errors[job]) || job) continue;
        vonk_job_wait(jobs[2], VONK_FOREVER, &errors[2]);
        decide(4, HOLD); /* wakes its tasks, which see that they were killed */
        await_all_tasks(&stopped[4]);
        printf("Stage4's tasks were killed\n");
    }
    for (int job = 0; job < JOBS; job++) {
        vonk_rows *rows = vonk_job_rows(jobs[job]);
        const int64_t *count = vonk_next_int64_t(rows);
        if (count)
            printf("job %d counted %d records\n", job, (int)*count);
        else
            printf("job %d: %s\n", job, errors[job].message);
        if (rows) vonk_rows_close(rows, NULL);
    }
    vonk_stop(ctx);
    return 0;
}
