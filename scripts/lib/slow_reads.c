/* Preloaded by scripts/benchmark: makes each pread wait 5 ms, as on a network mount, and prints their number at exit.
 */
#include <stdatomic.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_size_t reads;

ssize_t slow_pread(int fd, void *buffer, size_t length, off_t offset) __asm__("pread64");

ssize_t slow_pread(int fd, void *buffer, size_t length, off_t offset)
{
    reads++;
    usleep(5000);
    return syscall(SYS_pread64, fd, buffer, length, offset);
}

__attribute__((destructor)) static void print_reads(void)
{
    fprintf(stderr, "%zu\n", (size_t)reads);
}
