/* The driver's side of a cluster: its key and TCP port, and what it hands to `vonk executor`. */
#ifndef VONK_CLUSTER_DOOR_H
#define VONK_CLUSTER_DOOR_H

#include "base/settings.h"
#include "cluster/message.h"
#include "cluster/offer.h"

typedef struct {
    vonk_tcp tcp;
    vonk_offer offer;
    int program_fd; /* -1 for Python */
    vonk_wire_out arguments, environment;
    char *folder, *program_path, *key_file;
} vonk_door;

/* `python` is NULL for a C program. It must outlive the door. NULL, with `err` set, on failure. */
vonk_door *vonk_door_create(const vonk_settings *settings, const char *python, vonk_error *err);
/* Writes the key to a file that only this user can read, and says how to join. */
vonk_status vonk_door_publish(vonk_door *door, const char *key_file, const vonk_net *net, vonk_error *err);
/* Answers a KNOCK. */
void vonk_door_answer(vonk_door *door, vonk_net *net, vonk_message *message);
/* Removes the key's file. Accepts NULL. */
void vonk_door_destroy(vonk_door *door);

#endif
