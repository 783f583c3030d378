/* Job steps in a Slurm allocation: one `srun vonk executor` for each executor, started again when it ends. Their
 * processes join like any others, and name their step in vonk_means.agent. For the fleet's service thread. */
#ifndef VONK_CLUSTER_SLURM_H
#define VONK_CLUSTER_SLURM_H

#include "base/settings.h"
#include "cluster/net.h"

typedef struct vonk_slurm vonk_slurm;

/* Starts nothing yet. `address` is the driver's. NULL, with `err` set, on failure. */
vonk_slurm *vonk_slurm_create(const vonk_settings *settings, const vonk_secret *secret, const char *address,
                              vonk_error *err);
/* Readable when a step has ended. */
int vonk_slurm_fd(const vonk_slurm *slurm);
/* Returns a step that has ended, and why; or 0. */
uint64_t vonk_slurm_take_ended(vonk_slurm *slurm, vonk_error *why);
/* Starts steps that are missing, and ends those that take too long to join. It fails when all have been given up. */
vonk_status vonk_slurm_tend(vonk_slurm *slurm, vonk_error *err);
/* These ignore an agent that is no running step. */
void vonk_slurm_note_joined(vonk_slurm *slurm, uint64_t agent);
void vonk_slurm_kill(vonk_slurm *slurm, uint64_t agent);
/* Ends every step and waits for that. Accepts NULL. */
void vonk_slurm_destroy(vonk_slurm *slurm);

#endif
