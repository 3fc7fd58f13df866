# What `cmake --install` puts in place, and the packages that `cpack` makes of it.

include(GNUInstallDirs)

install(TARGETS ckptcheck ckptcheck_shared)
install(DIRECTORY include/ckptcheck TYPE INCLUDE)

# The .pc file finds the prefix from its own place, so it stays right under `--prefix` and in an unpacked tarball.
set(pc_dir "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig")
cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY "${pc_dir}" OUTPUT_VARIABLE pc_to_prefix)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}" OUTPUT_VARIABLE pc_libdir)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}"
           OUTPUT_VARIABLE pc_includedir)
configure_file(packaging/ckptcheck.pc.in ckptcheck.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/ckptcheck.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

install(FILES "${usage_dir}/ckptcheck.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")

set(share "${CMAKE_INSTALL_DATADIR}")
install(FILES "${usage_dir}/ckptcheck.bash" DESTINATION "${share}/bash-completion/completions" RENAME ckptcheck)
install(FILES "${usage_dir}/ckptcheck.fish" DESTINATION "${share}/fish/vendor_completions.d")
install(FILES "${usage_dir}/ckptcheck.zsh" DESTINATION "${share}/zsh/site-functions" RENAME _ckptcheck)
# Debian's zsh does not search site-functions under /usr, so the .deb needs this second copy.
install(FILES "${usage_dir}/ckptcheck.zsh" DESTINATION "${share}/zsh/vendor-completions" RENAME _ckptcheck)

install(FILES README.md SECURITY.md LICENSE TYPE DOC OPTIONAL)
install(DIRECTORY docs TYPE DOC)
if(CKPTCHECK_BUNDLE)
    install(FILES "${CKPTCHECK_BUNDLE}/LICENSE.bundled" TYPE DOC)
endif()

set(CPACK_GENERATOR TGZ)
find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
if(DPKG_SHLIBDEPS)
    list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_VENDOR "The ckptcheck authors")
set(CPACK_PACKAGE_CONTACT "The ckptcheck authors")
set(CPACK_PACKAGE_FILE_NAME "ckptcheck-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_DESCRIPTION "Checks sizes, SHA-256 digests, configs and the contents of checkpoints against
what a manifest declares, without running any code from them.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, libcurl4 | libcurl3-gnutls, libexpat1")
if(CKPTCHECK_BUNDLE)
    # dpkg-shlibdeps would go by this machine's glibc, which the program was not linked with.
    set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= ${CKPTCHECK_GLIBC})")
else()
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()
include(CPack)
