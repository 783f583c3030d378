#include <vonk/records.h>

/* ZeroMQ and its libsodium are not built with ThreadSanitizer, which therefore cannot see how they hand messages
 * between threads. Their copies are ignored outright, since each suppressed race makes the next one slower. */
VONK_API const char *__tsan_default_suppressions(void) { /* NOLINT(bugprone-reserved-identifier) */
    return "race:libzmq.so\ncalled_from_lib:libzmq.so\ncalled_from_lib:libsodium.so\n";
}
