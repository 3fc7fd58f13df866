/* Walks the tensors' names beside the table's rows, for each way in which an architecture may have been saved. */
#ifndef CKPTCHECK_ARCHITECTURE_MATCH_H
#define CKPTCHECK_ARCHITECTURE_MATCH_H

#include "architecture/misfit.h"
#include "architecture/name_tree.h"
#include "architecture/table.h"
#include "model/doc.h"

typedef struct {
    Arena *arena;
    bool is_quantised;
    bool says_tied;        /* at the top or for the text model: versions differ in which of the two they heed */
    uint64_t spare_layers; /* that may follow the last one, for multi-token prediction */
    Map architectures;     /* those that were parsed, by model_type */
} Matcher;

typedef struct {
    const Architecture *architecture;
    const Doc *config;      /* NULL to compare names alone */
    const char *path;       /* of the config within its file: "" or, say, "text_config." */
    const char *class_name; /* NULL for any class */
    bool has_unknown_class; /* the config names one that the table lacks, which may have other parts */
    bool needs_head;
    size_t depth; /* of a model inside another */
} MatchRequest;

typedef struct {
    size_t recognised; /* tensors that the architecture has a place for */
    size_t compared;   /* shapes and counts that are as the config says */
    size_t lists;      /* of layers, that were found */
    size_t renamed;    /* modules that are absent, while something unknown stands beside them */
    size_t certain, uncertain;
    Misfits misfits; /* one for each row of the table */
    const Tensor *embedding;
    const Tensor *unplaced; /* in a module of a layer, where the architecture has no such module */
} ModelMatch;

/* NULL if the table does not have it. */
const Architecture *matcher_find(Matcher *matcher, const char *model_type);

bool architecture_has_class(const Architecture *architecture, const char *class_name);

/* The best of the classes and editions that the request admits. */
ModelMatch match_model(Matcher *matcher, const MatchRequest *request, const NameNode *node);

#endif
