# The manual page and the completions, written into ${usage_dir} from the table of options.

set(usage_dir "${PROJECT_BINARY_DIR}/usage")
file(GLOB generator_sources CONFIGURE_DEPENDS packaging/generate/*.c)
list(APPEND generator_sources "${PROJECT_SOURCE_DIR}/src/model/usage.c")

if(CMAKE_CROSSCOMPILING)
    # The generator runs during the build, so it needs the compiler of the machine that builds.
    find_program(CKPTCHECK_CC_FOR_BUILD NAMES $ENV{CC_FOR_BUILD} cc gcc clang NO_CMAKE_FIND_ROOT_PATH REQUIRED)
    set(generator "${PROJECT_BINARY_DIR}/generate_usage")
    add_custom_command(OUTPUT "${generator}"
                       COMMAND "${CKPTCHECK_CC_FOR_BUILD}" -std=c11 -Iinclude -Isrc ${generator_sources} -o "${generator}"
                       DEPENDS ${generator_sources} packaging/generate/generate.h src/model/options.def
                               include/ckptcheck/ckptcheck.h
                       WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" VERBATIM)
else()
    set(generator generate_usage)
    add_executable(generate_usage ${generator_sources})
    target_include_directories(generate_usage PRIVATE include src)
endif()

file(MAKE_DIRECTORY "${usage_dir}")
configure_file(packaging/ckptcheck.1.in ckptcheck.1 @ONLY)
# docs/commands.md is its own template, and a test holds it to the result.
foreach(template "${PROJECT_BINARY_DIR}/ckptcheck.1" docs/commands.md packaging/completions/ckptcheck.bash
                 packaging/completions/ckptcheck.fish packaging/completions/ckptcheck.zsh)
    cmake_path(GET template FILENAME name)
    add_custom_command(OUTPUT "${usage_dir}/${name}" COMMAND "${generator}" "${template}" "${usage_dir}/${name}"
                       DEPENDS "${generator}" "${template}" WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" VERBATIM)
    list(APPEND usage_files "${usage_dir}/${name}")
endforeach()
add_custom_target(usage ALL DEPENDS ${usage_files})
