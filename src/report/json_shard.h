/* What the JSON report of `verify --shard` adds, so that merge/shard_reader.c can restore its results whole. */
#ifndef CKPTCHECK_REPORT_JSON_SHARD_H
#define CKPTCHECK_REPORT_JSON_SHARD_H

#include "model/report.h"
#include "report/json_writer.h"

void json_shard(JsonWriter *writer, const Report *report);
void json_entry_for_merge(JsonWriter *writer, const EntryResult *result);

#endif
