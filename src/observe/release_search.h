/* From the paths that the user gave to the releases to verify, each once, and to what lies outside them all. */
#ifndef CKPTCHECK_OBSERVE_RELEASE_SEARCH_H
#define CKPTCHECK_OBSERVE_RELEASE_SEARCH_H

#include "base/map.h"
#include "model/options.h"

typedef struct {
    RegistryPlace place;
    const char *real;  /* with links resolved: the same for every way to it */
    const char *error; /* why it cannot even be tried, or NULL */
} FoundPlace;

typedef VEC(FoundPlace) FoundPlaces;

/* Start with the arena alone. */
typedef struct {
    Arena *arena;
    FoundPlaces releases; /* and places that should have been one, or may hide one */
    Map releases_by_real;
    const char *top; /* the last folder that was searched, or NULL */

    /* Outside the releases. */
    FoundPlaces files, hidden_folders, lookalikes;
    FoundPlaces leaving_links, broken_links;

    Map others_by_real, searched_by_real;
    FoundPlaces links; /* that are still to be followed */
} ReleaseSearch;

/* Adds the path itself or, under --recursive, what is beneath it. Returns false if that holds no release. */
bool search_path(ReleaseSearch *search, const Options *options, const char *given);

/* For a path that could not be searched. */
void search_add_failure(ReleaseSearch *search, const char *given, const char *error);

#endif
