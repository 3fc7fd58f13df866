/* The network that one command's URLs share. A command that is given none pays nothing for it. */
#ifndef CKPTCHECK_ENGINE_COMMAND_NETWORK_H
#define CKPTCHECK_ENGINE_COMMAND_NETWORK_H

#include "engine/engine.h"
#include "net/network.h"

/* Makes it that of `values`. `options` may be NULL. */
void command_network_open(Network *network, const ckptcheck_options *options, Options *values);

/* Gives `values` a network of its own, like the one that it has, so that trouble with it ends nothing else. */
void network_open_apart(Network *network, Options *values);

/* Trouble with a server becomes the result's error, whatever the stages made of the reads that it ended. */
void command_network_close(ckptcheck_result *result, Options *values);

#endif
