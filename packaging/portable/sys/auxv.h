/* Stands before the header of glibc 2.17, which does not name the features of an Arm processor. The kernel's does. */
#ifndef CKPTCHECK_PORTABLE_SYS_AUXV_H
#define CKPTCHECK_PORTABLE_SYS_AUXV_H

#include_next <sys/auxv.h>

#ifdef __aarch64__
#include <asm/hwcap.h>
#endif

#endif
