/* What a status tracker can ask: a context's recent jobs and their stages, kept by listening to it. */
#ifndef VONK_PY_STATUS_H
#define VONK_PY_STATUS_H

#include "python.h"

#include "driver/context.h"

typedef struct {
    vonk_ctx *engine;
    pthread_mutex_t lock;
    vonk_idmap jobs, stages;
    STAILQ_HEAD(, vonk_py_job_status) ended; /* oldest first */
    size_t ended_count;
} vonk_py_status;

void vonk_py_status_start(vonk_py_status *status, vonk_ctx *engine);
/* Once the engine has stopped. Zeroed, it can be freed. */
void vonk_py_status_free(vonk_py_status *status);
PyObject *vonk_py_status_jobs(vonk_py_status *status);
PyObject *vonk_py_status_stages(vonk_py_status *status);

#endif
