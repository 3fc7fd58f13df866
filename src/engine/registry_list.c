#include "engine/registry_list.h"

#include "engine/command_network.h"
#include "engine/signature.h"
#include "engine/verify.h"
#include "signing/signer.h"

static const char *why_options_conflict(const Options *options, size_t path_count)
{
    if (options->shard.count)
        return "--shard divides one release: give each machine some of the releases instead";
    if (options->blob || options->signature)
        return "--blob and --signature name a file of one release: verify that release by itself";
    if (options->baselines.count && (!options->recursive || path_count > 1))
        return "--baseline needs one path: a release or, with --recursive, the folder that holds them all";
    if (options->recursive && options->root)
        return "--root and --recursive cannot be combined: each release's paths start at its own folder";
    if (options->recursive && options->revisions.count)
        return "--revisions and --recursive cannot be combined: name each repository instead";
    if (options->recursive && options->no_manifest)
        return "--no-manifest and --recursive cannot be combined: releases are found by their manifests, and "
               "--no-manifest alone checks every folder beneath the path";
    return NULL;
}

/* A mistake that every release would meet is the command's, and is said once. */
static bool accept_options(ckptcheck_result *result, Arena *arena, const Options *options, size_t path_count)
{
    const char *conflict = why_options_conflict(options, path_count);
    if (conflict) {
        refuse(result, "%s", conflict);
        return false;
    }
    if (!accept_verify_options(result, options))
        return false;
    Fault fault = {0};
    if (accept_signature_options(options, &fault)) {
        TrustedSigners trusted;
        trusted_open(&trusted, arena, options, &fault);
        trusted_close(&trusted);
    }
    refuse_for(result, NULL, &fault);
    return !fault.kind;
}

/* Returns why the path yields no release, or NULL. One server's trouble is no reason to leave out another's. */
static const char *search_apart(ReleaseSearch *search, const Options *options, const char *path)
{
    Arena *arena = search->arena;
    Options apart = *options;
    Network network;
    network_open_apart(&network, &apart);
    const ReleaseSearch before = *search;
    bool has_found = search_path(search, &apart, path);
    const char *error = NULL;
    if (network.has_trouble && !options_are_cancelled(options)) {
        /* A store reports its trouble as a cancellation. */
        arena->failed &= !arena->reason;
        arena->reason = NULL;
        search->releases.count = before.releases.count;
        search->files.count = before.files.count;
        error = text_clone(arena, network.trouble);
    } else if (!has_found) {
        error = text_format(arena, "no release was found in %s: no folder there has a manifest", path);
    }
    arena_discard(&network.arena, arena);
    network_close(&network);
    return error;
}

const char *name_in_registry(const RegistryList *list, const FoundPlace *found)
{
    return list->top && found->place.from_top ? found->place.from_top : found->place.path;
}

/* A baseline is laid out as the registry is, and needs only the manifests. */
static bool add_baseline(ckptcheck_result *result, RegistryList *list, const Map *by_name, const Options *options,
                         const char *path)
{
    Arena *arena = list->found.arena;
    ReleaseSearch published = {.arena = arena};
    size_t removed = list->removed.count;
    const char *error = search_apart(&published, options, path);
    if (!error && published.leaving_links.count)
        error = "it has a link that leaves it; pass --follow-symlinks if you trust it";
    EACH (const FoundPlace, release, &published.releases) {
        if (!error && !release->place.from_top)
            error = text_format(arena,
                                "%s is no folder, and under --recursive a baseline is a folder with the "
                                "published manifests, laid out as the releases are",
                                path);
        error = error ? error : release->error;
        if (error)
            break;
        Strings *baselines = map_get(by_name, release->place.from_top);
        if (baselines)
            PUSH(arena, baselines, release->place.path);
        else
            PUSH(arena, &list->removed, *release);
    }
    if (!error && list->removed.count - removed == published.releases.count)
        error = text_format(arena, "no release in %s has the name of one that is verified, so it would protect nothing",
                            path);
    if (error)
        refuse(result, "the baseline cannot be used: %s", error);
    return !error;
}

static bool pair_with_baselines(ckptcheck_result *result, RegistryList *list, const Options *options)
{
    Arena *arena = list->found.arena;
    Map by_name = {0};
    list->baselines = NEW_ARRAY(arena, Strings, list->found.releases.count);
    for (size_t i = 0; list->baselines && options->baselines.count && i < list->found.releases.count; i++)
        map_put(arena, &by_name, name_in_registry(list, &list->found.releases.items[i]), &list->baselines[i]);
    for (size_t i = 0; i < options->baselines.count && !arena->failed; i++)
        if (!add_baseline(result, list, &by_name, options, options->baselines.items[i]))
            return false;
    return !arena->failed;
}

bool list_releases(ckptcheck_result *result, Arena *arena, const Strings *paths, const Options *options,
                   RegistryList *list)
{
    *list = (RegistryList){.found = {.arena = arena}};
    if (!accept_options(result, arena, options, paths->count))
        return false;
    ReleaseSearch *found = &list->found;
    for (size_t i = 0; i < paths->count && !arena->failed; i++) {
        const char *error = search_apart(found, options, paths->items[i]);
        if (error)
            search_add_failure(found, paths->items[i], error);
    }
    if (paths->count == 1)
        list->top = found->top;
    return !arena->failed && pair_with_baselines(result, list, options);
}
