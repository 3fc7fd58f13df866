#include "syntax/text_file.h"

#include "base/path.h"
#include "model/facts.h"
#include "syntax/encoding.h"
#include "syntax/json.h"
#include "syntax/yaml_tree.h"

enum { MOST_TITLE_LINES = 5, LONGEST_TITLE = 255 };

#define SPACE " \t\n"

static char *next_line(char *line)
{
    line += span_until(line, '\n');
    return line + (*line == '\n');
}

static char *first_mark(char *line)
{
    return line + strspn(line, " \t");
}

static bool is_blank(char *line)
{
    return *first_mark(line) == '\n' || !*first_mark(line);
}

static void blank_out(char *from, const char *to)
{
    for (; from < to; from++)
        if (*from != '\n')
            *from = ' ';
}

static bool refuse_conflict(char *text, Fault *fault)
{
    uint32_t number = 1;
    for (char *line = text; *line; line = next_line(line), number++)
        if (starts_with(line, "<<<<<<<") || starts_with(line, ">>>>>>>"))
            return fail_at(fault, number, "a merge-conflict marker; resolve the conflict first");
    return true;
}

static bool refuse_impostor(const char *text, Fault *fault)
{
    Identity pointee;
    ContentKind kind = content_kind((const uint8_t *)text, strlen(text), &pointee);
    if (kind == CONTENT_POINTER)
        return fail_at(fault, 0, "this is a Git LFS pointer, not the file itself; run: git lfs pull");
    if (kind == CONTENT_WEB_PAGE)
        return fail_at(fault, 0, "this is a web page (HTML), not the file itself; download the raw file");
    return true;
}

static bool remove_table_bars(char *text)
{
    char *first = text + strspn(text, SPACE);
    for (char *line = text; *line; line = next_line(line))
        if (!is_blank(line) && *first_mark(line) != '|')
            return false;
    if (!*first)
        return false;
    for (char *line = first; *line; line = next_line(line)) {
        char *end = line + span_until(line, '\n');
        if (line + strspn(line, "|-: \t") >= end) {
            blank_out(line, end);
            continue;
        }
        *first_mark(line) = ' ';
        while (end[-1] == ' ' || end[-1] == '\t')
            end--;
        if (end[-1] == '|')
            end[-1] = ' ';
    }
    return true;
}

static bool is_line(const char *line, const char *words)
{
    size_t length = strlen(words);
    return starts_with(line, words) && (line[length + strspn(line + length, " \t")] == '\n' || !line[length]);
}

static char *find_line(char *line, const char *words)
{
    while (*line && !is_line(line, words))
        line = next_line(line);
    return line;
}

/* RFC 9580, section 7: headers up to a blank line, the text with "- " before any dash, and the signature. */
static bool remove_signature(char *text, TextFile *file, Fault *fault)
{
    char *start = text + strspn(text, SPACE);
    if (is_line(start, "-----BEGIN PGP SIGNATURE-----"))
        return fail(fault, FAULT_UNSUPPORTED, "this is a detached OpenPGP signature, not the file that it signs");
    if (!is_line(start, "-----BEGIN PGP SIGNED MESSAGE-----"))
        return true;
    char *body = next_line(start);
    while (starts_with(body, "Hash:"))
        body = next_line(body);
    char *signature = find_line(body, "-----BEGIN PGP SIGNATURE-----");
    char *end = find_line(signature, "-----END PGP SIGNATURE-----");
    if (!*end)
        return fail_at(fault, line_at(text, strlen(text)), "the signed text is cut short: its signature does not end");
    blank_out(start, body);
    blank_out(signature, next_line(end));
    char *out = body;
    for (char *line = body; *line;) {
        line += line < signature && starts_with(line, "- ") ? 2 : 0;
        size_t length = (size_t)(next_line(line) - line);
        memmove(out, line, length);
        out += length;
        line += length;
    }
    *out = '\0';
    file->is_signed = true;
    return true;
}

static bool is_fence(const char *line)
{
    return starts_with(line, "```") || starts_with(line, "~~~");
}

static bool holds_digest(const char *line)
{
    size_t run = 0;
    for (; *line && *line != '\n' && run < DIGEST_DIGITS; line++)
        run = hex_digit(*line) < 0 ? 0 : run + 1;
    return run == DIGEST_DIGITS;
}

/* A line that could only be prose or a file's name above the document. */
static bool is_title(char *line)
{
    char *mark = first_mark(line);
    size_t length = span_until(mark, '\n');
    return !strchr("{[\"'-%", *mark) && !starts_with(mark, "//") && !starts_with(mark, "/*") &&
           !memchr(mark, '{', length) && !memchr(mark, '[', length) && !holds_digest(mark);
}

/* The first line that `opens` accepts, if nothing but a few title lines precede it. */
static char *after_titles(char *text, bool (*opens)(const char *line))
{
    size_t titles = 0;
    for (char *line = text; *line && titles <= MOST_TITLE_LINES; line = next_line(line)) {
        if (opens(line))
            return line;
        if (!is_blank(line) && !is_title(line))
            break;
        titles += !is_blank(line);
    }
    return NULL;
}

static bool remove_fence(char *text)
{
    char *open = after_titles(text, is_fence);
    if (!open)
        return false;
    char *close = next_line(open);
    while (*close && !is_fence(close))
        close = next_line(close);
    /* What follows the fence stays, and so fails to parse: it might be a second document. */
    blank_out(text, next_line(open));
    blank_out(close, next_line(close));
    return true;
}

static bool opens_json(const char *line)
{
    return *line == '{' || *line == '[';
}

static bool remove_title(char *text)
{
    char *open = after_titles(text, opens_json);
    if (!open || open <= text + strspn(text, SPACE))
        return false;
    blank_out(text, open);
    return true;
}

bool text_file_read(Arena *arena, const char *name, const uint8_t *bytes, size_t length, TextFile *file, Fault *fault)
{
    char *text = decode_text(arena, bytes, length, fault);
    if (!text || !refuse_impostor(text, fault) || !refuse_conflict(text, fault))
        return false;

    *file = (TextFile){.text = text};
    secret_hide(text, strlen(text), NULL, &file->secret);
    if (!remove_signature(text, file, fault))
        return false;
    bool named_yaml = word_in_nocase(path_extension(name), "yaml yml");
    const char *first = text + strspn(text, SPACE);
    if (!opens_json(first))
        file->title = text_copy(arena, first, (size_t)min_u64(span_until(first, '\n'), LONGEST_TITLE));
    if (remove_table_bars(text))
        file->wrapping = "table bars";
    else if (remove_fence(text))
        file->wrapping = "a code fence";
    else if (!(named_yaml && text[strspn(text, SPACE)] == '#') && remove_title(text))
        file->wrapping = "a title line";

    file->may_be_json = opens_json(text + strspn(text, SPACE));
    file->must_be_json = ends_with_nocase(name, ".json") || (file->may_be_json && !named_yaml);
    return true;
}

const Doc *text_file_parse(Arena *arena, const TextFile *file, bool names_files, Fault *fault)
{
    size_t length = strlen(file->text);
    if (!require_utf8(file->text, length, fault))
        return NULL;
    if (file->must_be_json)
        return json_parse(arena, file->text, length, names_files, fault);
    if (file->may_be_json) {
        /* Some JSON is not YAML that libyaml reads. */
        const Doc *doc = json_parse(arena, file->text, length, names_files, &(Fault){0});
        if (doc || arena->failed)
            return doc;
    }
    return yaml_parse(arena, file->text, length, names_files, fault);
}
