# These tests link a plain program with the installed library, which an instrumented build does not allow.
if(CKPTCHECK_SANITIZE OR CKPTCHECK_COVERAGE OR CKPTCHECK_FUZZ)
    return()
endif()

set(environment "CKPTCHECK=$<TARGET_FILE:ckptcheck>" "BUILD_DIR=${PROJECT_BINARY_DIR}" "CMAKE=${CMAKE_COMMAND}"
                "CC=${CMAKE_C_COMPILER}" "NM=${CMAKE_NM}" "PKG_CONFIG=${PKG_CONFIG_EXECUTABLE}")
foreach(name action install python readme structure usage wheel)
    add_test(NAME integration.${name} COMMAND "${CKPTCHECK_PYTHON}" -B -m unittest test_${name}
             WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
    set_tests_properties(integration.${name} PROPERTIES LABELS integration ENVIRONMENT "${environment}" TIMEOUT 120)
endforeach()
# It runs the build, which must not happen under another test.
set_tests_properties(integration.readme PROPERTIES RUN_SERIAL ON)
