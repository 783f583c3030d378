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
  foreach(name libzmq.so.5 libcurl.so.4 libmicrohttpd.so.12)
    find_library(${name}_path ${name} HINTS ${LAZY_LIBRARY_DIRS} REQUIRED)
    file(REAL_PATH ${${name}_path} library)
    install(PROGRAMS ${library} DESTINATION vonk/lib RENAME ${name})
  endforeach()
endif()
