#include "model/name_class.h"

#include "base/arena.h"
#include "base/text.h"

static const char *const role_names[] = {"", "checkpoint", "shard", "config", "companion", "data", "other"};

const char *role_name(Role role)
{
    return role_names[role];
}

Role role_named(const char *name)
{
    for (size_t role = ROLE_CHECKPOINT; role < COUNT_OF(role_names); role++)
        if (text_is_nocase(name, role_names[role]))
            return (Role)role;
    return ROLE_UNSTATED;
}

bool name_promises(NameClass name, const Format *format)
{
    for (const char *const *ending = format->endings; name.ending && ending && *ending; ending++)
        if (text_is(*ending, name.ending))
            return true;
    return false;
}
