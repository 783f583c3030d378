# In each folder tests/F:
#   test_NAME.c       is a cmocka program, build/tests/F/test_NAME, which ctest runs as F/test_NAME
#   programs/NAME.c   has its own main, and becomes build/tests/F/programs/NAME; ctest does not run it
#   other .c files    are linked into both kinds, as tests/support is
#   options.cmake     may set `link_options`; `threaded` to TRUE, to run the folder under ThreadSanitizer too; and
#                     `variants`, a list of "NAME=VALUE ..." environments to run each test in again
# Tests see VONK_SOURCE_DIR and VONK_BUILD_DIR. None is built by default: the target `tests` builds them all.

add_library(test_settings INTERFACE)
target_include_directories(test_settings INTERFACE tests)
target_compile_definitions(test_settings INTERFACE VONK_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           VONK_BUILD_DIR="${PROJECT_BINARY_DIR}")
target_link_libraries(test_settings INTERFACE internals PkgConfig::CMOCKA)

add_custom_target(tests)
add_custom_target(threaded_tests)
add_custom_target(test_programs)
add_dependencies(tests test_programs)

# `make docs` runs it, and a test compares the page with what it prints.
add_executable(settings_page EXCLUDE_FROM_ALL scripts/settings_page.c src/base/settings_table.c)
target_link_libraries(settings_page PRIVATE internals)
add_dependencies(test_programs settings_page)

file(GLOB support_sources CONFIGURE_DEPENDS tests/support/*.c)
add_library(test_support STATIC EXCLUDE_FROM_ALL ${support_sources})
target_link_libraries(test_support PUBLIC test_settings vonk)

function(vonk_add_test_folder folder)
  file(GLOB settings CONFIGURE_DEPENDS ${folder}/options.cmake)
  file(GLOB tests CONFIGURE_DEPENDS ${folder}/test_*.c)
  file(GLOB programs CONFIGURE_DEPENDS ${folder}/programs/*.c)
  file(GLOB helpers CONFIGURE_DEPENDS ${folder}/*.c)
  list(FILTER helpers EXCLUDE REGEX "/test_[^/]*$")
  file(RELATIVE_PATH area ${PROJECT_SOURCE_DIR}/tests ${folder})
  if(settings)
    include(${settings})
  endif()
  if(helpers)
    string(MAKE_C_IDENTIFIER ${area}_helpers shared)
    add_library(${shared} OBJECT EXCLUDE_FROM_ALL ${helpers})
    target_link_libraries(${shared} PRIVATE test_settings)
  endif()
  foreach(source IN LISTS tests programs)
    vonk_add_program(${source})
    set_target_properties(${program} PROPERTIES EXCLUDE_FROM_ALL ON)
    target_link_libraries(${program} PRIVATE ${shared} test_support)
    target_link_options(${program} PRIVATE ${link_options})
    if(source IN_LIST programs)
      add_dependencies(test_programs ${program})
      continue()
    endif()
    cmake_path(GET source STEM name)
    add_dependencies(tests ${program})
    add_test(NAME ${area}/${name} COMMAND ${program})
    set_tests_properties(${area}/${name} PROPERTIES TIMEOUT 600)
    foreach(variant IN LISTS variants)
      separate_arguments(environment UNIX_COMMAND ${variant})
      list(GET environment 0 label)
      add_test(NAME ${area}/${name}/${label} COMMAND ${program})
      set_tests_properties(${area}/${name}/${label} PROPERTIES TIMEOUT 600 ENVIRONMENT "${environment}")
    endforeach()
    if(threaded)
      add_dependencies(threaded_tests ${program})
      set_tests_properties(${area}/${name} PROPERTIES LABELS threaded)
    endif()
  endforeach()
endfunction()

file(GLOB_RECURSE test_folders CONFIGURE_DEPENDS tests/*.c)
list(TRANSFORM test_folders REPLACE "(/programs)?/[^/]*$" "")
list(REMOVE_DUPLICATES test_folders)
list(REMOVE_ITEM test_folders ${PROJECT_SOURCE_DIR}/tests/support)
foreach(folder IN LISTS test_folders)
  vonk_add_test_folder(${folder})
endforeach()
