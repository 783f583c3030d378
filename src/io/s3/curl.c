#include "io/s3/curl.h"

#include <pthread.h>
#include <stdbool.h>

#include "base/library.h"

enum { MOST_IDLE = 256 };

struct vonk_curl_functions vonk_curl;
static vonk_error load_failure;

static struct {
    pthread_mutex_t lock;
    vonk_connection at[MOST_IDLE];
    size_t len;
} idle = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* A forked child must neither use nor shut down its parent's connections. */
static void forget_idle(void) {
    pthread_mutex_init(&idle.lock, NULL);
    idle.len = 0;
}

static void load(void) {
#define NAME(name) "curl_" #name,
    static const char *const names[] = {VONK_EACH_CURL_FUNCTION(NAME) NULL};
    if (vonk_library_load("libcurl.so.4", names, &vonk_curl, "S3 needs libcurl (Debian's libcurl4)", &load_failure))
        return;
    if (vonk_curl.global_init(CURL_GLOBAL_DEFAULT) || pthread_atfork(NULL, NULL, forget_idle))
        vonk_error_set(&load_failure, VONK_EIO, "libcurl could not start");
}

static void destroy(vonk_connection connection) {
    vonk_curl.easy_cleanup(connection.easy);
    vonk_curl.multi_cleanup(connection.multi);
}

vonk_status vonk_connection_take(vonk_connection *connection, vonk_error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (load_failure.status) return (*err = load_failure).status;
    pthread_mutex_lock(&idle.lock);
    bool reused = idle.len;
    if (reused) *connection = idle.at[--idle.len];
    pthread_mutex_unlock(&idle.lock);
    if (!reused) *connection = (vonk_connection){vonk_curl.multi_init(), vonk_curl.easy_init()};
    if (connection->multi && connection->easy) return VONK_OK;
    destroy(*connection);
    return vonk_error_nomem(err);
}

void vonk_connection_give_back(vonk_connection connection) {
    vonk_curl.multi_remove_handle(connection.multi, connection.easy);
    vonk_curl.easy_reset(connection.easy);
    pthread_mutex_lock(&idle.lock);
    bool kept = idle.len < MOST_IDLE;
    if (kept) idle.at[idle.len++] = connection;
    pthread_mutex_unlock(&idle.lock);
    if (!kept) destroy(connection);
}
