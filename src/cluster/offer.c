#include "cluster/offer.h"

#include <sys/stat.h>

#include "base/settings.h"

const char vonk_version_text[] = VONK_VERSION;

void vonk_pass_knock(vonk_wire *wire, vonk_knock *knock) {
    vonk_pass_text(wire, &knock->reply_to);
    VONK_PASS_ANY(wire, knock->offset);
    if (wire->in && !knock->reply_to) wire->in->failed = true;
}

bool vonk_identify_file(int fd, vonk_file_identity *identity) {
    struct stat file;
    if (fstat(fd, &file)) return false;
    *identity = (vonk_file_identity){(uint64_t)file.st_size, file.st_uid, file.st_ino,
                                     (uint64_t)file.st_mtim.tv_sec * 1000000000 + (uint64_t)file.st_mtim.tv_nsec};
    return true;
}

static bool is_whole(vonk_str words) { return !words.len || !words.at[words.len - 1]; }

void vonk_pass_offer(vonk_wire *wire, vonk_offer *offer) {
    vonk_pass_text(wire, &offer->version);
    VONK_PASS_ANY(wire, offer->application);
    vonk_pass_text(wire, &offer->public_host);
    vonk_pass_text(wire, &offer->folder);
    vonk_pass_text(wire, &offer->python);
    VONK_PASS(wire, offer->task_cpus, VONK_MAX_CORES);
    vonk_pass_text(wire, &offer->program_path);
    VONK_PASS_ANY(wire, offer->program.bytes);
    VONK_PASS_ANY(wire, offer->program.owner);
    VONK_PASS_ANY(wire, offer->program.inode);
    VONK_PASS_ANY(wire, offer->program.modified_ns);
    offer->arguments = vonk_pass_str(wire, offer->arguments);
    offer->environment = vonk_pass_str(wire, offer->environment);
    if (wire->in && !(offer->version && offer->task_cpus && is_whole(offer->arguments) && is_whole(offer->environment)))
        wire->in->failed = true;
}
