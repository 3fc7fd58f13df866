/* The objects behind the public API. Each command composes the stages, and fills a result. */
#ifndef CKPTCHECK_ENGINE_ENGINE_H
#define CKPTCHECK_ENGINE_ENGINE_H

#include "model/diff.h"
#include "model/inspection.h"
#include "model/registry.h"
#include "settings/settings.h"

struct ckptcheck_options {
    Arena arena;
    Options values;
    Settings settings; /* those that were accepted, in order */
    FileSettings from_file;
    atomic_bool cancelled;
    ckptcheck_environment_fn environment;
    void *environment_context;
};

/* Those that count for the command, in the arena, because a result may outlive its options. `options` may be NULL. */
Options options_copy(Arena *arena, const ckptcheck_options *options, const char *command);

/* These return NULL or a complaint. */
const char *call_setter(Arena *arena, const Setting *setting, Options *options);
const char *load_settings_file(ckptcheck_options *options, const char *path);

struct ckptcheck_result {
    Arena arena;
    ckptcheck_status status;
    const char *error;
    const char *unusable_manifest; /* the file that the error is about, or NULL */
    uint32_t unusable_line;
    const Report *report;
    const Registry *registry;         /* for many releases; `report` is then of what lies outside them */
    const ckptcheck_result *releases; /* in the registry's order, and in this result's arena */
    const char *path;                 /* of one of those */
    const Inspection *inspection;
    const ckptcheck_finding *findings;
    size_t finding_count;
    const Diff *diff;
    VEC(ckptcheck_tensor_diff) tensor_diffs;
};

/* A command sets the report or the inspection, or refuses. One that does neither has run out of memory. */
typedef void (*Command)(ckptcheck_result *result, const char *path, const Options *options);

ckptcheck_result *run_command(const char *name, Command command, const char *path, const ckptcheck_options *options);

/* For a command that takes other arguments: these come before and after it. */
ckptcheck_result *result_new(void);
void result_settle(ckptcheck_result *result);

/* Makes the findings available through the API, once. */
bool publish_findings(ckptcheck_result *result, const Findings *findings);

void refuse(ckptcheck_result *result, const char *format, ...) PRINTF_LIKE(2, 3);

/* Refuses as "file:line: cause"; `file` may be NULL. */
void refuse_for(ckptcheck_result *result, const char *file, const Fault *fault);

#endif
