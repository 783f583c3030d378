/* Faults on fresh pages are a third of the cost of making many small objects, and less if they are taken together. */
#ifndef VONK_PY_ARENAS_H
#define VONK_PY_ARENAS_H

#include "python.h"

/* Whether the arenas that Python takes from now on get all their memory at once, as huge pages if there are any. */
void vonk_py_populate_arenas(bool wanted);

#endif
