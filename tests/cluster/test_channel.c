/* Channels and their server, within one process, over a local socket and over TLS on loopback. */
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/util.h"
#include "base/vec.h"
#include "cluster/server.h"
#include "support/testing.h"

enum { READERS = 4, REQUESTS = 20, MOST_BYTES = 600000 };
static const vonk_tls_key key = {{1, 2, 3}}, other_key = {{1, 2, 4}};
static const vonk_patience patient = {.silence_ms = 60000};
static vonk_server local, secure = {.key = &key};
static char pattern[MOST_BYTES];
static atomic_int answered;

/* A request is a size; the answer is that much of the pattern, in uneven writes. */
static vonk_status answer(void *owner, vonk_channel *channel, vonk_error *err) {
    (void)owner;
    uint64_t len = 0;
    if (vonk_channel_read(channel, &len, sizeof len, err)) return err->status;
    answered++;
    for (uint64_t done = 0, random = len, part; done < len; done += part) {
        part = vonk_min(len - done, (size_t)1 << vonk_random(&random) % 18);
        if (vonk_channel_write(channel, pattern + done % (MOST_BYTES / 2), part, err)) return err->status;
    }
    return vonk_channel_flush(channel, err);
}

static int start_servers(void **state) {
    (void)state;
    vonk_error error;
    for (size_t i = 0; i < MOST_BYTES; i++) pattern[i] = (char)(i % (MOST_BYTES / 2) % 251);
    local.answer = secure.answer = answer;
    local.patience = secure.patience = (vonk_patience){.silence_ms = INT64_MAX};
    return vonk_server_open(&local, NULL, NULL, &error) || vonk_server_start(&local, &error) ||
           vonk_server_open(&secure, "127.0.0.1", "127.0.0.1", &error) || vonk_server_start(&secure, &error);
}

static bool ask(vonk_channel *channel, uint64_t len, vonk_error *err) {
    return !vonk_channel_write(channel, &len, sizeof len, err) && !vonk_channel_flush(channel, err);
}

/* Returns NULL if all was right. */
static void *read_much(void *argument) {
    const vonk_server *server = argument;
    vonk_error error;
    vonk_channel *channel = vonk_channel_connect(server->address.text, server->key, patient, &error);
    char *got = malloc(MOST_BYTES);
    bool right = channel && got;
    for (uint64_t i = 0, random = 1; right && i < REQUESTS; i++) {
        size_t len = 1 + (vonk_random(&random) % MOST_BYTES >> i % 4 * 5), first = len / 3;
        right = ask(channel, len, &error) && !vonk_channel_read(channel, got, first, &error) &&
                !vonk_channel_read(channel, got + first, len - first, &error) && !memcmp(got, pattern, len);
        vonk_channel_rest(channel);
    }
    free(got);
    vonk_channel_close(channel);
    return right ? NULL : argument;
}

static void readers_get_their_bytes_while_another_reads_nothing(void **state) {
    (void)state;
    for (vonk_server *server = &local; server; server = server == &local ? &secure : NULL) {
        vonk_error error;
        vonk_channel *stalled = vonk_channel_connect(server->address.text, server->key, patient, &error);
        assert_true(stalled && ask(stalled, VONK_GIB, &error) && !vonk_channel_read(stalled, &(char){0}, 1, &error));
        pthread_t readers[READERS];
        for (int i = 0; i < READERS; i++) assert_int_equal(pthread_create(&readers[i], NULL, read_much, server), 0);
        for (int i = 0; i < READERS; i++) {
            void *wrong = NULL;
            pthread_join(readers[i], &wrong);
            assert_null(wrong);
        }
        vonk_channel_close(stalled);
    }
}

static void only_the_key_gets_an_answer(void **state) {
    (void)state;
    vonk_error error;
    int before = answered;
    assert_null(vonk_channel_connect(secure.address.text, &other_key, patient, &error));
    assert_int_equal(error.status, VONK_EFETCH);
    vonk_channel *plain = vonk_channel_connect(secure.address.text, NULL, patient, &error);
    char got[100];
    assert_true(plain && ask(plain, sizeof got, &error));
    assert_int_equal(vonk_channel_read(plain, got, sizeof got, &error), VONK_EFETCH);
    vonk_channel_close(plain);
    assert_int_equal(answered, before);
}

static void callers_that_say_nothing_keep_nobody_out(void **state) {
    (void)state;
    static vonk_channel *silent[1100]; /* more than the server has threads */
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){2 * VONK_LENGTH(silent), files.rlim_max})) skip();
    vonk_error error;
    for (size_t i = 0; i < VONK_LENGTH(silent); i++)
        assert_non_null(silent[i] = vonk_channel_connect(secure.address.text, NULL, patient, &error));
    assert_null(read_much(&secure));
    assert_int_equal(vonk_channel_read(silent[0], &(char){0}, 1, &error), VONK_EFETCH);
    assert_string_equal(error.message, "the connection was closed");
    for (size_t i = 0; i < VONK_LENGTH(silent); i++) vonk_channel_close(silent[i]);
}

static void a_wait_ends_by_silence_a_kill_or_a_loss(void **state) {
    (void)state;
    static const atomic_bool yes = true;
    const struct {
        vonk_patience patience;
        const char *message;
    } ways[] = {{{.silence_ms = 1}, "no answer came in 1 ms"},
                {{60000, .killed = &yes}, "the task was killed"},
                {{60000, .peer_lost = &yes}, "it was lost"}};
    for (size_t i = 0; i < VONK_LENGTH(ways); i++) {
        vonk_error error;
        vonk_channel *both[] = {vonk_channel_connect(secure.address.text, &key, patient, &error),
                                vonk_channel_connect(secure.address.text, &key, patient, &error)};
        both[1]->socket.patience = ways[i].patience;
        size_t which = 0;
        assert_int_not_equal(vonk_channel_await_any(both, 2, &which, &error), VONK_OK);
        assert_int_equal(which, 1);
        assert_int_not_equal(vonk_channel_read(both[1], &which, 1, &error), VONK_OK);
        assert_string_equal(error.message, ways[i].message);
        vonk_channel_close(both[0]);
        vonk_channel_close(both[1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(readers_get_their_bytes_while_another_reads_nothing),
        cmocka_unit_test(only_the_key_gets_an_answer),
        cmocka_unit_test(callers_that_say_nothing_keep_nobody_out),
        cmocka_unit_test(a_wait_ends_by_silence_a_kill_or_a_loss),
    };
    return cmocka_run_group_tests(tests, start_servers, NULL);
}
