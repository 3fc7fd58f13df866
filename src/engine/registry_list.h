/* What a run over many releases is to verify, and with which baselines. */
#ifndef CKPTCHECK_ENGINE_REGISTRY_LIST_H
#define CKPTCHECK_ENGINE_REGISTRY_LIST_H

#include "engine/engine.h"
#include "observe/release_search.h"

typedef struct {
    ReleaseSearch found;
    const char *top;     /* the one folder that was searched, from which names then start; or NULL */
    Strings *baselines;  /* for each release: its counterparts in the baselines */
    FoundPlaces removed; /* releases of a baseline that have none */
} RegistryList;

/* Everything is put in `arena`. Refuses what makes no sense for many releases. */
bool list_releases(ckptcheck_result *result, Arena *arena, const Strings *paths, const Options *options,
                   RegistryList *list);

const char *name_in_registry(const RegistryList *list, const FoundPlace *found);

#endif
