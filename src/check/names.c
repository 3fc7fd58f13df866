/* A step or a scale in a name needs no confirming, but the contents must not contradict it. */
#include "check/stated.h"
#include "names/scale.h"

static bool fits_named_step(const Checker *checker, const char *name, uint64_t named, uint64_t step)
{
    /* Training loops save before or after they count, and Lightning before 1.6 named a file for the step before. */
    bool is_loose = checker->entry->step_is_from_path || !checker->entry->named_step.known || strstr(name, "step=");
    if (max_u64(step, named) - min_u64(step, named) <= (is_loose ? 1 : 0))
        return true;
    /* `checkpoint-5` is sometimes the fifth epoch, which may be counted from 0. */
    Real epoch = checker->result->epoch;
    return epoch.known && (epoch.value == (double)named || epoch.value + 1 == (double)named) &&
           !contains_any_nocase(name, "step");
}

void check_named_step(Checker *checker, const StatedValue *stated)
{
    const Entry *entry = checker->entry;
    const char *name = entry->step_is_from_path ? entry->files.items[0].path : entry->name;
    Count step = doc_count(stated->statement.value);
    const Model *model = checker->bound->model;
    bool leads_model = model && model->lead == checker->bound->checkpoint->file;
    Count named_step = entry->named_step.known || !leads_model ? entry->named_step : model->named_step;
    if (!named_step.known || (step.known && fits_named_step(checker, name, named_step.value, step.value)))
        return;
    const Doc *named = doc_from_count(checker->arena, named_step.value);
    if (named)
        flag_mismatch(checker, TOPIC_STEP, stated, named, "its name");
}

void check_named_scale(Checker *checker, const StatedValue *stated)
{
    const Binding *model = checker->bound->checkpoint;
    const char *name =
        model->path && !checker->entry->stated[TOPIC_SCALE] ? scale_in_model_path(checker->arena, model->path) : NULL;
    const char *scale = stated->statement.value->text;
    /* Only sizes of one kind can differ: a `large` model may say that it is `7b`. */
    if (!name || !scale_rank(scale).known || is_ascii_letter(*name) != is_ascii_letter(*scale) ||
        path_fits_scale(model->path, name, scale))
        return;
    const Doc *named = doc_scalar(checker->arena, DOC_TEXT, name, 0);
    if (named)
        flag_mismatch(checker, TOPIC_SCALE, stated, named, "its name");
}
