#include "store/s3/shared_file.h"

#define BLANKS " \t"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { LONGEST_GROUP_NAME = 128 };

typedef struct {
    Arena *arena;
    AwsSharedFile *file;
    const char *section;
    const AwsSetting *outer; /* the last setting outside a group, which deeper lines belong to; or NULL */
    size_t outer_indent;
} SharedFileReader;

static const char *trim(Arena *arena, const char *text, size_t length, const char *unwanted)
{
    while (length && strchr(unwanted, *text))
        text++, length--;
    while (length && strchr(unwanted, text[length - 1]))
        length--;
    return text_copy(arena, text, length);
}

static bool read_heading(SharedFileReader *reader, const char *line)
{
    const char *end = strrchr(line, ']');
    if (!end)
        return false;
    const char *name = trim(reader->arena, line + 1, (size_t)(end - line - 1), BLANKS);
    size_t first = strcspn(name, BLANKS);
    const char *kind = text_copy(reader->arena, name, first);
    if (name[first] && word_in(kind, "profile services"))
        name = text_format(reader->arena, "%s %s", kind,
                           trim(reader->arena, name + first, strlen(name + first), BLANKS "\"'"));
    reader->section = name;
    reader->outer = NULL;
    PUSH(reader->arena, reader->file, (AwsSetting){name, "", ""});
    return true;
}

static bool split_setting(const SharedFileReader *reader, const char *line, AwsSetting *setting)
{
    size_t length = strcspn(line, "=:");
    char *name = arena_copy(reader->arena, line, length + 1, 1);
    if (!name || !length || !line[length] || !reader->section)
        return false;
    for (size_t i = 0; i < length; i++)
        name[i] = ascii_lower(name[i]);
    const char *value = line + length + 1;
    *setting = (AwsSetting){reader->section, trim(reader->arena, name, length, BLANKS), value + strspn(value, BLANKS)};
    return true;
}

static bool read_line(SharedFileReader *reader, const char *line, size_t indent)
{
    if (!*line || *line == '#' || *line == ';')
        return true;
    bool is_inner = reader->outer && indent > reader->outer_indent;
    /* It goes on with a long value, which none of those that we read is. */
    if (is_inner && (*reader->outer->value || strlen(reader->outer->name) > LONGEST_GROUP_NAME))
        return true;
    if (!is_inner && *line == '[')
        return read_heading(reader, line);
    AwsSetting setting;
    if (!split_setting(reader, line, &setting))
        return false;
    if (is_inner) {
        setting.name = text_format(reader->arena, "%s.%s", reader->outer->name, setting.name);
    } else {
        reader->outer = arena_copy(reader->arena, &setting, 1, sizeof setting);
        reader->outer_indent = indent;
    }
    PUSH(reader->arena, reader->file, setting);
    return true;
}

bool aws_file_parse(Arena *arena, const char *text, AwsSharedFile *file, Fault *fault)
{
    *file = (AwsSharedFile){0};
    SharedFileReader reader = {.arena = arena, .file = file};
    if (starts_with(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);
    for (uint32_t number = 1; *text; number++) {
        size_t length = strcspn(text, "\r\n");
        if (!read_line(&reader, trim(arena, text, length, BLANKS), strspn(text, BLANKS)))
            return fail_at(fault, number, "it is no [section], nor a `name = value` within one");
        text += length + (text[length] == '\r');
        text += *text == '\n';
    }
    return !arena->failed || fail(fault, FAULT_IO, "out of memory");
}

bool aws_file_has_section(const AwsSharedFile *file, const char *section)
{
    EACH (const AwsSetting, setting, file)
        if (text_is(setting->section, section))
            return true;
    return false;
}

const char *aws_file_value(const AwsSharedFile *file, const char *section, const char *name)
{
    const char *value = "";
    EACH (const AwsSetting, setting, file)
        if (text_is(setting->name, name) && text_is(setting->section, section))
            value = setting->value;
    return *value ? value : NULL;
}
