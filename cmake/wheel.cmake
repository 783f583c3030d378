# What pip installs, beside the package's sources. The command is inside the package, and a small script starts it.
option(VONK_BUNDLE "Carry the libraries that are opened on first use" OFF)

if(NOT Python_FOUND)
  list(APPEND missing python3-dev)
endif()
vonk_stop_if_missing()

install(TARGETS python LIBRARY DESTINATION vonk)
install(TARGETS cli RUNTIME DESTINATION vonk/bin)
install(PROGRAMS python/command.py DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME vonk)

# auditwheel cannot see a dlopen. Once these are in the wheel, under the names that are opened, it adds what they need.
if(VONK_BUNDLE)
  set_target_properties(python PROPERTIES INSTALL_RPATH $ORIGIN/lib)
  set_target_properties(cli PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
  foreach(link IN LISTS LAZY_LINK_LIBRARIES)
    execute_process(COMMAND ${CMAKE_OBJDUMP} --private-headers ${link} OUTPUT_VARIABLE headers COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCH "SONAME +([^\n]+)" _ "${headers}")
    file(REAL_PATH ${link} library)
    install(PROGRAMS ${library} DESTINATION vonk/lib RENAME ${CMAKE_MATCH_1})
  endforeach()
  # From these, scripts/add_licences.py learns what was linked statically.
  foreach(target python cli)
    target_link_options(${target} PRIVATE LINKER:--dependency-file=${target}.inputs)
  endforeach()
endif()
