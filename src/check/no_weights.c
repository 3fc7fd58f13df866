/* A repository of models, or a revision of one, that holds no model. Its listing agrees with it all the same. */
#include "base/path.h"
#include "check/check.h"
#include "names/classify.h"

static bool is_within(const char *path, const char *folder)
{
    return path && (!*folder || path_beneath(path, folder));
}

/* The names speak for the files of other batches and shards. */
static bool may_hold_weights(const Checker *checker, const char *folder)
{
    for (size_t i = 0; i < checker->manifest->entries.count; i++) {
        EACH (const FileClaim, claim, &checker->manifest->entries.items[i]->files) {
            if (!is_within(claim->path, folder))
                continue;
            NameClass name = classify(claim->path);
            bool is_model =
                name_has(name, NAME_MODEL_ENDING | NAME_MARKS_MODEL | NAME_MAY_BE_PART) && name.role != ROLE_COMPANION;
            if (is_model || role_holds_weights(claim->role))
                return true;
        }
    }
    for (size_t i = 0; i < checker->release->files.count; i++) {
        const File *file = checker->release->files.items[i];
        if (is_within(file->path, folder) && file->inventory && file->role != ROLE_COMPANION)
            return true;
    }
    return false;
}

static void require_weights(Checker *checker, const char *folder, const char *what)
{
    if (may_hold_weights(checker, folder))
        return;
    Site site = {.check = CHECK_FILES, .path = *folder ? folder : NULL, .shift = SEVERITY_A_WARNING};
    flag(checker, site, RULE_PART_MISSING, "%s holds no weights, so there is no model to load", what)->hint =
        "upload them, or pass --allow part-missing if it is meant to hold none";
}

void check_no_weights(Checker *checker)
{
    const Manifest *manifest = checker->manifest;
    if (!manifest->traits.promises_weights || checker->options->mode == MODE_MANIFEST_ONLY)
        return;
    if (!manifest->revisions.count)
        require_weights(checker, "", manifest->path);
    EACH (const Revision, revision, &manifest->revisions)
        require_weights(checker, revision->name, text_format(checker->arena, "the revision %s", revision->name));
}
