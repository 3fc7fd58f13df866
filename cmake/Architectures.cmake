# Writes the table of architectures as a C string, so that the program needs no file beside it.

set(architecture_table "${PROJECT_SOURCE_DIR}/src/architecture/table.txt")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${architecture_table}")

file(READ "${architecture_table}" table)
string(REPLACE "\n" "\\n\"\n\"" table "${table}")
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/generated/architecture_table.inc" CONTENT "\"@table@\"\n" @ONLY)
unset(table)
set_source_files_properties(src/architecture/table.c PROPERTIES INCLUDE_DIRECTORIES "${PROJECT_BINARY_DIR}/generated")
