/* SHA256SUMS, as GNU and BSD tools write it. */
#include "base/path.h"
#include "dialect/dialect.h"
#include "names/classify.h"

enum { SHORTEST_OTHER_DIGEST = 32 };

typedef struct {
    const char *digest, *name;
} Fields;

static const char *after_tag(const char *line)
{
    static const char *const tags[] = {"SHA256 (", "SHA256(", "SHA2-256(", "SHA2-256 (", "SHA-256 ("};
    for (size_t i = 0; i < COUNT_OF(tags); i++)
        if (starts_with_nocase(line, tags[i]))
            return line + strlen(tags[i]);
    return NULL;
}

static bool bid_on_text(const char *path, const TextFile *file)
{
    if (file->may_be_json)
        return false;
    if (!name_has(classify(path), NAME_CONFIG_ENDING) && contains_any_nocase(path_basename(path), "sha256sum .sha256"))
        return true;
    const char *line = file->text;
    while (*(line += strspn(line, " \t\n")) == '#')
        line += span_until(line, '\n');
    line += *line == '\\';
    size_t digits = hex_run(line);
    return after_tag(line) || (digits >= SHORTEST_OTHER_DIGEST && (line[digits] == ' ' || line[digits] == '\t'));
}

static bool split_line(Arena *arena, const char *line, Fields *fields)
{
    const char *name = after_tag(line);
    if (name) {
        const char *close = strrchr(name, ')');
        const char *equals = close ? close + 1 + strspn(close + 1, " ") : "";
        if (*equals != '=')
            return false;
        *fields = (Fields){equals + 1, text_copy(arena, name, (size_t)(close - name))};
        return true;
    }
    size_t length = strcspn(line, " \t");
    name = line + length + (line[length] != '\0');
    name += *name == ' ' || *name == '*';
    *fields = (Fields){text_copy(arena, line, length), name};
    /* A mistyped digest still belongs to its file, wherever the slip is. */
    size_t digits = 0;
    for (const char *at = digest_skip_prefix(fields->digest); *at && digits < SHORTEST_OTHER_DIGEST / 2; at++)
        digits += hex_digit(*at) >= 0;
    return digits >= SHORTEST_OTHER_DIGEST / 2;
}

/* A line that starts with a backslash has \\, \n and \r in its name. NULL for any other escape. */
static const char *unescape(Arena *arena, const char *name)
{
    char *plain = arena_alloc(arena, strlen(name) + 1, 1);
    for (char *out = plain; plain && *name; name++) {
        if (*name != '\\')
            *out++ = *name;
        else if (*++name == '\\' || *name == 'n' || *name == 'r')
            *out++ = (char)(*name == 'n' ? '\n' : *name == 'r' ? '\r' : '\\');
        else
            return NULL;
    }
    return plain;
}

static bool load_line(Loader *loader, Arena *scratch, const char *line, uint32_t number)
{
    Arena *arena = loader->arena;
    bool is_escaped = *line == '\\';
    Fields fields = {0};
    const char *name = split_line(scratch, line + is_escaped, &fields) ? fields.name : NULL;
    /* model.pt.sha256 may hold a digest alone. */
    if (name && !*name && ends_with_nocase(loader->manifest->path, ".sha256"))
        name = path_stem(arena, loader->manifest->path);
    if (name && is_escaped)
        name = unescape(arena, name);
    const char *path = name ? path_normalise(arena, name, !is_escaped) : "";
    if (!*path) {
        loader_invalid(loader, NULL, number, "line %u is not \"DIGEST  NAME\" or \"SHA256 (NAME) = DIGEST\"", number);
        return true;
    }
    Entry *entry = loader_entry(loader, path, number);
    if (!entry)
        return false;
    FileClaim claim = {.path = path, .line = number};
    read_digest(loader, entry, &(Doc){.kind = DOC_TEXT, .line = number, .text = fields.digest}, "the digest", &claim);
    loader_claim(loader, entry, claim);
    return true;
}

static bool load(Loader *loader)
{
    uint32_t number = 1;
    for (const char *line = loader->file->text; *line; number++) {
        line += strspn(line, " \t");
        size_t length = span_until(line, '\n');
        size_t kept = length;
        /* Unwrapping a table leaves blanks where its bars were. */
        while (loader->file->wrapping && kept && line[kept - 1] == ' ')
            kept--;
        Arena scratch = {0};
        bool is_loaded = !kept || *line == '#' || load_line(loader, &scratch, text_copy(&scratch, line, kept), number);
        arena_discard(&scratch, loader->arena);
        if (!is_loaded)
            return false;
        line += length + (line[length] == '\n');
    }
    return true;
}

const Dialect dialect_checksums = {
    .name = "sha256sums",
    .traits = {.root_rule = ROOT_MAYBE_ABOVE},
    .bid_on_text = bid_on_text,
    .load = load,
};
