/* What a file's pickles import. */
#include "check/imports.h"

enum { MOST_NAMED = 8 };

/* The length of the whole dotted components that the two names start with. */
static size_t shared_length(const char *a, const char *b)
{
    size_t shared = 0;
    for (size_t at = 0;; at++) {
        if ((!a[at] || a[at] == '.') && (!b[at] || b[at] == '.'))
            shared = at;
        if (!a[at] || a[at] != b[at])
            return shared;
    }
}

/* One option for each package: the narrowest that covers its names. "" if they are too many, or not fit to type. */
static const char *options_that_trust(Arena *arena, const Strings *names)
{
    Strings covers = {0};
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i];
        size_t at = 0;
        while (at < covers.count && !shared_length(covers.items[at], name))
            at++;
        if (!is_dotted_name(name) || at == MOST_NAMED)
            return "";
        if (at == covers.count)
            PUSH(arena, &covers, name);
        else if (shared_length(covers.items[at], name) < strlen(covers.items[at]))
            covers.items[at] = text_copy(arena, name, shared_length(covers.items[at], name));
    }
    const char *text = "";
    for (size_t i = 0; i < covers.count; i++)
        text = text_format(arena, "%s --allow-import %s", text, covers.items[i]);
    return text;
}

Finding *flag_unknown_imports(Checker *checker, Site site, const Strings *names)
{
    Strings untrusted = {0};
    for (size_t i = 0; i < names->count; i++)
        if (!options_trust_import(checker->options, names->items[i]))
            PUSH(checker->arena, &untrusted, names->items[i]);
    if (!untrusted.count)
        return NULL;
    Finding *finding = flag(checker, site, RULE_PICKLE_UNKNOWN_IMPORT, "%s imports %s, outside the allow-list",
                            site.path, text_list(checker->arena, &untrusted, MOST_NAMED));
    const char *options = options_that_trust(checker->arena, &untrusted);
    if (*options)
        finding->hint =
            text_format(checker->arena, "publish a plain state dict or, if you trust that code, pass%s", options);
    return finding;
}

void check_imports(Checker *checker, const Binding *binding)
{
    /* A damaged pickle still runs what comes before the damage, so danger is reported even then. */
    const Inventory *inventory = *trust_of(checker, binding) >= TRUST_INTACT ? binding->file->inventory : NULL;
    if (!inventory)
        return;
    Strings names[IMPORT_DANGEROUS + 1] = {{0}};
    Strings changed = {0};
    EACH (const Import, import, &inventory->imports) {
        Strings *list = import->is_changed ? &changed : &names[import->risk];
        if (import->risk != IMPORT_ALLOWED)
            PUSH(checker->arena, list, import->name);
    }

    Site site = site_of(CHECK_CONTENTS, binding);
    if (names[IMPORT_DANGEROUS].count)
        flag(checker, site, RULE_PICKLE_DANGEROUS_IMPORT, "%s imports %s, which can run commands or code",
             binding->path, text_list(checker->arena, &names[IMPORT_DANGEROUS], MOST_NAMED));
    if (changed.count)
        flag(checker, site, RULE_PICKLE_DANGEROUS_IMPORT,
             "%s imports and then alters %s, for all that use it afterwards", binding->path,
             text_list(checker->arena, &changed, MOST_NAMED));
    if (!binding->file->damage)
        flag_unknown_imports(checker, site, &names[IMPORT_UNKNOWN]);
    if (inventory->imports_are_partial)
        check_skipped(checker, CHECK_CONTENTS, inventory->unchecked);
    if (inventory->code_unchecked)
        check_skipped(checker, CHECK_CONTENTS, inventory->code_unchecked);
}
