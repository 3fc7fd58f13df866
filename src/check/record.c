#include "check/record.h"

#include "check/policy.h"

enum { LONGEST_JOINED_DETAIL = 200 };

static Severity natural_severity(RuleId rule, SeverityShift shift)
{
    switch (shift) {
    case SEVERITY_ONLY_A_NOTE:
        return SEVERITY_NOTE;
    case SEVERITY_A_WARNING:
        return SEVERITY_WARNING;
    case SEVERITY_AN_ERROR:
        return SEVERITY_ERROR;
    default:
        return rule_info(rule)->severity;
    }
}

Finding make_finding(const Recorder *recorder, const EntryResult *result, Site site, RuleId rule, const char *message)
{
    const Report *report = recorder->report;
    const char *entry = result ? result->name : NULL;
    const char *source = result && result->source ? result->source : report->manifest_path;
    Severity natural = natural_severity(rule, site.shift);
    return (Finding){
        .rule = rule,
        .check = site.check,
        .natural = natural,
        .severity = natural,
        .allowed = policy_waives(recorder->options, rule, site.path, entry),
        .entry = entry,
        .path = site.path,
        .message = message,
        .hint = rule_info(rule)->remedy,
        .file = report->is_draft ? NULL : source,
        .line = report->is_draft ? 0 : site.line,
    };
}

Finding *file_finding(Recorder *recorder, EntryResult *result, Finding finding)
{
    Finding *filed = report_add_finding(recorder->kept, recorder->report, result, &finding);
    if (filed)
        return filed;
    recorder->spare = finding;
    return &recorder->spare;
}

Finding *record_finding(Recorder *recorder, EntryResult *result, Site site, RuleId rule, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = text_vformat(recorder->arena, format, arguments);
    va_end(arguments);
    return file_finding(recorder, result, make_finding(recorder, result, site, rule, message));
}

void record_passed(Recorder *recorder, EntryResult *result, CheckId id, const char *detail)
{
    Check *check = &result->checks[id];
    check->partly_passed = true;
    if (check->status == STATUS_NOT_APPLICABLE) {
        check->status = STATUS_PASS;
        check->detail = detail;
    } else if (check->status == STATUS_PASS && check->detail != detail &&
               strlen(check->detail) < LONGEST_JOINED_DETAIL && !strstr(check->detail, detail)) {
        check->detail = text_format(recorder->arena, "%s; %s", check->detail, detail);
    }
}

void record_skipped(EntryResult *result, CheckId id, const char *why)
{
    Check *check = &result->checks[id];
    if (check->status < STATUS_SKIPPED) {
        check->status = STATUS_SKIPPED;
        check->detail = why;
    }
}
