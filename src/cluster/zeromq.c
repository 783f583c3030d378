#include "cluster/zeromq.h"

#include <pthread.h>

#include "base/library.h"

vonk_zmq_functions vonk_zmq;
static vonk_error load_failure;

static void load(void) {
#define NAME(name) "zmq_" #name,
    static const char *const names[] = {VONK_EACH_ZMQ_FUNCTION(NAME) NULL};
    vonk_library_load("libzmq.so.5", names, &vonk_zmq, "executor processes need ZeroMQ (Debian's libzmq5)",
                      &load_failure);
}

vonk_status vonk_zmq_load(vonk_error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (load_failure.status) *err = load_failure;
    return load_failure.status;
}
