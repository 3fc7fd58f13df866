/* An --allow that waives nothing is a slip, or is left over and would let the fault come back unseen. */
#include "check/across.h"

static bool covers_any(const Allowance *allowance, const Findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        const Finding *finding = findings->items[i];
        if (allowance_covers(allowance, finding->rule, finding->path, finding->entry))
            return true;
    }
    return false;
}

/* One finding speaks for all the files that have no digest, and names only the first as its path. */
static bool covers_a_file_without_digest(const Allowance *allowance, const EntryResult *result)
{
    EACH (const FileResult, file, &result->files)
        if (file->lacks_digest &&
            allowance_covers(allowance, RULE_DIGEST_UNDECLARED, file->path ? file->path : result->name, NULL))
            return true;
    return false;
}

/* Its own fault hides any others. */
static bool has_unread_file(const EntryResult *result)
{
    EACH (const FileResult, file, &result->files)
        if (file->trust == TRUST_NONE || file->pointee)
            return true;
    return false;
}

bool allowance_may_be_needed(const Allowance *allowance, const Report *report)
{
    if (report->mode != MODE_FULL || allowance->rule == RULE_ALLOW_UNUSED)
        return true;
    EACH (const EntryResult, result, &report->results)
        if (result->left_out || has_unread_file(result) || covers_any(allowance, &result->findings) ||
            covers_a_file_without_digest(allowance, result))
            return true;
    return covers_any(allowance, &report->release_findings);
}

void note_unused_allowance(Recorder *recorder, const Allowance *allowance)
{
    const char *glob = allowance->glob;
    Finding *finding = record_finding(recorder, NULL, (Site){0}, RULE_ALLOW_UNUSED, "'allow %s%s%s' matched nothing",
                                      rule_info(allowance->rule)->id, glob ? ":" : "", glob ? glob : "");
    finding->file = NULL;
}

void check_allowances(Recorder *recorder)
{
    /* Another release may need it. */
    if (recorder->options->place)
        return;
    Map seen = {0};
    EACH (const Allowance, allowance, &recorder->options->allowed) {
        const char *key =
            text_format(recorder->arena, "%d:%s", allowance->rule, allowance->glob ? allowance->glob : "");
        if (map_add(recorder->arena, &seen, key) && !allowance_may_be_needed(allowance, recorder->report))
            note_unused_allowance(recorder, allowance);
    }
}
