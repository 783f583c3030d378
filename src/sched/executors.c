/* Executors and their hosts: joining, slots, loss. */
#include "sched/names.h"
#include "sched/parts.h"

sched_host *vonk_sched_host_named(vonk_sched *s, vonk_str name) {
    sched_host *host = vonk_sched_named(&s->hosts, name, sizeof *host, offsetof(sched_host, name));
    if (!host)
        s->broken = true;
    else if (!host->place)
        host->place = ++s->stamps;
    return host;
}

static sched_host *host_of(vonk_sched *s, const vonk_event_executor *event) {
    const char *name = event->host ? event->host : "localhost";
    return vonk_sched_host_named(s, (vonk_str){name, strlen(name)});
}

static void join_free_list(vonk_sched *s, sched_executor *executor) {
    if (executor->turn || executor->free_slots <= 0) return;
    executor->turn = ++s->stamps;
    TAILQ_INSERT_TAIL(&s->free_executors, executor, among_free);
}

static void leave_free_list(vonk_sched *s, sched_executor *executor) {
    if (executor->turn) TAILQ_REMOVE(&s->free_executors, executor, among_free);
    executor->turn = 0;
}

/* It goes to the back of the list, which spreads tasks round-robin. */
void vonk_sched_take_slot(vonk_sched *s, sched_executor *executor) {
    s->free_slots -= executor->free_slots-- > 0;
    leave_free_list(s, executor);
    join_free_list(s, executor);
}

void vonk_sched_free_slot(vonk_sched *s, sched_executor *executor) {
    if (executor->lost) return;
    s->free_slots += ++executor->free_slots > 0;
    join_free_list(s, executor);
}

static void count_in_roster(vonk_sched *s, sched_executor *executor, int change) {
    if (!executor->slots) return;
    s->slots += change * executor->slots;
    if (executor->free_slots > 0) s->free_slots += change * executor->free_slots;
    s->usable_executors += change;
    s->usable_hosts -= executor->host->usable_executors > 0;
    executor->host->usable_executors += change;
    s->usable_hosts += executor->host->usable_executors > 0;
    vonk_sched_roster_changed(s, executor);
}

void vonk_sched_add_executor(vonk_sched *s, const vonk_event_executor *added) {
    if (added->id < 0 || vonk_idmap_get(&s->executors_by_id, added->id)) return;
    sched_host *host = host_of(s, added);
    sched_executor *executor = host ? sched_zeroed(s, 1, sizeof *executor) : NULL;
    if (!executor || !sched_got(s, vonk_vec_push(&s->executors, executor))) {
        free(executor);
        return;
    }
    executor->id = added->id;
    executor->queue_slots = added->queue_slots;
    executor->host = host;
    executor->place = ++s->stamps;
    executor->slots = executor->free_slots = added->cores > 0 ? added->cores / s->config.task_cpus : 0;
    TAILQ_INIT(&executor->tasks);
    sched_got(s, vonk_idmap_put(&s->executors_by_id, added->id, executor));
    join_free_list(s, executor);
    count_in_roster(s, executor, 1);
}

/* An abort may free any attempt, so the search starts over after one. */
static void check_barriers(vonk_sched *s) {
    for (sched_attempt *attempt = TAILQ_FIRST(&s->attempts); attempt;)
        attempt = vonk_sched_check_barrier(s, attempt) ? TAILQ_NEXT(attempt, among_all) : TAILQ_FIRST(&s->attempts);
}

static void lose(vonk_sched *s, sched_executor *executor, const vonk_event_executor *event, bool outputs_too) {
    if (!executor->lost) {
        executor->lost = true;
        leave_free_list(s, executor);
        count_in_roster(s, executor, -1);
    }
    vonk_sched_wipe(s, executor, outputs_too);
    vonk_error why;
    vonk_error_set(&why, VONK_ETASK, "executor %d on %s was lost%s%s", executor->id, executor->host->name,
                   event->message ? ": " : "", event->message ? event->message : "");
    while (!TAILQ_EMPTY(&executor->tasks)) {
        sched_task *task = TAILQ_FIRST(&executor->tasks);
        vonk_task_end end = {task->info.id, VONK_TASK_EXECUTOR_LOST, .status = why.status, .message = why.message};
        vonk_sched_end_task(s, task, &end, event->crashed && (!event->culprit || *event->culprit == end.task_id));
    }
}

void vonk_sched_lose_executors(vonk_sched *s, const vonk_event_executor *lost, bool whole_host) {
    if (whole_host) {
        for (size_t i = 0; lost->host && i < s->executors.len; i++)
            if (!strcmp(s->executors.at[i]->host->name, lost->host)) lose(s, s->executors.at[i], lost, true);
    } else {
        sched_executor *executor = vonk_idmap_get(&s->executors_by_id, lost->id);
        if (executor && !executor->lost) lose(s, executor, lost, !s->config.outputs_outlive_executors);
    }
    check_barriers(s);
}

void vonk_sched_end_roster(vonk_sched *s, const char *why) {
    s->roster_final = true;
    vonk_error_set(&s->no_executors, VONK_ETASK,
                   "Job aborted: no executor has a slot for a task, and no more can come%s%s", why ? ": " : "",
                   why ? why : "");
    check_barriers(s);
}
