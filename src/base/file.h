/* Plain descriptor I/O that finishes what it starts. Each returns -1 with errno set on failure. */
#ifndef VONK_BASE_FILE_H
#define VONK_BASE_FILE_H

#include <stdint.h>
#include <sys/types.h>

/* Returns the bytes read: fewer than `len` only at the end of the file. */
ssize_t vonk_read_at(int fd, void *bytes, size_t len, uint64_t offset);
int vonk_write_at(int fd, const void *bytes, size_t len, uint64_t offset);

/* Opens a file in `dir` that has no name, so that it is private and goes with the process, however that ends. */
int vonk_open_unnamed(const char *dir);

/* Removes as much as it can of a folder and all in it. It follows no link. */
void vonk_remove_tree(const char *dir);

#endif
