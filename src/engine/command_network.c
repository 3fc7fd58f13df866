#include "engine/command_network.h"

void command_network_open(Network *network, const ckptcheck_options *options, Options *values)
{
    *network = (Network){
        NETWORK_INITIALIZER,
        .environment = options ? options->environment : NULL,
        .environment_context = options ? options->environment_context : NULL,
        .cancelled = values->cancelled,
    };
    values->network = network;
}

void network_open_apart(Network *network, Options *values)
{
    *network = (Network){
        NETWORK_INITIALIZER,
        .environment = values->network->environment,
        .environment_context = values->network->environment_context,
        .cancelled = values->cancelled,
    };
    values->network = network;
}

void command_network_close(ckptcheck_result *result, Options *values)
{
    Network *network = values->network;
    values->network = NULL;
    if (network->has_trouble) {
        result->arena.failed = true;
        result->arena.reason = arena_copy(&network->arena, network->trouble, 1, sizeof network->trouble);
    }
    /* The report may name the URLs that live there. */
    arena_adopt(&result->arena, &network->arena);
    network_close(network);
}
