#include "architecture/table.h"

#include "base/number.h"
#include "base/text.h"

#pragma GCC diagnostic ignored "-Woverlength-strings"
static const char table[] =
#include "architecture_table.inc"
    ;

enum { MOST_LEVELS = 32 };

static const char *const table_end = table + sizeof table - 1;

static TableBlock block_at(const char *start)
{
    /* Not strstr, for which a sanitizer measures all the rest of the table. */
    const char *end = strchr(start, '\n');
    while (end && end[1] != '\n')
        end = strchr(end + 1, '\n');

    return end ? (TableBlock){start, (size_t)(end - start) + 1} : (TableBlock){0};
}

TableBlock table_next(TableBlock block)
{
    return block_at(block.text ? block.text + block.length + 1 : table);
}

static int compare_type(const char *model_type, TableBlock block)
{
    const char *name = block.text + strlen("type ");
    size_t length = span_until(name, '\n');
    int order = strncmp(model_type, name, length);
    return order ? order : model_type[length] != '\0';
}

TableBlock table_find(const char *model_type)
{
    const char *low = table, *high = table_end;
    while (low < high) {
        const char *start = low + (high - low) / 2;
        while (start > low && !(*start == 't' && starts_with(start, "type ") && start[-1] == '\n'))
            start--;
        TableBlock block = block_at(start);
        if (!block.text)
            break;
        int order = compare_type(model_type, block);
        if (!order)
            return block;
        if (order < 0)
            high = start;
        else
            low = start + block.length + 1;
    }
    return (TableBlock){0};
}

const Row *row_child(const Row *row, const char *name, size_t length)
{
    EACH (Row *const, child, &row->children)
        if (*(*child)->name == *name && strncmp((*child)->name, name, length) == 0 && !(*child)->name[length])
            return *child;
    return NULL;
}

typedef struct {
    Arena *arena;
    Architecture *architecture;
    Edition *edition;
    Rows parts;
    Row *open[MOST_LEVELS]; /* the last row at each level */
} TableParser;

/* Cuts the text at the separator, and returns what stood before it. At the end that is "". */
static char *cut(char **text, char separator)
{
    char *start = *text;
    *text += span_until(start, separator);
    if (**text)
        *(*text)++ = '\0';
    return start;
}

static const char *after(const char *word, const char *prefix)
{
    return starts_with(word, prefix) ? word + strlen(prefix) : NULL;
}

static Row *new_row(TableParser *parser, const char *name)
{
    Row *row = NEW(parser->arena, Row);
    if (row)
        *row = (Row){.name = name, .index = parser->architecture->row_count++, .presence = ROW_REQUIRED};
    return row;
}

static bool use_part(const TableParser *parser, Row *row, const char *number)
{
    uint64_t index;
    if (!parse_digits(&number, &index) || index >= parser->parts.count)
        return false;
    row->children = parser->parts.items[index]->children;
    return true;
}

static bool parse_trait(TableParser *parser, Row *row, const char *word)
{
    RowCase *last_case = row->cases.count ? LAST(&row->cases) : NULL;
    RowPresence *presence = last_case ? &last_case->presence : &row->presence;
    const char **shapes = last_case ? &last_case->shapes : &row->shapes;
    const char *value;
    if (*word == '[')
        *shapes = word;
    else if (text_is(word, "?"))
        *presence = ROW_OPTIONAL;
    else if (text_is(word, "~"))
        *presence = ROW_COPY;
    else if (text_is(word, "!"))
        *presence = ROW_REQUIRED;
    else if (text_is(word, "embedding"))
        row->is_embedding = true;
    else if ((value = after(word, "count=")))
        row->count = value;
    else if ((value = after(word, "model=")))
        row->section = value;
    else if ((value = after(word, "part=")))
        return use_part(parser, row, value);
    else if ((value = after(word, "doubt=")))
        return PUSH(parser->arena, &row->doubts, value);
    else if ((value = after(word, "if=")))
        return PUSH(parser->arena, &row->cases, (RowCase){.condition = value});
    else
        return false;
    return true;
}

static bool parse_traits(TableParser *parser, Row *row, char *line)
{
    while (*line)
        if (!parse_trait(parser, row, cut(&line, ' ')))
            return false;
    return true;
}

static bool parse_row(TableParser *parser, char *line)
{
    size_t level = strspn(line, " ");
    Row *row = level < MOST_LEVELS ? parser->open[level - 1] : NULL;
    if (!row)
        return false;
    line += level;
    for (char *path = cut(&line, ' '); *path;) {
        Row *child = new_row(parser, cut(&path, '.'));
        if (!child || !PUSH(parser->arena, &row->children, child))
            return false;
        row = child;
    }
    parser->open[level] = row;
    return parse_traits(parser, row, line);
}

static bool parse_class(TableParser *parser, char *line)
{
    char *names = cut(&line, ' ');
    for (char *comma = names; (comma = strchr(comma, ','));)
        *comma = ' ';
    const char *base_prefix = cut(&line, ' ');
    Row *root = parser->open[0] = new_row(parser, "");
    return root && parse_traits(parser, root, line) &&
           PUSH(parser->arena, &parser->architecture->classes, (ModelClass){names, base_prefix, parser->edition, root});
}

static bool parse_key(TableParser *parser, bool is_section, char *line)
{
    TableKey *key = NEW(parser->arena, TableKey);
    if (!key)
        return false;
    key->name = cut(&line, ' ');
    key->is_computed = *line == '=';
    key->fallback = cut(&line, ' ') + key->is_computed;
    while (*line)
        if (!PUSH(parser->arena, &key->aliases, cut(&line, ' ')))
            return false;
    if (is_section)
        return PUSH(parser->arena, &parser->edition->sections, *key);
    map_put(parser->arena, &parser->edition->keys, key->name, key);
    return true;
}

static bool parse_line(TableParser *parser, char *line)
{
    if (*line == ' ')
        return parse_row(parser, line);
    const char *word = cut(&line, ' ');
    if (text_is(word, "type")) {
        parser->architecture->model_type = line;
        return true;
    }
    if (text_is(word, "version")) {
        parser->edition = NEW(parser->arena, Edition);
        return parser->edition;
    }
    if (!parser->edition)
        return false;
    if (text_is(word, "part")) {
        parser->open[0] = new_row(parser, "");
        return parser->open[0] && PUSH(parser->arena, &parser->parts, parser->open[0]);
    }
    if (text_is(word, "class"))
        return parse_class(parser, line);
    return word_in(word, "key section") && parse_key(parser, text_is(word, "section"), line);
}

const Architecture *table_parse(Arena *arena, TableBlock block)
{
    TableParser parser = {.arena = arena, .architecture = NEW(arena, Architecture)};
    char *text = NEW_ARRAY(arena, char, block.length + 1);
    if (!text || !parser.architecture)
        return NULL;
    memcpy(text, block.text, block.length);
    while (*text)
        if (!parse_line(&parser, cut(&text, '\n')))
            return NULL;
    return arena->failed ? NULL : parser.architecture;
}
