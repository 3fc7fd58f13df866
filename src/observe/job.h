/* One file to read, and its reading: open once, probe, one forward pass, and a last look that nothing changed. */
#ifndef CKPTCHECK_OBSERVE_JOB_H
#define CKPTCHECK_OBSERVE_JOB_H

#include <sys/stat.h>

#include "digest/sha256.h"
#include "observe/pass.h"
#include "observe/tree.h"
#include "syntax/stream.h"

/* On AMD's Zen 3, the kernel copies more slowly to a buffer that starts just past a page. */
enum { CHUNK_BYTES = 128 << 10, CHUNK_ALIGNMENT = 4096 };

/* What the claims say that a file is. Every file is probed and scanned, whatever they say. */
enum { WANT_MODEL = 1, WANT_CONFIG = 2 };

typedef struct {
    File file;
    const Node *node;
    unsigned wants;
    const Digest *expected; /* to know its algorithm, and when to look for the cause of a mismatch */
    unsigned algorithms;    /* further digests to compute, as 1 << DigestAlgorithm */
    Views *given_views;     /* into this file, from a tensor table or an ONNX model */
    Spans *given_spans;
    bool is_pending;
    bool is_shared;           /* more than one entry lists it */
    const FileClaim *listing; /* the first claim on it, and whose that is */
    const Entry *lister;
} Job;

/* A file between being opened and being read. `fd` is -1 if only its size is known so far. */
typedef struct {
    Job *job;
    int fd;
    struct stat status;
} Opened;

/* What a worker brings to its jobs. */
typedef struct {
    Arena arena;
    FolderCache cache;
    bool quick;
} Desk;

/* These two record in the job's facts why they fail. */
bool job_measure(Desk *desk, Job *job, Opened *opened);
bool job_open(Desk *desk, Job *job, Opened *opened);

/* Whether the file is small, or text that is worth having in memory. */
bool job_is_read_whole(const Opened *opened);

/* A small file that has been read and closed, and only lacks its digest. */
typedef struct {
    Job *job; /* NULL for none */
    const uint8_t *bytes;
    size_t size;
} Unhashed;

/* Reads, checks and closes such a file. One that fits `buffer`, of CHUNK_BYTES, is left there for job_hash. */
Unhashed job_read_whole(Desk *desk, const Opened *opened, uint8_t *buffer);

/* Hashes one file, or two at once. */
void job_hash(Desk *desk, Unhashed first, Unhashed second);

/* A larger file, in steps. Taking and hashing chunks may run on two threads. Must not move once started. */
typedef struct {
    Source source;
    Opened opened;
    Arena scratch;
    PassPlan probed;
    PassPlan plan;
    Pass pass;
    Digest *other_digests;
    Sha256 hash;
    Fault fault; /* of reading */
    Fault damage;
} Reading;

void reading_start(Desk *desk, Reading *reading, const Opened *opened);

/* Reads the next chunk and checks its extents. Hashing it is left to the caller. */
bool reading_take(Reading *reading, uint64_t offset, uint8_t *buffer, size_t length);

/* Records the facts, and closes the file. */
void reading_finish(Desk *desk, Reading *reading);

#endif
