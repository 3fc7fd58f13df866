#include <openssl/crypto.h>

/*
 * The bundled OpenSSL must read no configuration. Its own would be in a folder of the machine that built it, which
 * anyone may own on this one; and the one in OPENSSL_CONF names providers that were built for the system's OpenSSL.
 */
__attribute__((constructor)) static void ignore_openssl_configuration(void)
{
    OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, NULL);
}
