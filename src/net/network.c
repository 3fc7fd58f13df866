#include "net/network.h"

#include <stdio.h>
#include <time.h>

#include "base/io.h"
#include "net/headers.h"

enum { USUAL_TIMEOUT_SECONDS = 20, LONGEST_TIMEOUT_SECONDS = 3600, USUAL_RETRIES = 5, MOST_RETRIES = 100 };

const char *network_variable(Network *network, const char *name)
{
    const char *value = network->environment ? network->environment(name, network->environment_context) : NULL;
    return value && *value ? text_clone(&network->arena, value) : NULL;
}

const char *network_first_variable(Network *network, const char *const *names)
{
    const char *value = NULL;
    for (; !value && *names; names++)
        value = network_variable(network, *names);
    return value;
}

static unsigned number_variable(Network *network, const char *name, unsigned least, unsigned usual, unsigned most)
{
    const char *text = network_variable(network, name);
    Count given = header_count(text);
    if (given.known && given.value >= least && given.value <= most)
        return (unsigned)given.value;
    if (text)
        network_fail(network, "%s must be a whole number from %u to %u", name, least, most);
    return usual;
}

bool network_start(Network *network)
{
    if (network->curl)
        return !network_must_stop(network);
    network->curl = libcurl();
    if (!network->curl)
        return network_fail(network, "a URL needs libcurl, which cannot be loaded: install it (libcurl4 on Debian and "
                                     "Ubuntu), or download the release and name its folder");
    /* HTTP_PROXY is left out, as curl leaves it out: under CGI a request can set it. */
    network->http_proxy = network_first_variable(network, WORDS("http_proxy", "all_proxy", "ALL_PROXY"));
    network->https_proxy =
        network_first_variable(network, WORDS("https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"));
    network->no_proxy = network_first_variable(network, WORDS("no_proxy", "NO_PROXY"));
    network->ca_file = network_first_variable(network, WORDS("SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"));
    network->timeout_seconds =
        number_variable(network, "CKPTCHECK_TIMEOUT", 1, USUAL_TIMEOUT_SECONDS, LONGEST_TIMEOUT_SECONDS);
    network->retries = number_variable(network, "CKPTCHECK_RETRIES", 0, USUAL_RETRIES, MOST_RETRIES);
    return network->arena.failed ? network_fail(network, "out of memory") : !network_must_stop(network);
}

void network_close(Network *network)
{
    while (network->idle_count)
        network->curl->easy_cleanup(network->idle[--network->idle_count]);
    pthread_cond_destroy(&network->handle_returned);
    pthread_mutex_destroy(&network->lock);
    arena_free(&network->arena);
}

bool network_fail(Network *network, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pthread_mutex_lock(&network->lock);
    if (!network->has_trouble)
        vsnprintf(network->trouble, sizeof network->trouble, format, arguments);
    network->has_trouble = true;
    pthread_mutex_unlock(&network->lock);
    va_end(arguments);
    return false;
}

bool network_must_stop(const Network *network)
{
    return network->has_trouble || (network->cancelled && *network->cancelled);
}

/* A cancellation may come from a signal handler, which can wake nobody. */
bool network_wait(const Network *network, double seconds)
{
    double end = monotonic_seconds() + seconds;
    while (!network_must_stop(network) && monotonic_seconds() < end)
        nanosleep(&(struct timespec){.tv_nsec = 25000000}, NULL);
    return !network_must_stop(network);
}

CurlHandle *network_take_handle(Network *network)
{
    pthread_mutex_lock(&network->lock);
    while (!network->idle_count && network->handle_count == MOST_CONNECTIONS)
        pthread_cond_wait(&network->handle_returned, &network->lock);
    bool is_new = !network->idle_count;
    CurlHandle *handle = is_new ? network->curl->easy_init() : network->idle[--network->idle_count];
    network->handle_count += is_new && handle;
    pthread_mutex_unlock(&network->lock);
    return handle;
}

void network_return_handle(Network *network, CurlHandle *handle)
{
    network->curl->easy_reset(handle);
    pthread_mutex_lock(&network->lock);
    network->idle[network->idle_count++] = handle;
    pthread_cond_signal(&network->handle_returned);
    pthread_mutex_unlock(&network->lock);
}

void network_discard_handle(Network *network, CurlHandle *handle)
{
    network->curl->easy_cleanup(handle);
    pthread_mutex_lock(&network->lock);
    network->handle_count--;
    pthread_cond_signal(&network->handle_returned);
    pthread_mutex_unlock(&network->lock);
}
