/* Questions to the option table. */
#include "settings/settings.h"

const ckptcheck_option_info *option_named(const char *command, const char *name)
{
    const ckptcheck_option_info *option;
    for (size_t i = 0; (option = ckptcheck_option(command, i)); i++)
        if (text_is(option->name, name))
            return option;
    return NULL;
}

bool option_offers(const ckptcheck_option_info *option, const char *value)
{
    if (!option->choices)
        return true;
    char choice[32];
    size_t length = strchr(option->value, '=') ? span_until(value, '=') : strlen(value);
    if (length >= sizeof choice)
        return false;
    snprintf(choice, sizeof choice, "%.*s", (int)length, value);
    return word_in(choice, option->choices);
}
