/* Asking for a key's passphrase on the terminal, which does not show what is typed. */
#include <openssl/evp.h>
#include <unistd.h>

#include "cli.h"

static int ask(char *buffer, size_t size, void *context)
{
    (void)context;
    return EVP_read_pw_string(buffer, (int)size - 1, "Passphrase for the key: ", 0);
}

void passphrase_offer(ckptcheck_options *options)
{
    if (isatty(STDIN_FILENO))
        ckptcheck_options_set_passphrase(options, ask, NULL);
}
