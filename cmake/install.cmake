# `make install`. No installed file holds the prefix, so the tree can be staged or moved.
set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Where libraries go, under the prefix")
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(generated ${PROJECT_BINARY_DIR}/packaging)

set_target_properties(vonk_shared PROPERTIES EXPORT_NAME vonk)
set_target_properties(vonk PROPERTIES EXPORT_NAME static)
install(TARGETS vonk vonk_shared EXPORT vonk INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ TYPE INCLUDE)

install(EXPORT vonk NAMESPACE vonk:: FILE vonk-config.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/vonk)
write_basic_package_version_file(${generated}/vonk-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${generated}/vonk-config-version.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/vonk)

file(RELATIVE_PATH headers_from_libraries ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN dependency_flags " " dependency_words)
foreach(name vonk.pc vonk-static.pc)
  configure_file(packaging/${name}.in ${generated}/${name} @ONLY)
  install(FILES ${generated}/${name} DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
configure_file(packaging/vonk-checkout.pc.in vonk.pc @ONLY) # for use without installing

# The command finds its Python package beside itself, as in a build folder. So both go into lib/vonk, with a link in bin.
set(home ${CMAKE_INSTALL_LIBDIR}/vonk)
install(TARGETS cli RUNTIME DESTINATION ${home})
file(RELATIVE_PATH home_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/vonk)
file(CREATE_LINK ${home_from_bin}/vonk ${generated}/vonk SYMBOLIC)
install(FILES ${generated}/vonk TYPE BIN)
if(TARGET python)
  install(TARGETS python LIBRARY DESTINATION ${home}/python/vonk)
  install(DIRECTORY python/vonk DESTINATION ${home}/python USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
  # Users cannot write bytecode there themselves.
  install(CODE "set(folder \"\${CMAKE_INSTALL_PREFIX}/${home}/python\")
                execute_process(COMMAND \"${Python_EXECUTABLE}\" -m compileall -q -d \"\${folder}\"
                                        \"\$ENV{DESTDIR}\${folder}\" COMMAND_ERROR_IS_FATAL ANY)")
endif()

install(FILES packaging/completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME vonk)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)
if(NOT CMAKE_CROSSCOMPILING) # the page is made from the command's own help
  add_custom_command(OUTPUT ${generated}/vonk.1 DEPENDS cli packaging/man-page.sh COMMENT "Writing the man page"
                     COMMAND ${PROJECT_SOURCE_DIR}/packaging/man-page.sh $<TARGET_FILE:cli> > ${generated}/vonk.1)
  add_custom_target(man_page ALL DEPENDS ${generated}/vonk.1)
  install(FILES ${generated}/vonk.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
