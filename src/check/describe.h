/* From claims and facts to plain results: what the report shows of them, whatever the checks find. */
#ifndef CKPTCHECK_CHECK_DESCRIBE_H
#define CKPTCHECK_CHECK_DESCRIBE_H

#include "model/facts.h"
#include "model/report.h"

/* Each allocates from the report's arena, and borrows its strings until the report copies them. */
void describe_manifest(Arena *arena, Report *report, const Manifest *manifest);
void describe_inputs(Arena *arena, Report *report, const Release *release);
void describe_unlisted(Arena *arena, Report *report, const Release *release, const Map *explained);
void describe_baseline(Arena *arena, Report *report, const Manifest *baseline);

/* What is declared, with one file for each binding. The checks fill in what is only found. */
void describe_entry(Arena *arena, Report *report, EntryResult *result, const BoundEntry *bound);

/* After the checks: a file that another entry lists is that entry's alone. */
void drop_borrowed_files(EntryResult *result, const BoundEntry *bound);

#endif
