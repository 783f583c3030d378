/* Libraries that are slow to load, and so are opened only by programs that use them. */
#ifndef VONK_BASE_LIBRARY_H
#define VONK_BASE_LIBRARY_H

#include "base/error.h"

/* Fills `functions`, a struct of function pointers, from `names`, which are in the same order and end with NULL. The
 * library stays loaded. A failure's message starts with `need`. */
vonk_status vonk_library_load(const char *file, const char *const *names, void *functions, const char *need,
                              vonk_error *err);

#endif
