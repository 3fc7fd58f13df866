cmake_minimum_required(VERSION 3.20)
project(ckptcheck VERSION 0.1.0 DESCRIPTION "Verify a release of model checkpoints against its manifest" LANGUAGES C)

option(BUILD_TESTING "Build the tests (needs CMocka, and Python with jsonschema)" ON)
option(CKPTCHECK_WERROR "Treat warnings as errors" OFF)
option(CKPTCHECK_COVERAGE "Count the lines that run, for gcov" OFF)
option(CKPTCHECK_FUZZ "Instrument for libFuzzer (needs Clang)" OFF)
set(CKPTCHECK_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Debug, Release, RelWithDebInfo or MinSizeRel" FORCE)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/Flags.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Architectures.cmake)

# Globbed, so that a new format, dialect, check or report needs no change here.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.c)
file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
list(REMOVE_ITEM core_sources ${cli_sources})

# Compiled once, for both libraries and the program.
add_library(ckptcheck_objects OBJECT ${core_sources})
target_include_directories(ckptcheck_objects PRIVATE src include)
target_link_libraries(ckptcheck_objects PRIVATE ckptcheck_dependencies)

# Static, with the internal headers and symbols in reach: what the tests link.
add_library(ckptcheck_core STATIC $<TARGET_OBJECTS:ckptcheck_objects>)
target_include_directories(ckptcheck_core INTERFACE src include)
target_link_libraries(ckptcheck_core PUBLIC ckptcheck_dependencies)

add_library(ckptcheck_shared SHARED $<TARGET_OBJECTS:ckptcheck_objects>)
target_include_directories(ckptcheck_shared INTERFACE include)
target_link_libraries(ckptcheck_shared PRIVATE ckptcheck_dependencies)
set_target_properties(ckptcheck_shared PROPERTIES OUTPUT_NAME ckptcheck VERSION ${PROJECT_VERSION} SOVERSION 0)

# Built from the objects, not ckptcheck_core, to keep src/ off its include path: it sees the public header alone.
add_executable(ckptcheck ${cli_sources} $<TARGET_OBJECTS:ckptcheck_objects>)
target_include_directories(ckptcheck PRIVATE include)
target_link_libraries(ckptcheck PRIVATE ckptcheck_dependencies)

include(cmake/Usage.cmake)
include(cmake/Install.cmake)

if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
endif()
