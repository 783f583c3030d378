/* Addresses as text, "tcp://HOST:PORT" with an IPv6 host in brackets or "ipc://@NAME", and as the kernel takes them. */
#ifndef VONK_CLUSTER_ADDRESS_H
#define VONK_CLUSTER_ADDRESS_H

#include <netinet/in.h>
#include <stdbool.h>
#include <sys/un.h>

#include "base/error.h"

#define VONK_TCP_SCHEME "tcp://"
#define VONK_LOCAL_SCHEME "ipc://@"
/* As a host to listen at. It stands for IPv6's too, where there is that. */
#define VONK_EVERY_INTERFACE "0.0.0.0"
enum { VONK_HOST_BYTES = 256, VONK_ADDRESS_BYTES = VONK_HOST_BYTES + 32 };

typedef struct {
    char text[VONK_ADDRESS_BYTES];
} vonk_address;

vonk_address vonk_tcp_address(const char *host, int port);
/* One that nobody has or can guess, in Linux's abstract namespace, so that no file is left behind. */
vonk_status vonk_new_local_address(const char *purpose, vonk_address *address, vonk_error *err);
/* Of HOST:PORT. Returns the port's text, or NULL if it is not of that form. */
const char *vonk_split_host(const char *host_and_port, char host[VONK_HOST_BYTES]);

typedef struct {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local;
    };
    socklen_t len;
} vonk_endpoint;

/* A name that has addresses of both kinds stands for its IPv4 one. */
vonk_status vonk_resolve(const char *address, vonk_endpoint *endpoint, vonk_error *err);
vonk_status vonk_resolve_for_listening(const char *host, int port, vonk_endpoint *endpoint, vonk_error *err);
/* Writes the host in digits, and returns the port. */
int vonk_endpoint_print(const vonk_endpoint *endpoint, char host[VONK_HOST_BYTES]);

#endif
