/* Files that would be published without having been checked. */
#include "base/path.h"
#include "check/across.h"
#include "names/classify.h"

static bool lists_tensorflow_index_beside(Arena *arena, const Report *report, const char *path)
{
    const char *folder = path_dirname(arena, path);
    EACH (const EntryResult, result, &report->results)
        EACH (const FileResult, file, &result->files)
            if (file->path && starts_with(file->path, folder) && ends_with_nocase(file->path, ".index"))
                return true;
    return false;
}

/* What tools keep beside a release, and what can only be made or rewritten after it is sealed. */
static bool need_not_be_listed(const Recorder *recorder, const char *path, NameClass name)
{
    if (name_has(name, NAME_GIT_SETTINGS | NAME_STEP_TRACKER) || path_beneath(path, ".cache/huggingface"))
        return true;
    if (name_has(name, NAME_MAY_TRACK_STEPS))
        return lists_tensorflow_index_beside(recorder->arena, recorder->report, path);
    return name_has(name, NAME_SIGNATURE) && !strchr(path, '/');
}

static void check_path(Recorder *recorder, const UnlistedPath *unlisted)
{
    const char *path = unlisted->path;
    bool is_complete = recorder->options->complete;
    bool is_usual = recorder->report->drops_old_entries;
    Site site = {.check = CHECK_FILES, .path = path, .shift = is_usual ? SEVERITY_ONLY_A_NOTE : SEVERITY_A_WARNING};
    if (is_complete)
        site.shift = SEVERITY_AN_ERROR;

    if (unlisted->unlistable) {
        Finding *finding =
            record_finding(recorder, NULL, site, RULE_FILE_UNREADABLE, "the folder %s cannot be listed: %s",
                           *path ? path : ".", unlisted->unlistable);
        finding->stands_for_strays = true;
        return;
    }
    NameClass name = classify(path);
    if (is_complete) {
        if (!need_not_be_listed(recorder, path, name))
            record_finding(recorder, NULL, site, RULE_FILE_UNLISTED, "%s is not listed in the manifest", path);
        return;
    }
    bool is_checkpoint = name.role == ROLE_CHECKPOINT && *path_basename(path) != '.';
    if (unlisted->is_explained || (!is_checkpoint && !name_has(name, NAME_PARTIAL_DOWNLOAD)))
        return;
    Finding *finding = record_finding(recorder, NULL, site, RULE_FILE_UNLISTED, "%s is %s that no entry lists", path,
                                      is_checkpoint ? "a checkpoint" : "a partial download");
    if (is_usual && is_checkpoint)
        finding->hint = "this is normal in a training run, whose manifest lists only the newest checkpoints";
}

void check_unlisted(Recorder *recorder)
{
    EACH (const UnlistedPath, unlisted, &recorder->report->unlisted)
        check_path(recorder, unlisted);
}
