/*
 * Stands before the header of glibc 2.17, which lacks preadv2: without that, the program would never map a cached file.
 * A kernel that lacks it too refuses the call, and the file is then read.
 */
#ifndef CKPTCHECK_PORTABLE_SYS_UIO_H
#define CKPTCHECK_PORTABLE_SYS_UIO_H

#include_next <sys/uio.h>

#include <sys/syscall.h>
#include <unistd.h>

#define RWF_NOWAIT 8

#if !defined(SYS_preadv2) && defined(__x86_64__)
#define SYS_preadv2 327
#elif !defined(SYS_preadv2) && defined(__aarch64__)
#define SYS_preadv2 286
#endif

/* The kernel takes the offset in two halves, and ignores the high one where a long has 64 bits. */
static inline ssize_t preadv2(int fd, const struct iovec *vectors, int count, off_t offset, int flags)
{
    return syscall(SYS_preadv2, (long)fd, vectors, (long)count, (long)offset, 0L, (long)flags);
}

#endif
