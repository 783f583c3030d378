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
} vonk_event_source;

/* For any kind of record but STAGE_SKIPPED and WARNING. */
json_t *vonk_json_event(const vonk_event_source *source, const vonk_sched_record *record);

#endif
