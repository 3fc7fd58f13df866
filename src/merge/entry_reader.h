/* From the JSON of a shard's report back to results. report/json.c and report/json_shard.c write it. */
#ifndef CKPTCHECK_MERGE_ENTRY_READER_H
#define CKPTCHECK_MERGE_ENTRY_READER_H

#include "base/map.h"
#include "merge/fields.h"
#include "model/report.h"

/* Each allocates from `kept`, and borrows its strings from the reader's arena until the report copies them. */
void read_entry(const FieldReader *reader, Arena *kept, const Map *structures, const Doc *entry, EntryResult *result);
Status read_status(const FieldReader *reader, const Doc *name);
Finding read_finding(const FieldReader *reader, const Doc *doc);
PublishedEntry read_published(const FieldReader *reader, Arena *kept, const Doc *doc);

/* Its strings are in `kept` too. NULL when out of memory. */
Structure *read_structure(const FieldReader *reader, Arena *kept, const Doc *doc);

#endif
