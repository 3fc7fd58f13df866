#include "net/headers.h"

#define BLANKS " \t"

static const char *value_if_named(const char *line, const char *name)
{
    size_t length = strlen(name);
    if (!starts_with_nocase(line, name) || line[length] != ':')
        return NULL;
    return line + length + 1 + strspn(line + length + 1, BLANKS);
}

const char *header_value(const Strings *headers, const char *name)
{
    const char *value = NULL;
    for (size_t i = 0; !value && i < headers->count; i++)
        value = value_if_named(headers->items[i], name);
    return value;
}

Count header_count(const char *value)
{
    uint64_t number;
    return value && parse_digits(&value, &number) && !*value ? count_of(number) : (Count){0};
}

static bool parse_number_before(const char **text, char end, uint64_t *number)
{
    return parse_digits(text, number) && *(*text)++ == end;
}

bool header_content_range(const char *value, ByteRange *range, uint64_t *size)
{
    if (!value || !starts_with_nocase(value, "bytes "))
        return false;
    value += strlen("bytes ");
    uint64_t first, last;
    if (!parse_number_before(&value, '-', &first) || !parse_number_before(&value, '/', &last) ||
        !parse_number_before(&value, '\0', size) || first > last || last >= *size)
        return false;
    *range = (ByteRange){first, last - first + 1};
    return true;
}

/* Reads one `;name=value` of a link, and moves past it. */
static bool parameter_says_next(Arena *arena, const char **text)
{
    const char *name = *text + 1 + strspn(*text + 1, BLANKS);
    bool is_relation = starts_with_nocase(name, "rel") && strcspn(name, "=;," BLANKS) == strlen("rel");
    const char *value = name + strcspn(name, "=;,");
    if (*value == '=')
        value += 1 + strspn(value + 1, BLANKS);
    bool is_quoted = *value == '"';
    value += is_quoted;
    size_t length = strcspn(value, is_quoted ? "\"" : ";,");
    *text = value + length + strcspn(value + length, ";,");
    return is_relation && has_word_nocase(text_copy(arena, value, length), "next");
}

static bool find_next_link(Arena *arena, const char *text, const char **next)
{
    while (*(text += strspn(text, "," BLANKS))) {
        size_t length = span_until(text, '>');
        if (*text != '<' || !text[length])
            return false;
        const char *target = text + 1;
        text += length + 1 + strspn(text + length + 1, BLANKS);
        while (*text == ';')
            if (parameter_says_next(arena, &text) && !*next)
                *next = text_copy(arena, target, length - 1);
    }
    return true;
}

bool header_next_link(Arena *arena, const Strings *headers, const char **next)
{
    *next = NULL;
    for (size_t i = 0; i < headers->count; i++) {
        const char *value = value_if_named(headers->items[i], "link");
        if (value && !find_next_link(arena, value, next))
            return false;
    }
    return !arena->failed;
}

static Count rate_limit_field(const char *value, const char *name)
{
    for (; value; value = strchr(value, ';')) {
        value += strspn(value, ";" BLANKS);
        const char *digits = starts_with(value, name) ? value + strlen(name) : "";
        uint64_t number;
        if (parse_digits(&digits, &number))
            return count_of(number);
    }
    return (Count){0};
}

Count header_wait(const Strings *headers)
{
    const char *limit = header_value(headers, "ratelimit");
    Count reset = rate_limit_field(limit, "t=");
    if (reset.known && count_is(rate_limit_field(limit, "r="), 0))
        return reset;
    return header_count(header_value(headers, "retry-after"));
}
