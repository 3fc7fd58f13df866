#include "net/exchange.h"

#include "base/limit.h"
#include "base/number.h"

enum { RECEIVE_BUFFER_BYTES = 256 << 10, SLOWEST_BYTES_A_SECOND = 256 };

static size_t take_header(const char *line, size_t size, size_t count, void *context)
{
    Exchange *exchange = context;
    size_t length = size * count;
    exchange->header_bytes += length;
    if (exchange->header_bytes > limit_value(LIMIT_REPLY_HEADER_BYTES))
        return 0;
    while (length && (uint8_t)line[length - 1] <= ' ')
        length--;
    const char *text = text_copy(exchange->arena, line, length);
    if (starts_with(text, "HTTP/")) {
        const char *digits = text + span_until(text, ' ');
        digits += strspn(digits, " ");
        uint64_t status = 0;
        exchange->status = parse_digits(&digits, &status) && status < 1000 ? (unsigned)status : 0;
        exchange->is_http_1 = starts_with(text, "HTTP/1");
        exchange->headers.count = 0;
    } else if (length) {
        PUSH(exchange->arena, &exchange->headers, text);
    }
    return exchange->arena->failed ? 0 : size * count;
}

static size_t take_body(const char *data, size_t size, size_t count, void *context)
{
    Exchange *exchange = context;
    return exchange->take(exchange, (const uint8_t *)data, size * count) ? size * count : 0;
}

static int must_stop(void *context, int64_t to_receive, int64_t received, int64_t to_send, int64_t sent)
{
    (void)to_receive, (void)received, (void)to_send, (void)sent;
    return network_must_stop(context);
}

static CurlList *header_list(Exchange *exchange)
{
    size_t count = exchange->request_headers.count;
    CurlList *list = count ? NEW_ARRAY(exchange->arena, CurlList, count) : NULL;
    for (size_t i = 0; list && i < count; i++)
        list[i] = (CurlList){exchange->request_headers.items[i], i + 1 < count ? &list[i + 1] : NULL};
    return list;
}

static bool configure(Exchange *exchange, CurlHandle *handle)
{
    const Network *network = exchange->network;
    const char *proxy = exchange->url.is_secure ? network->https_proxy : network->http_proxy;
    const struct {
        CurlOption option;
        long value;
    } numbers[] = {
        {CURLOPT_NOSIGNAL, 1},
        {CURLOPT_NOPROGRESS, 0},
        {CURLOPT_NOBODY, exchange->is_head},
        {CURLOPT_PATH_AS_IS, 1},
        {CURLOPT_SSL_VERIFYPEER, 1},
        {CURLOPT_SSL_VERIFYHOST, 2},
        {CURLOPT_SUPPRESS_CONNECT_HEADERS, 1},
        {CURLOPT_MAXCONNECTS, 2},
        {CURLOPT_BUFFERSIZE, RECEIVE_BUFFER_BYTES},
        {CURLOPT_CONNECTTIMEOUT, network->timeout_seconds},
        {CURLOPT_LOW_SPEED_TIME, network->timeout_seconds},
        {CURLOPT_LOW_SPEED_LIMIT, SLOWEST_BYTES_A_SECOND},
    };
    /* Unless both proxy options are set, if only to "", libcurl reads the environment for them. */
    const struct {
        CurlOption option;
        const void *value;
    } pointers[] = {
        {CURLOPT_URL, url_text(exchange->arena, &exchange->url)},
        {CURLOPT_PROXY, proxy ? proxy : ""},
        {CURLOPT_NOPROXY, network->no_proxy ? network->no_proxy : ""},
        {CURLOPT_CAINFO, exchange->ca_file ? exchange->ca_file : network->ca_file},
        {CURLOPT_USERAGENT, "ckptcheck"},
        {CURLOPT_HTTPHEADER, header_list(exchange)},
        {CURLOPT_HEADERDATA, exchange},
        {CURLOPT_WRITEDATA, exchange},
        {CURLOPT_XFERINFODATA, network},
    };
    int (*set)(CurlHandle *, CurlOption, ...) = network->curl->easy_setopt;
    int failures = set(handle, CURLOPT_HEADERFUNCTION, take_header);
    failures |= set(handle, CURLOPT_WRITEFUNCTION, take_body);
    failures |= set(handle, CURLOPT_XFERINFOFUNCTION, must_stop);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        failures |= set(handle, numbers[i].option, numbers[i].value);
    for (size_t i = 0; i < COUNT_OF(pointers); i++)
        failures |= pointers[i].value ? set(handle, pointers[i].option, pointers[i].value) : 0;
    return !failures && !exchange->arena->failed;
}

int exchange_perform(Exchange *exchange)
{
    Network *network = exchange->network;
    CurlHandle *handle = network_take_handle(network);
    if (!handle)
        return CURLE_OUT_OF_MEMORY;
    int code = configure(exchange, handle) ? network->curl->easy_perform(handle) : CURLE_OUT_OF_MEMORY;
    /* After some failures, as of a name's lookup, libcurl 7.88 refuses options for the handle even once it is reset. */
    if (code == CURLE_OK)
        network_return_handle(network, handle);
    else
        network_discard_handle(network, handle);
    return exchange->arena->failed ? CURLE_OUT_OF_MEMORY : code;
}
