#include "store/hub/api.h"

#include <errno.h>

#include "base/path.h"
#include "store/local_path.h"
#include "syntax/json.h"

#define USUAL_ENDPOINT "https://huggingface.co"
#define BLANKS " \t\r\n"

/* ---- Settings ---- */

static bool is_switched_on(Network *network, const char *name)
{
    const char *value = network_variable(network, name);
    return value && word_in_nocase(value, "1 on yes true");
}

static const char *token_path(Network *network)
{
    static const struct {
        const char *variable, *rest;
    } places[] = {
        {"HF_TOKEN_PATH", ""},
        {"HF_HOME", "/token"},
        {"XDG_CACHE_HOME", "/huggingface/token"},
        {"HOME", "/.cache/huggingface/token"},
    };
    const char *home = network_variable(network, "HOME");
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const char *start = network_variable(network, places[i].variable);
        if (start && home && starts_with(start, "~/"))
            start = path_join(&network->arena, home, start + 2);
        if (start)
            return text_format(&network->arena, "%s%s", start, places[i].rest);
    }
    return NULL;
}

static const char *token_in_file(Network *network)
{
    const char *path = token_path(network);
    LocalStatus status;
    int error = path ? local_look(path, FOLLOW_LINK, &status) : ENOENT;
    if (error == ENOENT || error == ENOTDIR)
        return NULL;
    size_t length = 0;
    Fault fault = {0};
    const uint8_t *bytes = local_read_all(&network->arena, path, FOLLOW_LINK, LIMIT_KEY_BYTES, &length, &fault);
    if (fault.kind)
        network_fail(network, "the token file %.250s: %s; set HF_TOKEN, or HF_HUB_DISABLE_IMPLICIT_TOKEN=1", path,
                     fault.text);
    return bytes ? text_copy(&network->arena, (const char *)bytes, length) : NULL;
}

static const char *find_token(Network *network)
{
    if (is_switched_on(network, "HF_HUB_DISABLE_IMPLICIT_TOKEN"))
        return NULL;
    const char *token = network_first_variable(network, WORDS("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"));
    if (!token || !token[strspn(token, BLANKS)])
        token = token_in_file(network);
    if (!token)
        return NULL;
    token += strspn(token, BLANKS);
    return *token ? text_copy(&network->arena, token, strcspn(token, BLANKS)) : NULL;
}

static void add_token(const void *context, Arena *arena, const char *method, const Url *url, Strings *headers)
{
    (void)method, (void)url;
    const HubApi *api = context;
    if (api->token)
        PUSH(arena, headers, text_format(arena, "Authorization: Bearer %s", api->token));
}

bool hub_api_open(HubApi *api, Network *network, const char *location)
{
    Arena *arena = &network->arena;
    *api = (HubApi){.network = network};
    if (!hub_address_parse(arena, location, &api->address))
        return !arena->failed &&
               network_fail(network,
                            "that URL cannot be used: write hf://[datasets/ or spaces/]OWNER/NAME[@REVISION][/PATH]");
    const char *offline = network_variable(network, "HF_HUB_OFFLINE") ? "HF_HUB_OFFLINE" : "TRANSFORMERS_OFFLINE";
    if (is_switched_on(network, offline))
        return network_fail(network,
                            "cannot read %.300s: %s says to stay offline; unset it, or name a download's folder",
                            hub_address_text(arena, &api->address), offline);
    const char *endpoint = network_variable(network, "HF_ENDPOINT");
    if (!url_parse(arena, endpoint ? endpoint : USUAL_ENDPOINT, &api->endpoint) || *api->endpoint.query)
        return !arena->failed && network_fail(network, "HF_ENDPOINT must be like " USUAL_ENDPOINT
                                                       ", with no user name, password or query");
    size_t length = strlen(api->endpoint.path);
    while (length && api->endpoint.path[length - 1] == '/')
        length--;
    api->endpoint.path = text_copy(arena, api->endpoint.path, length);
    api->token = find_token(network);
    api->credentials = (HttpCredentials){api->endpoint, add_token, api};
    return !arena->failed && !network_must_stop(network);
}

/* ---- Requests ---- */

static const char *why_refused(const HubApi *api, const HttpReply *reply)
{
    const char *code = header_value(&reply->headers, "x-error-code");
    if (!url_same_origin(&reply->url, &api->endpoint))
        return NULL;
    if (code && text_is(code, "RevisionNotFound"))
        return "the repository has no such revision; check its branches and tags";
    if (code && text_is(code, "GatedRepo"))
        return api->token ? "the repository is gated; ask for access on its page, as the account that the token is of"
                          : "the repository is gated; ask for access on its page, and set HF_TOKEN";
    if (reply->status == 401 && api->token)
        return "the Hub does not accept the token; check HF_TOKEN, or log in again with 'hf auth login'";
    if (reply->status == 401)
        return "there is no such repository, or it is private; check the name, or set HF_TOKEN";
    if (code && text_is(code, "RepoNotFound"))
        return "there is no such repository, or the token may not read it; check the name and HF_TOKEN";
    return NULL;
}

bool hub_api_fail(const HubApi *api, const HttpRequest *request, const HttpReply *reply)
{
    const char *why = why_refused(api, reply);
    return why ? network_fail(api->network, "cannot read %.300s: %s", request->subject, why)
               : http_fail_status(api->network, request, reply);
}

static HttpRequest request_about(const HubApi *api, Arena *arena, const char *revision, const char *path)
{
    HubAddress address = {api->address.type, api->address.repository, revision, path};
    return (HttpRequest){
        .url = api->endpoint, .subject = hub_address_text(arena, &address), .credentials = &api->credentials};
}

HttpRequest hub_api_file_request(const HubApi *api, Arena *arena, const char *commit, const char *path)
{
    HttpRequest request = request_about(api, arena, commit, path);
    request.url.path = text_format(arena, "%s/%s/resolve/%s/%s", api->endpoint.path,
                                   hub_address_repository(arena, &api->address), commit, url_escape(arena, path, "/"));
    return request;
}

static HttpRequest api_request(const HubApi *api, const char *verb, const char *revision, const char *folder)
{
    Arena *arena = &api->network->arena;
    HttpRequest request = request_about(api, arena, revision, folder);
    request.url.path =
        text_format(arena, "%s/api/%s/%s/%s%s%s%s%s", api->endpoint.path, api->address.type, api->address.repository,
                    verb, revision ? "/" : "", revision ? url_escape(arena, revision, "") : "", *folder ? "/" : "",
                    url_escape(arena, folder, ""));
    return request;
}

static bool fail_for_reply(const HubApi *api, const HttpRequest *request, const Fault *fault)
{
    if (!fault->kind)
        return network_fail(api->network, "out of memory");
    return network_fail(api->network,
                        "cannot read %.200s: the Hub's reply cannot be used (%s): check HF_ENDPOINT and any proxy",
                        request->subject, fault->text);
}

static const Doc *parse_reply(const HubApi *api, Arena *arena, const HttpRequest *request, const HttpReply *reply)
{
    if (reply->status != 200) {
        hub_api_fail(api, request, reply);
        return NULL;
    }
    /* The parser's own message may quote the reply, and the reply our request. */
    const Doc *doc = json_parse(arena, reply->body, reply->length, true, &(Fault){0});
    if (!doc)
        fail_for_reply(api, request,
                       arena->failed ? &(Fault){0} : &(Fault){FAULT_MALFORMED, 0, "it is no JSON that can be read"});
    return doc;
}

static const Doc *ask(const HubApi *api, Arena *arena, const HttpRequest *request)
{
    HttpReply reply;
    return http_send(api->network, arena, request, &reply) ? parse_reply(api, arena, request, &reply) : NULL;
}

const char *hub_api_commit(const HubApi *api, const char *revision)
{
    HttpRequest request = api_request(api, "revision", revision, "");
    request.url.query = "expand=sha";
    Arena scratch = {0};
    const Doc *doc = ask(api, &scratch, &request);
    const char *commit = hub_commit_of(&api->network->arena, doc_get(doc, "sha"));
    if (doc && !commit)
        fail_for_reply(api, &request, &(Fault){FAULT_MALFORMED, 0, "it names no commit"});
    arena_free(&scratch);
    return commit;
}

bool hub_api_revisions(const HubApi *api, Revisions *revisions)
{
    HttpRequest request = api_request(api, "refs", NULL, "");
    Arena scratch = {0};
    Fault fault = {0};
    const Doc *doc = ask(api, &scratch, &request);
    bool is_read =
        doc && (hub_read_refs(&api->network->arena, doc, revisions, &fault) || fail_for_reply(api, &request, &fault));
    arena_free(&scratch);
    return is_read;
}

/* Points the request at the page that follows, if one does. */
static bool turn_page(const HubApi *api, HttpRequest *request, const HttpReply *reply, bool *has_more, Fault *fault)
{
    Arena *arena = &api->network->arena;
    const char *next;
    if (!header_next_link(arena, &reply->headers, &next) ||
        (next && !url_resolve(arena, &reply->url, next, &request->url)))
        return !arena->failed && fail(fault, FAULT_MALFORMED, "its link to the next page cannot be read");
    *has_more = next != NULL;
    /* A mirror passes on links that name the Hub itself, and only the endpoint is ours to ask. */
    request->url.is_secure = api->endpoint.is_secure;
    request->url.host = api->endpoint.host;
    return true;
}

static bool read_page(const HubApi *api, Arena *scratch, HttpRequest *request, bool is_first, HubEntries *entries,
                      bool *has_more)
{
    HttpReply reply;
    *has_more = false;
    if (!http_send(api->network, scratch, request, &reply))
        return false;
    const char *code = header_value(&reply.headers, "x-error-code");
    if (is_first && reply.status == 404 && code && text_is(code, "EntryNotFound"))
        return true;
    const Doc *page = parse_reply(api, scratch, request, &reply);
    Fault fault = {0};
    if (!page)
        return false;
    if (hub_read_tree(&api->network->arena, page, entries, &fault) && turn_page(api, request, &reply, has_more, &fault))
        return true;
    return fail_for_reply(api, request, &fault);
}

bool hub_api_tree(const HubApi *api, const char *commit, const char *folder, HubEntries *entries)
{
    HttpRequest request = api_request(api, "tree", commit, folder);
    request.url.query = "recursive=true";
    bool is_read = true;
    bool has_more = true;
    for (uint64_t pages = 1; is_read && has_more; pages++) {
        Fault fault = {0};
        if (!within_limit(&fault, LIMIT_LISTING_PAGES, pages))
            return fail_for_reply(api, &request, &fault);
        Arena scratch = {0};
        is_read = read_page(api, &scratch, &request, pages == 1, entries, &has_more);
        arena_free(&scratch);
    }
    return is_read;
}
