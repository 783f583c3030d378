# The Python extension. In a checkout it lands in build/python/vonk, beside links to the package's sources, so
# PYTHONPATH=build/python is a working vonk. Choose the interpreter with -DPython_EXECUTABLE=PATH.
if(NOT SKBUILD)
  set(Python_EXECUTABLE /usr/bin/python3 CACHE FILEPATH "The interpreter to build the Python package for")
endif()
find_package(Python 3.10 COMPONENTS Interpreter Development.Module)
target_compile_definitions(cli PRIVATE VONK_PYTHON="${Python_EXECUTABLE}"
                                       VONK_PACKAGE_FOLDER="$<IF:$<BOOL:${SKBUILD}>,..,python/vonk>")
if(NOT Python_FOUND)
  message(STATUS "No headers of Python 3.10 or later (Debian's python3-dev): the Python package will not be built")
  return()
endif()

file(GLOB extension_sources CONFIGURE_DEPENDS python/ext/*.c)
set(package ${PROJECT_BINARY_DIR}/python/vonk)
python_add_library(python MODULE WITH_SOABI ${extension_sources})
set_target_properties(python PROPERTIES OUTPUT_NAME _engine LINKER_LANGUAGE C LIBRARY_OUTPUT_DIRECTORY ${package})
# The assertions in Python's own headers are for debugging Python, and sit in every inner loop.
target_compile_definitions(python PRIVATE NDEBUG VONK_PY_VERSION="${PROJECT_VERSION}")
target_compile_options(python PRIVATE -fno-plt)
target_link_libraries(python PRIVATE vonk internals)
target_link_options(python PRIVATE LINKER:--exclude-libs,ALL)

file(GLOB package_entries CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/python/vonk python/vonk/*)
list(REMOVE_ITEM package_entries __pycache__)
file(MAKE_DIRECTORY ${package})
foreach(entry IN LISTS package_entries)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/python/vonk/${entry} ${package}/${entry} SYMBOLIC)
endforeach()

# pip does this for an installed package. Where Python may not cache bytecode, compiling would double the start-up time.
file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/python/vonk python/vonk/*.py)
list(TRANSFORM modules PREPEND ${package}/)
add_custom_command(OUTPUT python/compiled DEPENDS ${modules} COMMENT "Compiling the Python package"
                   COMMAND Python::Interpreter -m compileall -q ${modules}
                   COMMAND ${CMAKE_COMMAND} -E touch python/compiled)
add_custom_target(bytecode ALL DEPENDS python/compiled)
