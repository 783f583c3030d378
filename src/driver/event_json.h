/* The scheduler's records as Spark's events. Each call returns a new reference, or NULL when out of memory. */
#ifndef VONK_DRIVER_EVENT_JSON_H
#define VONK_DRIVER_EVENT_JSON_H

#include <jansson.h>

#include "driver/context.h"

/* Any bytes: those that are not UTF-8 become U+FFFD. */
json_t *vonk_json_text(const char *text);
/* The values of keys that look like secrets are left out. */
json_t *vonk_json_properties(const vonk_properties *properties);
json_t *vonk_json_executor_id(int32_t executor, bool local);

typedef struct {
    vonk_sched *sched;
    int64_t epoch_ms; /* added to the scheduler's times, it gives times since 1970 */
    bool local;
    vonk_idmap hosts; /* as JSON, by executor */
} vonk_event_source;

/* For a record about a job or a stage, other than STAGE_SKIPPED. */
json_t *vonk_json_event(const vonk_event_source *source, const vonk_sched_record *record);
/* The "Task End Reason" of one that did not succeed. */
json_t *vonk_json_task_failure(const vonk_event_source *source, const vonk_sched_record *record);
/* Takes over the value. NULL fails `out`. */
void vonk_json_put(json_t *value, vonk_wire_out *out);

/* event_task.c */
void vonk_json_put_task_event(vonk_event_source *source, const vonk_sched_record *record, vonk_wire_out *out);
void vonk_event_source_free(vonk_event_source *source);

#endif
