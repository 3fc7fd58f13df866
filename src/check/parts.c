/* A model has all its parts, as its layout counts them, and a config that its loader can read. */
#include "check/check.h"

static void flag_flaw(Checker *checker, const Model *model, const Flaw *flaw)
{
    Site site = site_of_file(checker, CHECK_FILES, model->lead);
    site.path = flaw->path;
    site.shift = flaw->is_only_implied ? SEVERITY_A_WARNING : SEVERITY_AS_RULED;
    Finding *finding = flag(checker, site, flaw->rule, "%s", flaw->message);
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

/* A torch file is loaded by its author's own code, which may read a config.json with comments in it. */
static void check_config_beside(Checker *checker, const Model *model)
{
    const File *config = model->config;
    bool is_declared = config && config->listing && config->listing->role == ROLE_CONFIG;
    if (!config || is_declared || model->original || format_has(model->lead->name.format, FORMAT_HAS_KEYS) ||
        trust_in_file(checker, config) != TRUST_INTACT || config->config || config->inventory)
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

void check_parts(Checker *checker, const Model *model)
{
    EACH (const Flaw, flaw, &model->flaws)
        flag_flaw(checker, model, flaw);
    if (model->config && !model->config->listing && !model->original)
        check_unlisted_config(checker, model->config);
    check_config_beside(checker, model);
}
