/* What an ML-Agents run offers in place of digests: steps in names, a final copy, and a configuration. */
#include "base/path.h"
#include "check/check.h"
#include "names/step.h"

static void check_name_step(Checker *checker, const Binding *binding)
{
    const Doc *step = checker->entry->stated[TOPIC_STEP];
    const char *stem = path_stem(checker->arena, binding->path);
    Count named = trailing_number(stem);
    /* The final model is named after the behaviour alone, which may itself end in digits. */
    if (!named.known || text_is(stem, checker->entry->series->name))
        return;
    if (count_is(doc_count(step), named.value)) {
        check_passed(checker, CHECK_CONTENTS, "the file's name has the step");
        count_as_verified(checker);
        return;
    }
    Site site = {CHECK_CONTENTS, binding->path, step->line, SEVERITY_AS_RULED};
    Finding *finding = flag(checker, site, RULE_CHECKPOINT_STEP_MISMATCH,
                            "%s is named for another step than the one it is listed under", binding->path);
    finding->expected = grouped(checker, doc_count(step).value);
    finding->found = grouped(checker, named.value);
}

static bool has_reported_fault(const File *file, bool accepts_pointers)
{
    return file->presence != PRESENCE_READ || file->damage ||
           (file->content != CONTENT_OTHER && !(accepts_pointers && file->pointee)) ||
           (!file->inventory && file->content == CONTENT_OTHER && file->name.format);
}

/* The step comes before its copy, and usually just before. */
static const BoundEntry *find_original(const Checker *checker)
{
    const Entry *copy_of = checker->entry->series->copy_of;
    for (const BoundEntry *after = checker->bound; copy_of && after > checker->release->entries.items; after--)
        if (after[-1].entry == copy_of)
            return after - 1;
    return NULL;
}

static void check_final_copy(Checker *checker)
{
    const BoundEntry *step = find_original(checker);
    const Binding *final = checker->bound->checkpoint;
    const Binding *original = step ? step->checkpoint : NULL;
    bool accepts_pointers = checker->options->mode == MODE_LFS_POINTERS;
    if (!final || has_reported_fault(final->file, accepts_pointers))
        return;
    if (!step) {
        flag(checker, site_of(CHECK_CONTENTS, final), RULE_CLAIM_UNCONFIRMED,
             "no checkpoint is listed at step %s, so nothing confirms that %s is the model of that step",
             grouped(checker, entry_step(checker->entry).value), final->path);
        return;
    }
    if (!original || !original->file || has_reported_fault(original->file, accepts_pointers)) {
        check_skipped(checker, CHECK_CONTENTS, "the checkpoint of the final step is not there to compare");
        return;
    }
    const Identity *expected = file_identity(original->file, accepts_pointers);
    const Identity *found = file_identity(final->file, accepts_pointers);
    if (digest_equal(&expected->sha256, &found->sha256)) {
        check_passed(checker, CHECK_CONTENTS, "equal to the checkpoint of its step");
        count_as_verified(checker);
    } else if (!found->sha256.known && expected->bytes == found->bytes) {
        check_skipped(checker, CHECK_CONTENTS, "left out by --quick");
    } else {
        Finding *finding = flag(checker, site_of(CHECK_CONTENTS, final), RULE_FINAL_CHECKPOINT_MISMATCH,
                                "%s is not a copy of %s, the checkpoint of its step", final->path, original->path);
        finding->expected = found->sha256.known ? digest_text(checker, &expected->sha256) : NULL;
        finding->found = found->sha256.known ? digest_text(checker, &found->sha256) : NULL;
    }
}

static void check_configuration(Checker *checker, const Binding *binding)
{
    const Doc *config = sound_document(checker, binding->file);
    const char *behaviour = checker->entry->series->name;
    bool is_known = false;
    for (size_t i = 0; i < doc_stream_count(config); i++) {
        const Doc *doc = doc_stream_at(config, i);
        is_known |= doc_get(doc_get(doc, "behaviors"), behaviour) || doc_get(doc, behaviour);
    }
    if (is_known) {
        check_passed(checker, CHECK_CONFIG, "knows the behaviour");
    } else if (config && !*config->text) {
        Finding *finding = flag(checker, site_of(CHECK_CONFIG, binding), RULE_CONFIG_INVALID,
                                "%s does not know the behaviour %s", binding->path, behaviour);
        finding->hint = "restore the configuration.yaml that this run wrote";
        locate_in_file(checker, finding, binding->path, config->line);
    }
}

void check_mlagents(Checker *checker)
{
    if (!checker->entry->series)
        return;
    EACH (const Binding, binding, &checker->bound->files) {
        if (binding->role == ROLE_CONFIG)
            check_configuration(checker, binding);
        else if (*trust_of(checker, binding) != TRUST_NONE)
            check_name_step(checker, binding);
    }
    if (checker->entry->series->is_final)
        check_final_copy(checker);
}
