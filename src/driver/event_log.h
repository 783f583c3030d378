/* The event log: one JSON object a line, in the format of Spark's History Server. Called under the context's lock.
 * Trouble with writing never fails a job: the log ends there with a warning, and keeps its .inprogress name. */
#ifndef VONK_DRIVER_EVENT_LOG_H
#define VONK_DRIVER_EVENT_LOG_H

#include "driver/context.h"

typedef struct vonk_event_log vonk_event_log;

/* `local` if tasks run in this process, whose executor Spark calls "driver". NULL, with `err` set, on failure. */
vonk_event_log *vonk_event_log_open(const vonk_settings *settings, const char *app_id, bool local, vonk_error *err);
void vonk_event_log_record(vonk_event_log *log, vonk_sched *sched, const vonk_sched_record *record);
/* Writes what has waited long enough for company, and returns when to call again. */
int64_t vonk_event_log_catch_up(vonk_event_log *log, int64_t now_ms);
/* These two accept NULL. */
void vonk_event_log_executor(vonk_event_log *log, const vonk_event_executor *executor, bool added);
void vonk_event_log_close(vonk_event_log *log);

#endif
