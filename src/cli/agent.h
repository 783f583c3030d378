/* The parts of `vonk executor`. That process, the agent, runs no task: it fetches what the driver offers, then starts
 * executor processes and keeps them running. */
#ifndef VONK_CLI_AGENT_H
#define VONK_CLI_AGENT_H

#include "cluster/offer.h"
#include "cluster/ticket.h"

typedef struct {
    vonk_ticket ticket; /* with the means of all its processes together */
    bool has_own_host;  /* --host */
    int signal_fd;
    int lifeline; /* standard input, if its end means the driver's; else -1 */
    vonk_offer offer;
    char *offer_bytes;
    int folder_fd;  /* of the ticket's folder */
    int program_fd; /* -1 for Python */
} vonk_agent;

/* agent_fetch.c. VONK_ECANCELLED if it was told to stop. */
vonk_status vonk_agent_fetch(vonk_agent *agent, vonk_error *err);

/* agent_folder.c. Both also remove the folders of agents that are gone. */
vonk_status vonk_agent_enter_folder(vonk_agent *agent, vonk_error *err);
void vonk_agent_leave_folder(vonk_agent *agent);

/* agent_children.c. Returns when the application has ended, or the agent was told to stop. */
vonk_status vonk_agent_serve(vonk_agent *agent, vonk_error *err);

#endif
