/* What net.c adds to its sockets for TCP: ZeroMQ's CURVE, with one key pair for the whole application. */
#ifndef VONK_CLUSTER_CURVE_H
#define VONK_CLUSTER_CURVE_H

#include <stdbool.h>

#include "base/error.h"

enum { VONK_KEY_CHARS = 40 };
/* A secret key, in Z85. */
typedef struct {
    char text[VONK_KEY_CHARS + 1];
} vonk_secret;

/* A key as it is in a file or on a pipe: a mark with the format's version, the key, and a newline. */
#define VONK_KEY_MARK "vonk-key-1 "
typedef struct {
    char text[sizeof VONK_KEY_MARK + VONK_KEY_CHARS + 1];
} vonk_key_line;

vonk_status vonk_secret_create(vonk_secret *secret, vonk_error *err);
vonk_key_line vonk_secret_print(const vonk_secret *secret);
/* Reads one line and no more. An error never quotes it. */
vonk_status vonk_secret_read(int fd, vonk_secret *secret, vonk_error *err);

typedef struct {
    vonk_secret secret;
    char public_text[VONK_KEY_CHARS + 1];
    void *gate; /* where ZeroMQ asks whether to admit a peer; NULL on local sockets */
} vonk_curve;

/* These are false, with errno set, on failure. The first sets up the gate, and the inbox before that is bound. */
bool vonk_curve_guard(vonk_curve *curve, const vonk_secret *secret, void *context, void *inbox);
bool vonk_curve_prepare_link(const vonk_curve *curve, void *socket);
/* Answers the questions that wait at the gate. */
void vonk_curve_keep_gate(const vonk_curve *curve);

/* A socket that is readable once a handshake of `socket` has failed. NULL on failure. One for each context. */
void *vonk_curve_watch_handshakes(void *context, void *socket);

#endif
