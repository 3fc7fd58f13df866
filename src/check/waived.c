#include "check/waived.h"

#include "check/imports.h"
#include "model/waived.h"

static bool holds_a_pointer(const EntryResult *result)
{
    EACH (const FileResult, file, &result->files)
        if (file->trust == TRUST_POINTER)
            return true;
    return false;
}

/* The record is of the file that was sealed, and says nothing of one that is missing or another. */
static bool fails_its_claim(const Checker *checker, const char *path)
{
    if (!path || checker->options->mode == MODE_MANIFEST_ONLY)
        return false;
    EACH (const FileResult, file, &checker->result->files)
        if (file->path && text_is(file->path, path))
            return file->trust == TRUST_NONE;
    return false;
}

static void flag_again(Checker *checker, const WaivedFinding *waived, RuleId rule)
{
    static const SeverityShift shifts[] = {SEVERITY_ONLY_A_NOTE, SEVERITY_A_WARNING, SEVERITY_AN_ERROR};
    Site site = {waived->check, waived->path, waived->line, shifts[waived->severity]};
    Finding *finding;
    if (rule == RULE_PICKLE_UNKNOWN_IMPORT && waived->path && waived->imports.count) {
        finding = flag_unknown_imports(checker, site, &waived->imports);
        if (!finding)
            return;
    } else {
        finding = file_finding(checker->recorder, checker->result,
                               make_finding(checker->recorder, checker->result, site, rule, waived->message));
        finding->hint =
            text_format(checker->arena, "mend it and run 'ckptcheck create --force', or pass --allow %s%s%s here too",
                        waived->rule, waived->path ? ":" : "", waived->path ? waived->path : "");
    }
    finding->message = text_format(checker->arena, "%s; waived when the manifest was made", finding->message);
    finding->cause = waived->cause;
    finding->expected = waived->expected;
    finding->found = waived->found;
    finding->is_recorded = true;
}

void check_waived(Checker *checker)
{
    Mode mode = checker->options->mode;
    if (!checker->entry->waived || mode == MODE_FULL)
        return;
    bool has_seen_entry = mode == MODE_LFS_POINTERS && !holds_a_pointer(checker->result);
    EACH (const WaivedFinding, waived, checker->entry->waived) {
        RuleId rule = 0;
        if (rule_find(waived->rule, &rule) && (!has_seen_entry || waived_needs_other_entries(waived)) &&
            !fails_its_claim(checker, waived->path))
            flag_again(checker, waived, rule);
    }
}

static const char *key_of(Arena *arena, const Finding *finding, int severity)
{
    return text_format(arena, "%d %d %s", finding->rule, severity, finding->path ? finding->path : "");
}

static void drop_from(Arena *arena, Findings *findings)
{
    Map seen = {0};
    for (size_t i = 0; i < findings->count; i++) {
        const Finding *finding = findings->items[i];
        for (int severity = (int)finding->natural; !finding->is_recorded && severity >= 0; severity--)
            map_add(arena, &seen, key_of(arena, finding, severity));
    }
    size_t kept = 0;
    for (size_t i = 0; i < findings->count; i++) {
        Finding *finding = findings->items[i];
        if (!finding->is_recorded || !map_get(&seen, key_of(arena, finding, (int)finding->natural)))
            findings->items[kept++] = finding;
    }
    findings->count = kept;
}

static bool has_recorded(const Findings *findings)
{
    for (size_t i = 0; i < findings->count; i++)
        if (findings->items[i]->is_recorded)
            return true;
    return false;
}

void drop_recorded_and_seen(Recorder *recorder)
{
    EACH (EntryResult, result, &recorder->report->results)
        if (has_recorded(&result->findings))
            drop_from(recorder->arena, &result->findings);
}
