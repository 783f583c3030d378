#include "cluster/curve.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>
#include <vonk/records.h>

#include "base/util.h"
#include "cluster/zeromq.h"

enum {
    KEY_BYTES = 32,
    ENFORCE_DOMAIN = 93, /* ZMQ_ZAP_ENFORCE_DOMAIN, which zmq.h hides: with no gate, nobody is admitted */
    RECONNECT_MS = 50,
    MOST_RECONNECT_MS = 1000,
    CONNECT_MS = 3000, /* the kernel's own retries grow too far apart to notice a link that is back */
};

vonk_status vonk_secret_create(vonk_secret *secret, vonk_error *err) {
    char public_text[VONK_KEY_CHARS + 1];
    if (vonk_zmq_load(err)) return err->status;
    return vonk_zmq.curve_keypair(public_text, secret->text) ? vonk_error_errno(err, "making a CURVE key") : VONK_OK;
}

vonk_key_line vonk_secret_print(const vonk_secret *secret) {
    vonk_key_line line;
    (void)snprintf(line.text, sizeof line.text, VONK_KEY_MARK "%s\n", secret->text);
    return line;
}

vonk_status vonk_secret_read(int fd, vonk_secret *secret, vonk_error *err) {
    vonk_key_line line = {{0}};
    size_t len = 0, mark_len = strlen(VONK_KEY_MARK);
    for (; len < sizeof line.text - 1; len++) {
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, line.text + len, 1));
        if (got < 0) return vonk_error_errno(err, "reading the key");
        if (!got || line.text[len] == '\n') break;
    }
    line.text[len] = '\0';
    if (vonk_zmq_load(err)) return err->status;
    uint8_t bytes[KEY_BYTES];
    if (strlen(line.text) != mark_len + VONK_KEY_CHARS || strncmp(line.text, VONK_KEY_MARK, mark_len) != 0 ||
        !vonk_zmq.z85_decode(bytes, line.text + mark_len))
        return vonk_error_set(err, VONK_EINVAL, "expected the line that a driver writes to its vonk.keyFile");
    memcpy(secret->text, line.text + mark_len, sizeof secret->text);
    return VONK_OK;
}

static bool set_key(void *socket, int option, const char *text) {
    return !vonk_zmq.setsockopt(socket, option, text, VONK_KEY_CHARS + 1);
}

bool vonk_curve_guard(vonk_curve *curve, const vonk_secret *secret, void *context, void *inbox) {
    curve->secret = *secret;
    return !vonk_zmq.curve_public(curve->public_text, secret->text) &&
           (curve->gate = vonk_zmq.socket(context, ZMQ_REP)) && vonk_zmq_set(curve->gate, ZMQ_LINGER, 0) &&
           !vonk_zmq.bind(curve->gate, "inproc://zeromq.zap.01") && vonk_zmq_set(inbox, ZMQ_CURVE_SERVER, 1) &&
           set_key(inbox, ZMQ_CURVE_SECRETKEY, secret->text) && vonk_zmq_set(inbox, ENFORCE_DOMAIN, 1) &&
           !vonk_zmq.setsockopt(inbox, ZMQ_ZAP_DOMAIN, "vonk", strlen("vonk"));
}

/* It connects again after a break. What was in flight is lost, which the protocol's numbers then show. */
bool vonk_curve_prepare_link(const vonk_curve *curve, void *socket) {
    return set_key(socket, ZMQ_CURVE_SERVERKEY, curve->public_text) &&
           set_key(socket, ZMQ_CURVE_PUBLICKEY, curve->public_text) &&
           set_key(socket, ZMQ_CURVE_SECRETKEY, curve->secret.text) &&
           vonk_zmq_set(socket, ZMQ_RECONNECT_IVL, RECONNECT_MS) &&
           vonk_zmq_set(socket, ZMQ_RECONNECT_IVL_MAX, MOST_RECONNECT_MS) &&
           vonk_zmq_set(socket, ZMQ_CONNECT_TIMEOUT, CONNECT_MS);
}

typedef struct {
    char bytes[64];
    size_t len;
} frame;
/* The frames of a question, by ZeroMQ's RFC 27. */
enum { REQUEST_ID = 1, MECHANISM = 5, CLIENT_KEY, FRAMES };

static bool take_question(void *gate, frame *frames) {
    frame surplus;
    for (int i = 0, more = 1; more; i++) {
        frame *next = i < FRAMES ? &frames[i] : &surplus;
        long len = TEMP_FAILURE_RETRY(vonk_zmq.recv(gate, next->bytes, sizeof next->bytes, ZMQ_DONTWAIT));
        if (len < 0 || vonk_zmq.getsockopt(gate, ZMQ_RCVMORE, &more, &(size_t){sizeof more})) return false;
        next->len = vonk_min((size_t)len, sizeof next->bytes);
    }
    return true;
}

static bool holds(const frame *given, const void *bytes, size_t len) {
    return given->len == len && !memcmp(given->bytes, bytes, len);
}

/* The handshake has proved that the peer has the secret half of the key that it names. */
void vonk_curve_keep_gate(const vonk_curve *curve) {
    uint8_t ours[KEY_BYTES];
    vonk_zmq.z85_decode(ours, curve->public_text);
    for (frame asked[FRAMES]; take_question(curve->gate, memset(asked, 0, sizeof asked));) {
        bool admitted =
            holds(&asked[MECHANISM], "CURVE", strlen("CURVE")) && holds(&asked[CLIENT_KEY], ours, KEY_BYTES);
        const vonk_str answer[] = {{"1.0", 3},
                                   {asked[REQUEST_ID].bytes, asked[REQUEST_ID].len},
                                   {admitted ? "200" : "400", 3},
                                   {"", 0},
                                   {"", 0},
                                   {"", 0}};
        for (size_t i = 0; i < VONK_LENGTH(answer); i++)
            (void)TEMP_FAILURE_RETRY(
                vonk_zmq.send(curve->gate, answer[i].at, answer[i].len, i + 1 < VONK_LENGTH(answer) ? ZMQ_SNDMORE : 0));
    }
}

void *vonk_curve_watch_handshakes(void *context, void *socket) {
    static const char address[] = "inproc://handshakes";
    int failures =
        ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL | ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL | ZMQ_EVENT_HANDSHAKE_FAILED_AUTH;
    void *watcher = vonk_zmq.socket_monitor(socket, address, failures) ? NULL : vonk_zmq.socket(context, ZMQ_PAIR);
    if (!watcher || (vonk_zmq_set(watcher, ZMQ_LINGER, 0) && !vonk_zmq.connect(watcher, address))) return watcher;
    vonk_zmq.close(watcher);
    return NULL;
}
