# No false pass, and nothing opened outside the root: whatever the files hold, and whichever call fails.

add_library(robustness_support STATIC support/outcome.c support/release.c support/sandbox.c)
target_include_directories(robustness_support PUBLIC .)
target_compile_definitions(robustness_support PUBLIC FIXTURES="${PROJECT_SOURCE_DIR}/fixtures")
target_link_libraries(robustness_support PUBLIC unit_checks ckptcheck_core)
add_custom_target(robustness_tests)

function(add_robustness_test name)
    add_executable(robustness_${name} test_${name}.c)
    target_link_libraries(robustness_${name} PRIVATE robustness_support ${ARGN})
    add_dependencies(robustness_tests robustness_${name})
    add_test(NAME robustness.${name} COMMAND robustness_${name})
    set_tests_properties(robustness.${name} PROPERTIES LABELS robustness TIMEOUT 600)
endfunction()

add_robustness_test(api)
add_robustness_test(mutations)
add_robustness_test(pieces)
add_robustness_test(slow_store)
set_tests_properties(robustness.pieces robustness.slow_store PROPERTIES LABELS "robustness;threads")

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
    return()
endif()

add_robustness_test(mapping)
add_robustness_test(threads)
target_link_options(robustness_threads PRIVATE LINKER:--wrap=sha256_pair_gain,--wrap=sha256_feed_pair)
set_tests_properties(robustness.threads PROPERTIES LABELS "robustness;threads")

# The wrappers use the symbol names of glibc 2.33 and later.
include(CheckCSourceCompiles)
check_c_source_compiles("#include <features.h>\nint main(void) { return sizeof(char[__GLIBC_PREREQ(2, 33) ? 1 : -1]); }"
                        HAVE_WRAPPABLE_GLIBC)
if(NOT HAVE_WRAPPABLE_GLIBC)
    message(STATUS "The fault injection tests need glibc 2.33 or later, and are left out")
    return()
endif()

add_library(robustness_intercept OBJECT support/intercept.c)
target_link_libraries(robustness_intercept PUBLIC robustness_support)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS support/intercept.c)
file(STRINGS support/intercept.c wrappers REGEX "^WRAP\\(")
list(TRANSFORM wrappers REPLACE "^WRAP\\(([A-Za-z0-9_]+),.*" "LINKER:--wrap=\\1")
target_link_options(robustness_intercept INTERFACE ${wrappers})

foreach(name beneath changes faults registry remote_stores reports s3_faults surroundings)
    add_robustness_test(${name} robustness_intercept)
endforeach()
set_tests_properties(robustness.registry PROPERTIES LABELS "robustness;threads")
target_compile_definitions(robustness_reports PRIVATE PROGRAM="$<TARGET_FILE:ckptcheck>")
add_dependencies(robustness_reports ckptcheck)
