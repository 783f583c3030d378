/* cmocka, with the headers that it needs first, and what tests of every folder share. */
#ifndef SUPPORT_TESTING_H
#define SUPPORT_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* A new, empty folder. remove_temp_dir removes it with all that it holds, and frees the path. */
char *make_temp_dir(void);
void remove_temp_dir(char *path);
/* Hidden ones included. 0 if there is no such folder. */
size_t count_dir_entries(const char *path);

#endif
