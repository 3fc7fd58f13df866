#include "engine/signature.h"

#include <errno.h>

#include "base/path.h"
#include "dialect/signed_list.h"
#include "observe/location.h"
#include "observe/signed_files.h"
#include "signing/payload.h"
#include "signing/signer.h"

#define COSIGN_COMMAND                                                                                             \
    "cosign verify-blob-attestation --bundle %s --type https://model_signing/signature/v1.0 --check-claims=false " \
    "--certificate-identity WHO --certificate-oidc-issuer URL"

static Blob read_named(Plan *plan, Signature *signature, Fault *fault)
{
    Blob text = {0};
    Location location;
    int error = location_look(plan->arena, plan->options, plan->options->signature, &location);
    signature->path = error ? plan->options->signature : location.path;
    if (error == ENOENT && signature->state != SIGNATURE_UNCHECKED) {
        signature->state = SIGNATURE_MISSING;
        return text;
    }
    text.data =
        location_read_all(plan->arena, plan->options, signature->path, LIMIT_MANIFEST_BYTES, &text.length, fault);
    error = text.data ? plan_path_beneath_root(plan, signature->path, &signature->path_beneath) : 0;
    if (error)
        fail(fault, FAULT_IO, "cannot resolve it: %s", show_errno(error).text);
    return text;
}

/* It is a file of the release, and gets no more trust than the others. */
static Blob read_beneath_root(Plan *plan, Signature *signature, Fault *fault)
{
    Blob text = {0};
    Lookup lookup = tree_resolve(&plan->tree, SIGNATURE_NAME, false);
    signature->path = path_join(plan->arena, plan->release->root, SIGNATURE_NAME);
    signature->path_beneath = SIGNATURE_NAME;
    if (lookup.presence == PRESENCE_MISSING || lookup.presence == PRESENCE_DANGLING || lookup.respelled)
        signature->state = SIGNATURE_MISSING;
    else if (lookup.presence == PRESENCE_OUTSIDE)
        fail(fault, FAULT_IO, "it is a link that leaves the folder; pass --follow-symlinks if you trust it");
    else if (!lookup.node || lookup.node->kind != NODE_FILE)
        fail(fault, FAULT_IO, "cannot read it: %s", lookup.detail ? lookup.detail : "it is not a regular file");
    else
        text.data = tree_read_file(&plan->tree, lookup.node, LIMIT_MANIFEST_BYTES, &text.length, fault);
    return text;
}

static const char *why_unchecked(Arena *arena, const Signature *signature, const Bundle *bundle)
{
    if (!bundle)
        return text_format(arena, "%s is here, and is no signature that can be read", signature->path);
    if (bundle->method == SIGNED_KEYLESS)
        return text_format(arena, "%s is a keyless Sigstore bundle; to check it, run: " COSIGN_COMMAND, signature->path,
                           signature->path);
    return text_format(arena, "%s is here; pass %s to check it", signature->path,
                       bundle->method == SIGNED_WITH_KEY ? "--public-key" : "--ca");
}

static void read_unchecked(Arena *arena, Signature *signature, Blob text, bool serves_as_manifest, Fault *fault)
{
    Bundle bundle;
    bool is_read = text.data && bundle_parse(arena, text, &bundle, fault);
    signature->reason = why_unchecked(arena, signature, is_read ? &bundle : NULL);
    if (is_read && serves_as_manifest)
        signature->list = payload_parse(arena, bundle.payload, fault);
    /* Nobody asked about it, so nothing that it holds may end the run. */
    if (!serves_as_manifest && !fault_is_of_reading(fault))
        *fault = (Fault){0};
}

/* The payload is not looked at until its signature holds. */
static void read_required(Arena *arena, Signature *signature, const TrustedSigners *trusted, Blob text, Fault *fault)
{
    Bundle bundle = {0};
    Fault flaw = {0};
    bool is_parsed = bundle_parse(arena, text, &bundle, &flaw);
    if (is_parsed)
        signature->signer = trusted_signer_of(arena, trusted, &bundle, &flaw);
    if (signature->signer)
        signature->list = payload_parse(arena, bundle.payload, &flaw);
    if (signature->list)
        signature->state = SIGNATURE_VALID;
    else if (flaw.kind == FAULT_UNSUPPORTED)
        *fault = flaw;
    signature->reason = text_clone(arena, flaw.text);
    if (bundle.method == SIGNED_KEYLESS)
        signature->hint = text_format(arena, "to check it, run: " COSIGN_COMMAND, signature->path);
    else if (is_parsed && bundle.method == SIGNED_WITH_CERTIFICATE && trusted->key)
        signature->hint = "pass --ca, with the certificate of the publisher's authority, in place of --public-key; if "
                          "the publisher signs with a bare key, this signature is not theirs";
    else if (is_parsed && bundle.method == SIGNED_WITH_KEY && !trusted->key)
        signature->hint = "pass --public-key, with the publisher's key, in place of --ca; if the publisher signs with "
                          "a certificate, this signature is not theirs";
}

static bool judge_signature(Plan *plan, const TrustedSigners *trusted, bool serves_as_manifest, Fault *fault)
{
    Arena *arena = plan->arena;
    bool is_required = requires_signature(plan->options);
    Signature *signature = NEW(arena, Signature);
    if (!signature)
        return false;
    signature->state = is_required ? SIGNATURE_INVALID : SIGNATURE_UNCHECKED;
    Fault trouble = {0};
    Blob text =
        plan->options->signature ? read_named(plan, signature, &trouble) : read_beneath_root(plan, signature, &trouble);
    if (signature->state == SIGNATURE_MISSING && !is_required)
        return true;
    if (!is_required && !serves_as_manifest && !plan->options->signature && !text.data)
        trouble = (Fault){0};
    if (is_required && text.data)
        read_required(arena, signature, trusted, text, &trouble);
    else if (!is_required && !trouble.kind)
        read_unchecked(arena, signature, text, serves_as_manifest, &trouble);
    plan->release->signature = signature;
    if (trouble.kind)
        return fail(fault, trouble.kind, "%.120s: %.270s", signature->path, trouble.text);
    return !arena->failed;
}

bool accept_signature_options(const Options *options, Fault *fault)
{
    bool leaves_files_out = options->mode == MODE_QUICK || options->mode == MODE_MANIFEST_ONLY || options->only.count ||
                            options->ignore_missing;
    if (requires_signature(options) && leaves_files_out)
        return fail(fault, FAULT_MALFORMED,
                    "a signature is over every file, so it cannot be required together with --quick, --manifest-only, "
                    "--only, --ignore-missing or --shard");
    return true;
}

static bool load_signature(Plan *plan, bool serves_as_manifest, Fault *fault)
{
    const Options *options = plan->options;
    if (!accept_signature_options(options, fault))
        return false;
    TrustedSigners trusted;
    bool is_judged = trusted_open(&trusted, plan->arena, options, fault) &&
                     judge_signature(plan, &trusted, serves_as_manifest, fault);
    trusted_close(&trusted);
    return is_judged;
}

bool open_signature(Plan *plan, Fault *fault)
{
    /* Some servers refuse a name that they do not have, and nobody has asked for this one. */
    if (plan->release->lacks_listing && !requires_signature(plan->options) && !plan->options->signature)
        return true;
    return load_signature(plan, false, fault);
}

/* `name` is that of the file that the user gave, or NULL to look for it. */
static bool settle_single_file(Plan *plan, const char *name, Fault *fault)
{
    Signature *signature = plan->release->signature;
    SignedFile *first = signature->list ? signature->list->files.items : NULL;
    bool is_nameless = first && text_is(first->path, ".");
    if (!first || (!name && !is_nameless))
        return true;
    if (signature->list->files.count > 1)
        return fail(fault, FAULT_MALFORMED, "%.250s is of a whole folder; name the folder", signature->path);
    signature->is_of_one_file = plan->leaves_strays = name != NULL;
    /* The bytes are what was signed, under whatever name they have now. */
    first->path = name ? name : plan_only_file(plan, signature->path_beneath);
    return first->path || fail(fault, FAULT_MALFORMED, "%.250s is of one file, and does not say which; name the file",
                               signature->path);
}

const Manifest *open_by_signature(Plan *plan, Arena *arena, const Options *options, const char *folder,
                                  const char *file, Fault *fault)
{
    plan_close(plan);
    if (!plan_open(plan, arena, options, options->root ? options->root : folder, fault) ||
        !load_signature(plan, true, fault))
        return NULL;
    const Signature *signature = plan->release->signature;
    if (!signature || !settle_single_file(plan, file && !text_is(file, SIGNATURE_NAME) ? file : NULL, fault))
        return NULL;
    plan->manifest_path = signature->path_beneath;
    /* What a required signature does not cover has a finding of its own. */
    plan->leaves_strays |= signature->state != SIGNATURE_UNCHECKED;
    return manifest_of_signed_list(arena, signature->path, signature->list, fault);
}
