# Language, warnings, hardening and instrumentation, for the product and the tests alike.
# There is no -march here: the vector kernels are chosen at run time, so one binary runs on every CPU.

include(CheckCCompilerFlag)
include(CheckLinkerFlag)
include(CheckPIESupported)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
check_pie_supported()

add_compile_definitions(_GNU_SOURCE _DARWIN_C_SOURCE _FILE_OFFSET_BITS=64 OPENSSL_NO_DEPRECATED
                        CKPTCHECK_VERSION="${PROJECT_VERSION}")

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes
                    -Wcast-qual -Wformat=2 -Wvla -Wundef -Wwrite-strings)
if(CKPTCHECK_WERROR)
    add_compile_options(-Werror)
endif()

foreach(flag -fstack-protector-strong -fstack-clash-protection)
    string(MAKE_C_IDENTIFIER "HAVE${flag}" supported)
    # Clang only warns about a flag that its target ignores.
    check_c_compiler_flag("-Werror ${flag}" ${supported})
    if(${supported})
        add_compile_options(${flag})
    endif()
endforeach()

foreach(flag -z,relro -z,now -z,noexecstack)
    string(MAKE_C_IDENTIFIER "HAVE${flag}" supported)
    check_linker_flag(C "LINKER:${flag}" ${supported})
    if(${supported})
        add_link_options("LINKER:${flag}")
    endif()
endforeach()

if(CKPTCHECK_SANITIZE)
    # Fortified calls go round the sanitizers' interceptors, and some compilers turn them on by default.
    add_compile_options(-fsanitize=${CKPTCHECK_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g
                        -U_FORTIFY_SOURCE)
    add_link_options(-fsanitize=${CKPTCHECK_SANITIZE})
    if(CKPTCHECK_SANITIZE MATCHES "address")
        add_compile_definitions(CKPTCHECK_SANITIZED)
    endif()
elseif(NOT CMAKE_C_FLAGS MATCHES "_FORTIFY_SOURCE")
    add_compile_options("$<$<CONFIG:Release,RelWithDebInfo,MinSizeRel>:-U_FORTIFY_SOURCE;-D_FORTIFY_SOURCE=2>")
endif()

if(CKPTCHECK_COVERAGE)
    add_compile_options(--coverage -fprofile-update=atomic)
    add_link_options(--coverage)
endif()

if(CKPTCHECK_FUZZ)
    if(NOT CMAKE_C_COMPILER_ID MATCHES "Clang")
        message(FATAL_ERROR "CKPTCHECK_FUZZ needs Clang: configure a new folder with -DCMAKE_C_COMPILER=clang")
    endif()
    add_compile_options(-fsanitize=fuzzer-no-link)
    add_link_options(-fsanitize=fuzzer-no-link)
endif()
