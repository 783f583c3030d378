# Finds the compilers and libraries. Whatever is missing is named, with its Debian package. Sets:
#   dependencies      what the library links
#   dependency_flags  the same without this machine's paths, for users of the installed static library
#   LAZY_*            libraries that are opened on first use, being slow to load or never static: only their headers
#                     are needed
set(missing "")

function(vonk_stop_if_missing)
  if(missing)
    list(JOIN missing " " packages)
    message(FATAL_ERROR "Some of what vonk needs is missing. On Debian and its relatives:\n"
                        "  apt-get install ${packages}\n")
  endif()
endfunction()

# Each argument after the first is MODULE=PACKAGE: pkg-config's name, and Debian's.
macro(vonk_find_modules group)
  set(pairs ${ARGN})
  list(TRANSFORM pairs REPLACE "=.*" "" OUTPUT_VARIABLE modules)
  pkg_check_modules(${group} QUIET IMPORTED_TARGET ${modules})
  if(NOT ${group}_FOUND)
    list(TRANSFORM pairs REPLACE ".*=" "" OUTPUT_VARIABLE packages)
    foreach(module debian_package IN ZIP_LISTS modules packages)
      pkg_check_modules(${group}_${module} QUIET ${module})
      if(NOT ${group}_${module}_FOUND)
        list(APPEND missing ${debian_package})
      endif()
    endforeach()
  endif()
endmacro()

include(CheckLanguage)
macro(vonk_find_compiler language variable debian_package)
  if("$ENV{${variable}}" STREQUAL "") # the check would keep only the first word of CC="ccache gcc"
    check_language(${language})
  endif()
  if(CMAKE_${language}_COMPILER OR NOT "$ENV{${variable}}" STREQUAL "")
    enable_language(${language})
  else()
    unset(CMAKE_${language}_COMPILER CACHE) # so that the next run looks again
    list(APPEND missing ${debian_package})
  endif()
endmacro()

vonk_find_compiler(C CC gcc)
vonk_find_compiler(CXX CXX g++)
find_package(PkgConfig)
if(NOT PKG_CONFIG_FOUND)
  list(APPEND missing pkg-config)
endif()
vonk_stop_if_missing()

find_package(Threads REQUIRED)
find_package(BZip2) # Debian ships no pkg-config file for it
if(NOT BZIP2_FOUND)
  list(APPEND missing libbz2-dev)
endif()
vonk_find_modules(LIBS libxxhash=libxxhash-dev liblzma=liblzma-dev libzstd=libzstd-dev
                  jansson=libjansson-dev expat=libexpat1-dev)
vonk_find_modules(LAZY libzmq=libzmq3-dev libcurl=libcurl4-openssl-dev libmicrohttpd=libmicrohttpd-dev
                  libisal=libisal-dev libssl=libssl-dev)
if(VONK_TESTS)
  vonk_find_modules(CMOCKA cmocka=libcmocka-dev)
endif()
vonk_stop_if_missing()

# Loading libstdc++.so would cost every program a millisecond, for from_chars and to_chars alone.
set(runtime -l:libstdc++.a -static-libgcc -lm)
set(dependencies PkgConfig::LIBS BZip2::BZip2 Threads::Threads ${CMAKE_DL_LIBS} ${runtime})
list(TRANSFORM LIBS_LIBRARIES PREPEND -l OUTPUT_VARIABLE dependency_flags)
list(APPEND dependency_flags -lbz2 -pthread -ldl ${runtime})
