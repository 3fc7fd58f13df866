/* Each checkpoint and companion is what its name says, and is undamaged. */
#include "base/path.h"
#include "check/check.h"
#include "model/agreement.h"

static const char *cause_of(FaultKind kind)
{
    switch (kind) {
    case FAULT_TRUNCATED:
        return "truncated";
    case FAULT_TRAILING:
        return "trailing-bytes";
    case FAULT_CRC:
        return "crc";
    default:
        return NULL;
    }
}

/* A digest that `create` has just computed vouches for nothing. */
static bool is_vouched_for(const Checker *checker, const Binding *binding)
{
    return !checker->is_draft && (binding->listing->digest.known || binding->listing->digest_is_malformed);
}

static bool flag_impostor(Checker *checker, const Binding *binding)
{
    static const char *const causes[] = {NULL, "empty", "lfs-pointer", "html-page"};
    static const char *const kinds[] = {NULL, "empty", "a Git LFS pointer", "a web page"};
    ContentKind content = binding->file->content;
    if (content == CONTENT_OTHER)
        return false;
    /* A rank with nothing to save writes an empty file. The index says whether this one should hold more. */
    if (content == CONTENT_EMPTY && format_has(binding->name.format, FORMAT_HOLDS_CHUNKS) && binding->file->model) {
        *trust_of(checker, binding) = TRUST_SOUND;
        return true;
    }
    bool is_model = role_holds_weights(binding->role) || binding->role == ROLE_DATA;
    bool matters = content == CONTENT_EMPTY
                       ? role_holds_weights(binding->role) || binding->name.format
                       : is_model || binding->role == ROLE_COMPANION || name_has(binding->name, NAME_MODEL_ENDING);
    /* In a clone of pointers, any that the old manifest does not account for would be sealed in place of its file. */
    matters |= content == CONTENT_POINTER && checker->is_draft && checker->options->mode == MODE_LFS_POINTERS;
    bool is_as_named = content == CONTENT_WEB_PAGE && name_has(binding->name, NAME_WEB_ENDING);
    if (!matters || (is_as_named && !is_model))
        return false;
    bool was_hashed_so = is_vouched_for(checker, binding) && has_claimed_digest(binding->listing, binding->file, false);
    Finding *finding =
        flag(checker, site_of(CHECK_CONTENTS, binding), RULE_NOT_A_CHECKPOINT, "%s is %s%s", binding->path,
             kinds[content], was_hashed_so ? ", and was already when the manifest was made" : "");
    finding->cause = causes[content];
    if (content == CONTENT_POINTER && !binding->file->pointee)
        finding->hint = "git-lfs refuses this pointer: restore it from the history, then run: git lfs pull";
    else if (content == CONTENT_POINTER && checker->options->force && checker->options->mode == MODE_FULL)
        finding->hint = "run: git lfs pull (or pass --lfs-pointers to keep what the old manifest says of it)";
    else if (content == CONTENT_POINTER)
        finding->hint = was_hashed_so ? "run: git lfs pull, then write the manifest again" : "run: git lfs pull";
    return true;
}

static void flag_unknown(Checker *checker, const Binding *binding)
{
    Site site = site_of(CHECK_CONTENTS, binding);
    /* Other things are named like an index too. */
    bool is_named_index = format_has(binding->name.format, FORMAT_NAMES_SHARDS);
    bool promises_format = (binding->name.format && !is_named_index) || binding->role == ROLE_SHARD;
    if (promises_format && !is_vouched_for(checker, binding))
        flag(checker, site, RULE_NOT_A_CHECKPOINT, "%s is of no known format, although its name promises one",
             binding->path);
    else if (role_holds_weights(binding->role) && (!is_named_index || binding->claim->role))
        flag(checker, site, RULE_FORMAT_UNRECOGNISED, "%s is of no known format, so its contents were not checked",
             binding->path);
    else if (promises_format)
        check_skipped(checker, CHECK_CONTENTS, text_format(checker->arena, "%s is of no known format", binding->path));
}

static void flag_damage(Checker *checker, const Binding *binding)
{
    const File *file = binding->file;
    Site site = site_of(CHECK_CONTENTS, binding);
    if (file->damage->kind == FAULT_LIMIT) {
        flag(checker, site, RULE_LIMIT_EXCEEDED, "%s was not inspected: %s", binding->path, file->damage->text);
        return;
    }
    if (file->damage->kind == FAULT_UNSUPPORTED) {
        check_skipped(checker, CHECK_CONTENTS, file->damage->text);
        flag(checker, site, RULE_FORMAT_UNRECOGNISED, "the contents of %s were not checked: %s", binding->path,
             file->damage->text);
        return;
    }
    Finding *finding = flag(checker, site, RULE_CHECKPOINT_CORRUPT, "%s is a damaged %s file: %s", binding->path,
                            file->inventory ? file->inventory->format_name : "data", file->damage->text);
    finding->cause = cause_of(file->damage->kind);
    if (file->damage->line)
        locate_in_file(checker, finding, binding->path, file->damage->line);
}

void check_format(Checker *checker, const Binding *binding)
{
    const File *file = binding->file;
    bool is_inspected = role_holds_weights(binding->role) || binding->role == ROLE_DATA || file->inventory;
    if ((binding->role == ROLE_CONFIG && !file->inventory) ||
        (!is_inspected && *trust_of(checker, binding) < TRUST_INTACT) ||
        !require_trust(checker, CHECK_CONTENTS, binding, TRUST_INTACT) || flag_impostor(checker, binding))
        return;
    if (binding->role == ROLE_DATA && !file->inventory) {
        if (file->damage)
            flag_damage(checker, binding);
        else
            *trust_of(checker, binding) = TRUST_SOUND;
    } else if (!file->inventory) {
        flag_unknown(checker, binding);
    } else if (file->damage) {
        flag_damage(checker, binding);
    } else {
        *trust_of(checker, binding) = TRUST_SOUND;
        bool is_only_named = file->inventory->unread && !file->inventory->tensors.count;
        if (!is_only_named || (checker->is_draft && !checker->options->no_manifest))
            count_as_verified(checker);
        if (!is_only_named)
            check_passed(checker, CHECK_CONTENTS, file->inventory->format_name);
        if (file->inventory->unread)
            check_skipped(checker, CHECK_CONTENTS, file->inventory->unread);
        if (checker->options->mode == MODE_QUICK && file->inventory->has_crc)
            check_skipped(checker, CHECK_CONTENTS, "CRC-32s left out by --quick");
        if (binding->name.format && file->inventory->format->endings &&
            !name_promises(binding->name, file->inventory->format))
            flag(checker, site_of(CHECK_CONTENTS, binding), RULE_EXTENSION_MISMATCH,
                 "%s is named .%s, but its format is %s", binding->path, path_extension(binding->path),
                 file->inventory->format_name);
    }
}
