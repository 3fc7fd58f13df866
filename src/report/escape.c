#include "report/escape.h"

#include <utf8proc.h>

#include "base/text.h"

typedef struct {
    int32_t code; /* -1 for a byte that is not UTF-8 */
    size_t length;
    bool is_unsafe;
} Character;

/*
 * GitHub reads `::` at the start of a line, which wrapping can make of any word. `##[`, Azure's `##vso[` and TeamCity's
 * `##teamcity[` count anywhere. Buildkite's `---`, `+++`, `~~~` and `^^^` and LUCI's `@@@` start a line.
 */
static bool opens_command(const char *start, const char *at)
{
    if (*at == ':')
        return at[1] == ':' && (at == start || at[-1] == ' ');
    if (*at == '#' && at[1] == '#') {
        for (at += 2; is_ascii_letter(*at);)
            at++;
        return *at == '[';
    }
    return at == start && at[1] == *at && at[2] == *at && strchr("-+~^@", *at);
}

static Character read_character(const char *start, const char *at)
{
    unsigned char byte = (unsigned char)*at;
    if (byte < 0x80)
        return (Character){byte, 1, byte < ' ' || byte == 0x7f || opens_command(start, at)};
    utf8proc_int32_t code;
    utf8proc_ssize_t length = utf8proc_iterate((const utf8proc_uint8_t *)at, (utf8proc_ssize_t)strnlen(at, 4), &code);
    if (length <= 0)
        return (Character){-1, 1, true};
    utf8proc_category_t category = utf8proc_category(code);
    bool is_invisible = category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_CF;
    return (Character){code, (size_t)length, is_invisible || (code & 0xfffe) == 0xfffe};
}

typedef struct {
    char text[12];
} Spelling;

static Spelling spell_out(const char *at, Character character)
{
    Spelling spelling;
    if (character.code == '\n' || character.code == '\t')
        snprintf(spelling.text, sizeof spelling.text, "\\%c", character.code == '\n' ? 'n' : 't');
    else if (character.code < 0x80)
        snprintf(spelling.text, sizeof spelling.text, "\\x%02x", (unsigned char)*at);
    else
        snprintf(spelling.text, sizeof spelling.text, "\\u%04x", (unsigned)character.code);
    return spelling;
}

/* Braces would be placeholders, and `[text](address)` a link. */
static void put_for_sarif(FILE *out, const char *at)
{
    if (*at == '"' || *at == '\\')
        putc('\\', out);
    else if (*at == '{' || *at == '}')
        putc(*at, out);
    putc(*at, out);
    if (starts_with(at, "]("))
        putc(' ', out);
}

static void put_ascii(FILE *out, Escape escape, const char *start, const char *at)
{
    /* An underscore inside a word is no emphasis, and tensor names are full of them. */
    bool is_inside_word = *at == '_' && at > start && (is_ascii_letter(at[-1]) || is_ascii_digit(at[-1])) &&
                          (is_ascii_letter(at[1]) || is_ascii_digit(at[1]));
    bool opens_link = starts_with(at, "://") || (*at == '.' && at - start >= 3 && starts_with_nocase(at - 3, "www"));
    if ((escape == ESCAPE_MARKUP || escape == ESCAPE_MARKDOWN) && strchr("<>&", *at))
        fputs(*at == '<' ? "&lt;" : *at == '>' ? "&gt;" : "&amp;", out);
    else if (escape == ESCAPE_MARKUP && strchr("\"'", *at))
        fprintf(out, "&#%d;", *at);
    else if (escape == ESCAPE_MARKDOWN && ((strchr("\\`*_[]|~#!$@{", *at) && !is_inside_word) || opens_link))
        fprintf(out, "\\%c", *at);
    else if (escape >= ESCAPE_COMMAND_TEXT && strchr(escape == ESCAPE_COMMAND_TEXT ? "%" : "%:,", *at))
        fprintf(out, "%%%02X", (unsigned)*at);
    else
        putc(*at, out);
}

static void put_part(FILE *out, Escape escape, const char *text, size_t length)
{
    for (const char *at = text; at < text + length;) {
        Character character = read_character(text, at);
        if (character.is_unsafe)
            fprintf(out, "%s%s", escape == ESCAPE_SARIF ? "\\" : "", spell_out(at, character).text);
        else if (character.length == 1 && escape == ESCAPE_SARIF)
            put_for_sarif(out, at);
        else if (character.length == 1)
            put_ascii(out, escape, text, at);
        else
            fwrite(at, 1, character.length, out);
        at += character.length;
    }
}

void put_escaped(FILE *out, Escape escape, const char *text)
{
    put_part(out, escape, text, strlen(text));
}

void put_visible(FILE *out, const char *text, size_t length)
{
    put_part(out, ESCAPE_TERMINAL, text, length);
}

size_t visible_width(const char *text, size_t length)
{
    size_t width = 0;
    for (const char *at = text; at < text + length;) {
        Character character = read_character(text, at);
        if (character.is_unsafe)
            width += strlen(spell_out(at, character).text);
        else
            width += character.length == 1 ? 1 : (size_t)utf8proc_charwidth(character.code);
        at += character.length;
    }
    return width;
}

static const char *skip_ordinary(const char *at)
{
    while (*at > '#' && *at < 0x7f && *at != ':' && *at != '\\')
        at++;
    return at;
}

void put_json_string(FILE *out, const char *text)
{
    const char *plain = text;
    const char *at = text;
    putc_unlocked('"', out);
    for (Character character; *(at = skip_ordinary(at)); at += character.length) {
        character = read_character(text, at);
        if (*at != '"' && *at != '\\' && (!character.is_unsafe || character.code > 0xffff))
            continue;
        fwrite(plain, 1, (size_t)(at - plain), out);
        plain = at + character.length;
        if (character.is_unsafe)
            fprintf(out, "\\u%04x", character.code < 0 ? 0xfffdU : (unsigned)character.code);
        else
            fprintf(out, "\\%c", *at);
    }
    fwrite(plain, 1, (size_t)(at - plain), out);
    putc_unlocked('"', out);
}
