# The system libraries, gathered in the target ckptcheck_dependencies.

set(CKPTCHECK_BUNDLE "" CACHE PATH "Static libraries to link in place of the system's, as scripts/package gathers them")

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
set(c_library Threads::Threads m ${CMAKE_DL_LIBS})
add_library(ckptcheck_dependencies INTERFACE)

if(CKPTCHECK_BUNDLE)
    include(cmake/Portable.cmake)
    return()
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(SYSTEM_LIBRARIES REQUIRED IMPORTED_TARGET libcjson yaml-0.1 libcrypto zlib libutf8proc)
target_link_libraries(ckptcheck_dependencies INTERFACE PkgConfig::SYSTEM_LIBRARIES ${c_library})

pkg_check_modules(DEFLATE QUIET IMPORTED_TARGET libdeflate)
if(DEFLATE_FOUND)
    target_link_libraries(ckptcheck_dependencies INTERFACE PkgConfig::DEFLATE)
else()
    # Older distributions ship libdeflate without a .pc file.
    find_path(DEFLATE_HEADER_DIR libdeflate.h REQUIRED)
    find_library(DEFLATE_LIBRARY deflate REQUIRED)
    target_include_directories(ckptcheck_dependencies SYSTEM INTERFACE ${DEFLATE_HEADER_DIR})
    target_link_libraries(ckptcheck_dependencies INTERFACE ${DEFLATE_LIBRARY})
endif()
