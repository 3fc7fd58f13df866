/* sign: check a release as `verify` would, and sign the digests that this very read gave. */
#include <errno.h>

#include "base/io.h"
#include "base/path.h"
#include "check/check.h"
#include "dialect/signed_list.h"
#include "engine/documents.h"
#include "engine/engine.h"
#include "engine/unsealed.h"
#include "layout/layout.h"
#include "observe/discover.h"
#include "observe/signed_files.h"
#include "signing/payload.h"
#include "signing/signer.h"
#include "store/local_path.h"
#include "store/remote.h"

typedef struct {
    ckptcheck_result *result;
    Arena *arena;
    const Options *options;
    Signer signer;
    Plan plan;
    Signature signature;
    Fault fault;
} Signing;

/* -o may name another file by mistake. */
static bool may_replace(Signing *signing)
{
    const char *path = signing->signature.path;
    LocalStatus status;
    int error = local_look(path, KEEP_LINK, &status);
    if (error)
        return error == ENOENT ||
               fail(&signing->fault, FAULT_IO, "cannot write %.250s: %s", path, show_errno(error).text);
    if (status.kind == NODE_FILE && (!status.size || text_is(path_basename(path), SIGNATURE_NAME)))
        return true;
    Blob text = {0};
    Bundle bundle;
    text.data = local_read_all(signing->arena, path, KEEP_LINK, LIMIT_MANIFEST_BYTES, &text.length, &(Fault){0});
    return (text.data && bundle_parse(signing->arena, text, &bundle, &(Fault){0})) ||
           fail(&signing->fault, FAULT_IO, "%.250s is not a signature, and will not be replaced", path);
}

static bool find_beneath_root(Signing *signing, const char *path, const char **beneath)
{
    int error = plan_path_beneath_root(&signing->plan, path, beneath);
    return !error || fail(&signing->fault, FAULT_IO, "cannot resolve %.250s: %s", path, show_errno(error).text);
}

static bool keeps_secret_out(Signing *signing, const char *path)
{
    const char *beneath = NULL;
    if (path && !find_beneath_root(signing, path, &beneath))
        return false;
    return !beneath || options_exclude(signing->options, beneath) ||
           fail(&signing->fault, FAULT_MALFORMED,
                "%.250s lies in the release, and would be published with it; move it out", path);
}

static bool list_files(Signing *signing)
{
    const Options *options = signing->options;
    Signature *signature = &signing->signature;
    Release *release = signing->plan.release;
    signature->state = SIGNATURE_TO_BE_MADE;
    signature->signer = signer_name(signing->arena, &signing->signer);
    signature->path =
        options->manifest_output ? options->manifest_output : path_join(signing->arena, release->root, SIGNATURE_NAME);
    if (!may_replace(signing) || !find_beneath_root(signing, signature->path, &signature->path_beneath) ||
        !keeps_secret_out(signing, options->key) || !keeps_secret_out(signing, options->passphrase_file))
        return false;
    signature->list = plan_list_to_sign(&signing->plan, signature->path_beneath, &signing->fault);
    release->signature = signature;
    return signature->list && (signature->list->files.count ||
                               fail(&signing->fault, FAULT_MALFORMED, "%.250s holds no file to sign", release->root));
}

static void take_digests(SignedList *list)
{
    EACH (SignedFile, listed, &list->files)
        if (listed->file)
            listed->sha256 = listed->file->found.sha256;
}

/* With no manifest the checkpoints get every check that needs none. With none of those either, the files are all there
 * is. */
static const Manifest *open_without_manifest(Signing *signing, const char *folder)
{
    Plan *plan = &signing->plan;
    plan_close(plan);
    const Manifest *manifest = open_unsealed(plan, signing->arena, signing->options, folder, &signing->fault);
    if (!manifest || !list_files(signing))
        return NULL;
    if (manifest->entries.count)
        return manifest;
    plan_request_signed(plan);
    plan_read(plan);
    take_digests(signing->signature.list);
    return manifest_of_signed_list(signing->arena, signing->signature.path, signing->signature.list, &signing->fault);
}

static void write_signature(Signing *signing, Report *report)
{
    Arena *arena = signing->arena;
    take_digests(signing->signature.list);
    const char *name = path_basename(signing->plan.tree.real_root);
    const Doc *statement = payload_document(arena, *name ? name : "model", signing->signature.list);
    Blob payload = {0};
    Bundle bundle;
    payload.data = statement ? document_text(arena, statement, &payload.length) : NULL;
    if (!payload.data || !signer_sign(arena, &signing->signer, payload, &bundle)) {
        fail(&signing->fault, FAULT_IO, "libcrypto would not sign with this key");
        return;
    }
    const Doc *document = bundle_document(arena, &bundle);
    /* The last allocation comes first, so that a signature is never written by a run that then fails. */
    if (!document || !publish_findings(signing->result, &report->findings) || arena->failed)
        return;
    int error = write_atomically(signing->signature.path, true, write_document, document);
    if (error)
        fail(&signing->fault, FAULT_IO, "cannot write %.250s: %s", signing->signature.path, show_errno(error).text);
    else
        report->written = signing->signature.path;
}

static void check_and_sign(Signing *signing, const char *folder)
{
    Plan *plan = &signing->plan;
    FoundManifest found = manifest_find(plan, signing->arena, signing->options, folder);
    const Manifest *manifest = found.manifest;
    if (found.is_absent)
        manifest = open_without_manifest(signing, folder);
    else if (!manifest)
        refuse_for(signing->result, found.path, &found.fault);
    else if (!plan_open_for(plan, signing->arena, signing->options, manifest, found.named_folder, &signing->fault) ||
             !list_files(signing))
        return;
    if (!manifest)
        return;
    plan_observe(plan, manifest);
    layout_release(plan);
    Report *report = signing->arena->failed ? NULL
                                            : check_release(signing->arena, signing->options, manifest, NULL,
                                                            plan->release, found.is_absent);
    signing->result->report = report;
    if (!report)
        return;
    report->is_draft = false;
    report->lacks_manifest = found.is_absent;
    report->is_signing = true;
    /* No --allow makes up for a file whose digest is not known. */
    if (report->passed && report->signature.status != STATUS_PASS)
        fail(&signing->fault, FAULT_IO,
             "a file that could not be read cannot be signed; pass --exclude to leave it out");
    else if (report->passed)
        write_signature(signing, report);
    if (!report->written)
        report->signature = (SignatureResult){STATUS_FAIL, signing->signature.path, NULL, "nothing was signed"};
}

static void sign(ckptcheck_result *result, const char *folder, const Options *options)
{
    Signing signing = {.result = result, .arena = &result->arena, .options = options};
    LocalStatus status;
    if (options->mode != MODE_FULL || options->only.count || options->ignore_missing || options->root)
        refuse(result, "sign checks every file in full, and takes no option that selects");
    else if (local_look(folder, FOLLOW_LINK, &status) != 0 || status.kind != NODE_FOLDER)
        refuse(result, "sign needs a folder on this machine, and %s is none", is_url(folder) ? "a URL" : folder);
    else if (signer_open(&signing.signer, signing.arena, options, &signing.fault))
        check_and_sign(&signing, folder);
    refuse_for(result, NULL, &signing.fault);
    plan_close(&signing.plan);
    signer_close(&signing.signer);
}

ckptcheck_result *ckptcheck_sign(const char *folder, const ckptcheck_options *options)
{
    return run_command("sign", sign, folder, options);
}
