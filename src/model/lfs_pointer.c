#include "model/lfs_pointer.h"

#include "base/number.h"
#include "base/text.h"

#define SPACE " \t\n\v\f\r"
#define VERSIONS "https://git-lfs.github.com/spec/v1 https://hawser.github.com/spec/v1 http://git-media.io/v/2"

enum { EXTENSIONS = 10 };

typedef struct {
    const char *key, *value;
} PointerLine;

typedef struct {
    PointerLine required[3]; /* in this order */
    size_t found;
    PointerLine extensions[EXTENSIONS]; /* by priority */
} PointerLines;

static bool copy_text(const uint8_t *bytes, size_t length, char text[LARGEST_LFS_POINTER + 1])
{
    if (!length || length > LARGEST_LFS_POINTER || memchr(bytes, '\0', length))
        return false;
    memcpy(text, bytes, length);
    text[length] = '\0';
    return true;
}

static char *trim(char *text)
{
    char *end = text + strlen(text);
    while (end > text && strchr(SPACE, end[-1]))
        *--end = '\0';
    return text + strspn(text, SPACE);
}

/* `ext-0-name`. A key that comes again replaces the first; two names may not share a priority. */
static bool add_extension(PointerLines *lines, PointerLine line)
{
    const char *key = line.key;
    if (!starts_with(key, "ext-") || !is_ascii_digit(key[4]) || key[5] != '-')
        return false;
    if (!is_ascii_letter(key[6]) && !is_ascii_digit(key[6]) && key[6] != '_')
        return false;
    PointerLine *slot = &lines->extensions[key[4] - '0'];
    if (slot->key && !text_is(slot->key, key))
        return false;
    *slot = line;
    return true;
}

static bool add_line(PointerLines *lines, char *text)
{
    char *space = strchr(text, ' ');
    if (!space || lines->found == COUNT_OF(lines->required))
        return false;
    *space = '\0';
    if (!text_is(text, lines->required[lines->found].key))
        return add_extension(lines, (PointerLine){text, space + 1});
    lines->required[lines->found++].value = space + 1;
    return true;
}

static bool split_lines(char *text, PointerLines *lines)
{
    for (char *next; *text; text = next) {
        size_t length = span_until(text, '\n');
        next = text + length + (text[length] == '\n');
        length -= length && text[length - 1] == '\r';
        text[length] = '\0';
        if (length && !add_line(lines, text))
            return false;
    }
    return lines->found == COUNT_OF(lines->required);
}

static bool parse_oid(const char *text, Digest *digest)
{
    if (!starts_with(text, "sha256:"))
        return false;
    text += strlen("sha256:");
    if (strspn(text, "0123456789abcdef") != DIGEST_DIGITS || text[DIGEST_DIGITS])
        return false;
    *digest = digest_parse(text);
    return true;
}

/* As Go reads a signed integer. */
static bool parse_size(const char *text, uint64_t *size)
{
    bool is_negative = *text == '-';
    text += is_negative || *text == '+';
    return parse_digits(&text, size) && !*text && *size <= (is_negative ? 0 : INT64_MAX);
}

bool lfs_pointer_parse(const uint8_t *bytes, size_t length, LfsPointer *pointer)
{
    char text[LARGEST_LFS_POINTER + 1];
    PointerLines lines = {.required = {{.key = "version"}, {.key = "oid"}, {.key = "size"}}};
    *pointer = (LfsPointer){0};
    if (!copy_text(bytes, length, text) || !split_lines(trim(text), &lines))
        return false;
    for (size_t i = 0; i < EXTENSIONS; i++)
        if (lines.extensions[i].key && !parse_oid(lines.extensions[i].value, &(Digest){0}))
            return false;
    const char *version = lines.required[0].value;
    return !strchr(version, ' ') && word_in(version, VERSIONS) &&
           parse_oid(lines.required[1].value, &pointer->sha256) && parse_size(lines.required[2].value, &pointer->bytes);
}

static bool starts_with_version(const char *line)
{
    return starts_with(line, "version https://git-lfs.github.com/spec/") ||
           starts_with(line, "version https://hawser.github.com/spec/") ||
           starts_with(line, "version http://git-media.io/v/");
}

bool resembles_lfs_pointer(const uint8_t *bytes, size_t length)
{
    char buffer[LARGEST_LFS_POINTER + 1];
    if (!copy_text(bytes, length, buffer))
        return false;
    /* A page of prose may quote a pointer, but does not open with one of its lines. */
    const char *line = buffer + (starts_with(buffer, "\xef\xbb\xbf") ? 3 : 0);
    line += strspn(line, SPACE);
    if (!starts_with(line, "version ") && !starts_with(line, "oid sha256:") && !starts_with(line, "size ") &&
        !starts_with(line, "ext-") && !starts_with(line, "<<<<<<<"))
        return false;
    for (; *line; line += strspn(line, SPACE)) {
        if (starts_with_version(line))
            return true;
        line += strcspn(line, "\r\n");
    }
    return false;
}
