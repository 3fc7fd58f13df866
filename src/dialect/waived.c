#include "dialect/waived.h"

static const char *copy_text(Loader *loader, const Doc *record, const char *key)
{
    const Doc *value = doc_get(record, key);
    if (!doc_text(value))
        return NULL;
    loader_account_for(loader, value);
    return text_clone(loader->arena, value->text);
}

/* Where the record does not say, the rule does. */
static Severity read_severity(const Doc *value, RuleId rule)
{
    for (Severity severity = SEVERITY_NOTE; doc_text(value) && severity <= SEVERITY_ERROR; severity++)
        if (text_is(value->text, severity_name(severity)))
            return severity;
    return rule_info(rule)->severity;
}

static CheckId read_check(const Doc *value)
{
    for (CheckId id = 0; doc_text(value) && id < CHECK_COUNT; id++)
        if (text_is(value->text, check_name(id)))
            return id;
    return CHECK_CONTENTS;
}

/* A tool that does not know the key keeps it when it seals a mended file. */
static bool is_of_other_bytes(const Entry *entry, const WaivedFinding *finding)
{
    if (!finding->path || !finding->sha256.known)
        return false;
    EACH (const FileClaim, claim, &entry->files)
        if (text_is(claim->path, finding->path))
            return claim->digest.known && !digest_equal(&claim->digest, &finding->sha256);
    return false;
}

static void load_finding(Loader *loader, Entry *entry, const Doc *record, WaivedFindings *findings)
{
    WaivedFinding finding = {
        .rule = copy_text(loader, record, "rule"),
        .check = read_check(doc_get(record, "check")),
        .message = copy_text(loader, record, "message"),
        .path = copy_text(loader, record, "path"),
        .cause = copy_text(loader, record, "cause"),
        .expected = copy_text(loader, record, "expected"),
        .found = copy_text(loader, record, "found"),
        .sha256 = digest_parse(copy_text(loader, record, "sha256")),
        .line = record->line,
    };
    if (!finding.rule || !finding.message) {
        loader_invalid(loader, entry, record->line, "each of " WAIVED_KEY " needs a rule and a message");
        return;
    }
    if (is_of_other_bytes(entry, &finding))
        return;
    RuleId rule = 0;
    if (!rule_find(finding.rule, &rule))
        loader_leave_unchecked(loader, text_format(loader->arena, "the waived %.80s of %s", finding.rule, entry->name),
                               "this ckptcheck does not know the rule", record->line);
    finding.severity = read_severity(doc_get(record, "severity"), rule);
    EACH_ITEM (item, doc_get(record, "imports"))
        PUSH(loader->arena, &finding.imports, text_clone(loader->arena, item->value->text));
    PUSH(loader->arena, findings, finding);
}

void load_waived(Loader *loader, Entry *entry, const Doc *list)
{
    if (doc_is_absent(list))
        return;
    if (list->kind != DOC_LIST) {
        loader_invalid(loader, entry, list->line, WAIVED_KEY " must be a list of {rule, path, message}");
        return;
    }
    WaivedFindings findings = {0};
    EACH_ITEM (item, list)
        load_finding(loader, entry, item->value, &findings);
    entry->waived = arena_copy(loader->arena, &findings, 1, sizeof findings);
}

static void put_text(Arena *arena, DocItems *items, const char *key, const char *text)
{
    const Doc *value = text ? doc_scalar(arena, DOC_TEXT, text, 0) : NULL;
    if (value)
        PUSH(arena, items, (DocItem){key, value});
}

static void put_container(Arena *arena, DocItems *items, const char *key, DocKind kind, const DocItems *content)
{
    const Doc *value = content->count ? doc_container(arena, kind, content->items, content->count, 0) : NULL;
    if (value)
        PUSH(arena, items, (DocItem){key, value});
}

const Doc *waived_to_doc(Arena *arena, const WaivedFindings *findings)
{
    DocItems list = {0};
    EACH (const WaivedFinding, finding, findings) {
        DocItems items = {0};
        put_text(arena, &items, "rule", finding->rule);
        put_text(arena, &items, "severity", severity_name(finding->severity));
        put_text(arena, &items, "check", check_name(finding->check));
        put_text(arena, &items, "cause", finding->cause);
        put_text(arena, &items, "path", finding->path);
        if (finding->sha256.known)
            put_text(arena, &items, "sha256", text_clone(arena, show_digest(&finding->sha256).text));
        put_text(arena, &items, "message", finding->message);
        put_text(arena, &items, "expected", finding->expected);
        put_text(arena, &items, "found", finding->found);
        DocItems imports = {0};
        for (size_t i = 0; i < finding->imports.count; i++)
            put_text(arena, &imports, NULL, finding->imports.items[i]);
        put_container(arena, &items, "imports", DOC_LIST, &imports);
        put_container(arena, &list, NULL, DOC_MAP, &items);
    }
    return list.count ? doc_container(arena, DOC_LIST, list.items, list.count, 0) : NULL;
}
