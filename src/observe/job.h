/* One file to read: what the claims on it ask, and opening it. */
#ifndef CKPTCHECK_OBSERVE_JOB_H
#define CKPTCHECK_OBSERVE_JOB_H

#include "model/facts.h"
#include "model/options.h"
#include "store/store.h"

/* What the claims say that a file is. Every file is probed and scanned, whatever they say. */
enum { WANT_MODEL = 1, WANT_CONFIG = 2 };

typedef struct {
    File file;
    const Node *node;
    unsigned wants;
    unsigned algorithms;    /* further digests to compute, as 1 << DigestAlgorithm */
    const Digest *expected; /* to know its algorithm, and when to look for the cause of a mismatch */
    Views *given_views;     /* into this file, from a tensor table or a model that names it */
    Spans *given_spans;
    struct RangeDigests *range_digests; /* to compute, for a signature over shards; or NULL */
    const StoreFile *as_read;           /* closed; kept only where its tensors may be read again */
    bool is_pending;
    bool is_shared; /* more than one entry lists it */
} Job;

/* What one thread brings to its jobs. Must not move once started. */
typedef struct {
    Arena arena; /* for the facts */
    StoreSession session;
    const Options *options;
    char gap[128]; /* keeps the next thread's context off these cache lines */
} JobContext;

void job_context_start(JobContext *context, Store *store, const Options *options);

/* Hands the facts to `arena`. */
void job_context_end(JobContext *context, Arena *arena);

/* A job with its file, which is measured and may be open. */
typedef struct {
    Job *job;
    StoreFile file;
} OpenJob;

/* These three record in the job's facts why they fail. */
bool job_measure(JobContext *context, Job *job, OpenJob *open);
bool job_open(JobContext *context, Job *job, OpenJob *open);
bool job_open_and_read(JobContext *context, Job *job, OpenJob *open, Glance *glance);

/* Records why the file has no facts: an error of the store, or how it changed. */
void job_record_error(JobContext *context, Job *job, int error);
void job_record_change(Job *job, const char *how);

#endif
