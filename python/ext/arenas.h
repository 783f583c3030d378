/* Huge pages for Python's small objects. Faults on fresh pages are otherwise a third of the cost of making many. */
#ifndef VONK_PY_ARENAS_H
#define VONK_PY_ARENAS_H

#include "python.h"

/* It holds for the arenas that Python takes from now on. */
void vonk_py_use_huge_arenas(bool wanted);

#endif
