cmake_minimum_required(VERSION 3.20)
project(vonk VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
add_compile_options(-Wall -Wextra -ffp-contract=off)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c src/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/src/cli/")
add_library(vonk STATIC ${library_sources})
target_include_directories(vonk PUBLIC include PRIVATE src)
target_compile_definitions(vonk PRIVATE _GNU_SOURCE)
