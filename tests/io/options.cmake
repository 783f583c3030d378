# These tests borrow the failing calls of tests/faults.
set(own_folder ${folder})
set(folder ${PROJECT_SOURCE_DIR}/tests/faults)
include(${folder}/options.cmake)
list(APPEND helpers ${folder}/faults.c)
set(folder ${own_folder})
