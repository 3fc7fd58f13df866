/* Files that would be published without having been checked. */
#include "base/path.h"
#include "check/check.h"

void check_unlisted(Checker *checker)
{
    bool complete = checker->options->complete;
    bool is_training_run = checker->manifest->root_rule == ROOT_RUN_FOLDER;
    /* Where a stray would fail the run, so does a folder that could hide one. */
    bool strays_fail =
        complete || checker->options->denied[RULE_FILE_UNLISTED] || (checker->options->strict && !is_training_run);
    EACH (const Stray, stray, &checker->release->strays) {
        Site site = {
            .check = CHECK_FILES, .path = stray->path, .shift = complete ? SEVERITY_AN_ERROR : SEVERITY_AS_RULED};
        bool is_checkpoint = stray->name.role == ROLE_CHECKPOINT && *path_basename(stray->path) != '.';
        if (stray->unlistable) {
            if (strays_fail)
                flag(checker, site, RULE_FILE_UNREADABLE, "the folder %s cannot be listed: %s",
                     *stray->path ? stray->path : ".", stray->unlistable);
        } else if (complete) {
            flag(checker, site, RULE_FILE_UNLISTED, "%s is not listed in the manifest", stray->path);
        } else if ((is_checkpoint || name_has(stray->name, NAME_PARTIAL_DOWNLOAD)) &&
                   !map_get(&checker->explained_strays, stray->path)) {
            site.shift = is_training_run ? SEVERITY_ONLY_A_NOTE : SEVERITY_AS_RULED;
            Finding *finding = flag(checker, site, RULE_FILE_UNLISTED, "%s is %s that no entry lists", stray->path,
                                    is_checkpoint ? "a checkpoint" : "a partial download");
            if (is_training_run && is_checkpoint)
                finding->hint = "this is normal in an ML-Agents run";
        }
    }
}
