#include "syntax/delimited.h"

#include "base/limit.h"

#define NO_BREAK_SPACE "\xc2\xa0"

static const char *trimmed(Arena *arena, const char *start, const char *end)
{
    while (start < end && (strchr(" \t\n", *start) || (end - start > 1 && starts_with(start, NO_BREAK_SPACE))))
        start += *start == NO_BREAK_SPACE[0] ? 2 : 1;
    while (start < end && (strchr(" \t\n", end[-1]) || (end - start > 1 && starts_with(end - 2, NO_BREAK_SPACE))))
        end -= end[-1] == NO_BREAK_SPACE[1] ? 2 : 1;
    return start < end ? text_copy(arena, start, (size_t)(end - start)) : "";
}

static bool ends_cell(const RowReader *reader, char c)
{
    return !c || c == '\n' || c == reader->delimiter;
}

/* Where the quoted text closes, or NULL. Two quotes stand for one. */
static const char *closing_quote(const char *text)
{
    while ((text = strchr(text, '"')) && text[1] == '"')
        text += 2;
    return text;
}

static const char *read_quoted(Arena *arena, RowReader *reader, const char *start, Fault *fault)
{
    const char *close = closing_quote(start);
    const char *after = close ? close + 1 + strspn(close + 1, " ") : NULL;
    if (!after || !ends_cell(reader, *after)) {
        fail_at(fault, reader->lines_read + 1, "a quoted cell %s",
                close ? "has text after its closing quote" : "is never closed");
        return NULL;
    }
    char *cell = arena_alloc(arena, (size_t)(close - start) + 1, 1);
    char *out = cell;
    for (const char *at = start; cell && at < close; at += *at == '"' ? 2 : 1) {
        reader->lines_read += *at == '\n';
        *out++ = *at;
    }
    reader->text = after;
    return cell ? trimmed(arena, cell, out) : NULL;
}

static const char *read_cell(Arena *arena, RowReader *reader, Fault *fault)
{
    const char *start = reader->text + strspn(reader->text, " ");
    if (*start == '"')
        return read_quoted(arena, reader, start + 1, fault);
    while (!ends_cell(reader, *reader->text))
        reader->text++;
    return trimmed(arena, start, reader->text);
}

bool read_row(Arena *arena, RowReader *reader, DelimitedRow *row, Fault *fault)
{
    *row = (DelimitedRow){0};
    while (*reader->text && !row->cells.count) {
        row->line = reader->lines_read + 1;
        for (bool goes_on = true; goes_on; reader->text += *reader->text != '\0') {
            const char *cell = read_cell(arena, reader, fault);
            if (!cell || !within_limit(fault, LIMIT_VALUES, ++reader->cells_read) || !PUSH(arena, &row->cells, cell))
                return false;
            goes_on = *reader->text == reader->delimiter;
        }
        reader->lines_read++;
        while (row->cells.count && !**LAST(&row->cells))
            row->cells.count--;
    }
    return row->cells.count > 0;
}
