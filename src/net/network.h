/*
 * What one command's remote stores share: the caller's environment, the connections, and the first trouble.
 *
 * Trouble is sticky, like running out of memory. Once there is any, every request fails at once, and the engine gives
 * its text as the command's error whatever the stages returned. So it can never become a finding.
 */
#ifndef CKPTCHECK_NET_NETWORK_H
#define CKPTCHECK_NET_NETWORK_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/map.h"
#include "base/text.h"
#include "net/libcurl.h"

enum { MOST_CONNECTIONS = 32 };

typedef struct Network {
    const char *(*environment)(const char *name, void *context); /* or NULL */
    void *environment_context;
    const atomic_bool *cancelled; /* or NULL */

    /* These belong to the command's own thread. */
    Arena arena;
    Map places; /* by location; see store/remote.h */

    /* Set by network_start. */
    const Libcurl *curl;
    const char *http_proxy, *https_proxy, *no_proxy, *ca_file;
    long timeout_seconds;
    unsigned retries;

    pthread_mutex_t lock;
    pthread_cond_t handle_returned;
    CurlHandle *idle[MOST_CONNECTIONS];
    size_t idle_count, handle_count;
    atomic_bool has_trouble;
    char trouble[800];
} Network;

/* Costs nothing until it is started. */
#define NETWORK_INITIALIZER .lock = PTHREAD_MUTEX_INITIALIZER, .handle_returned = PTHREAD_COND_INITIALIZER

/* Loads libcurl and reads the settings, once. */
bool network_start(Network *network);
void network_close(Network *network);

/* A variable of the caller's environment, or NULL if it is unset or empty. Only for the command's own thread. */
const char *network_variable(Network *network, const char *name);

/* The first of them that is set. The names end in NULL. */
const char *network_first_variable(Network *network, const char *const *names);

/* Keeps the first trouble, and returns false. Say the cause and the remedy; never a URL's query or a credential. */
bool network_fail(Network *network, const char *format, ...) PRINTF_LIKE(2, 3);

/* Whether there is trouble, or the command is cancelled. */
bool network_must_stop(const Network *network);

/* Sleeps, and returns false as soon as it must stop. */
bool network_wait(const Network *network, double seconds);

/* A handle keeps its connections. Waits while all are in use; NULL when out of memory. */
CurlHandle *network_take_handle(Network *network);
void network_return_handle(Network *network, CurlHandle *handle);
void network_discard_handle(Network *network, CurlHandle *handle);

#endif
