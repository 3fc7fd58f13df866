# ckptcheck_dependencies for a build that needs only the C library. scripts/package fills the folder CKPTCHECK_BUNDLE
# with the headers, static libraries and licences, and supplies a compiler for an old glibc.

file(GLOB bundled_libraries "${CKPTCHECK_BUNDLE}/lib/*.a")
target_include_directories(ckptcheck_dependencies SYSTEM INTERFACE packaging/portable "${CKPTCHECK_BUNDLE}/include")
target_link_libraries(ckptcheck_dependencies INTERFACE ${bundled_libraries} ${c_library})
# If our OpenSSL were exported, the system's libcurl would call it in place of its own.
target_link_options(ckptcheck_dependencies INTERFACE LINKER:--exclude-libs,ALL LINKER:--gc-sections)

add_library(ckptcheck_portable OBJECT packaging/portable/openssl.c)
target_include_directories(ckptcheck_portable SYSTEM PRIVATE "${CKPTCHECK_BUNDLE}/include")
target_sources(ckptcheck_dependencies INTERFACE $<TARGET_OBJECTS:ckptcheck_portable>)
