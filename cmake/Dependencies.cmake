# The system libraries, gathered in the target ckptcheck_dependencies.

find_package(PkgConfig REQUIRED)
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

pkg_check_modules(SYSTEM_LIBRARIES REQUIRED IMPORTED_TARGET libcjson yaml-0.1 libcrypto zlib libutf8proc)

add_library(ckptcheck_dependencies INTERFACE)
target_link_libraries(ckptcheck_dependencies INTERFACE PkgConfig::SYSTEM_LIBRARIES Threads::Threads m ${CMAKE_DL_LIBS})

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
