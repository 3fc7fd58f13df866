/* A model has all its parts, as its layout counts them, and a config that its loader can read. */
#include "check/check.h"

static void flag_flaw(Checker *checker, const Model *model, const Flaw *flaw)
{
    Site site = site_of_file(checker, CHECK_FILES, model->lead);
    site.path = flaw->path;
    site.shift = flaw->is_only_implied ? SEVERITY_A_WARNING : SEVERITY_AS_RULED;
    bool is_only_unseen = flaw->rule == RULE_FILE_MISSING && checker->release->lacks_listing;
    Finding *finding = flag(checker, site, is_only_unseen ? RULE_PART_MISSING : flaw->rule, "%s", flaw->message);
    if (flaw->hint)
        finding->hint = flaw->hint;
}

/* No entry lists it, so nothing else would say that it could not be read. */
static void check_unlisted_config(Checker *checker, const File *config)
{
    if (config->presence == PRESENCE_UNREADABLE || config->presence == PRESENCE_CHANGED)
        flag(checker, site_of_file(checker, CHECK_CONFIG, config), RULE_FILE_UNREADABLE, "%s cannot be read: %s",
             config->path, config->detail);
    else if (config->presence != PRESENCE_READ)
        check_skipped(checker, CHECK_CONFIG, "the config is a link that was not followed");
}

static void check_parses(Checker *checker, const File *config)
{
    bool is_declared = config->listing && config->listing->role == ROLE_CONFIG;
    if (is_declared || trust_in_file(checker, config) != TRUST_INTACT || config->config || config->inventory)
        return;
    const Fault *damage = config->damage;
    if (damage && damage->kind == FAULT_LIMIT) {
        check_skipped(checker, CHECK_CONFIG, damage->text);
        return;
    }
    Finding *finding = flag(checker, site_of_file(checker, CHECK_CONFIG, config), RULE_CONFIG_INVALID,
                            "%s cannot be read: %s", config->path, damage ? damage->text : "it is empty");
    if (damage && damage->line)
        locate_in_file(checker, finding, config->path, damage->line);
}

/* A torch file is loaded by its author's own code, which may read a config.json with comments in it. */
static void check_config_beside(Checker *checker, const Model *model)
{
    if (model->config && !model->original && !format_has(model->lead->name.format, FORMAT_HAS_KEYS))
        check_parses(checker, model->config);
}

/* A pipeline's index, and the settings of components that have no weights. check_format names an impostor. */
static void check_settings(Checker *checker, const Model *model)
{
    EACH (const Part, part, &model->parts) {
        const File *file = part->role == ROLE_CONFIG ? part->file : NULL;
        if (file && file != model->config && name_has(file->name, NAME_DOCUMENT) &&
            (file->content == CONTENT_OTHER || file->content == CONTENT_EMPTY))
            check_parses(checker, file);
    }
}

/* A layout had it read although no entry lists it, so nothing else would say what is wrong with it. */
static void check_unlisted_part(Checker *checker, const File *file)
{
    Site site = site_of_file(checker, CHECK_CONTENTS, file);
    for (size_t i = 0; i < file->inventory->imports.count; i++) {
        const Import *import = &file->inventory->imports.items[i];
        if (import->risk == IMPORT_DANGEROUS) {
            flag(checker, site, RULE_PICKLE_DANGEROUS_IMPORT, "%s imports %s, which can run commands or code",
                 file->path, import->name);
            break;
        }
    }
    if (file->damage && (file->damage->kind == FAULT_LIMIT || file->damage->kind == FAULT_UNSUPPORTED))
        check_skipped(checker, CHECK_CONTENTS, file->damage->text);
    else if (file->damage)
        flag(checker, site, RULE_CHECKPOINT_CORRUPT, "%s is a damaged %s file: %s", file->path,
             file->inventory->format_name, file->damage->text);
}

/* A SavedModel's graph has been scanned, which must not pass for a scan of the variables beside it. */
static void check_weights_were_read(Checker *checker, const Model *model)
{
    const Inventory *lead = model->lead->inventory;
    if (!lead || !lead->weights_at || lead->references.count || model->tensors.count)
        return;
    EACH (const Part, part, &model->parts)
        if (role_holds_weights(part->role) && !part->file)
            check_skipped(checker, CHECK_WEIGHTS, text_format(checker->arena, "%s was not read", part->path));
}

void check_parts(Checker *checker, const Model *model)
{
    EACH (const Flaw, flaw, &model->flaws)
        flag_flaw(checker, model, flaw);
    check_weights_were_read(checker, model);
    for (size_t i = 0; !model->whole && i < model->parts.count; i++) {
        const File *file = model->parts.items[i].file;
        if (file && file->inventory && !file->listing && name_has(file->name, NAME_LOADED_WITH_MODEL))
            check_unlisted_part(checker, file);
    }
    if (model->config && !model->config->listing && !model->original)
        check_unlisted_config(checker, model->config);
    check_config_beside(checker, model);
    check_settings(checker, model);
}
