/* The bodies of messages that have more than a few fields. Each function writes or reads, as base/wire_pass.h says;
 * strings that are read point into the input. */
#ifndef VONK_CLUSTER_BODIES_H
#define VONK_CLUSTER_BODIES_H

#include "base/wire_pass.h"
#include "cluster/tls.h"
#include "exec/task.h"
#include "sched/commands.h"

/* What a process of `vonk executor` brings along. All zero for any other. */
typedef struct {
    uint64_t agent;  /* stands for that command */
    int32_t process; /* which of its processes this is, or replaces */
    int32_t cores;
    size_t budget_bytes;
} vonk_means;

typedef struct {
    const char *build, *inbox, *server, *host; /* the middle two are addresses */
    bool one_slot;
    vonk_means means;
} vonk_hello;
void vonk_pass_hello(vonk_wire *wire, vonk_hello *hello);

/* An executor's settings all come from its driver. */
typedef struct {
    int32_t id, slots, log_level;
    size_t budget_bytes, working_bytes;
    int64_t heartbeat_ms, timeout_ms;
    const char *spill_dir;
    bool huge_pages;
    int64_t fetch_retries, fetch_retry_wait_ms;
    vonk_tls_key block_key; /* for channels over TCP */
} vonk_welcome;
void vonk_pass_welcome(vonk_wire *wire, vonk_welcome *welcome);

/* The fields that a stage's tasks only look at. Reading copies the properties into `kept`. */
void vonk_pass_stage_facts(vonk_wire *wire, vonk_task_spec *spec, vonk_properties *kept);
void vonk_pass_drop(vonk_wire *wire, vonk_command *command);

/* Writing accepts NULL, for VONK_OK. */
void vonk_pass_error(vonk_wire *wire, vonk_error *error);
void vonk_pass_fetch_failure(vonk_wire *wire, vonk_fetch_failure *failure);

void vonk_write_report(vonk_wire_out *out, const vonk_task_report *report);
/* If there is no room for the results, the report says that the task failed. Free it whatever the outcome. */
void vonk_read_report(vonk_wire_in *in, vonk_memory *memory, vonk_task_report *report);

#endif
