/* Telling from a file's first bytes that reading it as lines would give nonsense. */
#ifndef VONK_IO_ENCODING_H
#define VONK_IO_ENCODING_H

#include <vonk/records.h>

enum { VONK_SNIFF_BYTES = 128 };

/* NULL for text that we can read, or else words to follow "it is". `head` is the first VONK_SNIFF_BYTES, or all of a
 * shorter file. With `guess`, UTF-16 and UTF-32 are also recognised without a byte order mark. */
const char *vonk_foreign_encoding(vonk_str head, bool guess);

/* 3 if `head` starts with UTF-8's byte order mark, and otherwise 0. */
size_t vonk_utf8_mark_bytes(vonk_str head);

#endif
