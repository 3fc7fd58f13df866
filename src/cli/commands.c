/* What each command calls in the library. */
#include "cli.h"

static const char *first_operand(const Invocation *invocation)
{
    return invocation->operand_count ? invocation->operands[0] : NULL;
}

static int explain(const Invocation *invocation)
{
    const char *rule = first_operand(invocation);
    if (rule && !is(rule, ckptcheck_nearest_rule(rule)))
        return complain("there is no rule '", rule, "'; did you mean '", ckptcheck_nearest_rule(rule), "'?", NULL);
    int error = ckptcheck_explain(rule, report_flags(invocation), stdout);
    return error ? complain("cannot write to standard output: ", strerror(error), NULL) : 0;
}

static ckptcheck_result *call_library(const Invocation *invocation)
{
    const char *name = invocation->command->name;
    const char *path = first_operand(invocation);
    if (is(name, "inspect"))
        return ckptcheck_inspect(path, invocation->options);
    if (is(name, "sign")) {
        passphrase_offer(invocation->options);
        return ckptcheck_sign(path, invocation->options);
    }
    if (is(name, "merge"))
        return ckptcheck_merge((const char *const *)invocation->operands, invocation->operand_count);
    if (is(name, "diff"))
        return ckptcheck_diff(path, invocation->operands[1], invocation->options);
    if (is(name, "create"))
        return ckptcheck_create(path, invocation->options);
    if (invocation->operand_count > 1)
        return ckptcheck_verify_many((const char *const *)invocation->operands, invocation->operand_count,
                                     invocation->options);
    return ckptcheck_verify(path ? path : ".", invocation->options);
}

int run_invocation(const Invocation *invocation)
{
    if (is(invocation->command->name, "explain"))
        return explain(invocation);
    if (!invocation->quiet)
        progress_start(invocation->options);
    ckptcheck_result *result = call_library(invocation);
    progress_end();
    int status = report_result(invocation, result);
    ckptcheck_result_free(result);
    return status;
}
