#include "names/series.h"

#include "base/text.h"
#include "names/scale.h"
#include "names/step.h"

/* Whether the last word before `at`, past one separator, is one of the words. */
static bool follows_word(const char *name, const char *at, const char *words)
{
    char word[16] = "";
    at -= at > name && strchr("-_=", at[-1]);
    size_t length = 0;
    while (at - length > name && is_ascii_letter(*(at - length - 1)))
        length++;
    if (length < sizeof word)
        memcpy(word, at - length, length);
    return *word && word_in_nocase(word, words);
}

/* The last run of digits with that value; one that is called a step comes before any other. */
static const char *find_number(const char *name, uint64_t step)
{
    const char *called = NULL;
    const char *plain = NULL;
    for (const char *at = name; *(at += strcspn(at, "0123456789")); at += strspn(at, "0123456789")) {
        const char *end = at;
        uint64_t value;
        if (!parse_digits(&end, &value) || value != step)
            continue;
        plain = at;
        called = follows_word(name, at, "step checkpoint") ? at : called;
    }
    return called ? called : plain;
}

/* The length of a number such as `0.25` or `21B`. */
static size_t measure_length(const char *at)
{
    size_t length = strspn(at, "0123456789");
    if (at[length] == '.' && is_ascii_digit(at[length + 1]))
        length += 1 + strspn(at + length + 1, "0123456789");
    return length + (at[length] && strchr("KMBT", at[length]));
}

SeriesName series_in_name(Arena *arena, const char *name, uint64_t step)
{
    static const char measures[] = "epoch tokens samples loss acc accuracy ppl wer fid reward score";
    const char *number = find_number(name, step);
    const char *end = number ? number + span_until(number, '/') : NULL;
    char *pattern = number ? arena_alloc(arena, (size_t)(end - name) + 1, 1) : NULL;
    if (!pattern)
        return (SeriesName){0};
    /* What changes with the step is left out with it, as in `epoch=3-step=500`. */
    char *out = pattern;
    for (const char *at = name; at < end;) {
        if (at == number || (is_ascii_digit(*at) && follows_word(name, at, measures))) {
            at += at == number ? strspn(at, "0123456789") : measure_length(at);
            *out++ = '*';
        } else {
            *out++ = *at++;
        }
    }
    return (SeriesName){pattern, end + (*end == '/')};
}

Real size_in_name(const char *name)
{
    enum { SMALLEST_COUNT = 1000 };
    Real size = {0};
    for (const char *at = name; *at; at += *at != '\0') {
        char word[24] = "";
        size_t length = strcspn(at, "/-_ ");
        if (length < sizeof word)
            memcpy(word, at, length);
        Real rank = scale_rank(word);
        if (rank.known && (!size.known || is_ascii_digit(*word) || size.value < SMALLEST_COUNT))
            size = rank;
        at += length;
    }
    return size;
}

bool names_a_tag(const char *name)
{
    return !step_in_name(name).known && has_word_nocase(name, "final best last latest");
}
