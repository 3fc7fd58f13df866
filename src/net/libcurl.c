#include "net/libcurl.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "base/arena.h"

enum { CURL_GLOBAL_DEFAULT = 3 };

static Libcurl functions;
static bool is_loaded;

/* ISO C has no conversion from dlsym's result to a pointer to a function. */
static bool find(void *library, const char *name, void *function)
{
    void *symbol = dlsym(library, name);
    memcpy(function, (const void *)&symbol, sizeof symbol);
    return symbol != NULL;
}

static void load(void)
{
    static const char *const names[] = {"libcurl.so.4", "libcurl-gnutls.so.4", "libcurl.4.dylib"};
    void *library = NULL;
    for (size_t i = 0; !library && i < COUNT_OF(names); i++)
        library = dlopen(names[i], RTLD_LAZY | RTLD_LOCAL);
    int (*global_init)(long flags) = NULL;
    is_loaded = library && find(library, "curl_global_init", (void *)&global_init) &&
                find(library, "curl_easy_init", (void *)&functions.easy_init) &&
                find(library, "curl_easy_setopt", (void *)&functions.easy_setopt) &&
                find(library, "curl_easy_perform", (void *)&functions.easy_perform) &&
                find(library, "curl_easy_reset", (void *)&functions.easy_reset) &&
                find(library, "curl_easy_cleanup", (void *)&functions.easy_cleanup) &&
                find(library, "curl_easy_strerror", (void *)&functions.easy_strerror) &&
                find(library, "curl_getdate", (void *)&functions.getdate) &&
                global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
}

const Libcurl *libcurl(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return is_loaded ? &functions : NULL;
}
