/* Asking the Hub about one repository. Whatever fails has recorded trouble in the network. */
#ifndef CKPTCHECK_STORE_HUB_API_H
#define CKPTCHECK_STORE_HUB_API_H

#include "net/http.h"
#include "store/hub/address.h"
#include "store/hub/listing.h"

/* Must not move once open. */
typedef struct {
    Network *network;
    HubAddress address;
    Url endpoint; /* its path has no final slash */
    const char *token;
    HttpCredentials credentials;
} HubApi;

/* Reads the address, and huggingface_hub's variables and token file. */
bool hub_api_open(HubApi *api, Network *network, const char *location);

/* These three are for the command's own thread, and answer in the network's arena. */
const char *hub_api_commit(const HubApi *api, const char *revision);
bool hub_api_revisions(const HubApi *api, Revisions *revisions);

/* All files beneath a folder; none if it is no folder. */
bool hub_api_tree(const HubApi *api, const char *commit, const char *folder, HubEntries *entries);

/* A request for a file, which the Hub may answer with a redirect. */
HttpRequest hub_api_file_request(const HubApi *api, Arena *arena, const char *commit, const char *path);

/* Records why the Hub refused, and returns false. */
bool hub_api_fail(const HubApi *api, const HttpRequest *request, const HttpReply *reply);

#endif
