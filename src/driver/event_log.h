/* The event log: one JSON object a line, in the format of Spark's History Server. Events are only noted under the
 * context's lock, and are printed and written outside it. Trouble with writing never fails a job: the log ends there
 * with a warning, and keeps its .inprogress name. */
#ifndef VONK_DRIVER_EVENT_LOG_H
#define VONK_DRIVER_EVENT_LOG_H

#include "driver/context.h"

typedef struct vonk_event_log vonk_event_log;

/* NULL, with `err` set, on failure. */
vonk_event_log *vonk_event_log_open(const vonk_ctx *ctx, vonk_error *err);

/* The rest accept NULL. These two are called with the context's lock held. */
void vonk_event_log_record(vonk_event_log *log, const vonk_sched_record *record);
void vonk_event_log_executor(vonk_event_log *log, const vonk_event_executor *executor, bool added);
/* Call it without that lock, before code that may crash. It is one comparison unless something must be written. */
void vonk_event_log_catch_up(vonk_event_log *log);
/* Writes what is left and gives the file its final name. No event may follow. */
void vonk_event_log_finish(vonk_event_log *log);
/* Finishes it first. No other thread may be using it. */
void vonk_event_log_close(vonk_event_log *log);

#endif
