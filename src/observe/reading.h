/* The reading of one file: the probe, one forward pass, and a last look that nothing changed. */
#ifndef CKPTCHECK_OBSERVE_READING_H
#define CKPTCHECK_OBSERVE_READING_H

#include "observe/file_source.h"
#include "observe/job.h"
#include "observe/pass.h"
#include "observe/pieces.h"

/* Whether the file is small enough to be parsed and hashed from a single read. */
bool reading_is_whole(const OpenJob *open);

/* Such a file, once it has been read and closed. */
typedef struct {
    OpenJob closed;
    const uint8_t *bytes;
} LoadedFile;

/* Reads and closes such a file. Returns false, having recorded why, if it could not be read or has changed. */
bool reading_load(JobContext *context, OpenJob *open, uint8_t *buffer);

/* Parses, checks and hashes such files: two at once, with `pairs`. */
void reading_examine(JobContext *context, const LoadedFile *files, size_t count, bool pairs);

/* Any other file, whose sections are then read through observe/section.h. Must not move once started. */
typedef struct {
    Job *job;
    FileSource source;
    Arena scratch;
    PassPlan plan;
    ParsedRanges parsed; /* by offset */
    Fault damage;        /* that the probe found */
    Pass pass;
    Digest *other_digests;
    PieceChain chain;
    PieceChain broken_chain; /* of a first attempt */
    Digest sha256;           /* set by the last section */
} Reading;

/* The most that one core will have to hash of the file, as far as is known before the probe. */
uint64_t reading_longest_section(const OpenJob *open);

/* Probes the file, and cuts its pass into sections. It has none under --quick, or if it cannot be read. */
void reading_start(JobContext *context, Reading *reading, const OpenJob *open);

/*
 * Records the facts and closes the file, once each section has ended. Returns false instead if a piece did not lead to
 * the next: the pass then has one new section, which is the whole file, hashed plainly.
 */
bool reading_finish(JobContext *context, Reading *reading);

#endif
