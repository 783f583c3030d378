set(link_options malloc calloc realloc strndup open openat mkdir mkdirat fsync fdatasync pwrite pread renameat renameat2
                 flock)
list(TRANSFORM link_options PREPEND LINKER:--wrap=)
