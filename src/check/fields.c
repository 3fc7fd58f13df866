/* The manifest by itself: its fields, its wrapping, and digests that are weak or left over. */
#include "base/path.h"
#include "check/check.h"

static void flag_defects(Checker *checker, const Defects *defects)
{
    EACH (const Defect, defect, defects)
        flag(checker, (Site){.check = CHECK_MANIFEST, .line = defect->line}, defect->rule, "%s%s%s",
             checker->entry ? checker->entry->name : "", checker->entry ? ": " : "", defect->message);
}

void check_fields(Checker *checker)
{
    flag_defects(checker, &checker->entry->defects);
    if (checker->options->mode == MODE_MANIFEST_ONLY) {
        /* In other modes the file's own check says so. */
        EACH (const FileClaim, claim, &checker->entry->files)
            if (path_escapes(claim->path))
                flag(checker, (Site){CHECK_MANIFEST, claim->path, claim->line, SEVERITY_AS_RULED}, RULE_PATH_UNSAFE,
                     "%s leaves the release folder", claim->path);
        count_as_verified(checker);
    }
    check_passed(checker, CHECK_MANIFEST, "the fields are well formed");
}

static void flag_unpaired(Checker *checker, const UnpairedDigests *unpaired)
{
    Site site = {.check = CHECK_MANIFEST, .line = unpaired->first_line};
    const char *place =
        *unpaired->first_key ? text_format(checker->arena, " under \"%.80s\"", unpaired->first_key) : "";
    if (unpaired->count == 1)
        flag(checker, site, RULE_DIGEST_UNPAIRED, "the digest%s belongs to no file", place);
    else
        flag(checker, site, RULE_DIGEST_UNPAIRED, "%s digests belong to no file, the first of them%s",
             show_grouped(unpaired->count).text, *place ? place : " in a list");
}

void check_manifest(Checker *checker)
{
    const Manifest *manifest = checker->manifest;
    flag_defects(checker, &manifest->defects);
    if (manifest->wrapping)
        flag(checker, (Site){.line = 1}, RULE_MANIFEST_WRAPPED, "the manifest was read after removing %s",
             manifest->wrapping);
    if (manifest->unpaired.count)
        flag_unpaired(checker, &manifest->unpaired);
}
