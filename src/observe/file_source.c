#include "observe/file_source.h"

#include <errno.h>
#include <libdeflate.h>

bool file_source_accept(FileSource *source, int error)
{
    if (error)
        atomic_compare_exchange_strong(&source->error, &(int){0}, error);
    return !error;
}

bool file_source_proceed(FileSource *source)
{
    return !source->error && file_source_accept(source, options_are_cancelled(source->options) ? ECANCELED : 0);
}

bool file_source_read(FileSource *source, ByteRange range, uint8_t *buffer)
{
    return file_source_proceed(source) &&
           file_source_accept(source, store_read_at(&source->file, &(ReadRequest){range, buffer}, 1));
}

/* The reason is in `error`, which outranks whatever the reader makes of this. */
static bool fail_reading(Fault *fault)
{
    return fail(fault, FAULT_IO, "it could not be read");
}

static bool read_plainly(Source *source, uint64_t offset, void *buffer, size_t length, Fault *fault)
{
    return file_source_read((FileSource *)source, (ByteRange){offset, length}, buffer) || fail_reading(fault);
}

void file_source_start(FileSource *source, const StoreFile *file, const Options *options)
{
    *source = (FileSource){.source = {.size = file->size, .read_at = read_plainly}, .file = *file, .options = options};
}

static bool read_for_probe(Source *source, uint64_t offset, void *buffer, size_t length, Fault *fault)
{
    ProbeSource *probe = (ProbeSource *)source;
    if (!file_source_read(probe->file, (ByteRange){offset, length}, buffer))
        return fail_reading(fault);
    Span *span = probe->parsed.count ? *LAST(&probe->parsed) : NULL;
    if (!span || span->offset + span->length != offset) {
        span = arena_copy(probe->arena, &(Span){.offset = offset, .has_crc = true}, 1, sizeof *span);
        if (!span || !PUSH(probe->arena, &probe->parsed, span))
            return false;
    }
    span->crc = libdeflate_crc32(span->crc, buffer, length);
    span->length += length;
    return true;
}

ProbeSource probe_source(FileSource *file, Arena *arena)
{
    return (ProbeSource){.source = {.size = file->file.size, .read_at = read_for_probe}, .file = file, .arena = arena};
}
