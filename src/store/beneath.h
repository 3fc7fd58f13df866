/* Opening a whole path in one system call, with the kernel refusing every link on the way. */
#ifndef CKPTCHECK_STORE_BENEATH_H
#define CKPTCHECK_STORE_BENEATH_H

/* A new descriptor, or -1 with errno set: ENOSYS where the system has no such call, or will not make it. */
int open_beneath(int folder, const char *path, int flags);

#endif
