#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <utf8proc.h>

#include "base/number.h"

const char *text_copy(Arena *arena, const char *text, size_t length)
{
    char *copy = arena_alloc(arena, length + 1, 1);
    return copy ? memcpy(copy, text, length) : "";
}

const char *text_clone(Arena *arena, const char *text)
{
    return text_copy(arena, text, strlen(text));
}

const char *text_vformat(Arena *arena, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    char *text = length < 0 ? NULL : arena_alloc(arena, (size_t)length + 1, 1);
    if (!text)
        return "";
    vsnprintf(text, (size_t)length + 1, format, arguments);
    return text;
}

const char *text_format(Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = text_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}

const char *text_fold(Arena *arena, const char *text)
{
    const char *at = text;
    while (*at && (unsigned char)*at < 0x80 && *at == ascii_lower(*at))
        at++;
    if (!*at)
        return text_copy(arena, text, (size_t)(at - text));

    utf8proc_uint8_t *folded = NULL;
    utf8proc_ssize_t length = utf8proc_map((const utf8proc_uint8_t *)text, 0, &folded,
                                           UTF8PROC_NULLTERM | UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD);
    arena->failed |= length == UTF8PROC_ERROR_NOMEM;
    const char *key = length < 0 ? text : text_copy(arena, (const char *)folded, (size_t)length);
    free(folded);
    return key;
}

const char *text_list(Arena *arena, const Strings *names, size_t most)
{
    const char *list = "";
    size_t shown = (size_t)min_u64(names->count, most);
    for (size_t i = 0; i < shown; i++)
        list = text_format(arena, "%s%s%s", list, i ? ", " : "", names->items[i]);
    if (shown < names->count)
        list = text_format(arena, "%s and %s more", list, show_grouped(names->count - shown).text);
    return list;
}

static bool same_letters(const char *a, const char *b, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (ascii_lower(a[i]) != ascii_lower(b[i]))
            return false;
    return true;
}

bool text_is_nocase(const char *a, const char *b)
{
    for (; *a && ascii_lower(*a) == ascii_lower(*b); a++)
        b++;
    return *a == *b;
}

bool starts_with_nocase(const char *text, const char *prefix)
{
    for (; *prefix && ascii_lower(*text) == ascii_lower(*prefix); text++)
        prefix++;
    return !*prefix;
}

bool ends_with_nocase(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && same_letters(text + length - suffix_length, suffix, suffix_length);
}

static bool any_word(const char *text, const char *words, bool (*matches)(const char *, const char *, size_t))
{
    while (*words) {
        size_t length = span_until(words, ' ');
        if (matches(text, words, length))
            return true;
        words += length + (words[length] == ' ');
    }
    return false;
}

static bool opens_with_word(const char *text, const char *word, size_t length)
{
    return same_letters(text, word, length) && !is_ascii_letter(text[length]);
}

static bool contains_word(const char *text, const char *word, size_t length)
{
    for (; *text; text++)
        if (same_letters(text, word, length))
            return true;
    return false;
}

/* Most lists are a few short words, which a call into the C library would cost more than. */
static bool is_listed(const char *word, const char *words, bool folds_case)
{
    for (const char *at = words; *word && *at; at += *at == ' ') {
        const char *rest = word;
        for (; *at && *at != ' ' && *at == (folds_case ? ascii_lower(*rest) : *rest); at++)
            rest++;
        if (!*rest && (!*at || *at == ' '))
            return true;
        while (*at && *at != ' ')
            at++;
    }
    return false;
}

bool word_in(const char *word, const char *words)
{
    return is_listed(word, words, false);
}

bool word_in_nocase(const char *word, const char *lower_case_words)
{
    return is_listed(word, lower_case_words, true);
}

bool contains_any_nocase(const char *text, const char *words)
{
    return any_word(text, words, contains_word);
}

bool has_word_nocase(const char *text, const char *words)
{
    for (const char *at = text; *at; at++)
        if ((at == text || !is_ascii_letter(at[-1])) && starts_with_word_nocase(at, words))
            return true;
    return false;
}

bool starts_with_word_nocase(const char *text, const char *words)
{
    return any_word(text, words, opens_with_word);
}

static int compare_digit_runs(const char **a, const char **b)
{
    *a += strspn(*a, "0");
    *b += strspn(*b, "0");
    size_t a_length = strspn(*a, "0123456789");
    size_t b_length = strspn(*b, "0123456789");
    int order = a_length == b_length ? memcmp(*a, *b, a_length) : compare_u64(a_length, b_length);
    *a += a_length;
    *b += b_length;
    return order;
}

int text_compare_natural(const char *a, const char *b)
{
    for (const char *x = a, *y = b; *x || *y;) {
        int order = is_ascii_digit(*x) && is_ascii_digit(*y) ? compare_digit_runs(&x, &y)
                                                             : (unsigned char)*x++ - (unsigned char)*y++;
        if (order)
            return order;
    }
    return strcmp(a, b);
}

size_t text_distance(const char *a, const char *b)
{
    uint64_t row[64];
    size_t a_length = strnlen(a, COUNT_OF(row) - 1);
    size_t b_length = strnlen(b, COUNT_OF(row) - 1);
    for (size_t j = 0; j < COUNT_OF(row); j++)
        row[j] = j;
    for (size_t i = 0; i < a_length; i++) {
        uint64_t diagonal = row[0]++;
        for (size_t j = 0; j < b_length; j++) {
            uint64_t replaced = diagonal + (a[i] != b[j]);
            diagonal = row[j + 1];
            row[j + 1] = min_u64(replaced, min_u64(row[j], row[j + 1]) + 1);
        }
    }
    return (size_t)row[b_length];
}

bool strings_contain(const Strings *strings, const char *text)
{
    for (size_t i = 0; i < strings->count; i++)
        if (text_is(strings->items[i], text))
            return true;
    return false;
}

static int compare_strings(const void *a, const void *b)
{
    return text_compare_natural(*(const char *const *)a, *(const char *const *)b);
}

void strings_sort(Strings *strings)
{
    SORT(strings, compare_strings);
}
