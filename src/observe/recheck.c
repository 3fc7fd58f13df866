/*
 * A file's times say cheaply that it has not changed. When they move they prove nothing: some network and bucket mounts
 * move them by themselves, and so does a backup that makes a link. The content then decides, by a second reading.
 */
#include "observe/recheck.h"

#include <libdeflate.h>

#include "digest/sha256.h"

typedef struct {
    FileSource *source;
    uint8_t *buffer; /* of CHUNK_BYTES */
} SecondReading;

static Digest hash_again(const SecondReading *second)
{
    Sha256 hash;
    sha256_start(&hash);
    for (uint64_t left = second->source->file.size; left;) {
        size_t length = (size_t)min_u64(left, CHUNK_BYTES);
        if (!file_source_read(second->source, (ByteRange){hash.length, length}, second->buffer))
            return (Digest){0};
        sha256_feed(&hash, second->buffer, length);
        left -= length;
    }
    return sha256_finish(&hash);
}

static bool read_and_compare_range(const SecondReading *second, const ParsedRange *range)
{
    uint32_t crc = 0;
    for (uint64_t done = 0; done < range->length;) {
        size_t length = (size_t)min_u64(range->length - done, CHUNK_BYTES);
        if (!file_source_read(second->source, (ByteRange){range->offset + done, length}, second->buffer))
            return false;
        crc = libdeflate_crc32(crc, second->buffer, length);
        done += length;
    }
    return crc == range->crc;
}

static bool read_and_compare(const SecondReading *second, const Digest *sha256, const ParsedRanges *parsed)
{
    if (sha256->known) {
        Digest again = hash_again(second);
        return digest_equal(sha256, &again);
    }
    for (size_t i = 0; i < parsed->count; i++)
        if (!read_and_compare_range(second, &parsed->items[i]))
            return false;
    return true;
}

/* The change that stands, once the content has had its say. */
static FileChange weigh_times(StoreSession *session, const SecondReading *second, FirstReading first, FileChange change)
{
    FileSource *source = second->source;
    Digest sha256 = first.bytes ? sha256_of(first.bytes, (size_t)source->file.size) : *first.sha256;
    bool is_same = read_and_compare(second, &sha256, first.parsed);
    FileChange later = CHANGE_NONE;
    file_source_accept(source, store_compare(session, &source->file, &later));
    if (later > CHANGE_WRITTEN || !is_same)
        return later > CHANGE_WRITTEN ? later : CHANGE_WRITTEN;

    /* Times that moved once, to the present, may show a write just before the first reading reached those bytes. */
    if (later == CHANGE_NONE && change != CHANGE_DRIFTED)
        return first.declared && digest_equal(&sha256, first.declared) ? CHANGE_NONE : change;

    /* Unchanged headers do not rule out a download into space that was set aside for it. */
    if (sha256.known || later != CHANGE_WRITTEN)
        return CHANGE_NONE;
    sha256 = hash_again(second);
    return read_and_compare(second, &sha256, first.parsed) ? CHANGE_NONE : CHANGE_WRITTEN;
}

const char *recheck_file(StoreSession *session, FileSource *source, FirstReading first)
{
    static const char *const descriptions[] = {
        [CHANGE_DRIFTED] = "it was touched",    [CHANGE_TOUCHED] = "it was touched",
        [CHANGE_WRITTEN] = "it was written to", [CHANGE_GREW] = "it grew",
        [CHANGE_SHRANK] = "it shrank",          [CHANGE_REPLACED] = "it was removed or replaced",
    };
    FileChange change = CHANGE_NONE;
    file_source_accept(source, store_compare(session, &source->file, &change));
    if (change != CHANGE_NONE && change <= CHANGE_WRITTEN) {
        Arena scratch = {0};
        SecondReading second = {source, arena_alloc(&scratch, (size_t)min_u64(source->file.size, CHUNK_BYTES), 1)};
        if (second.buffer)
            change = weigh_times(session, &second, first, change);
        arena_discard(&scratch, session->arena);
    }
    return descriptions[change];
}
