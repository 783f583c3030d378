/* What an executor needs to find its driver, as one line of text. */
#ifndef VONK_CLUSTER_INVITATION_H
#define VONK_CLUSTER_INVITATION_H

#include <stdint.h>
#include <sys/types.h>

#include "cluster/net.h"

typedef struct {
    int32_t id;   /* VONK_NO_ID_YET for one that the driver did not start */
    pid_t driver; /* 0 if it is on another host */
    char address[VONK_ADDRESS_BYTES];
} vonk_invitation;

typedef struct {
    char text[sizeof(vonk_invitation) + 32];
} vonk_invitation_text;

vonk_invitation_text vonk_invitation_print(const vonk_invitation *invitation);
vonk_status vonk_invitation_parse(const char *text, vonk_invitation *invitation, vonk_error *err);

#endif
