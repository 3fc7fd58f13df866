/* Running a command, and asking its result. */
#include <stdlib.h>

#include "base/url_secrets.h"
#include "engine/command_network.h"
#include "engine/engine.h"

void refuse(ckptcheck_result *result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    result->error = text_vformat(&result->arena, format, arguments);
    va_end(arguments);
}

void refuse_for(ckptcheck_result *result, const char *file, const Fault *fault)
{
    if (!fault->kind)
        return;
    if (file && fault->line)
        refuse(result, "%s:%u: %s", file, fault->line, fault->text);
    else
        refuse(result, "%s%s%s", file ? file : "", file ? ": " : "", fault->text);
}

bool publish_findings(ckptcheck_result *result, const Findings *findings)
{
    if (result->findings)
        return true;
    ckptcheck_finding *published = NEW_ARRAY(&result->arena, ckptcheck_finding, findings->count);
    for (size_t i = 0; published && i < findings->count; i++) {
        const Finding *finding = findings->items[i];
        published[i] = (ckptcheck_finding){
            .rule = rule_info(finding->rule)->id,
            .severity = severity_name(finding->severity),
            .cause = finding->cause,
            .entry = finding->entry,
            .path = finding->path,
            .message = finding->message,
            .hint = finding->hint,
            .file = finding->file,
            .line = finding->line,
            .expected = finding->expected,
            .found = finding->found,
            .allowed = finding->allowed,
        };
    }
    result->findings = published;
    result->finding_count = findings->count;
    return published != NULL;
}

ckptcheck_result *result_new(void)
{
    return calloc(1, sizeof(ckptcheck_result));
}

void result_settle(ckptcheck_result *result)
{
    bool has_answer = !result->error && (result->report || result->inspection);
    if (has_answer) {
        bool passed = result->inspection ? !result->inspection->findings.count : result->report->passed;
        if (result->registry)
            passed = result->registry->passed;
        result->status = passed ? CKPTCHECK_PASS : CKPTCHECK_FAIL;
        publish_findings(result, result->inspection ? &result->inspection->findings : &result->report->findings);
    }
    if (result->arena.failed || !has_answer) {
        const char *error = result->arena.failed ? result->arena.reason : result->error;
        Arena hiding = {0};
        error = error ? url_secrets_hidden(&hiding, error) : NULL;
        if (!error || hiding.failed)
            error = "out of memory";
        arena_adopt(&result->arena, &hiding);
        *result = (ckptcheck_result){.arena = result->arena, .status = CKPTCHECK_ERROR, .error = error};
    }
}

ckptcheck_result *run_command(const char *name, Command command, const char *path, const ckptcheck_options *options)
{
    ckptcheck_result *result = result_new();
    if (!result)
        return NULL;
    Options values = options_copy(&result->arena, options, name);
    path = text_clone(&result->arena, path ? path : ".");
    if (options_are_cancelled(&values))
        arena_fail(&result->arena, "cancelled");
    Network network;
    command_network_open(&network, options, &values);
    if (!result->arena.failed)
        command(result, path, &values);
    command_network_close(result, &values);
    result_settle(result);
    return result;
}

void ckptcheck_result_free(ckptcheck_result *result)
{
    if (result)
        arena_free(&result->arena);
    free(result);
}

ckptcheck_status ckptcheck_result_status(const ckptcheck_result *result)
{
    return result ? result->status : CKPTCHECK_ERROR;
}

const char *ckptcheck_result_signer(const ckptcheck_result *result)
{
    const Report *report = result ? result->report : NULL;
    return report && report->signature.status == STATUS_PASS ? report->signature.signer : NULL;
}

const char *ckptcheck_result_error(const ckptcheck_result *result)
{
    return result ? result->error : "out of memory";
}

const ckptcheck_finding *ckptcheck_result_finding(const ckptcheck_result *result, size_t index)
{
    return result && index < result->finding_count ? &result->findings[index] : NULL;
}
