#include "syntax/json_word.h"

static const char *skip_digits(const char *at)
{
    if (!at || !is_ascii_digit(*at))
        return NULL;
    while (is_ascii_digit(*at))
        at++;
    return at;
}

static bool is_decimal(const char *word)
{
    const char *at = word + (*word == '-');
    at = *at == '0' ? at + 1 : skip_digits(at);
    if (at && *at == '.')
        at = skip_digits(at + 1);
    if (at && (*at == 'e' || *at == 'E'))
        at = skip_digits(at + 1 + (at[1] == '+' || at[1] == '-'));
    return at && !*at;
}

DocKind json_word_kind(const char *word)
{
    if (is_decimal(word) || word_in(word, "NaN Infinity -Infinity"))
        return DOC_NUMBER;
    if (word_in(word, "true false"))
        return DOC_BOOL;
    return text_is(word, "null") ? DOC_NULL : DOC_OPAQUE;
}

bool json_refuse_word(Fault *fault, uint32_t line, const char *word)
{
    const char *why = "is not a JSON value";
    if (*word == '/' || *word == '#')
        why = "starts a comment, which JSON does not allow";
    else if (*word == '\'' || starts_with(word, "\xe2\x80"))
        why = "is not JSON, which needs plain double quotes";
    else if (starts_with(word, "\xc2\xa0"))
        why = "starts with a no-break space, which JSON does not allow";
    else if (word_in(word, "True False None"))
        why = "is Python; JSON has true, false and null";
    else if (starts_with(word, "<<<<<<<"))
        why = "is a merge-conflict marker; resolve the conflict first";
    return fail_at(fault, line, "'%.40s' %s", word, why);
}
