/* `checkpoint_files[]`: sizes and digests under a label, which is a folder. The files themselves are not named. */
#include "base/path.h"
#include "dialect/dialect.h"
#include "names/step.h"

static bool bid(const Doc *doc)
{
    const Doc *records = doc_get(doc, "checkpoint_files");
    if (!doc_is(records, DOC_LIST))
        return false;
    EACH_ITEM (record, records)
        if (doc_get(record->value, "checkpoint") &&
            (doc_get(record->value, "model_sha256") || doc_get(record->value, "model_bytes")))
            return true;
    return !records->count;
}

static void load_file(Loader *loader, Entry *entry, const Doc *record, FileClaim claim, const char *const keys[2])
{
    claim.locate = LOCATE_IN_FOLDER;
    read_bytes(loader, entry, record, keys[0], &claim);
    read_digest(loader, entry, doc_get(record, keys[1]), keys[1], &claim);
    if (claim.role == ROLE_CHECKPOINT)
        claim.digest_is_malformed |= !require_key(loader, entry, record, keys[1]);
    if (claim.role == ROLE_CHECKPOINT || claim.bytes.known || claim.digest_line)
        loader_claim(loader, entry, claim);
}

static bool load_record(Loader *loader, const Doc *record)
{
    static const char *const model_keys[] = {"model_bytes", "model_sha256"};
    static const char *const config_keys[] = {"config_bytes", "config_sha256"};
    if (!require_key(loader, NULL, record, "checkpoint"))
        return true;
    FileClaim claim = read_path(loader, NULL, doc_get(record, "checkpoint"), "checkpoint");
    if (!claim.path)
        return true;
    if (map_get(&loader->manifest->by_name, claim.path))
        return fail_at(loader->fault, claim.line, "duplicate checkpoint \"%.80s\": it is listed twice", claim.path);
    Entry *entry = loader_entry(loader, claim.path, claim.line);
    if (!entry)
        return false;
    const char *digits = entry->name + strcspn(entry->name, "0123456789");
    const char *group = strrchr(digits, '_');
    bool is_grouped = *digits != '0' && group && strlen(group) == strlen("_000");
    Count step = is_grouped ? doc_count(&(Doc){.kind = DOC_TEXT, .text = digits}) : (Count){0};
    if (!step.known)
        step = step_in_name(entry->name).known ? step_in_name(entry->name) : trailing_number(entry->name);
    Doc *stated = step.known ? doc_from_count(loader->arena, step.value) : NULL;
    if (stated)
        stated->line = claim.line;
    entry->stated[TOPIC_STEP] = stated;
    claim.role = ROLE_CHECKPOINT;
    load_file(loader, entry, record, claim, model_keys);
    claim.role = ROLE_CONFIG;
    load_file(loader, entry, record, claim, config_keys);
    return true;
}

static bool load_sources(Loader *loader, const Doc *sources)
{
    if (doc_is_absent(sources) || (sources->kind == DOC_MAP && !sources->count))
        return true;
    Entry *entry = loader_entry(loader, "evaluation_sources", sources->line);
    if (!entry)
        return false;
    if (sources->kind != DOC_MAP) {
        loader_invalid(loader, entry, sources->line, "evaluation_sources must map each path to its digest");
        return true;
    }
    EACH_ITEM (source, sources) {
        const Doc *path = doc_scalar(loader->arena, DOC_TEXT, source->key, source->value->line);
        FileClaim claim = read_path(loader, entry, path, "an evaluation source");
        read_digest(loader, entry, source->value, text_format(loader->arena, "the digest of %s", source->key), &claim);
        loader_claim(loader, entry, claim);
    }
    return true;
}

static bool load(Loader *loader)
{
    Manifest *manifest = loader->manifest;
    EACH_ITEM (record, doc_get(loader->doc, "checkpoint_files"))
        if (!load_record(loader, record->value))
            return false;
    SORT(&manifest->entries, compare_entries_by_step);

    const Doc *policy = doc_get(loader->doc, "policy_digest");
    if (!doc_is_absent(policy)) {
        loader_account_for(loader, policy);
        loader_leave_unchecked(loader, "policy_digest", "its recipe is not known", policy->line);
    }
    return load_sources(loader, doc_get(loader->doc, "evaluation_sources"));
}

const Dialect dialect_steps = {
    .name = "steps",
    .traits = {.owns_root = true, .label_folder = "checkpoints"},
    .bid = bid,
    .load = load,
};
