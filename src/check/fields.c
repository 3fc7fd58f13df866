/* The manifest by itself: its fields, its wrapping, and the digests that it leaves out. */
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

void check_manifest(Checker *checker)
{
    const Manifest *manifest = checker->manifest;
    flag_defects(checker, &manifest->defects);
    if (manifest->wrapping)
        flag(checker, (Site){.line = 1}, RULE_MANIFEST_WRAPPED, "the manifest was read after removing %s",
             manifest->wrapping);
}

static bool lacks_digest(const BoundEntry *bound, const Binding *binding)
{
    const FileClaim *claim = binding->claim;
    return !bound->skip && !binding->is_borrowed && !claim->sha256.known && !claim->digest_is_malformed;
}

void check_undeclared(Checker *checker)
{
    /* One finding covers the run, so files that --allow matches must not speak for those that it does not. */
    Strings paths[2] = {{0}};
    Site sites[2] = {{0}};
    EACH (const BoundEntry, bound, &checker->release->entries) {
        EACH (const Binding, binding, &bound->files) {
            const char *path = binding->path ? binding->path : bound->entry->name;
            bool is_allowed = options_allow(checker->options, RULE_DIGEST_UNDECLARED, path, NULL);
            if (lacks_digest(bound, binding) && PUSH(checker->arena, &paths[is_allowed], path) &&
                !sites[is_allowed].path)
                sites[is_allowed] = (Site){CHECK_DIGEST, path, binding->claim->line, SEVERITY_AS_RULED};
        }
    }
    size_t shown = !paths[0].count;
    if (paths[shown].count)
        flag(checker, sites[shown], RULE_DIGEST_UNDECLARED, "no SHA-256 is declared for %s file%s: %s",
             grouped(checker, paths[shown].count), plural(paths[shown].count),
             text_list(checker->arena, &paths[shown], 3));
}
