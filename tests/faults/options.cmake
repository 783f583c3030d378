# Every call that faults.c defines a __wrap_ function for is routed through it.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/faults.c)
file(STRINGS ${folder}/faults.c link_options REGEX "^WRAP")
list(TRANSFORM link_options REPLACE "^WRAP[A-Z_]*\\(([a-z_0-9]+),.*" "LINKER:--wrap=\\1")
