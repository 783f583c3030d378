#include "cluster/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <pthread.h>
#include <string.h>

#include "base/library.h"
#include "base/thread.h"

static const char identity[] = "vonk-blocks-1";

/* clang-format off */
#define EACH_FUNCTION(X)                                                                                             \
    X(TLS_method) X(SSL_CTX_new) X(SSL_CTX_ctrl) X(SSL_CTX_set_ciphersuites) X(SSL_CTX_set_num_tickets)              \
    X(SSL_CTX_set_psk_client_callback) X(SSL_CTX_set_psk_server_callback) X(SSL_new) X(SSL_free) X(SSL_set_bio)      \
    X(SSL_get_rbio) X(SSL_set_verify) X(SSL_connect) X(SSL_accept) X(SSL_session_reused) X(SSL_read_ex)              \
    X(SSL_write_ex) X(SSL_pending) X(SSL_free_buffers) X(BIO_meth_new) X(BIO_meth_set_read_ex)                       \
    X(BIO_meth_set_write_ex) X(BIO_meth_set_ctrl) X(BIO_new) X(BIO_set_data) X(BIO_get_data) X(ERR_get_error)        \
    X(ERR_reason_error_string) X(ERR_clear_error) X(OPENSSL_init_ssl)
/* clang-format on */

static struct {
#define DECLARE(name) __typeof__(name) *(name);
    EACH_FUNCTION(DECLARE)
} lib;
static SSL_CTX *context;
static BIO_METHOD *over_socket;
static vonk_error load_failure;

struct vonk_tls {
    SSL *ssl;
    vonk_socket *socket;
    const vonk_tls_key *key;
    vonk_error failure; /* of the socket */
};

static int read_socket(BIO *bio, char *bytes, size_t len, size_t *done) {
    vonk_tls *tls = lib.BIO_get_data(bio);
    return (*done = vonk_socket_read_some(tls->socket, bytes, len, &tls->failure)) > 0;
}

static int write_socket(BIO *bio, const char *bytes, size_t len, size_t *done) {
    vonk_tls *tls = lib.BIO_get_data(bio);
    return (*done = vonk_socket_write(tls->socket, bytes, len, &tls->failure) ? 0 : len) > 0;
}

static long control_socket(BIO *bio, int command, long number, void *pointer) {
    (void)number, (void)pointer;
    vonk_tls *tls = lib.BIO_get_data(bio);
    return command == BIO_CTRL_FLUSH && !vonk_socket_flush(tls->socket, &tls->failure);
}

static unsigned give_key(SSL *ssl, unsigned char *key, unsigned room) {
    const vonk_tls *tls = lib.BIO_get_data(lib.SSL_get_rbio(ssl));
    if (room < sizeof *tls->key) return 0;
    memcpy(key, tls->key, sizeof *tls->key);
    return sizeof *tls->key;
}

static unsigned clients_key(SSL *ssl, const char *hint, char *name, unsigned name_room, unsigned char *key,
                            unsigned room) {
    (void)hint;
    if (name_room < sizeof identity) return 0;
    memcpy(name, identity, sizeof identity);
    return give_key(ssl, key, room);
}

static unsigned servers_key(SSL *ssl, const char *name, unsigned char *key, unsigned room) {
    return name && !strcmp(name, identity) ? give_key(ssl, key, room) : 0;
}

static vonk_status describe_failure(vonk_status status, const char *doing, vonk_error *err) {
    const char *reason = lib.ERR_reason_error_string(lib.ERR_get_error());
    lib.ERR_clear_error(); /* the program may use OpenSSL on this thread too */
    return vonk_error_set(err, status, "%s: %s", doing, reason ? reason : "OpenSSL gave no reason");
}

static void load(void) {
#define NAME(name) #name,
    static const char *const names[] = {EACH_FUNCTION(NAME) NULL};
    if (vonk_library_load("libssl.so.3", names, &lib, "a cluster needs OpenSSL (Debian's libssl3)", &load_failure))
        return;
    /* A server's threads may be using it while the process exits. */
    if (!lib.OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, NULL) || !(context = lib.SSL_CTX_new(lib.TLS_method())) ||
        !lib.SSL_CTX_ctrl(context, SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_3_VERSION, NULL) ||
        !lib.SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256") || !lib.SSL_CTX_set_num_tickets(context, 0) ||
        !(over_socket = lib.BIO_meth_new(BIO_TYPE_SOURCE_SINK, "vonk"))) {
        describe_failure(VONK_EIO, "setting up TLS", &load_failure);
        return;
    }
    lib.SSL_CTX_set_psk_client_callback(context, clients_key);
    lib.SSL_CTX_set_psk_server_callback(context, servers_key);
    lib.BIO_meth_set_read_ex(over_socket, read_socket);
    lib.BIO_meth_set_write_ex(over_socket, write_socket);
    lib.BIO_meth_set_ctrl(over_socket, control_socket);
}

static void *load_once(void *unused) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return unused;
}

void vonk_tls_preload(void) {
    pthread_t thread;
    vonk_error unheard;
    if (!vonk_thread_start(&thread, 0, load_once, NULL, &unheard)) pthread_detach(thread);
}

static vonk_status fail(const vonk_tls *tls, const char *doing, vonk_error *err) {
    describe_failure(VONK_EFETCH, doing, err);
    if (tls->failure.status) *err = tls->failure;
    return err->status;
}

static vonk_status shake_hands(vonk_tls *tls, bool as_server, vonk_error *err) {
    BIO *bio = (tls->ssl = lib.SSL_new(context)) ? lib.BIO_new(over_socket) : NULL;
    if (!bio) return describe_failure(VONK_ENOMEM, "starting TLS", err);
    lib.BIO_set_data(bio, tls);
    lib.SSL_set_bio(tls->ssl, bio, bio);
    /* No authority is trusted, so a server cannot show a certificate instead of the key. */
    if (!as_server) lib.SSL_set_verify(tls->ssl, SSL_VERIFY_PEER, NULL);
    bool by_key = (as_server ? lib.SSL_accept : lib.SSL_connect)(tls->ssl) == 1 && lib.SSL_session_reused(tls->ssl);
    return by_key ? VONK_OK : fail(tls, "the other end did not prove that it has the key", err);
}

vonk_tls *vonk_tls_start(vonk_socket *socket, const vonk_tls_key *key, bool as_server, vonk_error *err) {
    load_once(NULL);
    if (load_failure.status) return *err = load_failure, NULL;
    vonk_tls *tls = malloc(sizeof *tls);
    if (!tls) return vonk_error_nomem(err), NULL;
    *tls = (vonk_tls){.socket = socket, .key = key};
    if (!shake_hands(tls, as_server, err)) return tls;
    vonk_tls_free(tls);
    return NULL;
}

void vonk_tls_free(vonk_tls *tls) {
    if (tls) lib.SSL_free(tls->ssl);
    free(tls);
}

size_t vonk_tls_read_some(vonk_tls *tls, void *bytes, size_t len, vonk_error *err) {
    size_t done = 0;
    return lib.SSL_read_ex(tls->ssl, bytes, len, &done) ? done : (fail(tls, "decrypting", err), 0);
}

vonk_status vonk_tls_write(vonk_tls *tls, const void *bytes, size_t len, vonk_error *err) {
    return lib.SSL_write_ex(tls->ssl, bytes, len, &(size_t){0}) ? VONK_OK : fail(tls, "encrypting", err);
}

void vonk_tls_rest(vonk_tls *tls) {
    if (!vonk_tls_has_more(tls)) lib.SSL_free_buffers(tls->ssl);
}

bool vonk_tls_has_more(const vonk_tls *tls) { return lib.SSL_pending(tls->ssl) > 0; }
