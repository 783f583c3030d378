/* Statuses and error messages. Part of <vonk.h>. */
#ifndef VONK_ERRORS_H
#define VONK_ERRORS_H

/* 0 for success, so that main can return it. */
typedef int vonk_status;

enum {
    VONK_OK = 0,
    VONK_ETASK = 1,    /* a user's function failed, or its process died */
    VONK_EINVAL = 2,   /* a bad argument or setting */
    VONK_ETYPE = 3,    /* record types do not match */
    VONK_EIO = 4,      /* a file could not be found, read or written */
    VONK_EEXIST = 5,   /* the output folder is already there */
    VONK_ECORRUPT = 6, /* a file, block or message is damaged */
    VONK_ENOMEM = 7,   /* the system refused memory */
    VONK_ELIMIT = 8,   /* past a documented limit */
    VONK_EEMPTY = 9,   /* the action needs a record and the RDD has none */
    VONK_ECANCELLED = 10,
    VONK_ETIMEOUT = 11, /* the job is still running */
    VONK_EFETCH = 12,   /* shuffle output was lost again and again */
};

/* Owned by the caller. Wherever a call takes one, NULL sends the message to stderr, so it is never lost. */
typedef struct {
    vonk_status status;
    char message[2044];
} vonk_error;

#endif
