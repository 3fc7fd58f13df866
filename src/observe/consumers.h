/* The consumers of the pass, one a file. pass_plan.c decides which of them a file gets. */
#ifndef CKPTCHECK_OBSERVE_CONSUMERS_H
#define CKPTCHECK_OBSERVE_CONSUMERS_H

#include <stdatomic.h>

#include "model/digest.h"
#include "model/inventory.h"
#include "observe/pass.h"

/* Holds `range` to the span's CRC. */
void consume_crc(Pass *pass, Span *span, ByteRange range);

/* The same for what the probe read, where another CRC means that the file has changed. */
void consume_parsed(Pass *pass, ParsedRange *parsed);

/* Inflates a span into a pass of its own, which has its consumers and has not started. */
void consume_deflated(Pass *pass, const Span *span, Pass inflated);

/* Fills a digest whose algorithm is set, from the bytes of the range. */
void consume_digest(Pass *pass, Digest *digest, ByteRange range);

/* Shared by the scans of one file. Only overlapping views come near the limit. */
typedef struct {
    uint64_t allowed;
    _Atomic uint64_t done;
} ScanWork;

uint64_t scan_work_allowed(uint64_t data_bytes);

/* Adds to the tallies of the views' tensors, and marks those as scanned. The views must be sorted. */
void consume_scan(Pass *pass, const Views *views, ScanWork *work);

#endif
