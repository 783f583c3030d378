/* The progress bar. It has no thread: whoever waits for a job draws it. All is called with the context's lock held. */
#ifndef VONK_DRIVER_PROGRESS_BAR_H
#define VONK_DRIVER_PROGRESS_BAR_H

#include "driver/context.h"

typedef struct vonk_progress_bar vonk_progress_bar;

/* NULL if there is no terminal for it, or no memory. */
vonk_progress_bar *vonk_progress_bar_create(void);
void vonk_progress_bar_record(vonk_progress_bar *bar, const vonk_sched_record *record);
/* When it should next be drawn; VONK_NO_DEADLINE while no job runs. */
int64_t vonk_progress_bar_due_ms(const vonk_progress_bar *bar);
void vonk_progress_bar_draw(vonk_progress_bar *bar, int64_t now_ms);
/* Until it is next drawn. */
void vonk_progress_bar_hide(vonk_progress_bar *bar);
/* Accepts NULL. */
void vonk_progress_bar_destroy(vonk_progress_bar *bar);

#endif
