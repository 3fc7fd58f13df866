# One test for each kernel, so that one which this CPU cannot run shows as skipped.

add_executable(check_kernel check_kernel.c)
target_link_libraries(check_kernel PRIVATE ckptcheck_core)

foreach(kernel sha256_shani sha256_avx512 sha256_armv8 scan_avx2 scan_neon)
    add_test(NAME kernels.${kernel} COMMAND check_kernel ${kernel})
    set_tests_properties(kernels.${kernel} PROPERTIES LABELS kernels SKIP_RETURN_CODE 77 TIMEOUT 300)
endforeach()
