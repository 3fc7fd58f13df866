#include "engine/unsealed.h"

#include "base/path.h"
#include "dialect/dialect.h"
#include "engine/documents.h"
#include "observe/location.h"

Manifest *load_drafted(Arena *arena, const Draft *draft, const Doc *document, Fault *fault)
{
    size_t length;
    const uint8_t *text = document_text(arena, document, &length);
    Manifest *manifest = text ? manifest_load(arena, "manifest.json", text, length, fault) : NULL;
    if (manifest)
        draft_pass_on_names(draft, manifest);
    return manifest;
}

/* Sizes and digests that were just taken from the files would only confirm themselves. */
static void forget_digests(Manifest *manifest)
{
    for (size_t i = 0; i < manifest->entries.count; i++) {
        EACH (FileClaim, claim, &manifest->entries.items[i]->files) {
            claim->bytes = (Count){0};
            claim->digest = (Digest){0};
        }
    }
}

/* `create` lists what it does not seal. Here, those are files that nothing has looked at. */
static void note_left_out(Arena *arena, const Strings *paths, Manifest *manifest)
{
    enum { MOST_NAMED = 8 };
    if (paths->count)
        PUSH(arena, &manifest->unchecked,
             (Unchecked){.what = text_list(arena, paths, MOST_NAMED),
                         .why = "not among the files that 'create' would seal"});
}

static Manifest *draft_manifest(Plan *plan, Arena *arena, const Options *options, const char *path, Fault *fault)
{
    *plan = (Plan){0};
    Location location;
    int error = location_look(arena, options, path, &location);
    if (error) {
        fail(fault, FAULT_IO, "cannot open %.250s: %s", path, show_errno(error).text);
        return NULL;
    }
    path = location.path;
    DraftScope scope = {.only_file = location.kind == NODE_FOLDER ? NULL : path_basename(path)};
    const char *root = scope.only_file ? path_dirname(arena, path) : path;
    Draft draft = {0};
    if (!plan_open(plan, arena, options, *root ? root : ".", fault) || !draft_release(plan, scope, &draft, fault))
        return NULL;
    Manifest *manifest = load_drafted(arena, &draft, draft_document(arena, &draft, NULL), fault);
    if (!manifest)
        return NULL;
    note_left_out(arena, &draft.left_out, manifest);
    if (plan->release->lacks_listing)
        PUSH(arena, &manifest->unchecked,
             (Unchecked){.what = "a config, or any other file beside it", .why = "HTTP has no listing"});
    manifest->path = *path ? path : ".";
    return manifest;
}

Manifest *open_unsealed(Plan *plan, Arena *arena, const Options *options, const char *path, Fault *fault)
{
    Manifest *manifest = draft_manifest(plan, arena, options, path, fault);
    if (!manifest)
        return NULL;
    forget_digests(manifest);
    manifest->dialect = "none";
    plan->leaves_strays = true;
    return manifest;
}

/* The lines are those of a text that nobody has seen. */
static void forget_lines(Manifest *manifest)
{
    for (size_t i = 0; i < manifest->entries.count; i++) {
        Entry *entry = manifest->entries.items[i];
        entry->line = entry->elements_line = 0;
        EACH (FileClaim, claim, &entry->files)
            claim->line = claim->bytes_line = claim->digest_line = 0;
    }
}

/* The draft has no true size or digest of a file that was not read, so a sound copy would be accused. */
static bool has_read_every_file(const Plan *plan, const Manifest *manifest, Fault *fault)
{
    for (size_t i = 0; i < manifest->entries.count; i++) {
        EACH (const FileClaim, claim, &manifest->entries.items[i]->files) {
            const Job *job = map_get(&plan->jobs_by_path, claim->path);
            if (!job || job->file.presence != PRESENCE_READ)
                return fail(fault, FAULT_IO, "%.150s cannot be read in %.150s; verify that by itself first",
                            claim->path, manifest->path);
        }
    }
    return true;
}

Manifest *open_copy(Plan *plan, Arena *arena, const Options *options, const char *path, Fault *fault)
{
    Options hashing = *options;
    hashing.mode = MODE_FULL;
    Manifest *manifest = draft_manifest(plan, arena, &hashing, path, fault);
    bool is_whole = manifest && has_read_every_file(plan, manifest, fault);
    plan_close(plan);
    Options *checking = arena_copy(arena, options, 1, sizeof *options);
    if (!is_whole || !checking)
        return NULL;
    /* To the checks, this is a manifest like any other. */
    checking->no_manifest = false;
    if (!plan_open(plan, arena, checking, options->root, fault))
        return NULL;
    forget_lines(manifest);
    manifest->dialect = "original-files";
    return manifest;
}
