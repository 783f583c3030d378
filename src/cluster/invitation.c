#include "cluster/invitation.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cluster/message.h"

vonk_invitation_text vonk_invitation_print(const vonk_invitation *invitation) {
    vonk_invitation_text line;
    (void)snprintf(line.text, sizeof line.text, "%d,%d,%s", invitation->id, (int)invitation->driver,
                   invitation->address);
    return line;
}

static bool take_number(const char **text, long least, int32_t *value) {
    char *end = NULL;
    long number = strtol(*text, &end, 10);
    if (end == *text || *end != ',' || number < least || number > INT32_MAX) return false;
    *value = (int32_t)number;
    *text = end + 1;
    return true;
}

vonk_status vonk_invitation_parse(const char *text, vonk_invitation *invitation, vonk_error *err) {
    const char *rest = text;
    if (!take_number(&rest, VONK_NO_ID_YET, &invitation->id) || !take_number(&rest, 0, &invitation->driver) ||
        strlen(rest) >= sizeof invitation->address)
        return vonk_error_set(err, VONK_EINVAL, "\"%.100s\" is not an invitation from a driver", text);
    memcpy(invitation->address, rest, strlen(rest) + 1);
    return VONK_OK;
}
