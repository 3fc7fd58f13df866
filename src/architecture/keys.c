#include "architecture/keys.h"

#include "base/text.h"

typedef struct {
    const ConfigKeys *keys;
    Grounds *grounds;
} KeyLookup;

static Value value_of(const Doc *doc)
{
    Real real = doc_real(doc);
    switch (doc->kind) {
    case DOC_NULL:
        return (Value){.kind = VALUE_NONE};
    case DOC_BOOL:
        return number_value(ascii_lower(*doc->text) == 't');
    case DOC_NUMBER:
        return real.known ? number_value(real.value) : (Value){0};
    case DOC_TEXT:
        return (Value){.kind = VALUE_TEXT, .text = doc->text, .text_length = strlen(doc->text)};
    case DOC_LIST:
    case DOC_MAP:
        return (Value){.kind = VALUE_LIST, .number = (double)doc->count};
    default:
        return (Value){0};
    }
}

/* An alias in the same section is applied last, and wins. One at the top only stands in for a section. */
static UsedKey find_stated(const Doc *config, const TableKey *key)
{
    UsedKey used = {.name = key->name, .stated = doc_at(config, key->name)};
    EACH (const char *const, alias, &key->aliases) {
        const Doc *stated = doc_at(config, *alias);
        bool is_beside = !strchr(key->name, '.') || strchr(*alias, '.');
        if (!doc_is_absent(stated) && (is_beside || !used.stated))
            used = (UsedKey){.name = *alias, .stated = stated};
    }
    return used;
}

static const TableKey *find_section(const Edition *edition, const char *name, size_t length)
{
    EACH (const TableKey, section, &edition->sections)
        if (strlen(section->name) == length && strncmp(section->name, name, length) == 0)
            return section;
    return NULL;
}

const char *keys_section_type(const ConfigKeys *keys, const char *section)
{
    const char *stated = doc_text(doc_get(doc_at(keys->config, section), "model_type"));
    const TableKey *usual = find_section(keys->edition, section, strlen(section));
    return stated || !usual ? stated : usual->fallback;
}

/* The table's defaults are not those of a list that is stated, a section that is absent, or one of another type. */
static bool has_known_default(const ConfigKeys *keys, const TableKey *key)
{
    const char *dot = strrchr(key->name, '.');
    if (!dot || text_is(dot, ".model_type"))
        return true;
    const char *outer = text_copy(keys->arena, key->name, (size_t)(dot - key->name));
    bool is_stated = !doc_is_absent(doc_at(keys->config, outer));
    if (is_ascii_digit(dot[1]))
        return !is_stated;
    const TableKey *section = find_section(keys->edition, outer, strlen(outer));
    if (section)
        return is_stated && text_is(keys_section_type(keys, outer), section->fallback);
    return is_stated || text_is(key->fallback, "none");
}

/* Some sizes may be null, or have an item for each axis or layer. Text or a map is never one. */
static bool can_be_size(const TableKey *key, const Doc *stated)
{
    bool is_size = !key->fallback[strspn(key->fallback, "0123456789")];
    if (doc_is(stated, DOC_NULL) || doc_is(stated, DOC_LIST))
        return !is_size || !word_in(key->name, "hidden_size d_model n_embd num_hidden_layers n_layer vocab_size");
    return !is_size || !(doc_is(stated, DOC_TEXT) || doc_is(stated, DOC_MAP));
}

static void note_use(const KeyLookup *lookup, UsedKey used)
{
    const ConfigKeys *keys = lookup->keys;
    Grounds *grounds = lookup->grounds;
    used.name = text_format(keys->arena, "%s%s", keys->path, used.name);
    EACH (const UsedKey, earlier, &grounds->keys)
        if (text_is(earlier->name, used.name))
            return;
    const char *dot = strchr(used.name, '.');
    grounds->has_default |= !used.stated;
    grounds->has_nested_default |= !used.stated && dot && !is_ascii_digit(dot[1]);
    (void)PUSH(keys->arena, &grounds->keys, used);
}

static Value look_up(void *context, const char *name, size_t length)
{
    const KeyLookup *lookup = context;
    const ConfigKeys *keys = lookup->keys;
    const TableKey *key = map_get_bytes(&keys->edition->keys, name, length);
    if (!key || !keys->config)
        return (Value){0};
    const char *fallback = key->fallback;
    UsedKey used = find_stated(keys->config, key);
    if (key->is_computed && doc_is_absent(used.stated))
        return used.stated || has_known_default(keys, key) ? keys_evaluate(keys, &fallback, lookup->grounds)
                                                           : used.value;
    if (used.stated)
        used.value = value_of(used.stated);
    else if (has_known_default(keys, key))
        used.value = keys_evaluate(keys, &fallback, NULL);
    if (lookup->grounds) {
        lookup->grounds->is_invalid |= !can_be_size(key, used.stated);
        note_use(lookup, used);
    }
    return used.value;
}

Value keys_evaluate(const ConfigKeys *keys, const char **text, Grounds *grounds)
{
    KeyLookup lookup = {keys, grounds};
    Evaluation evaluation = {.look_up = look_up, .context = &lookup};
    Value value = evaluate(&evaluation, text);
    if (grounds)
        grounds->is_invalid |= evaluation.divides_by_zero;
    return value;
}

Truth keys_test(const ConfigKeys *keys, const char *condition)
{
    return truth_of(keys_evaluate(keys, &condition, NULL));
}

static const char *describe_key(Arena *arena, const UsedKey *key)
{
    if (!key->stated)
        return text_format(arena, "%s %s (by default)", key->name, show_exact(key->value.number).text);
    if (key->value.kind == VALUE_LIST)
        return text_format(arena, "%s of %zu item%s", key->name, key->stated->count, plural(key->stated->count));
    return text_format(arena, "%s %s", key->name, doc_describe(arena, key->stated));
}

const char *grounds_describe(Arena *arena, const Grounds *grounds)
{
    const char *text = "";
    EACH (const UsedKey, key, &grounds->keys) {
        const char *joint = key == LAST(&grounds->keys) ? " and " : ", ";
        text = text_format(arena, "%s%s%s", text, *text ? joint : "", describe_key(arena, key));
    }
    return text;
}
