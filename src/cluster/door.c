#include "cluster/door.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/util.h"
#include "cluster/command_line.h"

#define CHUNK_BYTES VONK_MIB
enum { ANSWER_LINGER_MS = 10000 };

static bool describe_program(vonk_door *door) {
    if ((door->program_fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC)) < 0 ||
        !vonk_identify_file(door->program_fd, &door->offer.program) || !vonk_add_own_arguments(&door->arguments))
        return false;
    door->offer.program_path = door->program_path = realpath("/proc/self/exe", NULL);
    door->offer.arguments = (vonk_str){door->arguments.at, door->arguments.len};
    return true;
}

static bool describe_environment(vonk_door *door, const vonk_properties *given) {
    if (!vonk_add_executor_variables(&door->environment, given)) return false;
    door->offer.environment = (vonk_str){door->environment.at, door->environment.len};
    return true;
}

static void choose_address(vonk_door *door, const vonk_settings *settings) {
    vonk_tcp *tcp = &door->tcp;
    const char *bound = settings->bind_address ? settings->bind_address : settings->driver_host;
    const char *name = settings->driver_host ? settings->driver_host : bound;
    (void)snprintf(tcp->bind_host, sizeof tcp->bind_host, "%s", bound ? bound : VONK_EVERY_INTERFACE);
    if (name && strcmp(name, VONK_EVERY_INTERFACE) != 0)
        (void)snprintf(tcp->host, sizeof tcp->host, "%s", name);
    else
        gethostname(tcp->host, sizeof tcp->host - 1);
    tcp->port = (int)settings->driver_port;
    if (!strcmp(tcp->bind_host, VONK_EVERY_INTERFACE)) door->offer.public_host = tcp->host;
}

vonk_door *vonk_door_create(const vonk_settings *settings, const char *python, vonk_error *err) {
    vonk_door *door = malloc(sizeof *door);
    if (!door) return vonk_error_nomem(err), NULL;
    *door = (vonk_door){.program_fd = -1, .folder = getcwd(NULL, 0)};
    vonk_offer *offer = &door->offer;
    *offer = (vonk_offer){vonk_version_text, .folder = door->folder, .python = python,
                          .task_cpus = (int32_t)settings->task_cpus};
    choose_address(door, settings);
    if (getrandom(&offer->application, sizeof offer->application, 0) != sizeof offer->application ||
        !describe_environment(door, &settings->given) || (!python && !describe_program(door)))
        vonk_error_describe_errno(err, "describing this program for executors");
    else if (!vonk_secret_create(&door->tcp.secret, err))
        return door;
    vonk_door_destroy(door);
    return NULL;
}

/* Only a key, such as a killed driver leaves behind, may be replaced. */
static bool is_replaceable(const char *path) {
    char start[sizeof VONK_KEY_MARK] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) return access(path, F_OK) != 0;
    vonk_read_at(fd, start, sizeof start - 1, 0);
    close(fd);
    return !strcmp(start, VONK_KEY_MARK);
}

/* It appears whole, so whoever waits for the file can use it at once. */
static bool write_key(const vonk_door *door, const char *path) {
    char *staged = NULL;
    if (asprintf(&staged, "%s.XXXXXX", path) < 0) return false;
    vonk_key_line line = vonk_secret_print(&door->tcp.secret);
    int fd = mkostemp(staged, O_CLOEXEC);
    bool written = fd >= 0 && !vonk_write_at(fd, line.text, strlen(line.text), 0);
    written = fd >= 0 && !close(fd) && written && !rename(staged, path);
    if (fd >= 0 && !written) unlink(staged);
    free(staged);
    return written;
}

vonk_status vonk_door_publish(vonk_door *door, const char *key_file, const vonk_net *net, vonk_error *err) {
    if (!is_replaceable(key_file))
        return vonk_error_set(err, VONK_EINVAL, "vonk.keyFile is %s, which exists and holds no key", key_file);
    if (!write_key(door, key_file) || !(door->key_file = realpath(key_file, NULL)))
        return vonk_error_errno(err, "writing the key to %s (vonk.keyFile)", key_file);
    vonk_log(VONK_LOG_WARN, "waiting for executors: vonk executor --driver %s --key-file %s",
             vonk_net_address(net) + strlen(VONK_TCP_SCHEME), door->key_file);
    return VONK_OK;
}

static bool add_program(const vonk_door *door, uint64_t offset, vonk_wire_out *reply) {
    if (offset >= door->offer.program.bytes) return true;
    size_t len = vonk_min(door->offer.program.bytes - offset, CHUNK_BYTES);
    if (!vonk_vec_reserve(reply, reply->len + len) ||
        vonk_read_at(door->program_fd, reply->at + reply->len, len, offset) != (ssize_t)len)
        return false;
    reply->len += len;
    return true;
}

/* It keeps nothing about the caller, which asks again if no answer comes. */
void vonk_door_answer(vonk_door *door, vonk_net *net, vonk_message *message) {
    vonk_knock knock = {0};
    vonk_pass_knock(&(vonk_wire){.in = &message->body}, &knock);
    vonk_link link = {0};
    vonk_error error;
    if (vonk_body_check(&message->body, &error) || vonk_link_open(&link, net, knock.reply_to, &error)) {
        vonk_log(VONK_LOG_WARN, "the driver could not answer `vonk executor`: %s", error.message);
        return;
    }
    vonk_wire_out reply = vonk_reply_begin(&message->head, NULL);
    vonk_pass_offer(&(vonk_wire){.out = &reply}, &door->offer);
    if (!add_program(door, knock.offset, &reply)) {
        vonk_error_describe_errno(&error, "the driver could not read its program");
        vonk_vec_free(&reply);
        reply = vonk_reply_begin(&message->head, &error);
    }
    vonk_message_send_whole(&link, VONK_DRIVER_ID, &reply);
    vonk_link_close(&link, ANSWER_LINGER_MS);
}

/* A later application may have put its own key there. */
static void remove_key(const vonk_door *door) {
    int fd = open(door->key_file, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) return;
    vonk_secret found;
    vonk_error unheard;
    if (!vonk_secret_read(fd, &found, &unheard) && !strcmp(found.text, door->tcp.secret.text)) unlink(door->key_file);
    close(fd);
}

void vonk_door_destroy(vonk_door *door) {
    if (!door) return;
    if (door->key_file) remove_key(door);
    if (door->program_fd >= 0) close(door->program_fd);
    vonk_vec_free(&door->arguments);
    vonk_vec_free(&door->environment);
    free(door->folder);
    free(door->program_path);
    free(door->key_file);
    free(door);
}
