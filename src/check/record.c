/* Recording what the checks find. The severity policy is applied here and nowhere else. */
#include "base/path.h"
#include "check/check.h"

enum { LONGEST_JOINED_DETAIL = 200 };

void focus_on(Checker *checker, EntryResult *result)
{
    checker->result = result;
    checker->bound = result ? result->bound : NULL;
    checker->entry = result ? result->bound->entry : NULL;
}

static void raise_status(Checker *checker, CheckId id, Status status, const char *detail)
{
    Check *check = &checker->result->checks[id];
    check->partly_passed |= status == STATUS_PASS;
    if (status > check->status) {
        check->status = status;
        check->detail = detail;
    } else if (status == STATUS_PASS && check->status == STATUS_PASS && check->detail != detail &&
               strlen(check->detail) < LONGEST_JOINED_DETAIL && !strstr(check->detail, detail)) {
        check->detail = text_format(checker->arena, "%s; %s", check->detail, detail);
    }
}

void check_passed(Checker *checker, CheckId check, const char *detail)
{
    raise_status(checker, check, STATUS_PASS, detail);
}

void check_skipped(Checker *checker, CheckId check, const char *why)
{
    raise_status(checker, check, STATUS_SKIPPED, why);
}

void count_as_verified(Checker *checker)
{
    if (checker->result->verdict == VERDICT_SKIPPED)
        checker->result->verdict = VERDICT_PASS;
}

static void apply_policy(const Options *options, SeverityShift shift, Finding *finding)
{
    finding->severity = shift == SEVERITY_ONLY_A_NOTE ? SEVERITY_NOTE : rule_info(finding->rule)->severity;
    if (shift == SEVERITY_A_WARNING)
        finding->severity = SEVERITY_WARNING;
    if (shift == SEVERITY_AN_ERROR || options->denied[finding->rule])
        finding->severity = SEVERITY_ERROR;
    finding->allowed =
        finding->severity != SEVERITY_NOTE && options_allow(options, finding->rule, finding->path, finding->entry);
    if (finding->allowed)
        finding->severity = SEVERITY_NOTE;
}

static void file_under_entry(Checker *checker, Finding *finding)
{
    PUSH(checker->arena, &checker->result->findings, finding);
    if (finding_fails(finding, checker->options->strict))
        checker->result->verdict = VERDICT_FAIL;
    if (finding->severity != SEVERITY_NOTE || finding->allowed)
        raise_status(checker, finding->check, finding->severity == SEVERITY_ERROR ? STATUS_FAIL : STATUS_WARN,
                     finding->message);
}

Finding *flag(Checker *checker, Site site, RuleId rule, const char *format, ...)
{
    Finding *finding = checker->muted ? NULL : NEW(checker->arena, Finding);
    if (!finding)
        finding = &checker->spare;
    va_list arguments;
    va_start(arguments, format);
    *finding = (Finding){
        .rule = rule,
        .check = site.check,
        .entry = checker->entry ? checker->entry->name : NULL,
        .path = site.path,
        .message = text_vformat(checker->arena, format, arguments),
        .hint = rule_info(rule)->remedy,
        .file = checker->is_draft ? NULL : checker->manifest->path,
        .line = checker->is_draft ? 0 : site.line,
    };
    va_end(arguments);
    apply_policy(checker->options, site.shift, finding);

    if (finding == &checker->spare) {
        if (checker->result)
            check_skipped(checker, site.check, "a file that it names has a finding under its own entry");
    } else if (PUSH(checker->arena, &checker->report->findings, finding) && checker->result) {
        file_under_entry(checker, finding);
    }
    return finding;
}

void locate_in_file(Checker *checker, Finding *finding, const char *path, uint32_t line)
{
    finding->file = path_join(checker->arena, checker->release->root, path);
    finding->line = line;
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
