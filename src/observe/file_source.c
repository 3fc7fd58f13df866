#include "observe/file_source.h"

#include <errno.h>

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

bool file_source_read_batch(FileSource *source, const ReadRequest *requests, size_t count)
{
    return file_source_proceed(source) && file_source_accept(source, store_read_at(&source->file, requests, count));
}

bool file_source_read(FileSource *source, ByteRange range, uint8_t *buffer)
{
    return file_source_read_batch(source, &(ReadRequest){range, buffer}, 1);
}

bool fail_reading(Fault *fault)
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
