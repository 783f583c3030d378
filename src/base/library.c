#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

vonk_status vonk_library_load(const char *file, const char *const *names, void *functions, const char *need,
                              vonk_error *err) {
    void *library = dlopen(file, RTLD_LAZY), *found = library;
    for (size_t i = 0; found && names[i]; i++) {
        found = dlsym(library, names[i]);
        memcpy((char *)functions + i * sizeof found, (const void *)&found, sizeof found);
    }
    /* NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps one for each thread */
    return found ? VONK_OK : vonk_error_set(err, VONK_EIO, "%s: %s", need, dlerror());
}
