/* The last look at a file: is it still what was read? */
#ifndef CKPTCHECK_OBSERVE_RECHECK_H
#define CKPTCHECK_OBSERVE_RECHECK_H

#include "observe/file_source.h"

/* What there is to compare a second reading with: the whole content, its digest, or only what the probe parsed. */
typedef struct {
    const uint8_t *bytes;
    const Digest *sha256;
    const ParsedRanges *parsed;
    const Digest *declared; /* or NULL */
} FirstReading;

/* How the file changed, or NULL. An error is left in the source. */
const char *recheck_file(StoreSession *session, FileSource *source, FirstReading first);

#endif
