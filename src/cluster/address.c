#include "cluster/address.h"

#include <inttypes.h>
#include <netdb.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

vonk_address vonk_tcp_address(const char *host, int port) {
    vonk_address address;
    bool bracketed = strchr(host, ':') && *host != '[';
    (void)snprintf(address.text, sizeof address.text, VONK_TCP_SCHEME "%s%.*s%s:%d", bracketed ? "[" : "",
                   VONK_HOST_BYTES - 1, host, bracketed ? "]" : "", port);
    return address;
}

vonk_status vonk_new_local_address(const char *purpose, vonk_address *address, vonk_error *err) {
    uint64_t nonce = 0;
    if (getrandom(&nonce, sizeof nonce, 0) != sizeof nonce) return vonk_error_errno(err, "naming a local socket");
    (void)snprintf(address->text, sizeof address->text, VONK_LOCAL_SCHEME "vonk-%d-%016" PRIx64 "-%s", (int)getpid(),
                   nonce, purpose);
    return VONK_OK;
}

const char *vonk_split_host(const char *host_and_port, char host[VONK_HOST_BYTES]) {
    bool bracketed = *host_and_port == '[';
    const char *start = host_and_port + bracketed, *end = strstr(start, bracketed ? "]:" : ":");
    if (!end || end == start || end - start >= VONK_HOST_BYTES) return NULL;
    (void)snprintf(host, VONK_HOST_BYTES, "%.*s", (int)(end - start), start);
    return end + 1 + bracketed;
}

static vonk_status name_locally(const char *name, vonk_endpoint *endpoint) {
    size_t len = strnlen(name, sizeof endpoint->local.sun_path - 1);
    *endpoint = (vonk_endpoint){.local.sun_family = AF_UNIX, .len = offsetof(struct sockaddr_un, sun_path) + 1 + len};
    memcpy(endpoint->local.sun_path + 1, name, len);
    return VONK_OK;
}

vonk_status vonk_resolve(const char *address, vonk_endpoint *endpoint, vonk_error *err) {
    if (!strncmp(address, VONK_LOCAL_SCHEME, strlen(VONK_LOCAL_SCHEME)))
        return name_locally(address + strlen(VONK_LOCAL_SCHEME), endpoint);
    char host[VONK_HOST_BYTES];
    bool is_tcp = !strncmp(address, VONK_TCP_SCHEME, strlen(VONK_TCP_SCHEME));
    const char *port = is_tcp ? vonk_split_host(address + strlen(VONK_TCP_SCHEME), host) : NULL;
    if (!port) return vonk_error_set(err, VONK_EINVAL, "\"%.100s\" is not an address", address);
    struct addrinfo *found = NULL;
    int cause = getaddrinfo(host, port, &(struct addrinfo){AI_NUMERICSERV, .ai_socktype = SOCK_STREAM}, &found);
    if (cause || !found)
        return vonk_error_set(err, VONK_EIO, "finding the address of %s: %s", host, gai_strerror(cause));
    const struct addrinfo *best = found;
    while (best && best->ai_family != AF_INET) best = best->ai_next;
    if (!best) best = found;
    memcpy(&endpoint->v6, best->ai_addr, endpoint->len = best->ai_addrlen);
    freeaddrinfo(found);
    return VONK_OK;
}

vonk_status vonk_resolve_for_listening(const char *host, int port, vonk_endpoint *endpoint, vonk_error *err) {
    int probe = strcmp(host, VONK_EVERY_INTERFACE) != 0 ? -1 : socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (probe >= 0) close(probe);
    return vonk_resolve(vonk_tcp_address(probe >= 0 ? "::" : host, port).text, endpoint, err);
}

int vonk_endpoint_print(const vonk_endpoint *endpoint, char host[VONK_HOST_BYTES]) {
    if (getnameinfo(&endpoint->any, endpoint->len, host, VONK_HOST_BYTES, NULL, 0, NI_NUMERICHOST)) *host = '\0';
    return ntohs(endpoint->any.sa_family == AF_INET ? endpoint->v4.sin_port : endpoint->v6.sin6_port);
}
