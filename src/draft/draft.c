#include "draft/draft.h"

#include "draft/drafter.h"
#include "layout/layout.h"

static int compare_files(const void *a, const void *b)
{
    return text_compare_natural(((const SealedFile *)a)->file->path, ((const SealedFile *)b)->file->path);
}

/* A file can come to an entry twice: as a part of two of its models, say. */
static void sort_files(SealedEntry *entry)
{
    SORT(&entry->others, compare_files);
    size_t kept = 0;
    EACH (const SealedFile, sealed, &entry->others) {
        bool is_repeat = kept && entry->others.items[kept - 1].file == sealed->file;
        if (!is_repeat && sealed->file != entry->checkpoint && sealed->file != entry->config)
            entry->others.items[kept++] = *sealed;
    }
    entry->others.count = kept;
}

bool draft_release(Plan *plan, DraftScope scope, Draft *draft, Fault *fault)
{
    Drafter drafter = {.plan = plan, .arena = plan->arena, .fault = fault, .scope = scope, .draft = draft};
    if (plan->release->lacks_listing && !scope.only_file)
        return fail(fault, FAULT_IO,
                    "finding the models in %.200s needs a listing, and HTTP has none: give a file's URL",
                    plan->release->root);
    if (!select_files(&drafter))
        return false;
    layout_assemble(plan);
    if (!complete_selection(&drafter))
        return false;
    draft->keeps_pointers = scope.published && plan->options->mode == MODE_LFS_POINTERS;
    note_published_claims(&drafter);
    group_models(&drafter);
    assign_files(&drafter);
    keep_published(&drafter);
    keep_pointer_entries(&drafter);
    carry_waived(&drafter);
    for (size_t i = 0; i < draft->entries.count; i++)
        sort_files(&draft->entries.items[i]->sealed);
    settle_values(&drafter);
    return !plan->arena->failed;
}

const Doc *draft_document(Arena *arena, const Draft *draft, const Doc *old)
{
    SealedEntries entries = {0};
    for (size_t i = 0; i < draft->entries.count; i++)
        PUSH(arena, &entries, &draft->entries.items[i]->sealed);
    return scales_write(arena, &entries, old, draft->keeps_pointers);
}

void draft_pass_on_names(const Draft *draft, const Manifest *manifest)
{
    for (size_t i = 0; i < draft->entries.count; i++) {
        const DraftEntry *drafted = draft->entries.items[i];
        Entry *entry = map_get(&manifest->by_name, drafted->sealed.name);
        if (entry && drafted->named_step.known && (!entry->named_step.known || entry->step_is_from_path)) {
            entry->named_step = drafted->named_step;
            entry->step_is_from_path = false;
        }
    }
}
