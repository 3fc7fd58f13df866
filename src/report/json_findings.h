/* The findings array, which `verify` and `inspect` share. */
#ifndef CKPTCHECK_REPORT_JSON_FINDINGS_H
#define CKPTCHECK_REPORT_JSON_FINDINGS_H

#include "model/result.h"
#include "report/json_writer.h"

enum { JSON_SCHEMA_VERSION = 1 };

void json_finding_fields(JsonWriter *writer, const Finding *finding);
void json_findings(JsonWriter *writer, const Findings *findings);

#endif
