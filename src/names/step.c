#include "names/step.h"

#include "base/path.h"
#include "base/text.h"
#include "names/stem.h"

enum { MOST_STAGES = 4 };

static bool is_date(uint64_t number)
{
    uint64_t month = number / 100 % 100;
    uint64_t day = number % 100;
    return number / 1000000 == 20 && month >= 1 && month <= 12 && day >= 1 && day <= 31;
}

static Count number_after(const char *at, const char *word, const char *separators)
{
    if (!starts_with_nocase(at, word))
        return (Count){0};
    at += strlen(word);
    at += *at && strchr(separators, *at);
    uint64_t step;
    if (!parse_digits(&at, &step) || is_ascii_letter(*at))
        return (Count){0};
    /* As in `step_1.5`, `step_10_000` and `checkpoint-2024-05-01`. */
    bool goes_on = *at && strchr("._-", *at) && is_ascii_digit(at[1]);
    /* `step2_sft` is a stage of a pipeline. */
    bool is_stage = step <= MOST_STAGES && (*at == '_' || *at == '-');
    return goes_on || is_stage || is_date(step) ? (Count){0} : count_of(step);
}

Count step_in_name(const char *name)
{
    Count last = {0};
    for (const char *at = name; *at; at++) {
        bool may_open = ascii_lower(*at) == 's' || ascii_lower(*at) == 'c';
        if (!may_open || (at > name && (is_ascii_letter(at[-1]) || is_ascii_digit(at[-1]))))
            continue;
        Count step = number_after(at, "step", "-_=");
        /* `checkpoint_5` and `checkpoint5` count epochs as often as steps. */
        if (!step.known)
            step = number_after(at, "checkpoint-", "");
        if (step.known)
            last = step;
    }
    return last;
}

Count step_in_model_path(Arena *arena, const char *path)
{
    Count step = step_in_name(telling_name(arena, path));
    return step.value > MOST_STAGES ? step : (Count){0};
}

Count trailing_number(const char *name)
{
    const char *digits = name + strlen(name);
    while (digits > name && is_ascii_digit(digits[-1]))
        digits--;
    uint64_t number;
    return parse_digits(&digits, &number) ? count_of(number) : (Count){0};
}

Count step_in_series(const char *folder, const char *stem)
{
    const char *series = path_basename(folder);
    const char *rest = *series && starts_with(stem, series) ? stem + strlen(series) : "";
    bool is_numbered = *rest == '-' && strspn(rest + 1, "0123456789") == strlen(rest + 1);
    return is_numbered ? trailing_number(stem) : step_in_name(stem);
}

bool names_a_moment(const char *name)
{
    const char *last = path_basename(name);
    return step_in_name(name).known || text_is_nocase(last, "checkpoint") ||
           has_word_nocase(last, "step final best last latest");
}

bool names_earlier_best(const Doc *state)
{
    const char *best = doc_text(doc_get(state, "best_model_checkpoint"));
    Count step = best ? step_in_name(best) : (Count){0};
    return step.known && !count_is(doc_count(doc_get(state, "global_step")), step.value);
}
