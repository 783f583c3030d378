/* What the fleet does only for executors that come over TCP. */
#include <sys/random.h>

#include "base/util.h"
#include "cluster/fleet.h"

vonk_status vonk_fleet_open_door(vonk_fleet *fleet, vonk_error *err) {
    const vonk_settings *settings = fleet->settings;
    vonk_tls_key *key = &fleet->terms.block_key;
    if (getrandom(key, sizeof *key, 0) != sizeof *key) return vonk_error_errno(err, "making a key");
    if (!(fleet->door = vonk_door_create(settings, fleet->options.python, err)) ||
        !(fleet->net = vonk_net_open_tcp(&fleet->door->tcp, err)))
        return err->status;
    if (settings->master.kind == VONK_MASTER_LISTEN)
        return vonk_door_publish(fleet->door, settings->key_file, fleet->net, err);
    fleet->slurm = vonk_slurm_create(settings, &fleet->door->tcp.secret, vonk_net_address(fleet->net), err);
    return fleet->slurm ? VONK_OK : err->status;
}

/* `process` is -1 for all of the agent's. */
static void dismiss_from(vonk_fleet *fleet, uint64_t agent, int32_t process, const char *reason) {
    for (size_t i = 0; i < fleet->members.capacity;) {
        vonk_member *member = fleet->members.slots[i].value;
        if (member && member->means.agent == agent && (process < 0 || member->means.process == process))
            vonk_fleet_dismiss(fleet, member, VONK_ANY_TASK, reason);
        else
            i++; /* else another may have moved here */
    }
}

void vonk_fleet_take_means(vonk_fleet *fleet, vonk_member *member, const vonk_means *means, vonk_welcome *terms) {
    dismiss_from(fleet, means->agent, means->process, "its process ended, and was started again");
    member->means = *means;
    if (fleet->slurm) vonk_slurm_note_joined(fleet->slurm, means->agent);
    terms->budget_bytes = means->budget_bytes;
    terms->slots = (int32_t)vonk_clamp((size_t)(means->cores / fleet->settings->task_cpus), 1,
                                       vonk_affordable_tasks(means->budget_bytes, terms->working_bytes));
    terms->huge_pages = fleet->settings->huge_pages && means->budget_bytes >= VONK_LEAST_BYTES_FOR_HUGE_PAGES;
}

void vonk_fleet_tend_steps(vonk_fleet *fleet) {
    vonk_error why;
    if (fleet->said_no_more || !vonk_slurm_tend(fleet->slurm, &why)) return;
    fleet->said_no_more = true;
    fleet->backend.events.no_more_executors(fleet->backend.events.owner, why.message);
}

void vonk_fleet_bury_steps(vonk_fleet *fleet) {
    vonk_error why;
    for (uint64_t agent; (agent = vonk_slurm_take_ended(fleet->slurm, &why));)
        dismiss_from(fleet, agent, -1, why.message);
}
