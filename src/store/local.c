#include "store/local.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/folder.h"
#include "base/text.h"
#include "store/beneath.h"
#include "store/local_path.h"
#include "store/mapping.h"

#ifdef __APPLE__
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

/* A descriptor that is only for opening what lies beneath it is cheaper, where there is such a thing. */
#ifdef O_PATH
enum { TO_PASS_THROUGH = O_PATH | O_DIRECTORY };
#else
enum { TO_PASS_THROUGH = O_RDONLY | O_DIRECTORY };
#endif

/* In seconds, between this machine and a file server. */
enum { MOST_CLOCK_SKEW = 5 };

typedef struct {
    Store store;
    int root;
    time_t opened_at;
    atomic_bool opens_name_by_name; /* since open_beneath does not work here */
} LocalStore;

/* A session's state: the folders that it opened last, the latest first. */
typedef struct {
    struct {
        const Node *folder;
        int fd;
    } recent[3];
} FolderCache;

static void close_folders_from(FolderCache *cache, size_t first)
{
    for (size_t i = first; cache && i < COUNT_OF(cache->recent); i++) {
        if (cache->recent[i].folder)
            close(cache->recent[i].fd);
        cache->recent[i].folder = NULL;
    }
}

static void end_session(StoreSession *session)
{
    close_folders_from(session->state, 0);
}

static int open_node(StoreSession *session, const Node *node, int flags);

/* A descriptor that the session or the store owns, or -1 with errno set. */
static int enter_folder(StoreSession *session, const Node *folder)
{
    if (!folder->parent && !*folder->name)
        return ((const LocalStore *)session->store)->root;
    if (!session->state)
        session->state = NEW(session->arena, FolderCache);
    FolderCache *cache = session->state;
    if (!cache) {
        errno = ENOMEM;
        return -1;
    }
    size_t at = 0;
    while (at < COUNT_OF(cache->recent) - 1 && cache->recent[at].folder != folder)
        at++;
    int fd = cache->recent[at].fd;
    if (cache->recent[at].folder != folder) {
        fd = open_node(session, folder, TO_PASS_THROUGH);
        if (fd < 0)
            return -1;
        close_folders_from(cache, at);
    }
    memmove(cache->recent + 1, cache->recent, at * sizeof cache->recent[0]);
    cache->recent[0].folder = folder;
    cache->recent[0].fd = fd;
    return fd;
}

static int open_in_parent(StoreSession *session, const Node *node, int flags)
{
    int parent = node->parent ? enter_folder(session, node->parent) : ((const LocalStore *)session->store)->root;
    if (parent < 0)
        return -1;
    const char *name = *node->name ? node->name : ".";
    int fd = openat(parent, name, flags);
    if (fd >= 0 || errno != EMFILE)
        return fd;
    close_folders_from(session->state, 1);
    return openat(parent, name, flags);
}

/* Spells the node's path from the root at the end of the buffer. NULL if it is too long, or lies outside. */
static const char *spell_path(const Node *node, char *buffer, size_t size)
{
    char *start = buffer + size;
    for (char after = '\0'; node->parent; node = node->parent, after = '/') {
        size_t length = strlen(node->name);
        if (length >= (size_t)(start - buffer))
            return NULL;
        *--start = after;
        start = memcpy(start - length, node->name, length);
    }
    return *node->name ? NULL : start;
}

/* A new descriptor, or -1 with errno set. Where folders hold few files, opening each folder doubles the calls. */
static int open_node(StoreSession *session, const Node *node, int flags)
{
    LocalStore *local = (LocalStore *)session->store;
    char buffer[PATH_MAX / 4];
    flags |= O_NOFOLLOW | O_CLOEXEC;
    const char *path = node->parent && !local->opens_name_by_name ? spell_path(node, buffer, sizeof buffer) : NULL;
    if (path) {
        int fd = open_beneath(local->root, path, flags);
        if (fd >= 0 || (errno != ENOSYS && errno != EMFILE))
            return fd;
        if (errno == ENOSYS)
            local->opens_name_by_name = true;
    }
    return open_in_parent(session, node, flags);
}

typedef struct {
    int fd;
    ListVisitor visit;
    void *context;
} NameFilter;

static int visit_name(void *context, const char *name, unsigned char type)
{
    const NameFilter *filter = context;
    if (text_is(name, ".") || text_is(name, ".."))
        return 0;
    /* A folder taken for a file would hide what it holds. */
    if (type == DT_UNKNOWN) {
        struct stat status = {.st_mode = S_IFREG};
        if (fstatat(filter->fd, name, &status, AT_SYMLINK_NOFOLLOW) != 0 && errno != ENOENT)
            return errno;
        type = (unsigned char)IFTODT(status.st_mode);
    }
    filter->visit(filter->context, name, local_kind(DTTOIF((unsigned)type)));
    return 0;
}

static int list(StoreSession *session, const Node *folder, ListVisitor visit, void *context)
{
    NameFilter filter = {open_node(session, folder, O_RDONLY | O_DIRECTORY), visit, context};
    return filter.fd < 0 ? errno : folder_each_name(filter.fd, visit_name, &filter);
}

static uint64_t nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void take_times(StoreFile *file, const struct stat *status)
{
    file->written = nanoseconds(status->st_mtim);
    file->touched = nanoseconds(status->st_ctim);
    file->links = status->st_nlink;
}

static int take_status(StoreFile *file, const struct stat *status)
{
    file->size = (uint64_t)status->st_size;
    file->device = (uint64_t)status->st_dev;
    file->inode = (uint64_t)status->st_ino;
    take_times(file, status);
    return S_ISREG(status->st_mode) ? 0 : STORE_REPLACED;
}

/* It was a regular file when its folder was listed. */
static int error_of_reaching(void)
{
    return errno == ENOENT || errno == ELOOP || errno == ENOTDIR ? STORE_REPLACED : errno;
}

static int measure(StoreSession *session, StoreFile *file)
{
    struct stat status;
    int folder = enter_folder(session, file->node->parent);
    if (folder < 0 || fstatat(folder, file->node->name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return error_of_reaching();
    return take_status(file, &status);
}

static bool has_rested(const StoreFile *file, const struct stat *status)
{
    return status->st_ctim.tv_sec < ((const LocalStore *)file->store)->opened_at - MOST_CLOCK_SKEW;
}

/* `glance` may be NULL. A pipe that has taken the file's place refuses such a read. */
static int open_and_read(StoreSession *session, StoreFile *file, Glance *glance)
{
    file->handle = open_node(session, file->node, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    if (file->handle < 0)
        return error_of_reaching();
    ssize_t got = glance ? pread(file->handle, glance->buffer, glance->room, 0) : -1;
    struct stat status;
    int error = fstat(file->handle, &status) == 0 ? take_status(file, &status) : errno;
    if (error)
        close(file->handle);
    else if (glance)
        glance->is_whole = got == status.st_size && has_rested(file, &status);
    return error;
}

static int open_file(StoreSession *session, StoreFile *file)
{
    return open_and_read(session, file, NULL);
}

static int read_range(const StoreFile *file, ByteRange range, uint8_t *buffer)
{
    for (size_t done = 0; done < range.length;) {
        ssize_t got = pread(file->handle, buffer + done, (size_t)range.length - done, (off_t)(range.offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0)
            return STORE_SHRANK;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

static int compare(StoreSession *session, StoreFile *file, FileChange *change)
{
    struct stat status;
    if (fstat(file->handle, &status) != 0)
        return errno;
    StoreFile before = *file;
    take_times(file, &status);
    if ((uint64_t)status.st_size != file->size) {
        *change = (uint64_t)status.st_size > file->size ? CHANGE_GREW : CHANGE_SHRANK;
        return 0;
    }
    if (file->written == before.written && file->touched == before.touched && file->links == before.links)
        return 0;
    /* Renaming over a file, or away from it, moves its change time too. */
    StoreFile named = {.node = file->node};
    int error = measure(session, &named);
    if (error > 0)
        return error;
    if (error || named.device != (uint64_t)status.st_dev || named.inode != (uint64_t)status.st_ino)
        *change = CHANGE_REPLACED;
    else if (has_rested(file, &status))
        *change = CHANGE_DRIFTED;
    else
        *change = file->written != before.written ? CHANGE_WRITTEN : CHANGE_TOUCHED;
    return 0;
}

static int read_link(StoreSession *session, const Node *link, char target[PATH_MAX])
{
    int folder = enter_folder(session, link->parent);
    ssize_t length = folder < 0 ? -1 : readlinkat(folder, link->name, target, PATH_MAX - 1);
    if (length < 0)
        return errno;
    target[length] = '\0';
    return 0;
}

static const uint8_t *map(const StoreFile *file, ByteRange range)
{
    return mapping_open(file->handle, range);
}

static int unmap(const StoreFile *file, const uint8_t *data)
{
    if (mapping_close(data))
        return 0;
    uint8_t last;
    int error = read_range(file, (ByteRange){file->size - 1, 1}, &last);
    return error ? error : EIO;
}

static void expect_reading_in_order(const StoreFile *file)
{
#ifdef POSIX_FADV_SEQUENTIAL
    posix_fadvise(file->handle, 0, 0, POSIX_FADV_SEQUENTIAL);
#else
    (void)file;
#endif
}

static void close_file(StoreFile *file)
{
    close(file->handle);
}

static void close_store(Store *store)
{
    close(((LocalStore *)store)->root);
}

static const StoreType local_type = {
    .list = list,
    .measure = measure,
    .open = open_file,
    .read = read_range,
    .compare = compare,
    .read_link = read_link,
    .real_path = local_real_path,
    .map = map,
    .unmap = unmap,
    .open_and_read = open_and_read,
    .expect_reading_in_order = expect_reading_in_order,
    .close_file = close_file,
    .end_session = end_session,
    .close = close_store,
};

/* A new descriptor is the lowest that is free, so at least those below it are in use. */
static size_t descriptors_free_after(int newest)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur > INT_MAX)
        return INT_MAX;
    return (size_t)(limit.rlim_cur - min_u64(limit.rlim_cur, (uint64_t)newest + 1));
}

int local_store_open(Arena *arena, const char *folder, Store **store)
{
    LocalStore *local = NEW(arena, LocalStore);
    if (!local)
        return ENOMEM;
    local->root = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (local->root < 0)
        return errno;
    char real[PATH_MAX];
    int error = local_real_path(folder, real);
    if (error) {
        close(local->root);
        return error;
    }
    local->opened_at = time(NULL);
    local->store.type = &local_type;
    local->store.real_root = text_clone(arena, real);
    local->store.spare_handles = descriptors_free_after(local->root);
    *store = &local->store;
    return 0;
}
