/* An open file as a Source, which remembers the first error of any thread that reads it. */
#ifndef CKPTCHECK_OBSERVE_FILE_SOURCE_H
#define CKPTCHECK_OBSERVE_FILE_SOURCE_H

#include <stdatomic.h>

#include "model/inventory.h"
#include "model/options.h"
#include "store/read.h"
#include "syntax/stream.h"

/* On AMD's Zen 3, the kernel copies more slowly to a buffer that starts just past a page. */
enum { CHUNK_BYTES = 128 << 10, CHUNK_ALIGNMENT = 4096 };

typedef struct {
    Source source;
    StoreFile file;
    const Options *options;
    atomic_int error;
} FileSource;

void file_source_start(FileSource *source, const StoreFile *file, const Options *options);

/* Whether reading may go on: nothing has failed, and the run is not cancelled. Records the cancellation. */
bool file_source_proceed(FileSource *source);

/* Records an error unless it is 0, and returns whether it is. */
bool file_source_accept(FileSource *source, int error);

bool file_source_read(FileSource *source, ByteRange range, uint8_t *buffer);
bool file_source_read_batch(FileSource *source, const ReadRequest *requests, size_t count);

/* For a Source whose read has failed. The reason is in `error`, which outranks whatever a reader makes of this. */
bool fail_reading(Fault *fault);

#endif
