/* Manifests that nobody wrote: what a server lists, and what `hf download` recorded of that listing. */
#ifndef CKPTCHECK_OBSERVE_LISTED_MANIFEST_H
#define CKPTCHECK_OBSERVE_LISTED_MANIFEST_H

#include "observe/tree.h"
#include "store/catalog.h"

/* An entry for each file of the tree's catalog, with its size and advertised digest. NULL with a fault. */
Manifest *manifest_of_catalog(Tree *tree, const char *path, Fault *fault);

/* Adds such entries to a manifest of that catalog, for the files that it leaves out. */
bool manifest_add_listed_files(Tree *tree, Manifest *manifest, Fault *fault);

/* The listed files that a manifest among them does not name, itself aside. */
Strings catalog_files_left_out(Arena *arena, const Catalog *catalog, const Manifest *manifest);

/* For the root of a download or of a cache's snapshot, which the user spelt `folder`. NULL if it has no records. */
Manifest *manifest_of_download(Tree *tree, const char *folder, Fault *fault);

#endif
