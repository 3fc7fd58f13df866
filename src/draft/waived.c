/* The waived findings that each entry is to record. */
#include "draft/drafter.h"

static const File *file_at(const Plan *plan, const char *path)
{
    const Job *job = path ? map_get(&plan->jobs_by_path, path) : NULL;
    return job && job->file.presence == PRESENCE_READ ? &job->file : NULL;
}

/* What this run will not look at cannot be found again, and so stays. */
static bool stays(const Drafter *drafter, const SealedEntry *entry, const WaivedFinding *waived)
{
    const File *file = file_at(drafter->plan, waived->path);
    if (file && file->pointee)
        return true;
    bool is_out_of_sight = entry->is_kept || (drafter->has_kept_entries && waived_needs_other_entries(waived));
    if (!is_out_of_sight || (waived->path && options_exclude(drafter->plan->options, waived->path)))
        return false;
    return !file || !waived->sha256.known || digest_equal(&waived->sha256, &file->found.sha256);
}

static void carry_from(const Drafter *drafter, const Entry *published, SealedEntry *entry)
{
    if (!published || !published->waived)
        return;
    EACH (const WaivedFinding, waived, published->waived)
        if (stays(drafter, entry, waived))
            PUSH(drafter->arena, &entry->waived, *waived);
}

void carry_waived(Drafter *drafter)
{
    const Manifest *manifest = drafter->scope.published;
    const DraftEntries *entries = &drafter->draft->entries;
    if (!drafter->draft->keeps_pointers)
        return;
    Map by_checkpoint = {0};
    for (size_t i = 0; i < manifest->entries.count; i++)
        if (manifest->entries.items[i]->files.count)
            map_put(drafter->arena, &by_checkpoint, manifest->entries.items[i]->files.items[0].path,
                    manifest->entries.items[i]);
    for (size_t i = 0; i < entries->count; i++) {
        SealedEntry *entry = &entries->items[i]->sealed;
        const Entry *published = map_get(&manifest->by_name, entry->name);
        carry_from(drafter, published ? published : map_get(&by_checkpoint, entry->checkpoint->path), entry);
    }
}

/* These are about the run's options, or about how the files lie on this machine, which every run sees for itself. */
static bool is_of_the_run(const Finding *finding)
{
    return finding->check == CHECK_BASELINE ||
           word_in(rule_info(finding->rule)->id, "expectation-unmet symlink-outside file-missing file-unreadable "
                                                 "file-changed size-mismatch digest-mismatch path-spelling");
}

static bool is_among(const WaivedFindings *findings, size_t count, const Finding *finding)
{
    for (size_t i = 0; i < count; i++) {
        const WaivedFinding *waived = &findings->items[i];
        if (text_is(waived->rule, rule_info(finding->rule)->id) &&
            text_is(waived->path ? waived->path : "", finding->path ? finding->path : ""))
            return true;
    }
    return false;
}

static WaivedFinding describe_waived(const Plan *plan, const Finding *finding)
{
    WaivedFinding waived = {.rule = rule_info(finding->rule)->id,
                            .check = finding->check,
                            .severity = finding->natural,
                            .message = finding->message,
                            .path = finding->path,
                            .cause = finding->cause,
                            .expected = finding->expected,
                            .found = finding->found};
    const File *file = file_at(plan, finding->path);
    if (!file)
        return waived;
    bool is_stand_in = plan->options->mode == MODE_LFS_POINTERS && finding->rule != RULE_NOT_A_CHECKPOINT;
    waived.sha256 = file_identity(file, is_stand_in)->sha256;
    if (finding->rule == RULE_PICKLE_UNKNOWN_IMPORT && file->inventory)
        EACH (const Import, import, &file->inventory->imports)
            if (import->risk == IMPORT_UNKNOWN)
                PUSH(plan->arena, &waived.imports, import->name);
    return waived;
}

static bool record_in_entry(const Plan *plan, const Findings *findings, SealedEntry *entry)
{
    size_t carried = entry->waived.count;
    for (size_t i = 0; i < findings->count; i++) {
        const Finding *finding = findings->items[i];
        if (finding->allowed && !is_of_the_run(finding) && !is_among(&entry->waived, carried, finding))
            PUSH(plan->arena, &entry->waived, describe_waived(plan, finding));
    }
    return entry->waived.count > carried;
}

bool draft_record_waived(const Plan *plan, const Report *report, const Draft *draft)
{
    Map results = {0};
    EACH (const EntryResult, result, &report->results)
        if (result->findings.count)
            map_put(plan->arena, &results, result->name, result);
    bool has_added = false;
    for (size_t i = 0; i < draft->entries.count; i++) {
        SealedEntry *entry = &draft->entries.items[i]->sealed;
        const EntryResult *result = map_get(&results, entry->name);
        if (result && record_in_entry(plan, &result->findings, entry))
            has_added = true;
    }
    return has_added;
}
