/* The reader of a shard's report, and all that then runs on what it gives: the last checks, and every report format. */
#include <stdlib.h>

#include "check/across.h"
#include "harness.h"
#include "merge/merge.h"
#include "report/report.h"

static void write_every_format(const Report *report)
{
    FILE *out = fopen("/dev/null", "we");
    if (!out)
        abort();
    for (size_t i = 0; report_format_at(i); i++) {
        report_format_at(i)->write(out, report, (Style){0});
        report_format_at(i)->write(out, report, (Style){.verbose = true});
    }
    fclose(out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    Arena kept = {0};
    Fault fault = {0};
    Merge merge = {.arena = &arena, .kept = &kept};
    MemorySource memory = memory_source(data, size);
    bool is_merged = merge_add(&merge, "shard.json", &memory.source, &fault) && merge_finish(&merge, &fault);
    if (is_merged == (fault.kind != FAULT_NONE))
        abort();
    /* The report must have borrowed nothing. */
    arena_free(&arena);
    if (is_merged) {
        conclude_report(&kept, &(Options){.complete = size % 2}, merge.report);
        write_every_format(merge.report);
    }
    arena_free(&kept);
    return 0;
}
