#include "store/mapping.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

/* Mapped pages count as the process's memory, and closing a window interrupts every core that runs it. */
enum { MOST_WINDOWS = 16 };

/* The signal handler reads these, so they are atomic and never move. */
typedef struct {
    atomic_bool is_taken, has_failed;
    _Atomic(uint8_t *) start;
    atomic_size_t length;
} Window;

static Window windows[MOST_WINDOWS];
static struct sigaction handler_before;
static atomic_bool is_allowed;

static Window *window_at(const void *address)
{
    for (Window *window = windows; window < windows + MOST_WINDOWS; window++) {
        const uint8_t *start = window->start;
        if (start && (uintptr_t)address - (uintptr_t)start < window->length && window->start == start)
            return window;
    }
    return NULL;
}

/* Zeros take the window's place, so that whatever was reading it runs to its end. */
static void handle_bus_error(int number, siginfo_t *info, void *context)
{
    (void)context;
    int error = errno;
    Window *window = info->si_code > 0 ? window_at(info->si_addr) : NULL;
    if (window)
        window->has_failed = true;
    if (!window ||
        mmap(window->start, window->length, PROT_READ, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED) {
        sigaction(number, &handler_before, NULL);
        raise(number);
    }
    errno = error;
}

static void install_handler(void)
{
    struct sigaction action = {.sa_sigaction = handle_bus_error, .sa_flags = SA_SIGINFO};
    is_allowed = sigaction(SIGBUS, &action, &handler_before) == 0;
}

void mapping_allow(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handler);
}

/* A page fault cannot be timed or overlapped as a read can. Reading ahead reaches a range's last byte last. */
static bool is_cached(int fd, ByteRange range)
{
#ifdef RWF_NOWAIT
    uint8_t last;
    return preadv2(fd, &(struct iovec){&last, 1}, 1, (off_t)range_end(range) - 1, RWF_NOWAIT) == 1;
#else
    (void)fd, (void)range;
    return false;
#endif
}

static bool can_handle_failure(void)
{
    sigset_t blocked;
    return is_allowed && pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 && !sigismember(&blocked, SIGBUS);
}

const uint8_t *mapping_open(int fd, ByteRange range)
{
    if (!can_handle_failure() || !is_cached(fd, range))
        return NULL;
    Window *window = windows;
    while (window < windows + MOST_WINDOWS && atomic_exchange(&window->is_taken, true))
        window++;
    if (window == windows + MOST_WINDOWS)
        return NULL;
    size_t lead = (size_t)(range.offset % (uint64_t)sysconf(_SC_PAGESIZE));
    window->length = lead + (size_t)range.length;
    window->has_failed = false;
    uint8_t *start = mmap(NULL, window->length, PROT_READ, MAP_SHARED, fd, (off_t)(range.offset - lead));
    if (start == MAP_FAILED) {
        window->is_taken = false;
        return NULL;
    }
    window->start = start;
    return start + lead;
}

bool mapping_close(const uint8_t *data)
{
    Window *window = window_at(data);
    bool is_sound = !window->has_failed;
    munmap(atomic_exchange(&window->start, NULL), window->length);
    window->is_taken = false;
    return is_sound;
}
