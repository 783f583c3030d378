/* What a driver tells `vonk executor`, so that it can start executor processes on a host that shares no disk. */
#ifndef VONK_CLUSTER_OFFER_H
#define VONK_CLUSTER_OFFER_H

#include "base/wire_pass.h"

/* The body of a KNOCK. The reply holds the offer, and then some of the program's bytes from `offset`. */
typedef struct {
    const char *reply_to;
    uint64_t offset; /* VONK_OFFER_ONLY for none */
} vonk_knock;
#define VONK_OFFER_ONLY UINT64_MAX
void vonk_pass_knock(vonk_wire *wire, vonk_knock *knock);

/* A file's size, owner, number and time of change: equal on two hosts only if they share it. */
typedef struct {
    uint64_t bytes, owner, inode, modified_ns;
} vonk_file_identity;
/* False, with errno set, on failure. */
bool vonk_identify_file(int fd, vonk_file_identity *identity);

typedef struct {
    const char *version;     /* of vonk; it stays first, whatever else changes */
    uint64_t application;    /* random */
    const char *public_host; /* the driver's name if it listens on every interface, or NULL */
    const char *folder;      /* the driver's working one, or NULL */
    const char *python;      /* vonk_executor_options.python; NULL for a C program */
    int32_t task_cpus;
    const char *program_path; /* may be NULL */
    vonk_file_identity program;
    vonk_str arguments, environment; /* words that each end in a zero byte; the latter are NAME=VALUE */
} vonk_offer;
void vonk_pass_offer(vonk_wire *wire, vonk_offer *offer);

extern const char vonk_version_text[];

#endif
