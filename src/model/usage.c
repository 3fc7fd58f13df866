/*
 * The commands and options, as the public API describes them. packaging/generate compiles this file by itself for the
 * machine that builds, so it may use nothing else of the library.
 */
#include <string.h>

#include "ckptcheck/ckptcheck.h"

/* cli/commands.c runs them. */
static const ckptcheck_command_info commands[] = {
    {
        .name = "verify",
        .operands = "[PATH...]",
        .most_operands = SIZE_MAX,
        .summary = "check a release folder or a manifest (default .)",
        .description = "Check a release against its manifest: sizes, SHA-256 digests, configs, and what the "
                       "checkpoints hold. PATH is the release folder or the manifest (default .). Several paths, or "
                       "--recursive, give one report with a row for each release.",
        .examples = "release --strict --expect small,base,large\n"
                    "release --only base --output html=report.html\n"
                    "models --recursive --output sarif=report.sarif\n"
                    "--lfs-pointers --baseline published.json --format github\n",
        .exit_status = "0 passed, 1 the release has a fault, 2 could not verify.",
    },
    {
        .name = "inspect",
        .operands = "FILE",
        .least_operands = 1,
        .most_operands = 1,
        .summary = "show what a checkpoint or a model's folder holds",
        .description = "Show what a checkpoint holds: its format, digests, metadata, pickle imports, and tensors with "
                       "their statistics. FILE may also be a folder with one model. Nothing in it is run.",
        .examples = "base/model.pt\n"
                    "model.safetensors.index.json --format json\n",
        .exit_status = "0 it could be read, whatever the weights hold; 1 it is damaged, past a limit or of no known "
                       "format; 2 it cannot be opened.",
    },
    {
        .name = "create",
        .operands = "DIR",
        .least_operands = 1,
        .most_operands = 1,
        .summary = "write DIR/manifest.json for the checkpoints in DIR",
        .description = "Write DIR/manifest.json for the checkpoints in DIR, with the scale, step, epoch and element "
                       "count that they state. A release with an error is not sealed.",
        .examples = "release --expect small,base,large --expect-step 10000\n"
                    "run --force --exclude 'optimizer.pt'\n",
        .exit_status = "0 written, 1 the release has a fault, 2 could not write it.",
    },
    {
        .name = "sign",
        .operands = "DIR",
        .least_operands = 1,
        .most_operands = 1,
        .summary = "check a release, then write DIR/model.sig",
        .description = "Check a release, against its manifest if it has one, then sign every file in it as OpenSSF "
                       "Model Signing does. A release with an error is not signed.",
        .examples = "release --key signing.pem\n"
                    "release --key signing.pem --certificate chain.pem --strict\n",
        .exit_status = "0 signed, 1 the release has a fault, 2 could not sign it.",
    },
    {
        .name = "merge",
        .operands = "REPORT...",
        .least_operands = 1,
        .most_operands = SIZE_MAX,
        .summary = "join the JSON reports of verify --shard",
        .description = "Join the JSON reports of verify --shard, and make the checks across entries. The findings "
                       "are those of one run with the shards' options.",
        .examples = "shard-*.json --output html=report.html\n",
        .exit_status = "0 passed, 1 the release has a fault, 2 the reports are not the whole of one run.",
    },
    {
        .name = "diff",
        .operands = "A B",
        .least_operands = 2,
        .most_operands = 2,
        .summary = "compare the weights of two checkpoints or releases",
        .description = "Compare two checkpoints, model folders or releases, tensor by tensor and in any formats. "
                       "Changes of metadata and config are listed, and do not count as a difference.",
        .examples = "step1000 step2000\n"
                    "pytorch_model.bin model.bf16.safetensors --accept-casts\n"
                    "published release --format markdown\n",
        .exit_status = "0 the weights are the same, 1 they differ, 2 could not compare them.",
    },
    {
        .name = "explain",
        .operands = "[RULE]",
        .most_operands = 1,
        .summary = "list the rules, or explain one",
        .description = "List the rules, or give the reason for one and its remedy.",
        .examples = "digest-mismatch\n",
    },
};

static const ckptcheck_option_info options[] = {
#define ROW(name_, value_, commands_, group_) .name = name_, .value = value_, .commands = commands_, .group = group_
#define OPTION(name, value, commands, group, setter, field, ...) \
    {ROW(name, value, commands, group), .help = __VA_ARGS__},
#define PROGRAM_OPTION(name, value, commands, group, ...) \
    {ROW(name, value, commands, group), .is_for_program = true, .help = __VA_ARGS__},
#include "model/options.def"
};

const ckptcheck_command_info *ckptcheck_command(size_t index)
{
    return index < sizeof commands / sizeof commands[0] ? &commands[index] : NULL;
}

static bool is_taken_by(const ckptcheck_option_info *option, const char *command)
{
    if (!command || !option->commands)
        return true;
    for (const char *word = option->commands; *word; word += strspn(word, " ")) {
        size_t length = strcspn(word, " ");
        if (length == strlen(command) && strncmp(word, command, length) == 0)
            return true;
        word += length;
    }
    return false;
}

const ckptcheck_option_info *ckptcheck_option(const char *command, size_t index)
{
    for (size_t i = 0; i < sizeof options / sizeof options[0]; i++)
        if (is_taken_by(&options[i], command) && index-- == 0)
            return &options[i];
    return NULL;
}
