#include "check/describe.h"

#include "model/model.h"

void describe_manifest(Arena *arena, Report *report, const Manifest *manifest)
{
    report->manifest_path = manifest->path;
    report->dialect = manifest->dialect;
    report->label_folder = manifest->traits.label_folder;
    report->drops_old_entries = manifest->traits.drops_old_entries;
    report->revisions = manifest->revisions;
    report->has_scales = manifest->scales.count > 0;
    size_t claims = 0;
    for (size_t i = 0; i < manifest->entries.count; i++)
        claims += manifest->entries.items[i]->files.count;
    RESERVE(arena, &report->inputs, claims);
    EACH (const Unchecked, unchecked, &manifest->unchecked)
        PUSH(arena, &report->not_checked, (NotChecked){unchecked->what, unchecked->why});
}

void describe_inputs(Arena *arena, Report *report, const Release *release)
{
    if (release->lacks_listing && !report->root)
        PUSH(arena, &report->not_checked, (NotChecked){"files that the manifest does not name", "HTTP has no listing"});
    report->root = release->root;
    for (size_t i = 0; i < release->files.count; i++) {
        const File *file = release->files.items[i];
        PUSH(arena, &report->inputs, (FileId){file->device, file->inode});
        if (file->found.sha256.known)
            report->bytes_hashed += file->found.bytes;
    }
    EACH (const BoundEntry, bound, &release->entries)
        EACH (const Binding, binding, &bound->files)
            if (!binding->file && binding->path)
                PUSH(arena, &report->unopened, text_clone(arena, binding->path));
}

void describe_unlisted(Arena *arena, Report *report, const Release *release, const Map *explained)
{
    RESERVE(arena, &report->unlisted, release->strays.count);
    EACH (const Stray, stray, &release->strays)
        PUSH(arena, &report->unlisted,
             (UnlistedPath){stray->path, stray->unlistable, map_get(explained, stray->path) != NULL});
}

static const Digest *keep_known(Arena *arena, const Digest *digest)
{
    return digest->known ? arena_copy(arena, digest, 1, sizeof *digest) : NULL;
}

static PublishedFile describe_published(const FileClaim *claim, const Digest *weights_sha256)
{
    return (PublishedFile){
        .path = claim->path,
        .is_in_folder = claim->locate == LOCATE_IN_FOLDER,
        .role = claim->role,
        .weights_sha256 = weights_sha256,
        .bytes = claim->bytes_are_vague ? (Count){0} : claim->bytes,
        .digest = claim->digest,
    };
}

void describe_baseline(Arena *arena, Report *report, const Manifest *baseline)
{
    Baseline described = {.path = baseline->path, .label_folder = baseline->traits.label_folder};
    RESERVE(arena, &described.entries, baseline->entries.count);
    for (size_t i = 0; i < baseline->entries.count; i++) {
        const Entry *entry = baseline->entries.items[i];
        PublishedEntry published = {.name = entry->name, .line = entry->line};
        const Digest *weights = keep_known(arena, &entry->weights_sha256);
        RESERVE(arena, &published.files, entry->files.count);
        EACH (const FileClaim, claim, &entry->files)
            if (claim->locate != LOCATE_IF_PRESENT)
                PUSH(arena, &published.files, describe_published(claim, weights));
        PUSH(arena, &described.entries, published);
    }
    EACH (const Unchecked, unchecked, &baseline->unchecked)
        PUSH(arena, &report->not_checked,
             (NotChecked){text_format(arena, "%s, in the baseline %s", unchecked->what, baseline->path),
                          unchecked->why});
    PUSH(arena, &report->baselines, described);
}

static FileResult describe_file(Arena *arena, const Binding *binding)
{
    const FileClaim *claim = binding->claim;
    FileResult result = {
        .path = binding->path,
        .listed_path = claim->locate == LOCATE_IN_FOLDER ? NULL : claim->path,
        .role = binding->role,
        .line = claim->line,
        .sha256_line = claim->digest_line,
        .expected_bytes = claim->bytes,
        .lacks_digest = !claim->digest.known && !claim->digest_is_malformed,
    };
    const File *file = binding->file;
    bool is_read = file && file->presence == PRESENCE_READ;
    result_set_digests(arena, &result, &claim->digest, is_read ? &file->found.sha256 : &(Digest){0});
    if (!is_read)
        return result;
    result.bytes = count_of(file->found.bytes);

    if (file->other_digests)
        result.other_digests = arena_copy(arena, file->other_digests, DIGEST_ALGORITHM_COUNT, sizeof(Digest));
    result.format = file->inventory ? file->inventory->format_name : NULL;
    for (const Model *model = file->model; model; model = model->whole)
        if (model->weights_sha256.known && model_has_weights_in(model, file))
            result.weights_sha256 = keep_known(arena, &model->weights_sha256);
    if (file->pointee) {
        result.pointee = arena_copy(arena, &file->pointee->sha256, 1, sizeof(Digest));
        result.pointee_bytes = file->pointee->bytes;
    }
    return result;
}

static Count total_bytes(const BoundEntry *bound)
{
    Count total = {0};
    EACH (const Binding, binding, &bound->files) {
        Count bytes = binding->claim->bytes;
        if (binding->file && binding->file->presence == PRESENCE_READ &&
            (!bytes.known || binding->claim->bytes_are_vague))
            bytes = count_of(file_identity(binding->file, true)->bytes);
        if (bytes.known)
            total = count_of(saturating_add(total.value, bytes.value));
    }
    return total;
}

static LeftOut left_out_for(Skip skip)
{
    if (skip == SKIP_NONE)
        return LEFT_OUT_BY_NOTHING;
    return skip == SKIP_ABSENT ? LEFT_OUT_AS_ABSENT : LEFT_OUT_BY_ONLY;
}

static void describe_series_point(Arena *arena, Report *report, EntryResult *result, const SeriesPoint *point)
{
    result->run = (RunPlace){point->name, (uint32_t)point->position, point->is_final, point->copy_of != NULL};
    for (size_t i = 0; i < MOST_DECLARED_COLUMNS && point->columns[i]; i++)
        report_set_value(arena, report, result, (ColumnValue){point->columns[i], .number = point->values[i]});
}

void describe_entry(Arena *arena, Report *report, EntryResult *result, const BoundEntry *bound)
{
    const Entry *entry = bound->entry;
    const Doc *step = entry->stated[TOPIC_STEP];
    *result = (EntryResult){
        .name = entry->name,
        .source = entry->source,
        .line = entry->line,
        .step_line = step ? step->line : entry->line,
        .left_out = left_out_for(bound->skip),
        .scale = doc_text(entry->stated[TOPIC_SCALE]),
        .step = doc_count(step),
        .epoch = doc_real(entry->stated[TOPIC_EPOCH]),
        .elements = entry->elements,
        .bytes = total_bytes(bound),
    };
    RESERVE(arena, &result->files, bound->files.count);
    EACH (const Binding, binding, &bound->files)
        PUSH(arena, &result->files, describe_file(arena, binding));
    if (entry->series)
        describe_series_point(arena, report, result, entry->series);
}

void drop_borrowed_files(EntryResult *result, const BoundEntry *bound)
{
    size_t kept = 0;
    for (size_t i = 0; i < result->files.count; i++)
        if (!bound->files.items[i].is_borrowed)
            result->files.items[kept++] = result->files.items[i];
    result->files.count = kept;
}
