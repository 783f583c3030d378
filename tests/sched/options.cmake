set(link_options LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc)
