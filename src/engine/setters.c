/* The setters that the rows of model/options.def call. */
#include "base/limit.h"
#include "engine/engine.h"

/* A setter returns NULL or a complaint. `setting->value` is in the arena, and "" for a flag. */

static const char *set_flag(Arena *arena, const Setting *setting, bool *flag)
{
    (void)arena, (void)setting;
    *flag = true;
    return NULL;
}

static const char *set_text(Arena *arena, const Setting *setting, const char **text)
{
    (void)arena;
    *text = setting->value;
    return NULL;
}

static const char *add_text(Arena *arena, const Setting *setting, Strings *texts)
{
    PUSH(arena, texts, setting->value);
    return NULL;
}

static const char *add_names(Arena *arena, const Setting *setting, Strings *names)
{
    size_t before = names->count;
    const char *rest = setting->value;
    while (*(rest += strspn(rest, ", "))) {
        size_t length = strcspn(rest, ",");
        size_t kept = length;
        while (rest[kept - 1] == ' ')
            kept--;
        PUSH(arena, names, text_copy(arena, rest, kept));
        rest += length;
    }
    return names->count > before ? NULL : text_format(arena, "--%s needs at least one name", setting->name);
}

static Count parse_count(const char *text)
{
    return doc_count(&(Doc){.kind = DOC_TEXT, .text = text});
}

static const char *set_count(Arena *arena, const Setting *setting, Count *count)
{
    Count given = parse_count(setting->value);
    if (!given.known)
        return text_format(arena, "--%s needs a whole number, not '%s'", setting->name, setting->value);
    *count = given;
    return NULL;
}

/* `STEP` or `FIRST:LAST:STRIDE`, and moves past it. */
static bool parse_step_range(const char **text, StepRange *range)
{
    if (!parse_digits(text, &range->first))
        return false;
    *range = (StepRange){range->first, range->first, 1};
    if (**text != ':')
        return true;
    ++*text;
    if (!parse_digits(text, &range->last) || **text != ':')
        return false;
    ++*text;
    return parse_digits(text, &range->stride) && range->stride && range->first <= range->last;
}

static const char *add_step_ranges(Arena *arena, const Setting *setting, StepRanges *ranges)
{
    size_t before = ranges->count;
    StepRange range;
    for (const char *rest = setting->value; parse_step_range(&rest, &range) && PUSH(arena, ranges, range); rest++) {
        if (!*rest)
            return NULL;
        if (*rest != ',')
            break;
    }
    ranges->count = before;
    return text_format(arena,
                       "--%s needs steps or FIRST:LAST:STRIDE between commas, such as 0,1000:8000:1000, not '%s'",
                       setting->name, setting->value);
}

static const char *set_shard(Arena *arena, const Setting *setting, RunShard *shard)
{
    const char *rest = setting->value;
    uint64_t number = 0;
    uint64_t count = 0;
    if (parse_digits(&rest, &number) && *rest == '/') {
        rest++;
        parse_digits(&rest, &count);
    }
    if (*rest || !number || number > count || count > limit_value(LIMIT_SHARDS))
        return text_format(arena, "--%s needs I/N, with I from 1 to N and N at most %s, not '%s'", setting->name,
                           show_grouped(limit_value(LIMIT_SHARDS)).text, setting->value);
    *shard = (RunShard){(size_t)number, (size_t)count};
    return NULL;
}

static const char *set_jobs(Arena *arena, const Setting *setting, size_t *jobs)
{
    Count given = parse_count(setting->value);
    if (!given.known || !given.value)
        return text_format(arena, "--%s needs a whole number above 0, not '%s'", setting->name, setting->value);
    *jobs = (size_t)min_u64(given.value, SIZE_MAX);
    return NULL;
}

static const char *set_mode(Arena *arena, const Setting *setting, Mode *mode)
{
    Mode given = MODE_QUICK;
    while (given < MODE_MANIFEST_ONLY && !text_is(mode_name(given), setting->name))
        given++;
    if (*mode != MODE_FULL && *mode != given)
        return text_format(arena, "--%s and --%s cannot be combined", mode_name(*mode), setting->name);
    *mode = given;
    return NULL;
}

/* Reads RULE or RULE:GLOB. */
static const char *parse_rule(Arena *arena, const Setting *setting, Allowance *parsed)
{
    size_t length = span_until(setting->value, ':');
    const char *id = text_copy(arena, setting->value, length);
    parsed->glob = setting->value[length] ? setting->value + length + 1 : NULL;
    if (rule_find(id, &parsed->rule))
        return NULL;
    return text_format(arena, "--%s: there is no rule '%s'; did you mean '%s'?", setting->name, id,
                       rule_info(parsed->rule)->id);
}

static const char *add_allowance(Arena *arena, const Setting *setting, Allowances *allowed)
{
    Allowance allowance = {0};
    const char *complaint = parse_rule(arena, setting, &allowance);
    if (complaint)
        return complaint;
    if (allowance.glob && !*allowance.glob)
        return "--allow needs a glob after the colon";
    if (allowance.rule == RULE_NOTHING_VERIFIED)
        return "nothing-verified cannot be allowed: a run that checked nothing is no pass";
    PUSH(arena, allowed, allowance);
    return NULL;
}

static const char *add_denial(Arena *arena, const Setting *setting, bool (*denied)[RULE_COUNT])
{
    Allowance parsed;
    const char *complaint = parse_rule(arena, setting, &parsed);
    if (complaint)
        return complaint;
    if (parsed.glob)
        return "--deny takes no glob; deny the rule, then --allow it for some paths";
    (*denied)[parsed.rule] = true;
    return NULL;
}

static const char *add_import(Arena *arena, const Setting *setting, Strings *names)
{
    if (!is_dotted_name(setting->value))
        return text_format(
            arena, "--%s needs one dotted name, such as mylab.train.Hook, or mylab for all beneath it; not '%s'",
            setting->name, setting->value);
    return add_text(arena, setting, names);
}

/* A chain of calls instead of a table of pointers, so that the compiler holds each setter to its field's type. */
const char *call_setter(Arena *arena, const Setting *setting, Options *options)
{
#define PROGRAM_OPTION(...)
#define OPTION(row_name, value, commands, group, setter, field, ...) \
    if (text_is(setting->name, row_name))                            \
        return setter(arena, setting, &options->field);
#include "model/options.def"
    return NULL;
}
