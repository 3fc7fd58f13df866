/* What the checks of an entry share: they record for the entry in hand, and ask how far its files are trusted. */
#include "base/path.h"
#include "check/check.h"

Finding *flag(Checker *checker, Site site, RuleId rule, const char *format, ...)
{
    Recorder *recorder = checker->recorder;
    va_list arguments;
    va_start(arguments, format);
    const char *message = text_vformat(checker->arena, format, arguments);
    va_end(arguments);
    Finding finding = make_finding(recorder, checker->result, site, rule, message);
    if (checker->muted) {
        check_skipped(checker, site.check, "a file that it names has a finding under its own entry");
        recorder->spare = finding;
        return &recorder->spare;
    }
    checker->finding_count++;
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

const char *grouped(Checker *checker, uint64_t value)
{
    return text_clone(checker->arena, show_grouped(value).text);
}

const char *digest_text(Checker *checker, const Digest *digest)
{
    return text_clone(checker->arena, show_digest(digest).text);
}
