#include "check/across.h"

#include "check/policy.h"
#include "check/waived.h"

static void (*const checks[])(Recorder *) = {
    explain_swaps,          explain_mix_ups, find_series,  check_expectations, check_steps,    check_duplicates,
    check_structures,       check_stale,     check_scales, check_baselines,    check_unlisted, check_undeclared,
    drop_recorded_and_seen, check_allowances};

void conclude_report(Arena *arena, const Options *options, Report *report)
{
    Arena scratch = {0};
    Recorder recorder = {.arena = &scratch, .kept = arena, .options = options, .report = report};
    for (size_t i = 0; i < COUNT_OF(checks) && !report->shard && !scratch.failed && !arena->failed; i++)
        checks[i](&recorder);
    report_keep_findings(arena, report);
    arena_discard(&scratch, arena);
    policy_apply(arena, options, report);
}
