#include "store/s3/settings.h"

#include <errno.h>
#include <stdio.h>

#include "base/limit.h"
#include "store/s3/replies.h"
#include "store/s3/shared_file.h"

typedef struct {
    Network *network;
    const char *name;
    const char *config_section;
    AwsSharedFile credentials, config;
} Profile;

/* ---- The shared files ---- */

static bool read_text(Arena *arena, const char *path, const char **text, Fault *fault)
{
    FILE *stream = fopen(path, "re");
    if (!stream)
        return errno == ENOENT || errno == ENOTDIR || fail(fault, FAULT_IO, "%s", show_errno(errno).text);
    size_t room = limit_value(LIMIT_KEY_BYTES) + 1;
    char *bytes = arena_alloc(arena, room + 1, 1);
    size_t length = bytes ? fread(bytes, 1, room, stream) : 0;
    int error = ferror(stream) ? errno : 0;
    fclose(stream);
    if (!bytes || error)
        return fail(fault, FAULT_IO, "%s", bytes ? show_errno(error).text : "out of memory");
    *text = bytes;
    return within_limit(fault, LIMIT_KEY_BYTES, length) &&
           (strlen(bytes) == length || fail(fault, FAULT_MALFORMED, "it is not UTF-8 text"));
}

/* A file that is not there is an empty one. */
static bool load_file(Network *network, const char *variable, const char *usual_path, AwsSharedFile *file)
{
    const char *path = network_variable(network, variable);
    const char *home = network_variable(network, "HOME");
    if (!path)
        path = usual_path;
    if (starts_with(path, "~/")) {
        if (!home)
            return true;
        path = text_format(&network->arena, "%s%s", home, path + 1);
    }
    const char *text = "";
    Fault fault = {0};
    if (read_text(&network->arena, path, &text, &fault) && aws_file_parse(&network->arena, text, file, &fault))
        return true;
    const char *line = fault.line ? text_format(&network->arena, ", line %u", (unsigned)fault.line) : "";
    return network_fail(network, "cannot read %.300s%s: %s: mend it, or name another file in %s", path, line,
                        fault.text, variable);
}

static bool load_profile(Network *network, Profile *profile)
{
    const char *named = network_first_variable(network, WORDS("AWS_PROFILE", "AWS_DEFAULT_PROFILE"));
    *profile = (Profile){.network = network, .name = named ? named : "default"};
    if (!load_file(network, "AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials", &profile->credentials) ||
        !load_file(network, "AWS_CONFIG_FILE", "~/.aws/config", &profile->config))
        return false;
    profile->config_section = text_format(&network->arena, "profile %s", profile->name);
    if (aws_file_has_section(&profile->config, profile->config_section))
        return true;
    if (text_is(profile->name, "default")) {
        profile->config_section = "default";
        return true;
    }
    return aws_file_has_section(&profile->credentials, profile->name) ||
           network_fail(network, "the AWS profile '%.100s' is in neither shared file: correct or unset AWS_PROFILE",
                        profile->name);
}

static const char *profile_value(const Profile *profile, const char *name)
{
    const char *value = aws_file_value(&profile->credentials, profile->name, name);
    return value ? value : aws_file_value(&profile->config, profile->config_section, name);
}

static const char *setting(const Profile *profile, const char *const *variables, const char *name)
{
    const char *value = network_first_variable(profile->network, variables);
    return value ? value : profile_value(profile, name);
}

static bool is_true(const char *value)
{
    return value && word_in_nocase(value, "1 true yes on");
}

/* ---- Credentials ---- */

static AwsKeys keys_in(const AwsSharedFile *file, const char *section)
{
    const char *token = aws_file_value(file, section, "aws_session_token");
    return (AwsKeys){aws_file_value(file, section, "aws_access_key_id"),
                     aws_file_value(file, section, "aws_secret_access_key"),
                     token ? token : aws_file_value(file, section, "aws_security_token")};
}

static bool is_given(const AwsKeys *keys)
{
    return keys->id || keys->secret;
}

static const char *first_present(const Profile *profile, const char *const *names)
{
    while (*names && !profile_value(profile, *names))
        names++;
    return *names;
}

/* A profile's own keys are only the means to its role, if it has one, and would sign as somebody else. */
static void find_profile_keys(const Profile *profile, S3Settings *settings)
{
    Arena *arena = &profile->network->arena;
    const char *fetched_by = first_present(profile, WORDS("role_arn", "sso_session", "sso_start_url"));
    if (!fetched_by)
        settings->keys = keys_in(&profile->credentials, profile->name);
    if (!fetched_by && !is_given(&settings->keys))
        fetched_by = first_present(profile, WORDS("credential_process"));
    if (!fetched_by && !is_given(&settings->keys))
        settings->keys = keys_in(&profile->config, profile->config_section);
    if (is_given(&settings->keys))
        settings->keys_source = text_format(arena, "the profile '%.100s'", profile->name);
    else if (fetched_by)
        settings->keys_source =
            text_format(arena, "the profile '%.100s' has %s, which is not followed", profile->name, fetched_by);
    else
        settings->keys_source = "no credentials were found";
}

static bool is_one_word(const char *text)
{
    return !text || !strpbrk(text, " \t\r\n");
}

static bool find_keys(const Profile *profile, S3Settings *settings)
{
    Network *network = profile->network;
    if (is_true(network_variable(network, "AWS_NO_SIGN_REQUEST"))) {
        settings->keys_source = "AWS_NO_SIGN_REQUEST is set";
        return true;
    }
    AwsKeys given = {network_variable(network, "AWS_ACCESS_KEY_ID"), network_variable(network, "AWS_SECRET_ACCESS_KEY"),
                     network_first_variable(network, WORDS("AWS_SESSION_TOKEN", "AWS_SECURITY_TOKEN"))};
    if (is_given(&given)) {
        settings->keys = given;
        settings->keys_source = "the environment";
    } else {
        find_profile_keys(profile, settings);
    }
    const AwsKeys *keys = &settings->keys;
    if (is_given(keys) && !(keys->id && keys->secret))
        return network_fail(network, "the AWS credentials in %s lack %s: give both, or neither for a public bucket",
                            settings->keys_source, keys->id ? "AWS_SECRET_ACCESS_KEY" : "AWS_ACCESS_KEY_ID");
    if (is_given(keys) && !(is_one_word(keys->id) && is_one_word(keys->session_token)))
        return network_fail(network, "the AWS credentials in %s hold a space or a line break: remove it",
                            settings->keys_source);
    return true;
}

/* ---- The endpoint ---- */

static const char *configured_endpoint(const Profile *profile)
{
    if (is_true(setting(profile, WORDS("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"), "ignore_configured_endpoint_urls")))
        return NULL;
    const char *url = network_first_variable(profile->network, WORDS("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"));
    const char *services = profile_value(profile, "services");
    if (!url && services)
        url = aws_file_value(&profile->config, text_format(&profile->network->arena, "services %s", services),
                             "s3.endpoint_url");
    return url ? url : profile_value(profile, "endpoint_url");
}

static bool find_endpoint(const Profile *profile, Url *endpoint)
{
    Arena *arena = &profile->network->arena;
    const char *services = profile_value(profile, "services");
    if (services && !aws_file_has_section(&profile->config, text_format(arena, "services %s", services)))
        return network_fail(profile->network, "the AWS config file has no [services %.100s], which the profile names",
                            services);
    const char *text = configured_endpoint(profile);
    if (!text)
        return true;
    if (!url_parse(arena, text, endpoint) || *endpoint->query)
        return network_fail(profile->network, "the S3 endpoint cannot be used: set AWS_ENDPOINT_URL, or endpoint_url, "
                                              "to https://HOST[:PORT], with no user name, password or query");
    size_t length = strlen(endpoint->path);
    while (length && endpoint->path[length - 1] == '/')
        length--;
    endpoint->path = text_copy(arena, endpoint->path, length);
    return true;
}

bool s3_read_settings(Network *network, S3Settings *settings)
{
    *settings = (S3Settings){0};
    Profile profile;
    if (!load_profile(network, &profile) || !find_keys(&profile, settings) ||
        !find_endpoint(&profile, &settings->endpoint))
        return false;
    const char *region = setting(&profile, WORDS("AWS_REGION", "AWS_DEFAULT_REGION"), "region");
    const char *style = profile_value(&profile, "s3.addressing_style");
    settings->region = region ? region : "us-east-1";
    settings->addressing_style = style ? style : "auto";
    settings->ca_file = setting(&profile, WORDS("AWS_CA_BUNDLE"), "ca_bundle");
    /* A setting that was lost for want of memory must not send the request to the default endpoint. */
    if (network->arena.failed)
        return network_fail(network, "out of memory");
    return s3_is_plain_word(settings->region) ||
           network_fail(network, "the AWS region cannot be used: set AWS_REGION to a name such as eu-west-1");
}

/* A dot would take the name out from under the server's wildcard certificate. */
static bool can_lead_a_host(const char *bucket)
{
    return s3_is_plain_word(bucket) && !bucket[strspn(bucket, "abcdefghijklmnopqrstuvwxyz0123456789-")];
}

Url s3_bucket_url(Arena *arena, const S3Settings *settings, const char *bucket)
{
    Url url = settings->endpoint;
    bool is_in_host = text_is(settings->addressing_style, "virtual");
    if (!url.host) {
        const char *country = starts_with(settings->region, "cn-") ? ".cn" : "";
        url = (Url){true, text_format(arena, "s3.%s.amazonaws.com%s", settings->region, country), "", ""};
        is_in_host = !text_is(settings->addressing_style, "path");
    }
    if (is_in_host && can_lead_a_host(bucket))
        url.host = text_format(arena, "%s.%s", bucket, url.host);
    else
        url.path = text_format(arena, "%s/%s", url.path, bucket);
    return url;
}
