/* DVC's `NAME.dvc` and `dvc.lock`: the MD5 and size of each output. Dependencies are no part of a release. */
#include "base/path.h"
#include "dialect/dialect.h"

static bool lists_outputs(const Doc *stage)
{
    EACH_ITEM (out, doc_is(doc_get(stage, "outs"), DOC_LIST) ? doc_get(stage, "outs") : NULL)
        if (doc_get(out->value, "path") && (doc_get(out->value, "md5") || doc_get(out->value, "files")))
            return true;
    return false;
}

static bool bid(const Doc *doc)
{
    EACH_ITEM (stage, doc_get(doc, "stages"))
        if (lists_outputs(stage->value))
            return true;
    return lists_outputs(doc);
}

static bool load_file(Loader *loader, const Doc *record, FileClaim claim)
{
    Entry *entry = loader_entry(loader, claim.path, claim.line);
    if (!entry)
        return false;
    read_bytes(loader, entry, record, "size", &claim);
    read_digest_of(loader, entry, doc_get(record, "md5"), hash_kind(DIGEST_MD5), "md5", &claim);
    loader_claim(loader, entry, claim);
    return true;
}

static FileClaim claim_in(Loader *loader, const char *folder, const Doc *record, const char *key)
{
    if (!require_key(loader, NULL, record, key))
        return (FileClaim){0};
    FileClaim claim = read_path(loader, NULL, doc_get(record, key), key);
    if (claim.path && *claim.path != '/')
        claim.path = path_join(loader->arena, folder, claim.path);
    return claim;
}

static bool load_output(Loader *loader, const char *folder, const Doc *out)
{
    FileClaim claim = claim_in(loader, folder, out, "path");
    if (!claim.path)
        return true;
    /* DVC 3 says `hash: md5`. Earlier versions hashed text with LF line ends. */
    bool ignores_line_ends = !doc_get(out, "hash");
    const Doc *files = doc_get(out, "files");
    EACH_ITEM (item, files) {
        FileClaim file = claim_in(loader, claim.path, item->value, "relpath");
        file.ignores_line_ends = ignores_line_ends;
        if (file.path && !load_file(loader, item->value, file))
            return false;
    }
    if (files)
        return true;
    const char *md5 = doc_text(doc_get(out, "md5"));
    if (md5 && ends_with_nocase(md5, ".dir")) {
        loader_leave_unchecked(loader, text_format(loader->arena, "the folder %s", claim.path),
                               "only DVC's cache lists its files; use dvc status", claim.line);
        return true;
    }
    claim.ignores_line_ends = ignores_line_ends;
    return load_file(loader, out, claim);
}

static bool load_stage(Loader *loader, const Doc *stage)
{
    const char *wdir = doc_text(doc_get(stage, "wdir"));
    const char *folder =
        wdir && !text_is(wdir, ".") ? read_path(loader, NULL, doc_get(stage, "wdir"), "wdir").path : NULL;
    /* That of the stage's own definition. */
    loader_account_for(loader, doc_get(stage, "md5"));
    EACH_ITEM (out, doc_get(stage, "outs"))
        if (!load_output(loader, folder ? folder : "", out->value))
            return false;
    return true;
}

static bool load(Loader *loader)
{
    EACH_ITEM (stage, doc_get(loader->doc, "stages"))
        if (!load_stage(loader, stage->value))
            return false;
    return load_stage(loader, loader->doc);
}

static const ManifestName names[] = {{"*.dvc", RANK_SIDECAR}, {"dvc.lock", RANK_POSSIBLE}, {0}};

const Dialect dialect_dvc = {.name = "dvc", .found_as = names, .bid = bid, .load = load};
