#include <vonk/records.h>

/* ZeroMQ is not built with ThreadSanitizer, which therefore cannot see how it hands messages between threads. */
VONK_API const char *__tsan_default_suppressions(void) { /* NOLINT(bugprone-reserved-identifier) */
    return "race:libzmq.so\n";
}
