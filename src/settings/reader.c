/* Reading a settings file. Whatever is not plainly a setting is refused, since a gate must not quietly lose one. */
#include "base/map.h"
#include "base/path.h"
#include "settings/settings.h"
#include "syntax/encoding.h"
#include "syntax/yaml_tree.h"

typedef struct {
    Arena *arena;
    Fault *fault;
    const char *text, *folder;
    FileSettings *settings;
} SettingsReader;

/* The top level, or one command's section. */
typedef struct {
    const char *command;
    Strings names; /* of the options that it sets */
    Map report_paths;
} SettingsSection;

static bool is_command(const char *name)
{
    for (size_t i = 0; ckptcheck_command(i); i++)
        if (text_is(ckptcheck_command(i)->name, name))
            return true;
    return false;
}

static bool is_for_command_line_only(const char *name)
{
    return word_in(name, "help settings");
}

static const char *nearest_key(const SettingsSection *section, const char *key)
{
    const char *nearest = ckptcheck_option(section->command, 0)->name;
    const ckptcheck_option_info *option;
    key += strspn(key, "-");
    for (size_t i = 0; (option = ckptcheck_option(section->command, i)); i++)
        if (!is_for_command_line_only(option->name) && text_distance(key, option->name) < text_distance(key, nearest))
            nearest = option->name;
    for (size_t i = 0; !section->command && ckptcheck_command(i); i++)
        if (text_distance(key, ckptcheck_command(i)->name) < text_distance(key, nearest))
            nearest = ckptcheck_command(i)->name;
    return nearest;
}

static bool refuse_key(const SettingsReader *reader, const SettingsSection *section, const char *key, uint32_t line)
{
    if (is_for_command_line_only(key))
        return fail_at(reader->fault, line, "'%s' can only be given on the command line", key);
    if (option_named(NULL, key))
        return fail_at(reader->fault, line, "%s does not take '%s'", section->command, key);
    if (is_command(key))
        return fail_at(reader->fault, line, "the section '%s' belongs at the top level; remove its indent", key);
    return fail_at(reader->fault, line, "there is no setting '%.80s'; did you mean '%s'?", key,
                   nearest_key(section, key));
}

static bool add_setting(const SettingsReader *reader, SettingsSection *section, Setting setting, uint32_t line)
{
    if (setting.value && !strings_contain(&section->names, setting.name)) {
        for (size_t i = 0; i < section->names.count; i++)
            if (settings_are_alternatives(section->names.items[i], setting.name))
                return fail_at(reader->fault, line, "'%s' and '%s' cannot be combined", section->names.items[i],
                               setting.name);
        PUSH(reader->arena, &section->names, setting.name);
    }
    return PUSH(reader->arena, reader->settings, (FileSetting){setting, section->command, line});
}

/* At the top level, a value that any command offers will do. The others leave it aside. */
static bool is_offered(const SettingsSection *section, const char *name, const char *value)
{
    const ckptcheck_option_info *option;
    for (size_t i = 0; (option = ckptcheck_option(section->command, i)); i++)
        if (text_is(option->name, name) && option_offers(option, value))
            return true;
    return false;
}

static bool accept_report_path(const SettingsReader *reader, SettingsSection *section, const Doc *value)
{
    const char *equals = strchr(value->text, '=');
    if (!equals || !equals[1])
        return fail_at(reader->fault, value->line, "'output' needs FORMAT=FILE, as in json=report.json, not '%.80s'",
                       value->text);
    return map_add(reader->arena, &section->report_paths, equals + 1) ||
           fail_at(reader->fault, value->line, "two reports would be written to %.200s", equals + 1);
}

static bool is_relative_input(const ckptcheck_option_info *option, const char *value)
{
    bool is_input = word_in(option->value, "FILE MANIFEST PEM CHAIN DIR") && !text_is(option->name, "o");
    return is_input && *value != '/' && !strstr(value, "://");
}

static const char *advice_on_type(const ckptcheck_option_info *option, const Doc *value)
{
    if (value->kind == DOC_BOOL)
        return "; put it in quotes if it is meant as text";
    if (value->kind == DOC_MAP && strpbrk(option->value, ":="))
        return "; write each as one word, with no space in it";
    return "";
}

static bool read_value(const SettingsReader *reader, SettingsSection *section, const ckptcheck_option_info *option,
                       const Doc *value, uint32_t line)
{
    const char *text = doc_text(value);
    if (doc_is_absent(value) || (text && !*text))
        return fail_at(reader->fault, line, "'%s' needs a value", option->name);
    if (!text)
        return fail_at(reader->fault, line, "'%s' takes %s%s%s, not %s%s", option->name, option->repeats ? "" : "one ",
                       option->value, option->repeats ? " or a list of them" : "", doc_describe(reader->arena, value),
                       advice_on_type(option, value));
    if (strchr(text, '\n'))
        return fail_at(reader->fault, line, "'%s' has a line break in its value%s", option->name,
                       option->repeats ? "; write a list, with '- ' before each item" : "");
    if (text_is(option->name, "output") && !accept_report_path(reader, section, value))
        return false;
    if (!is_offered(section, option->name, text))
        return fail_at(reader->fault, line, "'%s' cannot be '%.80s'; the choices are: %s", option->name, text,
                       option->choices);
    if (is_relative_input(option, text))
        text = path_join(reader->arena, reader->folder, text);
    return add_setting(reader, section, (Setting){option->name, text}, line);
}

static bool read_option(const SettingsReader *reader, SettingsSection *section, const ckptcheck_option_info *option,
                        const Doc *value, uint32_t line)
{
    if (!option->value && value->kind != DOC_BOOL)
        return fail_at(reader->fault, line, "'%s' is true or false, not %s", option->name,
                       doc_describe(reader->arena, value));
    if (!option->value) {
        bool is_on = word_in_nocase(value->text, "true yes on");
        return add_setting(reader, section, (Setting){option->name, is_on ? "" : NULL}, line);
    }
    /* A list whose items are all commented out reads as null. */
    if (!option->repeats || (value->kind != DOC_LIST && value->kind != DOC_NULL))
        return read_value(reader, section, option, value, line);
    if (!value->count)
        return add_setting(reader, section, (Setting){option->name, NULL}, line);
    EACH_ITEM (item, value)
        if (!read_value(reader, section, option, item->value, item->value->line))
            return false;
    return true;
}

static bool read_section(const SettingsReader *reader, const char *command, const Doc *map, uint32_t line)
{
    if (map->kind != DOC_MAP && map->kind != DOC_NULL)
        return fail_at(reader->fault, line, "%s must be lines of 'option: value', such as 'strict: true', not %s",
                       command ? command : "the settings", doc_describe(reader->arena, map));
    SettingsSection section = {.command = command};
    EACH_ITEM (item, map) {
        const ckptcheck_option_info *option = option_named(command, item->key);
        uint32_t key_line = yaml_line_of_key(reader->text, item);
        bool is_read;
        if (!command && is_command(item->key))
            is_read = read_section(reader, item->key, item->value, key_line);
        else if (option && !is_for_command_line_only(item->key))
            is_read = read_option(reader, &section, option, item->value, key_line);
        else
            is_read = refuse_key(reader, &section, item->key, key_line);
        if (!is_read)
            return false;
    }
    return true;
}

bool settings_read(Arena *arena, const uint8_t *bytes, size_t length, const char *folder, FileSettings *settings,
                   Fault *fault)
{
    const char *text = decode_text(arena, bytes, length, fault);
    if (!text || !require_utf8(text, strlen(text), fault))
        return false;
    const Doc *doc = yaml_parse(arena, text, strlen(text), true, fault);
    if (!doc)
        return false;
    if (doc->kind == DOC_STREAM)
        return fail_at(fault, doc_stream_at(doc, 1)->line, "a second YAML document; the settings must be one");
    SettingsReader reader = {arena, fault, text, folder, settings};
    return read_section(&reader, NULL, doc, doc->line) && !arena->failed;
}
