/* What a file's pickles import. */
#include "check/check.h"

enum { MOST_NAMED = 8 };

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
    if (names[IMPORT_UNKNOWN].count && !binding->file->damage)
        flag(checker, site, RULE_PICKLE_UNKNOWN_IMPORT, "%s imports %s, outside the allow-list", binding->path,
             text_list(checker->arena, &names[IMPORT_UNKNOWN], MOST_NAMED));
    if (inventory->imports_are_partial)
        check_skipped(checker, CHECK_CONTENTS, inventory->unchecked);
    if (inventory->code_unchecked)
        check_skipped(checker, CHECK_CONTENTS, inventory->code_unchecked);
}
