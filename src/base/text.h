/* Strings. Those that allocate return "" when the arena has failed, never NULL. */
#ifndef CKPTCHECK_BASE_TEXT_H
#define CKPTCHECK_BASE_TEXT_H

#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#include "base/arena.h"

/* A constant list of strings that ends in NULL. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

#define PRINTF_LIKE(format_index, first_argument) __attribute__((format(printf, format_index, first_argument)))

const char *text_copy(Arena *arena, const char *text, size_t length);
const char *text_clone(Arena *arena, const char *text);
const char *text_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
const char *text_vformat(Arena *arena, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

/* A key under which names that differ only by letter case or Unicode normalisation are equal. */
const char *text_fold(Arena *arena, const char *text);

/* "a, b, c and 4 more": at most `most` of the names. */
const char *text_list(Arena *arena, const Strings *names, size_t most);

static inline bool text_is(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static inline bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* strcspn for one character, without the cost of preparing a set. */
static inline size_t span_until(const char *text, char stop)
{
    const char *found = strchr(text, stop);
    return found ? (size_t)(found - text) : strlen(text);
}

/* The set of a text's characters, some of which share a bit: a quick way to see that it cannot hold another text. */
static inline uint64_t characters_of(const char *text)
{
    uint64_t set = 0;
    for (; *text; text++)
        set |= UINT64_C(1) << (*text & 63);
    return set;
}

static inline char ascii_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
}

static inline bool is_ascii_letter(char c)
{
    return ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z';
}

static inline bool is_ascii_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* The `_nocase` functions ignore the case of ASCII letters. */
bool text_is_nocase(const char *a, const char *b);
bool starts_with_nocase(const char *text, const char *prefix);
bool ends_with_nocase(const char *text, const char *suffix);

/* Short constant sets are written as one string of words between single spaces. */
bool word_in(const char *word, const char *words);
bool word_in_nocase(const char *word, const char *lower_case_words);
bool contains_any_nocase(const char *text, const char *words);

/* Whether the text starts with one of the words, and no further letter follows it. */
bool starts_with_word_nocase(const char *text, const char *words);

/* Whether one of the words stands in the text with no letter on either side. */
bool has_word_nocase(const char *text, const char *words);

/* Orders runs of digits by value: step_200 before step_1000. */
int text_compare_natural(const char *a, const char *b);

/* Levenshtein distance over the first 63 bytes of each, for "did you mean". */
size_t text_distance(const char *a, const char *b);

bool strings_contain(const Strings *strings, const char *text);
void strings_sort(Strings *strings);

#endif
