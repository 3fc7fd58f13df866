# What the unit tests and the fuzz targets share.
add_library(unit_support STATIC support/bytes.c support/examine.c support/table.c)
target_include_directories(unit_support PUBLIC .)
target_link_libraries(unit_support PUBLIC ckptcheck_core)

add_library(unit_checks STATIC support/unit.c)
target_link_libraries(unit_checks PUBLIC unit_support PkgConfig::CMOCKA)
add_custom_target(unit_tests)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" test_*.c)
foreach(source IN LISTS sources)
    string(REGEX REPLACE "^test_(.*)\\.c$" "\\1" name "${source}")
    add_executable(unit_${name} ${source})
    target_link_libraries(unit_${name} PRIVATE unit_checks)
    target_compile_definitions(unit_${name} PRIVATE FIXTURES="${PROJECT_SOURCE_DIR}/fixtures")
    add_dependencies(unit_tests unit_${name})
    add_test(NAME unit.${name} COMMAND unit_${name})
    set_tests_properties(unit.${name} PROPERTIES LABELS unit TIMEOUT 900)
endforeach()
