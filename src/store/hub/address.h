/* hf://[TYPE/]OWNER/NAME[@REVISION][/PATH], as huggingface_hub spells it. */
#ifndef CKPTCHECK_STORE_HUB_ADDRESS_H
#define CKPTCHECK_STORE_HUB_ADDRESS_H

#include "base/text.h"

typedef struct {
    const char *type;       /* "models", "datasets" or "spaces" */
    const char *repository; /* OWNER/NAME */
    const char *revision;   /* NULL if none is given */
    const char *path;       /* normalised; "" for the whole repository */
} HubAddress;

/* `location` starts with hf://. */
bool hub_address_parse(Arena *arena, const char *location, HubAddress *address);

/* [TYPE/]OWNER/NAME, where models go without their type. */
const char *hub_address_repository(Arena *arena, const HubAddress *address);
const char *hub_address_text(Arena *arena, const HubAddress *address);

#endif
