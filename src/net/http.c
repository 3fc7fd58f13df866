#include "net/http.h"

#include <inttypes.h>

#include "base/limit.h"
#include "net/exchange.h"

enum { MOST_REFUSAL_BYTES = 64 << 10, LEAST_PROGRESS_BYTES = 64 << 10 };

/* A server that ignores Range sends a file from its start for every read, which only a small file can afford. */
enum { MOST_BYTES_SKIPPED = 16 << 20 };

enum { LONGEST_BACKOFF_SECONDS = 8, LONGEST_WAIT_SECONDS = 330 };

/* One request, across its attempts. */
typedef struct {
    Network *network;
    Arena *arena;
    const HttpRequest *request;
    HttpReply *reply;
    uint64_t filled; /* of the request's buffer */

    /* Of the exchange under way. */
    bool is_range_checked, has_enough;
    bool is_counting; /* the whole file is coming, and only its end will tell its size */
    uint64_t filled_before, to_skip, received;
    char *body;
    size_t capacity;
} Transfer;

static bool is_success(unsigned status)
{
    return status / 100 == 2;
}

static bool is_redirect(unsigned status)
{
    return status == 301 || status == 302 || status == 303 || status == 307 || status == 308;
}

static bool is_passing_trouble(unsigned status)
{
    return status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
}

static bool give_up(const Transfer *transfer, const char *why)
{
    return network_fail(transfer->network, "cannot read %.300s: %s", transfer->request->subject,
                        transfer->arena->failed ? "out of memory" : why);
}

static bool give_up_at_limit(const Transfer *transfer, const char *what, Limit limit)
{
    Fault fault = {0};
    fail_limit(&fault, limit);
    return give_up(transfer, text_format(transfer->arena, "%s %s", what, fault.text));
}

/* ---- Bodies ---- */

static ByteRange range_left(const Transfer *transfer)
{
    ByteRange range = transfer->request->range;
    return (ByteRange){range.offset + transfer->filled, range.length - transfer->filled};
}

static bool give_up_on_ranges(const Transfer *transfer)
{
    return give_up(transfer, "the server ignores range requests: use one that serves them, or download the files");
}

static bool accept_size(Transfer *transfer, uint64_t size)
{
    Count expected = transfer->reply->size.known ? transfer->reply->size : transfer->request->size;
    if (expected.known && size != expected.value)
        return give_up(transfer, text_format(transfer->arena,
                                             "the server said that it has %s bytes, and then %s: it may be changing, "
                                             "so try again once uploads have finished",
                                             show_grouped(expected.value).text, show_grouped(size).text));
    transfer->reply->size = count_of(size);
    return true;
}

/* A reply that ends only by hanging up cannot be told from one that was cut short. */
static bool marks_its_end(const Exchange *exchange)
{
    const char *encoding = header_value(&exchange->headers, "transfer-encoding");
    return !exchange->is_http_1 || (encoding && text_is_nocase(encoding, "chunked"));
}

static bool check_range(Transfer *transfer, const Exchange *exchange)
{
    const char *encoding = header_value(&exchange->headers, "content-encoding");
    if (encoding && !text_is_nocase(encoding, "identity"))
        return give_up(transfer, "the server sends it compressed, though asked not to: serve it as it is");
    ByteRange wanted = range_left(transfer);
    Count size = header_count(header_value(&exchange->headers, "content-length"));
    if (exchange->status == 206) {
        ByteRange sent;
        size.known = header_content_range(header_value(&exchange->headers, "content-range"), &sent, &size.value);
        if (!size.known || sent.offset != wanted.offset || sent.length > wanted.length)
            return give_up(transfer, "the server sent another range than was asked for: check it, and any proxy");
    } else if (exchange->status != 200 || wanted.offset > MOST_BYTES_SKIPPED) {
        return give_up_on_ranges(transfer);
    } else if (!size.known && !marks_its_end(exchange)) {
        return give_up(transfer, "the server serves no ranges and states no length, so a broken transfer would look "
                                 "like a short file: use another server, or download the files");
    } else {
        transfer->to_skip = wanted.offset;
        transfer->is_counting = !size.known;
    }
    if (size.known && !accept_size(transfer, size.value))
        return false;
    const HttpRequest *request = transfer->request;
    const char *version = request->version ? header_value(&exchange->headers, request->version_header) : NULL;
    if (version && !text_is(version, request->version))
        return give_up(transfer, "it changed while it was read; try again once uploads have finished");
    transfer->is_range_checked = true;
    return true;
}

static bool take_range(Transfer *transfer, const Exchange *exchange, const uint8_t *data, size_t length)
{
    if (!transfer->is_range_checked && !check_range(transfer, exchange))
        return false;
    size_t skipped = (size_t)min_u64(length, transfer->to_skip);
    size_t used = (size_t)min_u64(length - skipped, range_left(transfer).length);
    memcpy(transfer->request->buffer + transfer->filled, data + skipped, used);
    transfer->to_skip -= skipped;
    transfer->filled += used;
    transfer->received += length;
    if (transfer->is_counting)
        return transfer->received <= MOST_BYTES_SKIPPED || give_up_on_ranges(transfer);
    return skipped + used == length;
}

static bool take_text(Transfer *transfer, const Exchange *exchange, const uint8_t *data, size_t length)
{
    HttpReply *reply = transfer->reply;
    size_t needed = reply->length + length + 1;
    transfer->has_enough = !is_success(exchange->status) && needed > MOST_REFUSAL_BYTES;
    if (transfer->has_enough)
        return false;
    if (needed > limit_value(LIMIT_REPLY_BYTES))
        return give_up_at_limit(transfer, "the server's reply is", LIMIT_REPLY_BYTES);
    if (needed > transfer->capacity) {
        transfer->capacity = 2 * needed;
        transfer->body = arena_alloc(transfer->arena, transfer->capacity, 1);
        if (!transfer->body)
            return false;
        reply->body = memcpy(transfer->body, reply->body, reply->length);
    }
    memcpy(transfer->body + reply->length, data, length);
    reply->length += length;
    return true;
}

static bool take(Exchange *exchange, const uint8_t *data, size_t length)
{
    Transfer *transfer = exchange->context;
    if (transfer->request->buffer && is_success(exchange->status))
        return take_range(transfer, exchange, data, length);
    return take_text(transfer, exchange, data, length);
}

/* ---- One attempt ---- */

static Strings headers_for(const Transfer *transfer, const Url *url)
{
    const HttpRequest *request = transfer->request;
    Arena *arena = transfer->arena;
    Strings headers = {0};
    if (request->header)
        PUSH(arena, &headers, request->header);
    if (request->credentials && url_same_origin(url, &request->credentials->origin))
        request->credentials->sign(request->credentials->context, arena, request->is_head ? "HEAD" : "GET", url,
                                   &headers);
    PUSH(arena, &headers, "Accept-Encoding: identity");
    ByteRange range = range_left(transfer);
    if (request->buffer)
        PUSH(arena, &headers,
             text_format(arena, "Range: bytes=%" PRIu64 "-%" PRIu64, range.offset, range_end(range) - 1));
    for (size_t i = 0; i < headers.count; i++)
        if (strpbrk(headers.items[i], "\r\n"))
            give_up(transfer, "a credential or a file's tag holds a line break: check the one that you set");
    return headers;
}

/* What an exchange of a range came to, whatever libcurl made of our hanging up. */
static int finish_range(Transfer *transfer, const Exchange *exchange, int code)
{
    if (code == CURLE_OK && !transfer->is_range_checked && !check_range(transfer, exchange))
        return CURLE_PARTIAL_FILE;
    if (transfer->is_counting && (code != CURLE_OK || !accept_size(transfer, transfer->received))) {
        transfer->filled = transfer->filled_before;
        return code == CURLE_OK ? CURLE_PARTIAL_FILE : code;
    }
    Count size = transfer->reply->size;
    if (!range_left(transfer).length)
        transfer->reply->status = 206;
    else if (size.known && range_left(transfer).offset >= size.value)
        transfer->reply->status = 416;
    else
        return code == CURLE_OK ? CURLE_PARTIAL_FILE : code;
    return CURLE_OK;
}

static int exchange_with(Transfer *transfer, Url url)
{
    const HttpRequest *request = transfer->request;
    HttpReply *reply = transfer->reply;
    *transfer = (Transfer){transfer->network, transfer->arena, request, reply, .filled = transfer->filled};
    transfer->filled_before = transfer->filled;
    *reply = (HttpReply){.url = url, .body = "", .size = reply->size};
    Exchange exchange = {
        .network = transfer->network,
        .arena = transfer->arena,
        .url = url,
        .is_head = request->is_head,
        .request_headers = headers_for(transfer, &url),
        .ca_file = request->ca_file,
        .take = take,
        .context = transfer,
    };
    if (network_must_stop(transfer->network))
        return CURLE_PARTIAL_FILE;
    int code = exchange_perform(&exchange);
    reply->status = exchange.status;
    reply->headers = exchange.headers;
    if (exchange.header_bytes > limit_value(LIMIT_REPLY_HEADER_BYTES))
        give_up_at_limit(transfer, "the server's headers are", LIMIT_REPLY_HEADER_BYTES);
    if (request->buffer && is_success(exchange.status))
        return finish_range(transfer, &exchange, code);
    return transfer->has_enough ? CURLE_OK : code;
}

/* Moves the reply's URL to where a redirect leads, and returns whether to go there. */
static bool take_redirect(Transfer *transfer)
{
    HttpReply *reply = transfer->reply;
    const char *location = is_redirect(reply->status) ? header_value(&reply->headers, "location") : NULL;
    if (!location)
        return false;
    Url from = reply->url;
    if (!url_resolve(transfer->arena, &from, location, &reply->url))
        return give_up(transfer, "the server redirects to something that is no http or https URL");
    if (from.is_secure && !reply->url.is_secure)
        return give_up(transfer, "the server redirects from https to http, which is never followed");
    return !transfer->request->stops_at_redirect &&
           (!transfer->request->stops_at_other_host || url_same_origin(&from, &reply->url));
}

static int attempt(Transfer *transfer)
{
    int code = exchange_with(transfer, transfer->request->url);
    for (uint64_t redirects = 1; code == CURLE_OK && take_redirect(transfer); redirects++) {
        if (redirects > limit_value(LIMIT_REDIRECTS))
            give_up_at_limit(transfer, "the server's redirects go", LIMIT_REDIRECTS);
        code = exchange_with(transfer, transfer->reply->url);
    }
    return code;
}

/* ---- Retries ---- */

static bool is_worth_retrying(int code)
{
    return code != CURLE_OUT_OF_MEMORY && code != CURLE_PEER_FAILED_VERIFICATION && code != CURLE_SSL_CACERT_BADFILE &&
           code != CURLE_UNSUPPORTED_PROTOCOL && code != CURLE_URL_MALFORMAT;
}

/* libcurl's own detailed message is not used, because it may quote a URL. */
static const char *describe_failure(const Transfer *transfer, int code)
{
    Arena *arena = transfer->arena;
    const char *origin = url_origin(arena, &transfer->reply->url);
    switch (code) {
    case CURLE_OK:
        if (transfer->reply->status == 429)
            return text_format(arena, "%s limits our rate (HTTP 429): try later, or with credentials", origin);
        return text_format(arena, "%s keeps answering HTTP %u: try later", origin, transfer->reply->status);
    case CURLE_OUT_OF_MEMORY:
        return "out of memory";
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
        return text_format(arena, "cannot connect to %s (%s): check the address, the network and any proxy", origin,
                           transfer->network->curl->easy_strerror(code));
    case CURLE_OPERATION_TIMEDOUT:
        return text_format(arena, "%s timed out, stalling for %ld s: try again, or raise CKPTCHECK_TIMEOUT", origin,
                           transfer->network->timeout_seconds);
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        return text_format(arena,
                           "the TLS certificate of %s cannot be verified: if a private authority signed it, "
                           "name that authority's certificate in SSL_CERT_FILE",
                           origin);
    default:
        return text_format(arena, "the connection to %s failed (%s): try again", origin,
                           transfer->network->curl->easy_strerror(code));
    }
}

/* By the server's clock where it shows it, since ours may differ. */
static Count wait_until_date(const Libcurl *curl, const Strings *headers)
{
    const char *until = header_value(headers, "retry-after");
    const char *date = header_value(headers, "date");
    time_t end = until ? curl->getdate(until, NULL) : -1;
    time_t now = date ? curl->getdate(date, NULL) : -1;
    if (now < 0)
        now = time(NULL);
    return end > now ? count_of((uint64_t)(end - now)) : (Count){0};
}

static double seconds_before_retry(const Network *network, const HttpReply *reply, unsigned failures)
{
    Count asked = header_wait(&reply->headers);
    if (!asked.known)
        asked = wait_until_date(network->curl, &reply->headers);
    if (asked.known)
        return (double)asked.value + 0.5;
    return failures > 5 ? LONGEST_BACKOFF_SECONDS : 0.25 * (1U << failures);
}

bool http_send(Network *network, Arena *arena, const HttpRequest *request, HttpReply *reply)
{
    *reply = (HttpReply){.body = ""};
    Transfer transfer = {.network = network, .arena = arena, .request = request, .reply = reply};
    for (unsigned failures = 0;;) {
        uint64_t filled = transfer.filled;
        int code = attempt(&transfer);
        if (network_must_stop(network))
            return network_fail(network, "cancelled");
        if (code == CURLE_OK && !is_passing_trouble(reply->status))
            return true;
        /* The bytes that are left bound the attempts that make progress. */
        if (transfer.filled - filled >= LEAST_PROGRESS_BYTES) {
            failures = 0;
            continue;
        }
        double seconds = seconds_before_retry(network, reply, failures);
        if (!is_worth_retrying(code) || failures++ == network->retries || seconds > LONGEST_WAIT_SECONDS)
            return give_up(&transfer, describe_failure(&transfer, code));
        network_wait(network, seconds);
    }
}

bool http_fail_status(Network *network, const HttpRequest *request, const HttpReply *reply)
{
    const char *meaning = "check the URL";
    if (reply->status == 401 || reply->status == 403)
        meaning = "access is refused; check who may read it";
    else if (reply->status == 412 || reply->status == 416)
        meaning = "it changed while it was read; try again once uploads have finished";
    return network_fail(network, "cannot read %.300s: the server answers HTTP %u: %s", request->subject, reply->status,
                        meaning);
}
