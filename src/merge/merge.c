#include "merge/merge.h"

#include "base/limit.h"
#include "merge/entry_reader.h"
#include "syntax/json_tree.h"

enum { MOST_NAMED = 8 };

/* One report, while it is read. */
typedef struct {
    Merge *merge;
    Source *source;
    FieldReader fields;
    ShardRecord record;
} Input;

/* A path that some shards take for unlisted. Only the shard that read an index knows which files it names. */
typedef struct {
    UnlistedPath path;
    size_t shards;
} Sighting;

typedef void (*ItemReader)(Input *input, const Doc *item);

static bool has_failed(const Input *input)
{
    return input->fields.fault->kind || input->merge->arena->failed || input->merge->kept->failed;
}

static bool find_key(JsonReader *reader, JsonValue *value, const char *key)
{
    const JsonValue map = *value;
    while (map.kind == DOC_MAP && json_next(reader, &map, value))
        if (text_is(value->key, key))
            return true;
    return false;
}

static void read_item(Input *input, JsonReader *reader, const JsonValue *value, ItemReader read)
{
    Arena scratch = {0};
    const Doc *item = json_read_value(&scratch, reader, value);
    if (item)
        read(input, item);
    arena_discard(&scratch, input->merge->arena);
}

/*
 * Reads the value at a key, or at a key within it: a list an item at a time, so that memory does not grow with it. Each
 * section is looked for from the start, since a tool may have put the keys in another order.
 */
static void read_section(Input *input, const char *key, const char *inner_key, ItemReader read)
{
    if (has_failed(input))
        return;
    Arena scratch = {0};
    Stream stream = stream_over(input->source, &scratch, input->fields.fault);
    JsonReader reader;
    JsonValue value;
    if (!json_start(&reader, &stream, stream_left(&stream), JSON_NAMES, &value) || !find_key(&reader, &value, key) ||
        (inner_key && !find_key(&reader, &value, inner_key))) {
        if (!scratch.failed)
            fail_at(input->fields.fault, 0, "it has no \"%s\"", inner_key ? inner_key : key);
    } else if (value.kind != DOC_LIST) {
        read_item(input, &reader, &value, read);
    } else {
        for (JsonValue item; !has_failed(input) && json_next(&reader, &value, &item);)
            read_item(input, &reader, &item, read);
    }
    arena_discard(&scratch, input->merge->arena);
}

static void read_record(Input *input, const Doc *doc)
{
    const FieldReader *fields = &input->fields;
    ShardRecord *record = &input->record;
    const char *version = field_text(fields, doc, "ckptcheck");
    if (!has_failed(input) && !text_is(version, CKPTCHECK_VERSION))
        fail_at(fields->fault, 0, "ckptcheck %.40s wrote it, and this is " CKPTCHECK_VERSION, version);
    record->count = (size_t)field_number(fields, doc, "count", limit_value(LIMIT_SHARDS));
    record->number = (size_t)field_number(fields, doc, "number", record->count);
    record->release_entries = (size_t)field_number(fields, doc, "release_entries", limit_value(LIMIT_ENTRIES));
    record->manifest_digest = field_digest(fields, doc, "manifest_digest", DIGEST_SHA256);
    const Doc *options = field_list(fields, doc, "options");
    EACH_ITEM (option, options)
        PUSH(fields->arena, &record->options, text_clone(fields->arena, option->value->text));
}

static bool are_equal(const Strings *a, const Strings *b)
{
    for (size_t i = 0; i < a->count && i < b->count; i++)
        if (!text_is(a->items[i], b->items[i]))
            return false;
    return a->count == b->count;
}

static const char *list_options(Arena *arena, const Strings *options)
{
    return options->count ? text_list(arena, options, MOST_NAMED) : "none";
}

static bool start_with(Merge *merge, const char *path, const ShardRecord *record)
{
    merge->first = *record;
    merge->first_path = path;
    merge->paths = NEW_ARRAY(merge->arena, const char *, record->count);
    merge->entries = NEW_ARRAY(merge->arena, EntryResult *, record->release_entries);
    merge->report = NEW(merge->kept, Report);
    return merge->paths && merge->entries && merge->report;
}

static bool belongs(Merge *merge, const ShardRecord *record, Fault *fault)
{
    const ShardRecord *first = &merge->first;
    if (!digest_equal(&record->manifest_digest, &first->manifest_digest) ||
        record->release_entries != first->release_entries)
        return fail_at(fault, 0, "it is of another manifest than %.200s", merge->first_path);
    if (record->count != first->count)
        return fail_at(fault, 0, "it is one of %zu shards, and %.200s one of %zu", record->count, merge->first_path,
                       first->count);
    if (!are_equal(&record->options, &first->options))
        return fail_at(fault, 0, "it was run with other options (%.120s) than %.100s (%.120s)",
                       list_options(merge->arena, &record->options), merge->first_path,
                       list_options(merge->arena, &first->options));
    if (merge->paths[record->number - 1])
        return fail_at(fault, 0, "shard %zu/%zu is given twice: %.200s has it too", record->number, record->count,
                       merge->paths[record->number - 1]);
    return true;
}

static void add_structure(Input *input, const Doc *doc)
{
    Merge *merge = input->merge;
    uint64_t key = value_key(&input->fields, doc_get(doc, "key"));
    if (map_get_bytes(&merge->report->structures_by_key, &key, sizeof key))
        return;
    const Structure *structure = read_structure(&input->fields, merge->kept, doc);
    if (structure)
        report_add_structure(merge->kept, merge->report, structure);
}

static uint32_t read_position(Input *input, const Doc *doc)
{
    uint32_t position = field_line(&input->fields, doc, "position");
    if (position >= input->merge->first.release_entries)
        field_refuse(&input->fields, doc, "position");
    return position;
}

static void add_fit_candidate(Input *input, const Doc *doc)
{
    const FieldReader *fields = &input->fields;
    Report *report = input->merge->report;
    uint64_t key = value_key(fields, doc_get(doc, "structure"));
    FitCandidate candidate = {
        .position = read_position(input, doc),
        .elements = value_key(fields, doc_get(doc, "elements")),
        .loader = {field_flag(fields, doc, "has_loader_name"), field_flag(fields, doc, "may_be_text_only"),
                   field_flag(fields, doc, "head_is_optional")},
        .structure = map_get_bytes(&report->structures_by_key, &key, sizeof key),
    };
    if (candidate.structure)
        PUSH(input->merge->kept, &report->fit_candidates, candidate);
    else
        field_refuse(fields, doc, "structure");
}

static void add_contradicted_config(Input *input, const Doc *doc)
{
    const FieldReader *fields = &input->fields;
    Arena *kept = input->merge->kept;
    const Doc *content = doc_get(doc, "config");
    if (!doc_is(content, DOC_MAP)) {
        field_refuse(fields, doc, "config");
        return;
    }
    ContradictedConfig config = {
        .position = read_position(input, doc),
        .elements = value_key(fields, doc_get(doc, "elements")),
        .path = text_clone(kept, field_text(fields, doc, "path")),
        .doc = doc_clone(kept, content),
    };
    const Doc *messages = field_list(fields, doc, "messages");
    EACH_ITEM (message, messages)
        PUSH(kept, &config.messages, text_clone(kept, message->value->text));
    PUSH(kept, &input->merge->report->contradicted_configs, config);
}

static void add_unlisted(Input *input, const Doc *doc)
{
    Merge *merge = input->merge;
    const char *path = doc_text(doc_get(doc, "path"));
    Sighting *sighting = path ? map_get(&merge->unlisted, path) : NULL;
    if (!sighting && (sighting = NEW(merge->arena, Sighting))) {
        sighting->path.path = field_text(&input->fields, doc, "path");
        sighting->path.unlistable = field_text_or_null(&input->fields, doc, "unlistable");
        map_put(merge->arena, &merge->unlisted, sighting->path.path, sighting);
    }
    if (!sighting)
        return;
    sighting->shards++;
    sighting->path.is_explained |= field_flag(&input->fields, doc, "is_explained");
    if (input->record.number == 1)
        PUSH(merge->kept, &merge->report->unlisted, sighting->path);
}

static void add_entry(Input *input, const Doc *doc)
{
    Merge *merge = input->merge;
    EntryResult *result = NEW(merge->arena, EntryResult);
    if (result)
        read_entry(&input->fields, merge->kept, &merge->report->structures_by_key, doc, result);
    if (!result || has_failed(input))
        return;
    if (result->position >= merge->first.release_entries)
        field_refuse(&input->fields, doc, "position");
    else if (merge->entries[result->position])
        fail_at(input->fields.fault, doc->line,
                "another shard has %.200s too; the machines must see the same files, with the same sizes",
                result->name);
    else
        merge->entries[result->position] = result;
}

static void add_bytes_hashed(Input *input, const Doc *doc)
{
    Report *report = input->merge->report;
    report->bytes_hashed =
        saturating_add(report->bytes_hashed, field_number(&input->fields, doc, "bytes_hashed", UINT64_MAX));
}

static void read_manifest(Input *input, const Doc *doc)
{
    Report *report = input->merge->report;
    report->manifest_path = field_text(&input->fields, doc, "path");
    report->dialect = field_word(&input->fields, doc, "dialect");
    report->root = field_text(&input->fields, doc, "root");
    Arena *kept = input->merge->kept;
    const Doc *revisions = doc_get(doc, "revisions");
    EACH_ITEM (item, doc_is(revisions, DOC_MAP) ? revisions : NULL)
        PUSH(kept, &report->revisions, (Revision){text_clone(kept, item->key), text_clone(kept, item->value->text)});
}

/* A run with --shard verifies no signature, so this can only say that one lies there. */
static void read_signature(Input *input, const Doc *doc)
{
    input->merge->report->signature = (SignatureResult){
        .status = read_status(&input->fields, doc_get(doc, "status")),
        .path = field_text(&input->fields, doc, "path"),
        .detail = field_text(&input->fields, doc, "detail"),
    };
    if (input->merge->report->signature.status == STATUS_PASS)
        field_refuse(&input->fields, doc, "signature");
}

static void read_release(Input *input, const Doc *doc)
{
    Report *report = input->merge->report;
    report->label_folder = field_text_or_null(&input->fields, doc, "label_folder");
    report->has_scales = field_flag(&input->fields, doc, "has_scales");
    report->drops_old_entries = field_flag(&input->fields, doc, "drops_old_entries");
    if (field_flag(&input->fields, doc, "has_signature"))
        read_section(input, "signature", NULL, read_signature);
}

static void add_release_finding(Input *input, const Doc *doc)
{
    Finding finding = read_finding(&input->fields, doc);
    report_add_finding(input->merge->kept, input->merge->report, NULL, &finding);
}

static void add_published(Input *input, const Doc *doc)
{
    Arena *kept = input->merge->kept;
    Report *report = input->merge->report;
    if (doc_get(doc, "baseline") || !report->baselines.count)
        PUSH(kept, &report->baselines,
             (Baseline){.path = field_text(&input->fields, doc, "baseline"),
                        .label_folder = field_text_or_null(&input->fields, doc, "label_folder")});
    else
        PUSH(kept, &LAST(&report->baselines)->entries, read_published(&input->fields, kept, doc));
}

static void add_not_checked(Input *input, const Doc *doc)
{
    PUSH(input->merge->kept, &input->merge->report->not_checked,
         (NotChecked){field_text(&input->fields, doc, "what"), field_text(&input->fields, doc, "why")});
}

/* What every shard knows of the release is taken from the first. */
static void read_first_shard(Input *input)
{
    read_section(input, "manifest", NULL, read_manifest);
    read_section(input, "for_merge", "release", read_release);
    read_section(input, "for_merge", "findings", add_release_finding);
    read_section(input, "for_merge", "baselines", add_published);
    read_section(input, "not_checked", NULL, add_not_checked);
    if (!input->merge->report->manifest_path)
        field_refuse(&input->fields, NULL, "manifest");
}

static bool is_whole_json(Source *source, Arena *owner, Fault *fault)
{
    Arena scratch = {0};
    Stream stream = stream_over(source, &scratch, fault);
    JsonReader reader;
    JsonValue root;
    bool is_shard =
        json_start(&reader, &stream, stream_left(&stream), JSON_NAMES, &root) && find_key(&reader, &root, "shard");
    bool is_whole = json_finish(&reader);
    arena_discard(&scratch, owner);
    return is_whole && (is_shard || fail_at(fault, 0, "it is not the JSON report of verify --shard"));
}

bool merge_add(Merge *merge, const char *path, Source *source, Fault *fault)
{
    if (!within_limit(fault, LIMIT_REPORT_BYTES, source->size) || !is_whole_json(source, merge->arena, fault))
        return false;
    Input *input = &(Input){.merge = merge, .source = source, .fields = {merge->arena, fault}};
    read_section(input, "shard", NULL, read_record);
    if (!has_failed(input) && (!input->record.number || !input->record.manifest_digest.known))
        field_refuse(&input->fields, NULL, "shard");
    if (has_failed(input) || (!merge->report && !start_with(merge, path, &input->record)) ||
        !belongs(merge, &input->record, fault))
        return false;
    merge->paths[input->record.number - 1] = path;
    if (input->record.number == 1)
        read_first_shard(input);
    read_section(input, "summary", NULL, add_bytes_hashed);
    read_section(input, "for_merge", "structures", add_structure);
    read_section(input, "for_merge", "fit_candidates", add_fit_candidate);
    read_section(input, "for_merge", "contradicted_configs", add_contradicted_config);
    read_section(input, "for_merge", "unlisted", add_unlisted);
    read_section(input, "entries", NULL, add_entry);
    return !has_failed(input);
}

static bool has_every_shard(const Merge *merge, Fault *fault)
{
    Strings missing = {0};
    for (size_t i = 0; i < merge->first.count; i++)
        if (!merge->paths[i])
            PUSH(merge->arena, &missing, text_format(merge->arena, "%zu/%zu", i + 1, merge->first.count));
    return !missing.count || fail_at(fault, 0, "there is no report of shard%s %s", plural(missing.count),
                                     text_list(merge->arena, &missing, MOST_NAMED));
}

static void keep_what_every_shard_left_unlisted(Merge *merge)
{
    Report *report = merge->report;
    size_t kept = 0;
    EACH (const UnlistedPath, unlisted, &report->unlisted) {
        const Sighting *sighting = map_get(&merge->unlisted, unlisted->path);
        if (sighting && sighting->shards >= merge->first.count)
            report->unlisted.items[kept++] = sighting->path;
    }
    report->unlisted.count = kept;
}

bool merge_finish(Merge *merge, Fault *fault)
{
    Report *report = merge->report;
    if (!report)
        return fail_at(fault, 0, "there is no report to merge");
    if (!has_every_shard(merge, fault) || merge->arena->failed)
        return false;
    for (size_t i = 0; i < merge->first.release_entries; i++)
        if (!merge->entries[i])
            return fail_at(
                fault, 0,
                "no shard has entry %zu of the manifest; the machines must see the same files, with the same "
                "sizes",
                i + 1);
    RESERVE(merge->kept, &report->results, merge->first.release_entries);
    for (size_t i = 0; i < merge->first.release_entries && PUSH(merge->kept, &report->results, *merge->entries[i]);
         i++) {
        EntryResult *result = LAST(&report->results);
        result->values = (ColumnValues){0};
        EACH (const ColumnValue, value, &merge->entries[i]->values)
            report_set_value(merge->kept, report, result, *value);
    }
    keep_what_every_shard_left_unlisted(merge);
    report_keep_results(merge->kept, report, 0);
    report_keep_release(merge->kept, report);
    EACH (const EntryResult, result, &report->results)
        EACH (const FileResult, file, &result->files)
            if (file->path)
                PUSH(merge->kept, &report->unopened, file->path);
    return !merge->arena->failed && !merge->kept->failed;
}
