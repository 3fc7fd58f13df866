/* What the checks of an entry share: they record for the entry in hand, and ask how far its files are trusted. */
#include "base/path.h"
#include "check/check.h"
#include "check/policy.h"
#include "model/agreement.h"

Finding *flag(Checker *checker, Site site, RuleId rule, const char *format, ...)
{
    Recorder *recorder = checker->recorder;
    va_list arguments;
    va_start(arguments, format);
    const char *message = text_vformat(checker->arena, format, arguments);
    va_end(arguments);
    Finding finding = make_finding(recorder, checker->result, site, rule, message);
    bool is_unknown = rule == RULE_PART_MISSING && checker->release->lacks_listing;
    if (checker->muted || is_unknown) {
        check_skipped(checker, site.check,
                      is_unknown ? "without a listing, parts that the manifest does not name cannot be looked for"
                                 : "a file that it names has a finding under its own entry");
        recorder->spare = finding;
        return &recorder->spare;
    }
    return file_finding(recorder, checker->result, finding);
}

void locate_in_file(Checker *checker, Finding *finding, const char *path, uint32_t line)
{
    finding->file = path_join(checker->arena, checker->release->root, path);
    finding->line = line;
}

void check_passed(Checker *checker, CheckId check, const char *detail)
{
    record_passed(checker->recorder, checker->result, check, detail);
}

void check_skipped(Checker *checker, CheckId check, const char *why)
{
    record_skipped(checker->result, check, why);
}

void count_as_verified(Checker *checker)
{
    checker->result->is_verified = true;
}

void show_in_column(Checker *checker, ColumnValue value)
{
    report_set_value(checker->recorder->kept, checker->recorder->report, checker->result, value);
}

bool require_trust(Checker *checker, CheckId check, const Binding *binding, Trust least)
{
    Trust trust = *trust_of(checker, binding);
    if (trust >= least)
        return true;
    const char *why = "the file has an earlier fault";
    if (trust == TRUST_POINTER)
        why = "only a Git LFS pointer is here";
    else if (trust == TRUST_INTACT && !binding->file->damage && binding->file->content == CONTENT_OTHER)
        why = "the format is not known";
    check_skipped(checker, check, why);
    return false;
}

const Inventory *sound_inventory(const Checker *checker, const Binding *binding)
{
    return *trust_of(checker, binding) == TRUST_SOUND ? binding->file->inventory : NULL;
}

/* The entry that lists the file reports on it, and may not have been checked yet. */
static bool fails_its_listing(const Checker *checker, const File *file, bool is_stand_in)
{
    const FileClaim *claim = file->listing;
    if (!claim || file->lister == checker->entry)
        return false;
    if (claim->bytes.known && !claim->bytes_are_vague && claim->bytes.value != file_identity(file, is_stand_in)->bytes)
        return !policy_waives(checker->options, RULE_SIZE_MISMATCH, file->path, file->lister->name);
    return lacks_claimed_digest(claim, file, is_stand_in) &&
           !policy_waives(checker->options, RULE_DIGEST_MISMATCH, file->path, file->lister->name);
}

Trust trust_in_file(const Checker *checker, const File *file)
{
    if (!file || file->presence != PRESENCE_READ || map_get(&checker->distrusted, file->path) == checker->entry)
        return TRUST_NONE;
    bool is_stand_in = checker->options->mode == MODE_LFS_POINTERS && file->pointee;
    if (fails_its_listing(checker, file, is_stand_in))
        return TRUST_NONE;
    if (is_stand_in)
        return TRUST_POINTER;
    bool is_parsed = file->inventory || file->config || file->role == ROLE_DATA;
    return is_parsed && !file->damage && file->content == CONTENT_OTHER ? TRUST_SOUND : TRUST_INTACT;
}

bool model_is_sound(const Checker *checker, const Model *model)
{
    EACH (const Part, part, &model->parts)
        if (role_holds_weights(part->role) && trust_in_file(checker, part->file) != TRUST_SOUND)
            return false;
    return model->has_every_part;
}

const Doc *sound_document(const Checker *checker, const File *file)
{
    return file && trust_in_file(checker, file) >= TRUST_INTACT ? file->config : NULL;
}

Site site_of_file(const Checker *checker, CheckId check, const File *file)
{
    return (Site){check, file->path, file->listing ? file->listing->line : checker->entry->line, SEVERITY_AS_RULED};
}

const char *grouped(Checker *checker, uint64_t value)
{
    return text_clone(checker->arena, show_grouped(value).text);
}

const char *digest_text(Checker *checker, const Digest *digest)
{
    return text_clone(checker->arena, show_digest(digest).text);
}

bool is_listed_in_manifest(const Checker *checker, const char *path)
{
    for (size_t i = 0; i < checker->manifest->entries.count; i++)
        EACH (const FileClaim, claim, &checker->manifest->entries.items[i]->files)
            if (text_is(claim->path, path))
                return true;
    return false;
}
