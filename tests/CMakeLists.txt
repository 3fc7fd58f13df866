# What the suites share: the target PkgConfig::CMOCKA, and CKPTCHECK_PYTHON, a Python that can import jsonschema.

pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# The first python3 on PATH is often a pyenv or conda one, which does not see the system's modules.
if(NOT CKPTCHECK_PYTHON)
    find_program(PYTHON_ON_PATH python3)
    foreach(candidate /usr/bin/python3 "${PYTHON_ON_PATH}")
        execute_process(COMMAND "${candidate}" -c "import jsonschema" RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
        if(status EQUAL 0)
            set(CKPTCHECK_PYTHON "${candidate}" CACHE FILEPATH "The Python that runs the tests" FORCE)
            break()
        endif()
    endforeach()
endif()
if(NOT CKPTCHECK_PYTHON)
    message(FATAL_ERROR "The tests need a python3 that can import jsonschema. Run scripts/test, which installs it; "
                        "or name one with -DCKPTCHECK_PYTHON=PATH; or configure with -DBUILD_TESTING=OFF.")
endif()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite unit kernels cli robustness fuzz integration)
    if("${CMAKE_CURRENT_SOURCE_DIR}/${suite}/CMakeLists.txt" IN_LIST suites)
        add_subdirectory(${suite})
    endif()
endforeach()
