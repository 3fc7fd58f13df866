/* Access tokens in what is to be published. Reading has hidden them, and left only where they were. */
#include "check/check.h"

static Finding *flag_secret(Checker *checker, Site site, const char *holder, const Secret *secret)
{
    const char *key = *secret->key ? text_format(checker->arena, ", under '%s'", secret->key) : "";
    return flag(checker, site, RULE_SECRET_EXPOSED, "%s holds %s%s", holder, secret->kind, key);
}

static const Secret *file_secret(const File *file)
{
    const Inventory *inventory = file->inventory;
    if (file->secret)
        return file->secret;
    if (inventory && inventory->secret)
        return inventory->secret;
    const Doc *const docs[] = {file->config, inventory ? inventory->metadata : NULL,
                               inventory ? inventory->config : NULL};
    for (size_t i = 0; i < COUNT_OF(docs); i++)
        if (docs[i] && docs[i]->secret)
            return docs[i]->secret;
    return NULL;
}

/* A file that fails its digest may be the very one that was uploaded, so trust in it does not matter. */
void check_secrets(Checker *checker, const Binding *binding)
{
    const File *file = binding->file;
    const Secret *secret = file->presence == PRESENCE_READ && !binding->claim->is_manifest ? file_secret(file) : NULL;
    if (!secret)
        return;
    Site site = site_of(binding->role == ROLE_CONFIG ? CHECK_CONFIG : CHECK_CONTENTS, binding);
    Finding *finding = flag_secret(checker, site, binding->path, secret);
    if (!file->inventory)
        locate_in_file(checker, finding, binding->path, secret->line);
}

void check_manifest_secrets(Checker *checker)
{
    const Secret *secret = &checker->manifest->secret;
    if (secret->kind)
        flag_secret(checker, (Site){.check = CHECK_MANIFEST, .line = secret->line}, "the manifest", secret);
}
