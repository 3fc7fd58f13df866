#include "merge/entry_reader.h"

static CheckId check_named(const FieldReader *reader, const Doc *name)
{
    for (CheckId id = 0; id < CHECK_COUNT && doc_text(name); id++)
        if (text_is(check_name(id), name->text))
            return id;
    field_refuse(reader, name, "check");
    return CHECK_MANIFEST;
}

Status read_status(const FieldReader *reader, const Doc *name)
{
    for (Status status = STATUS_PASS; status <= STATUS_FAIL && doc_text(name); status++)
        if (text_is(status_name(status), name->text))
            return status;
    field_refuse(reader, name, "status");
    return STATUS_SKIPPED;
}

static Severity severity_named(const FieldReader *reader, const Doc *name)
{
    for (Severity severity = SEVERITY_NOTE; severity <= SEVERITY_ERROR && doc_text(name); severity++)
        if (text_is(severity_name(severity), name->text))
            return severity;
    field_refuse(reader, name, "natural");
    return SEVERITY_ERROR;
}

static ByteRanges read_ranges(const FieldReader *reader, const Doc *list)
{
    ByteRanges ranges = {0};
    EACH_ITEM (item, list) {
        const Doc *pair = item->value;
        bool is_pair = doc_is(pair, DOC_LIST) && pair->count == 2;
        Count start = doc_count(is_pair ? pair->items[0].value : NULL);
        Count end = doc_count(is_pair ? pair->items[1].value : NULL);
        if (start.known && end.known && start.value < end.value)
            PUSH(reader->arena, &ranges, (ByteRange){start.value, end.value - start.value});
        else
            field_refuse(reader, pair, "ranges");
    }
    return ranges;
}

Finding read_finding(const FieldReader *reader, const Doc *doc)
{
    const Doc *location = doc_get(doc, "location");
    Finding finding = {
        .check = check_named(reader, doc_get(doc, "check")),
        .natural = severity_named(reader, doc_get(doc, "natural")),
        .allowed = field_flag(reader, doc, "allowed"),
        .is_recorded = doc_get(doc, "recorded") && field_flag(reader, doc, "recorded"),
        .line = field_line(reader, location, "line"),
        .file = field_text_or_null(reader, location, "file"),
        .cause = field_text_or_null(reader, doc, "cause"),
        .entry = field_text_or_null(reader, doc, "entry"),
        .path = field_text_or_null(reader, doc, "path"),
        .message = field_text(reader, doc, "message"),
        .expected = field_text_or_null(reader, doc, "expected"),
        .found = field_text_or_null(reader, doc, "found"),
        .hint = field_text(reader, doc, "hint"),
        .ranges = read_ranges(reader, doc_get(doc, "ranges")),
    };
    finding.severity = finding.natural;
    if (!rule_find(field_word(reader, doc, "rule"), &finding.rule))
        field_refuse(reader, doc, "rule");
    return finding;
}

static void read_other_digests(const FieldReader *reader, Arena *kept, const Doc *doc, const Doc *more,
                               FileResult *file)
{
    const Doc *other = doc_get(doc, "other_digest");
    if (other) {
        Digest expected = field_digest(reader, other, "expected", field_algorithm(reader, other, "algorithm"));
        file->expected = arena_copy(kept, &expected, 1, sizeof expected);
    }
    Digest *digests = doc_get(more, "digests") ? NEW_ARRAY(kept, Digest, DIGEST_ALGORITHM_COUNT) : NULL;
    for (DigestAlgorithm algorithm = 0; digests && algorithm < DIGEST_ALGORITHM_COUNT; algorithm++)
        digests[algorithm] =
            field_digest(reader, doc_get(more, "digests"), digest_algorithm_name(algorithm), algorithm);
    file->other_digests = digests;
}

static const Digest *read_weights_digest(const FieldReader *reader, Arena *kept, const Doc *doc)
{
    if (!doc_get(doc, "weights_sha256"))
        return NULL;
    Digest digest = field_digest(reader, doc, "weights_sha256", DIGEST_SHA256);
    return arena_copy(kept, &digest, 1, sizeof digest);
}

static FileResult read_file(const FieldReader *reader, Arena *kept, const Doc *doc, const Doc *more)
{
    FileResult file = {
        .path = field_text_or_null(reader, doc, "path"),
        .listed_path = field_text_or_null(reader, more, "listed_path"),
        .format = field_text_or_null(reader, doc, "format"),
        .role = role_named(field_word(reader, doc, "role")),
        .trust = (Trust)field_number(reader, more, "trust", TRUST_SOUND),
        .line = field_line(reader, more, "line"),
        .sha256_line = field_line(reader, more, "sha256_line"),
        .expected_bytes = field_count(reader, doc, "expected_bytes"),
        .bytes = field_count(reader, doc, "bytes"),

        .weights_sha256 = read_weights_digest(reader, kept, more),
        .lacks_digest = field_flag(reader, more, "lacks_digest"),
        .digest_matches = field_flag(reader, more, "digest_matches"),
        .digest_is_listed = doc_get(doc, "digest_listed") && field_flag(reader, doc, "digest_listed"),
    };
    Digest expected = field_digest(reader, doc, "expected_sha256", DIGEST_SHA256);
    Digest sha256 = field_digest(reader, doc, "sha256", DIGEST_SHA256);
    result_set_digests(kept, &file, &expected, &sha256);
    read_other_digests(reader, kept, doc, more, &file);
    if ((file.bytes.known && !file.path) || ((file.sha256 || file.other_digests) && !file.bytes.known))
        field_refuse(reader, doc, "files");
    const Doc *pointer = doc_get(doc, "lfs_pointer");
    if (pointer) {
        Digest pointee = field_digest(reader, pointer, "sha256", DIGEST_SHA256);
        file.pointee = arena_copy(kept, &pointee, 1, sizeof pointee);
        file.pointee_bytes = field_number(reader, pointer, "bytes", UINT64_MAX);
    }
    return file;
}

static void read_files(const FieldReader *reader, Arena *kept, const Doc *entry, const Doc *more, EntryResult *result)
{
    const Doc *files = field_list(reader, entry, "files");
    const Doc *details = field_list(reader, more, "files");
    if (!files || !details || files->count != details->count) {
        field_refuse(reader, entry, "files");
        return;
    }
    RESERVE(kept, &result->files, files->count);
    for (size_t i = 0; i < files->count; i++)
        PUSH(kept, &result->files, read_file(reader, kept, files->items[i].value, details->items[i].value));
}

static void read_checks(const FieldReader *reader, const Doc *entry, const Doc *more, EntryResult *result)
{
    const Doc *checks = field_list(reader, entry, "checks");
    EACH_ITEM (item, checks) {
        Check *check = &result->checks[check_named(reader, doc_get(item->value, "check"))];
        check->status = read_status(reader, doc_get(item->value, "status"));
        check->detail = field_text(reader, item->value, "detail");
        check->partly_passed = check->status == STATUS_PASS;
    }
    const Doc *partly_passed = field_list(reader, more, "partly_passed");
    EACH_ITEM (item, partly_passed)
        result->checks[check_named(reader, item->value)].partly_passed = true;
}

/* The columns stay the reader's until the report adopts them, in the order of its entries. */
static void read_values(const FieldReader *reader, const Doc *entry, const Doc *more, EntryResult *result)
{
    const Doc *columns = field_list(reader, more, "columns");
    EACH_ITEM (item, columns) {
        const Column column = {field_word(reader, item->value, "key"), field_text(reader, item->value, "title"),
                               field_flag(reader, item->value, "is_text"),
                               field_flag(reader, item->value, "is_plotted")};
        ColumnValue value = {.column = arena_copy(reader->arena, &column, 1, sizeof column)};
        if (column.is_text)
            value.text = field_text_or_null(reader, entry, column.key);
        else
            value.number = field_real(reader, entry, column.key);
        PUSH(reader->arena, &result->values, value);
    }
}

/* NULL if there is none. It has one item for each tensor. */
static const Doc *list_by_tensor(const FieldReader *reader, const Doc *doc, const char *key, const Weights *weights)
{
    const Doc *list = doc_get(doc, key);
    if (!list || (list->kind == DOC_LIST && weights->structure && list->count == weights->structure->tensors.count))
        return list;
    field_refuse(reader, list, key);
    return NULL;
}

static void read_tensor_values(const FieldReader *reader, Arena *kept, const Doc *doc, Weights *weights)
{
    const Doc *list = list_by_tensor(reader, doc, "fingerprints", weights);
    uint64_t *fingerprints = list ? NEW_ARRAY(kept, uint64_t, list->count) : NULL;
    for (size_t i = 0; fingerprints && i < list->count; i++)
        fingerprints[i] = value_key(reader, list->items[i].value);
    weights->fingerprints = fingerprints;

    EACH_ITEM (shard, doc_get(doc, "shards"))
        PUSH(kept, &weights->shards, text_clone(kept, shard->value->text));
    list = list_by_tensor(reader, doc, "shard_numbers", weights);
    uint32_t *numbers = list ? NEW_ARRAY(kept, uint32_t, list->count) : NULL;
    for (size_t i = 0; numbers && i < list->count; i++) {
        Count number = doc_count(list->items[i].value);
        if (!number.known || number.value >= weights->shards.count)
            field_refuse(reader, list, "shard_numbers");
        numbers[i] = (uint32_t)number.value;
    }
    weights->shard_numbers = numbers;
}

static Weights *read_weights(const FieldReader *reader, Arena *kept, const Map *structures, const Doc *doc)
{
    Weights weights = {
        .path = field_text(reader, doc, "path"),
        .format = field_text(reader, doc, "format"),
        .files_key = value_key(reader, doc_get(doc, "files")),
        .tensors_key = value_key(reader, doc_get(doc, "tensors")),
        .recorded_key = value_key(reader, doc_get(doc, "recorded")),
    };
    if (doc_get(doc, "structure")) {
        uint64_t key = value_key(reader, doc_get(doc, "structure"));
        weights.structure = map_get_bytes(structures, &key, sizeof key);
        if (!weights.structure)
            field_refuse(reader, doc, "structure");
    }
    read_tensor_values(reader, kept, doc, &weights);
    return arena_copy(kept, &weights, 1, sizeof weights);
}

void read_entry(const FieldReader *reader, Arena *kept, const Map *structures, const Doc *entry, EntryResult *result)
{
    const Doc *more = doc_get(entry, "for_merge");
    *result = (EntryResult){
        .name = field_text(reader, entry, "name"),
        .position = field_line(reader, more, "position"),
        .line = field_line(reader, more, "line"),
        .step_line = field_line(reader, more, "step_line"),
        .left_out = (LeftOut)field_number(reader, more, "left_out", LEFT_OUT_AS_ABSENT),
        .is_verified = field_flag(reader, more, "is_verified"),
        .scale = field_text_or_null(reader, entry, "scale"),
        .step = field_count(reader, entry, "step"),
        .epoch = field_real(reader, entry, "epoch"),
        .elements = field_count(reader, entry, "elements"),
        .bytes = field_count(reader, more, "bytes"),
        .parameters = field_count(reader, more, "parameters"),
        .source = field_text_or_null(reader, more, "source"),
    };
    const Doc *run = doc_get(more, "run");
    if (run)
        result->run = (RunPlace){field_text(reader, run, "name"), field_line(reader, run, "position"),
                                 field_flag(reader, run, "is_final"), field_flag(reader, run, "is_copy")};
    if (doc_get(more, "weights"))
        result->weights = read_weights(reader, kept, structures, doc_get(more, "weights"));
    read_files(reader, kept, entry, more, result);
    read_checks(reader, entry, more, result);
    read_values(reader, entry, more, result);
    const Doc *findings = field_list(reader, more, "findings");
    EACH_ITEM (item, findings) {
        Finding finding = read_finding(reader, item->value);
        report_add_finding(kept, NULL, result, &finding);
    }
}

PublishedEntry read_published(const FieldReader *reader, Arena *kept, const Doc *doc)
{
    PublishedEntry entry = {.name = field_text(reader, doc, "name"), .line = field_line(reader, doc, "line")};
    const Doc *files = field_list(reader, doc, "files");
    EACH_ITEM (item, files)
        PUSH(kept, &entry.files,
             (PublishedFile){
                 .path = field_text(reader, item->value, "path"),
                 .is_in_folder = field_flag(reader, item->value, "is_in_folder"),
                 .role = role_named(field_word(reader, item->value, "role")),
                 .weights_sha256 = read_weights_digest(reader, kept, item->value),
                 .bytes = field_count(reader, item->value, "bytes"),
                 .digest =
                     field_digest(reader, item->value, "digest", field_algorithm(reader, item->value, "algorithm")),
             });
    return entry;
}

Structure *read_structure(const FieldReader *reader, Arena *kept, const Doc *doc)
{
    Structure structure = {.key = value_key(reader, doc_get(doc, "key"))};
    const Doc *tensors = field_list(reader, doc, "tensors");
    RESERVE(kept, &structure.tensors, tensors ? tensors->count : 0);
    EACH_ITEM (item, tensors) {
        const Doc *tensor = item->value;
        if (tensor->kind != DOC_LIST || tensor->count != 3) {
            field_refuse(reader, tensor, "tensors");
            break;
        }
        PUSH(kept, &structure.tensors,
             (NamedShape){text_clone(kept, tensor->items[0].value->text),
                          text_clone(kept, tensor->items[1].value->text),
                          text_is(tensor->items[2].value->text, "true")});
    }
    return arena_copy(kept, &structure, 1, sizeof structure);
}
