/* Finding line ends 64 bytes at a time: a call to memchr for each short line would cost more than the line. */
#ifndef VONK_IO_FIND_BYTES_H
#define VONK_IO_FIND_BYTES_H

#include <vonk/records.h>

enum { VONK_FIND_SLACK = 72 };

/* Stores the offsets in `text` of the bytes that equal `common` or `rare`, and returns how many there are, up to
 * `most`. *met_rare is false only if none of them is `rare`. `text` is padded and under 4 GiB, and `offsets` has room
 * for VONK_FIND_SLACK more. */
size_t vonk_find_bytes(vonk_str text, char common, char rare, uint32_t *offsets, size_t most, bool *met_rare);

#endif
