/* The part of the kernel's ABI that store/beneath.c uses, which the headers that come with glibc 2.17 lack. */
#ifndef CKPTCHECK_PORTABLE_LINUX_OPENAT2_H
#define CKPTCHECK_PORTABLE_LINUX_OPENAT2_H

#include <stdint.h>
#include <sys/syscall.h>

#ifndef SYS_openat2
#define SYS_openat2 437
#endif

#define RESOLVE_NO_SYMLINKS 0x04
#define RESOLVE_BENEATH 0x08

struct open_how {
    uint64_t flags, mode, resolve;
};

#endif
