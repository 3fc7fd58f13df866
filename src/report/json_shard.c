#include "report/json_shard.h"

#include <inttypes.h>

#include "report/json_findings.h"

static void json_number(JsonWriter *writer, const char *key, uint64_t value)
{
    json_count(writer, key, count_of(value));
}

/* As text, since many tools would round an integer of 64 bits. */
static void json_key(JsonWriter *writer, const char *key, uint64_t value)
{
    char digits[17];
    snprintf(digits, sizeof digits, "%" PRIx64, value);
    json_string(writer, key, digits);
}

static void write_findings(JsonWriter *writer, const Findings *findings)
{
    json_open(writer, "findings", '[');
    for (size_t i = 0; i < findings->count; i++) {
        json_open_inline(writer, NULL, '{');
        json_finding_fields(writer, findings->items[i]);
        json_string(writer, "check", check_name(findings->items[i]->check));
        json_string(writer, "natural", severity_name(findings->items[i]->natural));
        json_close(writer, '}');
    }
    json_close(writer, ']');
}

static void write_weights(JsonWriter *writer, const Weights *weights)
{
    json_open(writer, "weights", '{');
    json_string(writer, "path", weights->path);
    json_string(writer, "format", weights->format);
    json_key(writer, "files", weights->files_key);
    json_key(writer, "tensors", weights->tensors_key);
    json_key(writer, "recorded", weights->recorded_key);
    if (weights->structure)
        json_key(writer, "structure", weights->structure->key);
    if (weights->structure && weights->fingerprints) {
        json_open(writer, "fingerprints", '[');
        for (size_t i = 0; i < weights->structure->tensors.count; i++)
            json_key(writer, NULL, weights->fingerprints[i]);
        json_close(writer, ']');
    }
    if (weights->structure && weights->shard_numbers) {
        json_strings(writer, "shards", &weights->shards);
        json_open(writer, "shard_numbers", '[');
        for (size_t i = 0; i < weights->structure->tensors.count; i++)
            json_number(writer, NULL, weights->shard_numbers[i]);
        json_close(writer, ']');
    }
    json_close(writer, '}');
}

static void write_other_digests(JsonWriter *writer, const Digest *digests)
{
    json_open(writer, "digests", '{');
    for (DigestAlgorithm algorithm = 0; algorithm < DIGEST_ALGORITHM_COUNT; algorithm++)
        json_digest(writer, digest_algorithm_name(algorithm), &digests[algorithm]);
    json_close(writer, '}');
}

static void write_files(JsonWriter *writer, const EntryResult *result)
{
    json_open(writer, "files", '[');
    EACH (const FileResult, file, &result->files) {
        json_open(writer, NULL, '{');
        json_string(writer, "listed_path", file->listed_path);
        json_number(writer, "trust", file->trust);
        json_number(writer, "line", file->line);
        json_number(writer, "sha256_line", file->sha256_line);
        if (file->other_digests)
            write_other_digests(writer, file->other_digests);
        if (file->weights_sha256)
            json_digest(writer, "weights_sha256", file->weights_sha256);
        json_bool(writer, "lacks_digest", file->lacks_digest);
        json_bool(writer, "digest_matches", file->digest_matches);
        json_close(writer, '}');
    }
    json_close(writer, ']');
}

static void write_columns(JsonWriter *writer, const ColumnValues *values)
{
    json_open(writer, "columns", '[');
    EACH (const ColumnValue, value, values) {
        json_open(writer, NULL, '{');
        json_string(writer, "key", value->column->key);
        json_string(writer, "title", value->column->title);
        json_bool(writer, "is_text", value->column->is_text);
        json_bool(writer, "is_plotted", value->column->is_plotted);
        json_close(writer, '}');
    }
    json_close(writer, ']');
}

void json_entry_for_merge(JsonWriter *writer, const EntryResult *result)
{
    json_open_inline(writer, "for_merge", '{');
    json_number(writer, "position", result->position);
    json_number(writer, "line", result->line);
    json_number(writer, "step_line", result->step_line);
    json_number(writer, "left_out", result->left_out);
    json_bool(writer, "is_verified", result->is_verified);
    json_string(writer, "source", result->source);
    json_count(writer, "bytes", result->bytes);
    json_count(writer, "parameters", result->parameters);
    json_open(writer, "partly_passed", '[');
    for (CheckId id = 0; id < CHECK_COUNT; id++)
        if (result->checks[id].partly_passed && result->checks[id].status != STATUS_PASS)
            json_string(writer, NULL, check_name(id));
    json_close(writer, ']');
    if (result->run.name) {
        json_open(writer, "run", '{');
        json_string(writer, "name", result->run.name);
        json_number(writer, "position", result->run.position);
        json_bool(writer, "is_final", result->run.is_final);
        json_bool(writer, "is_copy", result->run.is_copy);
        json_close(writer, '}');
    }
    if (result->weights)
        write_weights(writer, result->weights);
    write_columns(writer, &result->values);
    write_files(writer, result);
    write_findings(writer, &result->findings);
    json_close(writer, '}');
}

static void write_structures(JsonWriter *writer, const Report *report)
{
    json_open(writer, "structures", '[');
    for (size_t i = 0; i < report->structures.count; i++) {
        json_open_inline(writer, NULL, '{');
        json_key(writer, "key", report->structures.items[i]->key);
        json_open(writer, "tensors", '[');
        EACH (const NamedShape, tensor, &report->structures.items[i]->tensors) {
            json_open(writer, NULL, '[');
            json_string(writer, NULL, tensor->name);
            json_string(writer, NULL, tensor->shape);
            json_bool(writer, NULL, tensor->is_matrix);
            json_close(writer, ']');
        }
        json_close(writer, ']');
        json_close(writer, '}');
    }
    json_close(writer, ']');
}

static void write_mix_ups(JsonWriter *writer, const Report *report)
{
    json_open(writer, "fit_candidates", '[');
    EACH (const FitCandidate, candidate, &report->fit_candidates) {
        json_open_inline(writer, NULL, '{');
        json_number(writer, "position", candidate->position);
        json_key(writer, "elements", candidate->elements);
        json_key(writer, "structure", candidate->structure->key);
        json_bool(writer, "has_loader_name", candidate->loader.has_loader_name);
        json_bool(writer, "may_be_text_only", candidate->loader.may_be_text_only);
        json_bool(writer, "head_is_optional", candidate->loader.head_is_optional);
        json_close(writer, '}');
    }
    json_close(writer, ']');
    json_open(writer, "contradicted_configs", '[');
    EACH (const ContradictedConfig, config, &report->contradicted_configs) {
        json_open_inline(writer, NULL, '{');
        json_number(writer, "position", config->position);
        json_key(writer, "elements", config->elements);
        json_string(writer, "path", config->path);
        json_doc(writer, "config", config->doc);
        json_strings(writer, "messages", &config->messages);
        json_close(writer, '}');
    }
    json_close(writer, ']');
}

static void write_unlisted(JsonWriter *writer, const Report *report)
{
    json_open(writer, "unlisted", '[');
    EACH (const UnlistedPath, unlisted, &report->unlisted) {
        json_open_inline(writer, NULL, '{');
        json_string(writer, "path", unlisted->path);
        json_string(writer, "unlistable", unlisted->unlistable);
        json_bool(writer, "is_explained", unlisted->is_explained);
        json_close(writer, '}');
    }
    json_close(writer, ']');
}

static void write_published(JsonWriter *writer, const PublishedEntry *entry)
{
    json_open_inline(writer, NULL, '{');
    json_string(writer, "name", entry->name);
    json_number(writer, "line", entry->line);
    json_open(writer, "files", '[');
    EACH (const PublishedFile, file, &entry->files) {
        json_open(writer, NULL, '{');
        json_string(writer, "path", file->path);
        json_bool(writer, "is_in_folder", file->is_in_folder);
        json_string(writer, "role", role_name(file->role));
        json_count(writer, "bytes", file->bytes);
        json_string(writer, "algorithm", digest_algorithm_name(file->digest.algorithm));
        json_digest(writer, "digest", &file->digest);
        if (file->weights_sha256)
            json_digest(writer, "weights_sha256", file->weights_sha256);
        json_close(writer, '}');
    }
    json_close(writer, ']');
    json_close(writer, '}');
}

/* One flat list, so that it can be read an item at a time: each baseline, and then its entries. */
static void write_baselines(JsonWriter *writer, const Report *report)
{
    json_open(writer, "baselines", '[');
    EACH (const Baseline, baseline, &report->baselines) {
        json_open_inline(writer, NULL, '{');
        json_string(writer, "baseline", baseline->path);
        json_string(writer, "label_folder", baseline->label_folder);
        json_close(writer, '}');
        EACH (const PublishedEntry, entry, &baseline->entries)
            write_published(writer, entry);
    }
    json_close(writer, ']');
}

void json_shard(JsonWriter *writer, const Report *report)
{
    const ShardRecord *shard = report->shard;
    json_open(writer, "shard", '{');
    json_number(writer, "number", shard->number);
    json_number(writer, "count", shard->count);
    json_number(writer, "release_entries", shard->release_entries);
    json_string(writer, "ckptcheck", CKPTCHECK_VERSION);
    json_digest(writer, "manifest_digest", &shard->manifest_digest);
    json_strings(writer, "options", &shard->options);
    json_close(writer, '}');

    json_open(writer, "for_merge", '{');
    json_open_inline(writer, "release", '{');
    json_string(writer, "label_folder", report->label_folder);
    json_bool(writer, "has_scales", report->has_scales);
    json_bool(writer, "drops_old_entries", report->drops_old_entries);
    json_bool(writer, "has_signature", report->signature.status != STATUS_NOT_APPLICABLE);
    json_close(writer, '}');
    write_findings(writer, &report->release_findings);
    write_structures(writer, report);
    write_mix_ups(writer, report);
    write_unlisted(writer, report);
    if (shard->number == 1)
        write_baselines(writer, report);
    json_close(writer, '}');
}
