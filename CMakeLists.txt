cmake_minimum_required(VERSION 3.21)
project(vonk VERSION 0.1.0 DESCRIPTION "Spark Core without the JVM" LANGUAGES NONE)

set(VONK_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")
option(VONK_TESTS "Offer the tests as targets (needs cmocka)" ${PROJECT_IS_TOP_LEVEL})

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
# The C compiler links everything, with the few bytes of libstdc++ that we use linked statically.
set(CMAKE_CXX_LINKER_PREFERENCE_PROPAGATES OFF)

include(cmake/dependencies.cmake)

# Fused multiply-add would make floating-point results depend on the processor.
add_compile_options(-Wall -Wextra -ffp-contract=off -ffunction-sections -fdata-sections
                    -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
# Executors recognise the driver's binary by its build-id.
add_link_options(LINKER:--build-id LINKER:--as-needed LINKER:--gc-sections)
if(VONK_SANITIZE)
  add_compile_options(-O1 -g -fno-omit-frame-pointer -fsanitize=${VONK_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${VONK_SANITIZE})
elseif(NOT CMAKE_BUILD_TYPE)
  add_compile_options(-O3 -g) # without NDEBUG: assertions stay on
endif()

# What code inside the project sees, beyond the public headers.
add_library(internals INTERFACE)
target_include_directories(internals INTERFACE include src)
# The plain variable has more in CMake's first run than in later ones, which would compile everything twice.
target_include_directories(internals SYSTEM INTERFACE $CACHE{LAZY_INCLUDE_DIRS})
target_compile_definitions(internals INTERFACE _GNU_SOURCE)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c src/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/src/cli/(ui/)?[^/]*$")
add_library(objects OBJECT ${library_sources})
target_compile_options(objects PRIVATE -fno-semantic-interposition)
target_link_libraries(objects PRIVATE internals ${dependencies})
set_source_files_properties(src/cluster/offer.c PROPERTIES COMPILE_DEFINITIONS VONK_VERSION="${PROJECT_VERSION}")

add_library(vonk STATIC $<TARGET_OBJECTS:objects>)
add_library(vonk_shared SHARED $<TARGET_OBJECTS:objects>)
set_target_properties(vonk vonk_shared PROPERTIES OUTPUT_NAME vonk LINKER_LANGUAGE C)
# Before 1.0, any minor release may change the binary interface.
set_target_properties(vonk_shared PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_include_directories(vonk PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_include_directories(vonk_shared PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(vonk PUBLIC "$<BUILD_INTERFACE:${dependencies}>" "$<INSTALL_INTERFACE:${dependency_flags}>")
target_link_libraries(vonk_shared PRIVATE ${dependencies})
target_link_options(vonk_shared PRIVATE LINKER:--exclude-libs,ALL)

# Makes build/FOLDER/NAME from FOLDER/NAME.c, and sets `program` to its target, FOLDER_NAME.
function(vonk_add_program source)
  file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${source})
  cmake_path(GET path PARENT_PATH folder)
  cmake_path(GET path STEM name)
  string(MAKE_C_IDENTIFIER ${folder}/${name} target)
  add_executable(${target} ${source})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} LINKER_LANGUAGE C
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  target_link_libraries(${target} PRIVATE vonk)
  set(program ${target} PARENT_SCOPE)
endfunction()

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c src/cli/ui/*.c)
add_executable(cli ${cli_sources})
set_target_properties(cli PROPERTIES OUTPUT_NAME vonk LINKER_LANGUAGE C)
target_link_libraries(cli PRIVATE vonk internals)
target_compile_definitions(cli PRIVATE VONK_VERSION="${PROJECT_VERSION}")
file(GLOB page_files CONFIGURE_DEPENDS src/cli/ui/page/*)
set_source_files_properties(src/cli/ui/page.c PROPERTIES OBJECT_DEPENDS "${page_files}"
                            COMPILE_DEFINITIONS VONK_PAGE_FOLDER="${PROJECT_SOURCE_DIR}/src/cli/ui/page")

# These are users' programs: they see only the public headers and, unlike the library, are built for this processor.
# docs/c-guide.md explains the flags.
file(GLOB user_sources CONFIGURE_DEPENDS examples/*.c bench/*.c bench/programs/*.c)
foreach(source IN LISTS user_sources)
  vonk_add_program(${source})
  target_compile_options(${program} PRIVATE $<$<NOT:$<BOOL:${CMAKE_CROSSCOMPILING}>>:-march=native -mtune=generic>
                         $<$<C_COMPILER_ID:GNU>:--param=max-completely-peel-times=64> -Wpedantic)
  if(source MATCHES "/bench/[^/]*$")
    target_compile_definitions(${program} PRIVATE _GNU_SOURCE)
  endif()
endforeach()

file(GLOB generator_sources CONFIGURE_DEPENDS bench/generator/*.c)
add_executable(bench_generate ${generator_sources})
set_target_properties(bench_generate PROPERTIES OUTPUT_NAME generate RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
target_compile_definitions(bench_generate PRIVATE _GNU_SOURCE)
target_link_libraries(bench_generate PRIVATE m)

include(cmake/python.cmake)
if(SKBUILD)
  include(cmake/wheel.cmake)
else()
  include(cmake/install.cmake)
endif()

if(VONK_TESTS)
  enable_testing()
  include(cmake/tests.cmake)
endif()
