#include "observe/job.h"

#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <unistd.h>

#include "base/io.h"
#include "base/path.h"
#include "format/format.h"
#include "observe/consumers.h"
#include "observe/pass_plan.h"
#include "observe/text_facts.h"

#ifdef __APPLE__
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

enum { LARGEST_TEXT_IN_MEMORY = 8 << 20 };

static bool refuse(Desk *desk, Job *job, Presence presence, const char *detail)
{
    job->file.presence = presence;
    job->file.detail = text_clone(&desk->arena, detail);
    return false;
}

static bool accept_status(Desk *desk, Opened *opened, int result)
{
    /* It was a regular file when its folder was listed. */
    if (result != 0 && (errno == ENOENT || errno == ELOOP || errno == ENOTDIR))
        return refuse(desk, opened->job, PRESENCE_CHANGED, "it was removed or replaced");
    if (result != 0)
        return refuse(desk, opened->job, PRESENCE_UNREADABLE, show_errno(errno).text);
    return S_ISREG(opened->status.st_mode) || refuse(desk, opened->job, PRESENCE_CHANGED, "it was replaced");
}

bool job_measure(Desk *desk, Job *job, Opened *opened)
{
    *opened = (Opened){.job = job, .fd = -1};
    int folder = folder_open(&desk->cache, job->node->parent);
    return accept_status(desk, opened,
                         folder < 0 ? -1 : fstatat(folder, job->node->name, &opened->status, AT_SYMLINK_NOFOLLOW));
}

bool job_open(Desk *desk, Job *job, Opened *opened)
{
    *opened = (Opened){.job = job, .fd = -1};
    int folder = folder_open(&desk->cache, job->node->parent);
    if (folder >= 0)
        opened->fd = openat(folder, job->node->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (accept_status(desk, opened, opened->fd < 0 ? -1 : fstat(opened->fd, &opened->status)))
        return true;
    if (opened->fd >= 0)
        close(opened->fd);
    return false;
}

bool job_is_read_whole(const Opened *opened)
{
    const Job *job = opened->job;
    uint64_t size = (uint64_t)opened->status.st_size;
    if (size <= CHUNK_BYTES)
        return true;
    return size <= LARGEST_TEXT_IN_MEMORY && job->expected && name_has(job->file.name, NAME_TEXT_ENDING);
}

/* Each read of the probe becomes a span, which the pass will hold to the same CRC. */
static bool read_for_probe(Source *source, uint64_t offset, void *buffer, size_t length, Fault *fault)
{
    Reading *reading = (Reading *)source;
    if (!read_fully(reading->opened.fd, offset, buffer, length, &reading->fault))
        return fail(fault, reading->fault.kind, "%s", reading->fault.text);
    Span *span = reading->probed.spans.count ? *LAST(&reading->probed.spans) : NULL;
    if (!span || span->offset + span->length != offset) {
        span = arena_copy(&reading->scratch, &(Span){.offset = offset, .has_crc = true}, 1, sizeof *span);
        if (!span || !PUSH(&reading->scratch, &reading->probed.spans, span))
            return false;
    }
    span->crc = libdeflate_crc32(span->crc, buffer, length);
    span->length += length;
    return true;
}

static PassPlan probe_content(Desk *desk, Reading *reading, Source *source, const uint8_t *head, size_t head_length)
{
    Job *job = reading->opened.job;
    Identity pointee;
    job->file.content = content_kind(head, head_length, &pointee);
    if (pointee.sha256.known)
        job->file.pointee = arena_copy(&desk->arena, &pointee, 1, sizeof pointee);
    if (job->given_views)
        return (PassPlan){.spans = job->given_spans ? *job->given_spans : (Spans){0}, *job->given_views};
    if (job->file.content != CONTENT_OTHER)
        return (PassPlan){0};
    Probe probe = {
        .source = source,
        .path = job->file.path,
        .name = job->file.name,
        .is_model = job->wants & WANT_MODEL,
        .skip_values = desk->quick,
        .head = head,
        .head_length = head_length,
        .arena = &desk->arena,
        .scratch = &reading->scratch,
    };
    job->file.inventory = format_probe(&probe);
    reading->damage = probe.fault;
    return probe.pass;
}

static void begin(Reading *reading, const Opened *opened)
{
    *reading = (Reading){.source = {(uint64_t)opened->status.st_size, read_for_probe}, .opened = *opened};
    sha256_start(&reading->hash);
}

static void start_pass(Desk *desk, Reading *reading, PassPlan plan)
{
    const Job *job = reading->opened.job;
    reading->plan = plan;
    reading->pass.arena = &reading->scratch;
    if (desk->quick)
        return;
    pass_add_plan(&reading->pass, &reading->plan, reading->source.size);
    unsigned algorithms = job->algorithms | (job->expected ? 1U << job->expected->algorithm : 0);
    algorithms &= ~(1U << DIGEST_SHA256);
    reading->other_digests = algorithms ? NEW_ARRAY(&desk->arena, Digest, DIGEST_ALGORITHM_COUNT) : NULL;
    for (size_t i = 0; reading->other_digests && i < DIGEST_ALGORITHM_COUNT; i++) {
        reading->other_digests[i].algorithm = (uint8_t)i;
        if (algorithms & 1U << i)
            consume_digest(&reading->pass, &reading->other_digests[i], reading->source.size);
    }
    if (reading->pass.feedings.count && !pass_start(&reading->pass, reading->source.size, UINT64_MAX))
        pass_discard(&reading->pass);
}

void reading_start(Desk *desk, Reading *reading, const Opened *opened)
{
    begin(reading, opened);
#ifdef POSIX_FADV_SEQUENTIAL
    if (!desk->quick)
        posix_fadvise(opened->fd, 0, 0, POSIX_FADV_SEQUENTIAL);
#endif
    uint8_t head[HEAD_BYTES];
    size_t head_length = (size_t)min_u64(sizeof head, reading->source.size);
    PassPlan pass = {0};
    if (read_for_probe(&reading->source, 0, head, head_length, &(Fault){0}))
        pass = probe_content(desk, reading, &reading->source, head, head_length);
    if ((opened->job->wants & WANT_CONFIG) && !opened->job->file.inventory)
        read_config(&desk->arena, &reading->source, &opened->job->file, &reading->damage);
    for (size_t i = 0; i < reading->probed.spans.count; i++)
        PUSH(&reading->scratch, &pass.spans, reading->probed.spans.items[i]);
    start_pass(desk, reading, pass);
}

bool reading_take(Reading *reading, uint64_t offset, uint8_t *buffer, size_t length)
{
    if (reading->fault.kind || !read_fully(reading->opened.fd, offset, buffer, length, &reading->fault))
        return false;
    if (reading->pass.section_count)
        pass_feed(reading->pass.sections, buffer, length);
    return true;
}

static bool same_time(struct timespec a, struct timespec b)
{
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

/* Renaming over a file, or away from it, changes its ctime too. */
static void look_again(Reading *reading)
{
    const struct stat *before = &reading->opened.status;
    struct stat now;
    if (fstat(reading->opened.fd, &now) != 0)
        fail(&reading->fault, FAULT_IO, "%s", show_errno(errno).text);
    else if (now.st_size != before->st_size)
        fail(&reading->fault, FAULT_CHANGED, now.st_size > before->st_size ? "it grew" : "it shrank");
    else if (!same_time(now.st_mtim, before->st_mtim))
        fail(&reading->fault, FAULT_CHANGED, "it was written to");
    else if (!same_time(now.st_ctim, before->st_ctim) || now.st_nlink != before->st_nlink)
        fail(&reading->fault, FAULT_CHANGED, "it was replaced, moved or otherwise touched");
}

static void close_reading(Desk *desk, Reading *reading)
{
    Job *job = reading->opened.job;
    File *file = &job->file;
    Fault of_pass = {0};
    pass_finish(&reading->pass, &desk->arena, &of_pass);
    look_again(reading);
    if (of_pass.kind == FAULT_CHANGED)
        fail(&reading->fault, FAULT_CHANGED, "%s", of_pass.text);
    close(reading->opened.fd);
    arena_discard(&reading->scratch, &desk->arena);

    file->device = (uint64_t)reading->opened.status.st_dev;
    file->inode = (uint64_t)reading->opened.status.st_ino;
    file->found.bytes = reading->source.size;
    file->presence = PRESENCE_READ;
    if (reading->fault.kind) {
        file->found = (Identity){0};
        refuse(desk, job, reading->fault.kind == FAULT_IO ? PRESENCE_UNREADABLE : PRESENCE_CHANGED,
               reading->fault.text);
        return;
    }
    /* A failed CRC explains whatever the probe tripped over. */
    const Fault *damage = &of_pass;
    file->other_digests = reading->other_digests;
    if (reading->damage.kind && (damage->kind != FAULT_CRC || reading->damage.kind == FAULT_LIMIT))
        damage = &reading->damage;
    file->damage = damage->kind ? arena_copy(&desk->arena, damage, 1, sizeof *damage) : NULL;
}

void reading_finish(Desk *desk, Reading *reading)
{
    if (!desk->quick)
        reading->opened.job->file.found.sha256 = sha256_finish(&reading->hash);
    close_reading(desk, reading);
}

static void examine_whole(Desk *desk, Reading *reading, const uint8_t *bytes, size_t size)
{
    Job *job = reading->opened.job;
    MemorySource memory = memory_source(bytes, size);
    PassPlan pass = probe_content(desk, reading, &memory.source, bytes, (size_t)min_u64(size, HEAD_BYTES));
    if ((job->wants & WANT_CONFIG) && !job->file.inventory)
        read_config(&desk->arena, &memory.source, &job->file, &reading->damage);
    start_pass(desk, reading, pass);
    if (reading->pass.section_count)
        pass_feed(reading->pass.sections, bytes, size);
}

static void record_digest(Desk *desk, Unhashed whole, Digest digest)
{
    whole.job->file.found.sha256 = digest;
    if (whole.job->expected && !digest_equal(whole.job->expected, &digest))
        whole.job->file.converted = hash_with_other_line_ends(&desk->arena, whole.bytes, whole.size);
}

void job_hash(Desk *desk, Unhashed first, Unhashed second)
{
    if (!second.job) {
        record_digest(desk, first, sha256_of(first.bytes, first.size));
        return;
    }
    Sha256 a;
    Sha256 b;
    sha256_start(&a);
    sha256_start(&b);
    sha256_feed_pair((Sha256Feed){&a, first.bytes, first.size}, (Sha256Feed){&b, second.bytes, second.size});
    record_digest(desk, first, sha256_finish(&a));
    record_digest(desk, second, sha256_finish(&b));
}

Unhashed job_read_whole(Desk *desk, const Opened *opened, uint8_t *buffer)
{
    Reading reading;
    begin(&reading, opened);
    size_t size = (size_t)reading.source.size;
    uint8_t *bytes = size <= CHUNK_BYTES ? buffer : arena_alloc(&reading.scratch, size, 1);
    Unhashed whole = {opened->job, bytes, size};
    bool is_read = bytes && read_fully(opened->fd, 0, bytes, size, &reading.fault);
    if (is_read)
        examine_whole(desk, &reading, bytes, size);
    if (is_read && !desk->quick && bytes != buffer)
        job_hash(desk, whole, (Unhashed){0});
    close_reading(desk, &reading);
    return bytes == buffer && !desk->quick && whole.job->file.presence == PRESENCE_READ ? whole : (Unhashed){0};
}
