/* TLS 1.3 over a vonk_socket, by OpenSSL. Both ends prove that they have one shared key; there are no certificates. */
#ifndef VONK_CLUSTER_TLS_H
#define VONK_CLUSTER_TLS_H

#include "cluster/socket.h"

typedef struct {
    unsigned char bytes[32];
} vonk_tls_key;

/* Setting up OpenSSL takes milliseconds, so this starts it on another thread. A failure shows in vonk_tls_start. */
void vonk_tls_preload(void);

typedef struct vonk_tls vonk_tls;
/* Shakes hands. The socket and the key must outlive it. NULL, with `err` set, on failure. */
vonk_tls *vonk_tls_start(vonk_socket *socket, const vonk_tls_key *key, bool as_server, vonk_error *err);
/* Accepts NULL. */
void vonk_tls_free(vonk_tls *tls);

/* As the socket's functions of these names. */
size_t vonk_tls_read_some(vonk_tls *tls, void *bytes, size_t len, vonk_error *err);
vonk_status vonk_tls_write(vonk_tls *tls, const void *bytes, size_t len, vonk_error *err);
void vonk_tls_rest(vonk_tls *tls);
/* Whether it holds bytes that have been decrypted and not read. */
bool vonk_tls_has_more(const vonk_tls *tls);

#endif
