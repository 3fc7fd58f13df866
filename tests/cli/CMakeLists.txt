# Black-box tests of the program, one ctest test a file. To run one by hand, from this folder:
#   CKPTCHECK=../../build/ckptcheck python3 -m unittest test_create

file(GLOB files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" test_*.py)
set(environment "CKPTCHECK=$<TARGET_FILE:ckptcheck>" "CKPTCHECK_SANITIZE=${CKPTCHECK_SANITIZE}")
foreach(file IN LISTS files)
    string(REGEX REPLACE "^test_(.*)\\.py$" "\\1" name "${file}")
    add_test(NAME cli.${name} COMMAND "${CKPTCHECK_PYTHON}" -B -m unittest test_${name}
             WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
    set_tests_properties(cli.${name} PROPERTIES LABELS cli ENVIRONMENT "${environment}" TIMEOUT 900)
endforeach()
set_property(TEST cli.threads APPEND PROPERTY LABELS threads)
