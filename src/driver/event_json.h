/* What happens in an application, as Spark's events. Each call adds whole lines to the tape. */
#ifndef VONK_DRIVER_EVENT_JSON_H
#define VONK_DRIVER_EVENT_JSON_H

#include "driver/context.h"
#include "driver/json_tape.h"

typedef struct {
    vonk_json_tape tape;
    int64_t epoch_ms; /* added to the scheduler's times, it gives times since 1970 */
    bool local;       /* tasks run in this process, whose executor Spark calls "driver" */
} vonk_event_notes;

void vonk_note_application_start(vonk_event_notes *notes, const vonk_settings *settings, const char *app_id);
void vonk_note_application_end(vonk_event_notes *notes);
void vonk_note_executor(vonk_event_notes *notes, const vonk_event_executor *executor, bool added);
/* Some records have no event. */
void vonk_note_record(vonk_event_notes *notes, vonk_sched *sched, const vonk_sched_record *record);

#endif
