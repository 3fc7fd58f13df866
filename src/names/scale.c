#include "names/scale.h"

#include <math.h>

#include "base/text.h"
#include "names/stem.h"

Real scale_rank(const char *name)
{
    static const char *const sizes[] = {"nano",   "micro", "tiny",      "mini",        "xs",   "small",         "base",
                                        "medium", "large", "xl xlarge", "xxl xxlarge", "huge", "giant gigantic"};
    size_t letters = 0;
    while (is_ascii_letter(name[letters]))
        letters++;
    for (size_t i = 0; !name[letters] && i < COUNT_OF(sizes); i++)
        if (word_in_nocase(name, sizes[i]))
            return (Real){true, (double)i};

    char digits[16] = {0};
    size_t length = strspn(name, "0123456789.");
    if (!length || length >= sizeof digits || !word_in_nocase(name + length, "m b"))
        return (Real){0};
    memcpy(digits, name, length);
    Real rank = {0};
    Count whole;
    rank.known = parse_decimal(digits, &rank.value, &whole);
    rank.value *= ascii_lower(name[length]) == 'b' ? 1e9 : 1e6;
    return rank;
}

const char *scale_in_model_path(Arena *arena, const char *path)
{
    const char *name = telling_name(arena, path);
    return scale_rank(name).known ? name : NULL;
}

bool path_fits_scale(const char *path, const char *named, const char *stated)
{
    /* `7b` may well have 6.7 billion parameters. */
    static const double widest_rounding = 1.25;
    Real a = scale_rank(named);
    Real b = scale_rank(stated);
    if (a.known && b.known && is_ascii_letter(*named) == is_ascii_letter(*stated) &&
        fmax(a.value, b.value) <= fmin(a.value, b.value) * (is_ascii_letter(*named) ? 1 : widest_rounding))
        return true;
    size_t length = strlen(stated);
    for (const char *at = path; strchr(at, '/'); at = strchr(at, '/') + 1)
        if (starts_with_nocase(at, stated) && at[length] == '/')
            return true;
    return !b.known && has_word_nocase(stated, named);
}
