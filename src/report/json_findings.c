#include "report/json_findings.h"

static void write_ranges(JsonWriter *writer, const ByteRanges *ranges)
{
    json_open_inline(writer, "ranges", '[');
    EACH (const ByteRange, range, ranges) {
        json_open(writer, NULL, '[');
        json_count(writer, NULL, count_of(range->offset));
        json_count(writer, NULL, count_of(range_end(*range)));
        json_close(writer, ']');
    }
    json_close(writer, ']');
}

void json_finding_fields(JsonWriter *writer, const Finding *finding)
{
    json_string(writer, "rule", rule_info(finding->rule)->id);
    json_string(writer, "severity", severity_name(finding->severity));
    json_bool(writer, "allowed", finding->allowed);
    if (finding->is_recorded)
        json_bool(writer, "recorded", true);
    json_string(writer, "cause", finding->cause);
    json_string(writer, "entry", finding->entry);
    json_string(writer, "path", finding->path);
    json_string(writer, "message", finding->message);
    json_string(writer, "expected", finding->expected);
    json_string(writer, "found", finding->found);
    json_string(writer, "hint", finding->hint);
    if (finding->ranges.count)
        write_ranges(writer, &finding->ranges);
    json_open_inline(writer, "location", '{');
    json_string(writer, "file", finding->file);
    json_count(writer, "line", (Count){finding->line != 0, finding->line});
    json_close(writer, '}');
}

void json_findings(JsonWriter *writer, const Findings *findings)
{
    json_open(writer, "findings", '[');
    for (size_t i = 0; i < findings->count; i++) {
        json_open(writer, NULL, '{');
        json_finding_fields(writer, findings->items[i]);
        json_close(writer, '}');
    }
    json_close(writer, ']');
}
