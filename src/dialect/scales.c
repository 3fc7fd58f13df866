/* `models.<scale>`: a checkpoint and a config for each scale. It is also what `create` writes. */
#include <math.h>

#include "dialect/dialect.h"
#include "dialect/guess.h"
#include "dialect/pieces.h"
#include "dialect/waived.h"
#include "names/scale.h"
#include "names/step.h"

static bool bid(const Doc *doc)
{
    const Doc *models = doc_get(doc, "models");
    if (!doc_is(models, DOC_MAP))
        return false;
    EACH_ITEM (model, models)
        if (doc_get(model->value, "checkpoint_sha256"))
            return true;
    return !models->count;
}

static FileClaim read_file(Loader *loader, Entry *entry, const Doc *record, const char *const keys[4], Role role)
{
    FileClaim claim = read_path(loader, entry, doc_get(record, keys[0]), keys[0]);
    claim.role = role;
    read_bytes(loader, entry, record, keys[1], &claim);
    read_digest(loader, entry, doc_get(record, keys[2]), keys[2], &claim);
    claim.pieces = pieces_from_doc(loader->arena, doc_get(record, keys[3]));
    if (role != ROLE_CHECKPOINT && (claim.digest.known || claim.bytes.known))
        require_key(loader, entry, record, keys[0]);
    return claim;
}

static void load_further_files(Loader *loader, Entry *entry, const Doc *files)
{
    static const char *const keys[] = {"path", "bytes", "sha256", "pieces"};
    if (!doc_is_absent(files) && files->kind != DOC_LIST) {
        loader_invalid(loader, entry, files->line, "files must be a list of {path, role, bytes, sha256}");
        return;
    }
    EACH_ITEM (item, files) {
        const char *role = doc_text(doc_get(item->value, "role"));
        if (!require_key(loader, entry, item->value, "path"))
            continue;
        FileClaim claim = read_file(loader, entry, item->value, keys, role ? role_named(role) : ROLE_UNSTATED);
        claim.is_common = is_true(doc_get(item->value, "common"));
        loader_claim(loader, entry, claim);
    }
}

static void load_scale(Loader *loader, Entry *entry, const Doc *scale)
{
    const Doc name = {.kind = DOC_TEXT, .line = entry->line, .text = entry->name};
    if (doc_is_absent(scale))
        scale = names_a_moment(entry->name) ? NULL : &name;
    else if (!doc_text(scale))
        loader_invalid(loader, entry, scale->line, "scale must be text; it is %s", doc_describe(loader->arena, scale));
    if (!scale || !doc_text(scale))
        return;
    entry->stated[TOPIC_SCALE] = doc_clone(loader->arena, scale);
    map_add(loader->arena, &loader->manifest->scales, text_fold(loader->arena, scale->text));
}

static void load_progress(Loader *loader, Entry *entry, const Doc *record)
{
    entry->named_step = step_in_name(entry->name);
    if (read_count(loader, entry, record, "step").known)
        entry->stated[TOPIC_STEP] = doc_clone(loader->arena, doc_get(record, "step"));
    const Doc *epoch = doc_get(record, "epoch");
    Real value = doc_real(epoch);
    if (value.known && isfinite(value.value) && value.value >= 0)
        entry->stated[TOPIC_EPOCH] = doc_clone(loader->arena, epoch);
    else if (!doc_is_absent(epoch))
        loader_invalid(loader, entry, epoch->line, "epoch must be a number, zero or more; it is %s",
                       doc_describe(loader->arena, epoch));
    entry->elements = read_count(loader, entry, record, "state_tensor_elements");
    if (entry->elements.known)
        entry->elements_line = doc_get(record, "state_tensor_elements")->line;
}

/* It only explains a mismatch, so one that is malformed is no fault. */
static void load_weights_digest(Loader *loader, Entry *entry, const Doc *value)
{
    entry->weights_sha256 = digest_parse(doc_text(value));
    if (entry->weights_sha256.known)
        loader_account_for(loader, value);
}

static void load_entry(Loader *loader, Entry *entry, const Doc *record)
{
    static const char *const checkpoint_keys[] = {"checkpoint", "checkpoint_bytes", "checkpoint_sha256",
                                                  "checkpoint_pieces"};
    static const char *const config_keys[] = {"config", "config_bytes", "config_sha256", "config_pieces"};
    if (record->kind != DOC_MAP) {
        loader_invalid(loader, entry, record->line, "an entry must be a map; this is %s",
                       doc_describe(loader->arena, record));
        return;
    }
    const Doc *further = doc_get(record, "files");
    size_t files = (doc_get(record, "config") ? 2 : 1) + (further ? further->count : 0);
    if (!entry->files.count)
        RESERVE(loader->arena, &entry->files, files);
    require_key(loader, entry, record, "checkpoint");
    bool has_digest = require_key(loader, entry, record, "checkpoint_sha256");
    loader_claim(loader, entry, read_file(loader, entry, record, checkpoint_keys, ROLE_CHECKPOINT));
    if (!has_digest && entry->files.count)
        entry->files.items[0].digest_is_malformed = true;
    loader_claim(loader, entry, read_file(loader, entry, record, config_keys, ROLE_CONFIG));
    load_further_files(loader, entry, doc_get(record, "files"));
    load_scale(loader, entry, doc_get(record, "scale"));
    load_progress(loader, entry, record);
    load_weights_digest(loader, entry, doc_get(record, "weights_sha256"));
    load_waived(loader, entry, doc_get(record, WAIVED_KEY));
}

static Real size_of(const Entry *entry, size_t measure)
{
    const Doc *scale = entry->stated[TOPIC_SCALE];
    if (!scale)
        return (Real){true, INFINITY};
    Count bytes = entry->files.count ? entry->files.items[0].bytes : (Count){0};
    switch (measure) {
    case 0:
        return (Real){entry->elements.known, (double)entry->elements.value};
    case 1:
        return scale_rank(scale->text);
    default:
        return (Real){bytes.known, (double)bytes.value};
    }
}

static int compare_entries(const void *a, const void *b)
{
    double x = (*(Entry *const *)a)->size;
    double y = (*(Entry *const *)b)->size;
    return x == y ? compare_entries_by_step(a, b) : x < y ? -1 : 1;
}

/* By the first measure of size that every scale has: elements, a usual name, or bytes. */
static void sort_entries(Manifest *manifest)
{
    bool all_known = false;
    for (size_t measure = 0; measure < 3 && !all_known && manifest->scales.count > 1; measure++) {
        all_known = true;
        for (size_t i = 0; i < manifest->entries.count; i++) {
            Real size = size_of(manifest->entries.items[i], measure);
            manifest->entries.items[i]->size = size.value;
            all_known &= size.known;
        }
    }
    SORT(&manifest->entries, compare_entries);
}

static bool load(Loader *loader)
{
    Manifest *manifest = loader->manifest;
    const Doc *version = doc_get(loader->doc, "format_version");
    if (!doc_is_absent(version) && !count_is(doc_count(version), SCALES_FORMAT_VERSION))
        return fail_at(loader->fault, version->line, "format_version %s is not known; this ckptcheck reads version %d",
                       doc_describe(loader->arena, version), SCALES_FORMAT_VERSION);
    const Doc *schema = doc_get(loader->doc, "checkpoint_schema");
    manifest->schema = doc_is(schema, DOC_MAP) || doc_is(schema, DOC_LIST) ? doc_clone(loader->arena, schema) : NULL;
    loader_expect_entries(loader, doc_get(loader->doc, "models")->count);
    EACH_ITEM (model, doc_get(loader->doc, "models")) {
        Entry *entry = loader_entry(loader, text_clone(loader->arena, model->key), model->value->line);
        if (!entry)
            return false;
        load_entry(loader, entry, model->value);
    }
    sort_entries(manifest);
    return true;
}

static const ManifestName names[] = {{"manifest.json", RANK_USUAL}, {0}};

const Dialect dialect_scales = {
    .name = "scales",
    .traits = {.owns_root = true},
    .found_as = names,
    .bid = bid,
    .load = load,
    .copies_what_it_keeps = true,
};
