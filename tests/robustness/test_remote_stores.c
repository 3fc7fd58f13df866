/* The three remote stores through the public API, against one small server on loopback. */
#include <errno.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "support/intercept.h"
#include "support/release.h"

#define COMMIT "0123456789abcdef0123456789abcdef01234567"

/* ---- The server. It allocates nothing, so that only the product's calls are failed. ---- */

typedef struct {
    const char *word; /* the first route whose word is in the request's line answers */
    const char *body;
    size_t length;
} Route;

typedef enum { ANSWER, STALL, ASK_TO_WAIT } Conduct;

static struct {
    int listener;
    pthread_t thread;
    const char *url;
    VEC(Route) routes;
    ckptcheck_options *to_cancel;
    _Atomic Conduct conduct; /* towards a request for the bulk of the model */
} server;

static void send_text(int client, const char *text)
{
    send(client, text, strlen(text), MSG_NOSIGNAL);
}

static void answer(int client, const char *request, const Route *route)
{
    uint64_t first = 0;
    uint64_t last = route->length - 1;
    const char *range = strstr(request, "Range: bytes=");
    const char *digits = range ? range + strlen("Range: bytes=") : "";
    if (parse_digits(&digits, &first) && *digits++ == '-')
        parse_digits(&digits, &last);
    size_t length = (size_t)(last + 1 - first);
    Conduct conduct = length > CHUNK ? server.conduct : ANSWER;
    char head[300];
    snprintf(head, sizeof head,
             "HTTP/1.1 %s\r\nConnection: close\r\nContent-Length: %zu\r\nContent-Range: bytes %" PRIu64 "-%" PRIu64
             "/%zu\r\n\r\n",
             range ? "206 Partial" : "200 OK", length, first, last, route->length);
    if (conduct == ASK_TO_WAIT) {
        send_text(client, "HTTP/1.1 429 Wait\r\nRetry-After: 300\r\nContent-Length: 0\r\n\r\n");
        nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
    } else {
        send_text(client, head);
        if (!starts_with(request, "HEAD"))
            send(client, route->body + first, conduct == STALL ? length / 2 : length, MSG_NOSIGNAL);
    }
    if (conduct == ANSWER)
        return;
    ckptcheck_cancel(server.to_cancel);
    recv(client, head, 1, 0);
}

static const Route *route_of(const char *request)
{
    EACH (const Route, route, &server.routes) {
        const char *found = strstr(request, route->word);
        if (found && found < strchr(request, '\n'))
            return route;
    }
    return NULL;
}

static void *serve(void *unused)
{
    for (int client; (client = accept(server.listener, NULL, NULL)) >= 0; close(client)) {
        char request[4096] = "";
        size_t length = 0;
        for (ssize_t more = 1; more > 0 && !strstr(request, "\r\n\r\n"); length += (size_t)more)
            more = recv(client, request + length, sizeof request - 1 - length, 0);
        const Route *route = strchr(request, '\n') ? route_of(request) : NULL;
        if (route)
            answer(client, request, route);
        else
            send_text(client, "HTTP/1.1 404 None\r\nConnection: close\r\nContent-Length: 0\r\n\r\n");
    }
    return unused;
}

static void add_route(const char *word, const char *text)
{
    PUSH(test_arena, &server.routes, (Route){word, text, strlen(text)});
}

/* A damaged model that is long enough to be read ahead, and its list, as each kind of store shows them. */
static void publish(void)
{
    Bytes model = make_model(&(uint64_t){1}, "w", 2 * LARGE_MODEL, "");
    const char *digest = digest_of(model);
    const char *sums = FORMAT("%s  model.safetensors\n", digest);
    model.data[model.length - 4] ^= 1;
    server.routes.items = NULL;
    server.routes.count = server.routes.capacity = 0;
    PUSH(test_arena, &server.routes, (Route){"/model.safetensors", (const char *)model.data, model.length});
    add_route("/SHA256SUMS", sums);
    add_route("/revision/", "{\"sha\": \"" COMMIT "\"}");
    add_route("/refs", "{\"branches\": [{\"name\": \"step1\", \"targetCommit\": \"" COMMIT "\"}], \"tags\": []}");
    add_route("/tree/", FORMAT("[{\"type\": \"file\", \"path\": \"SHA256SUMS\", \"size\": %zu},"
                               " {\"type\": \"file\", \"path\": \"model.safetensors\", \"size\": %zu,"
                               "  \"lfs\": {\"oid\": \"%s\"}}]",
                               strlen(sums), model.length, digest));
    add_route("list-type=2", FORMAT("<ListBucketResult><IsTruncated>false</IsTruncated>"
                                    "<Contents><Key>SHA256SUMS</Key><ETag>1</ETag><Size>%zu</Size></Contents>"
                                    "<Contents><Key>model.safetensors</Key><ETag>1</ETag><Size>%zu</Size></Contents>"
                                    "</ListBucketResult>",
                                    strlen(sums), model.length));
}

static void start_server(void)
{
    publish();
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    server.conduct = ANSWER;
    server.listener = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(server.listener, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(getsockname(server.listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}), 0);
    assert_int_equal(listen(server.listener, 64), 0);
    server.url = FORMAT("http://127.0.0.1:%u", (unsigned)ntohs(address.sin_port));
    assert_int_equal(pthread_create(&server.thread, NULL, serve, NULL), 0);
}

static void stop_server(void)
{
    shutdown(server.listener, SHUT_RDWR);
    pthread_join(server.thread, NULL);
    close(server.listener);
}

/* ---- The tests ---- */

static const char *environment(const char *name, void *context)
{
    (void)context;
    if (word_in(name, "HF_ENDPOINT AWS_ENDPOINT_URL"))
        return server.url;
    if (text_is(name, "CKPTCHECK_TIMEOUT"))
        return "3600";
    return word_in(name, "HF_TOKEN AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY") ? "word" : NULL;
}

typedef struct {
    const char *url; /* NULL for the list on the plain server */
    const char *options;
} Place;

static const Place places[] = {
    {NULL, "jobs=1"}, {"s3://bucket", "jobs=1"}, {"hf://o/m", "jobs=1"}, {"hf://o/m", "jobs=1 revisions=step*"}};

static Outcome verify_at(const Place *place, Interception interception)
{
    const char *url = place->url ? place->url : FORMAT("%s/SHA256SUMS", server.url);
    ckptcheck_options *options = options_from(place->options);
    ckptcheck_options_set_environment(options, environment, NULL);
    if (server.conduct != ANSWER)
        server.to_cancel = options;
    intercept_start(interception);
    ckptcheck_result *result = ckptcheck_verify(url, options);
    intercept_stop();
    Outcome outcome = outcome_of(result);
    ckptcheck_options_free(options);
    return outcome;
}

static int fail_one(const Call *call, void *context)
{
    long *countdown = context;
    return call->kind <= CALL_PTHREAD_CREATE && (*countdown)-- == 0 ? ENOMEM : 0;
}

static void fail_each_allocation(const Place *place)
{
    Outcome expected = verify_at(place, (Interception){0});
    EXPECT(has_error(&expected, "digest-mismatch", NULL), &expected, "%s", place->options);
    for (long allowed = 0, countdown = -1; countdown < 0; allowed++) {
        countdown = allowed;
        Outcome outcome = verify_at(place, (Interception){.hook = fail_one, .context = &countdown});
        bool is_refused = outcome.status == CKPTCHECK_ERROR && strstr(outcome.text, "out of memory");
        EXPECT(is_refused || text_is(outcome.text, expected.text), &outcome, "allocation %ld at %s", allowed,
               place->url ? place->url : "HTTP");
        assert_true(countdown < 0 || allowed > 10);
    }
}

TEST(a_failed_allocation_never_changes_the_answer)
{
    start_server();
    for (size_t i = 0; i < COUNT_OF(places); i++)
        fail_each_allocation(&places[i]);
    stop_server();
}

/* Otherwise each run would last five minutes or an hour. */
TEST(cancelling_ends_a_transfer_and_a_wait)
{
    for (Conduct conduct = STALL; conduct <= ASK_TO_WAIT; conduct++) {
        for (size_t i = 0; i < COUNT_OF(places); i++) {
            start_server();
            server.conduct = conduct;
            Outcome outcome = verify_at(&places[i], (Interception){0});
            stop_server();
            EXPECT(outcome.status == CKPTCHECK_ERROR && text_is(outcome.text, "cancelled"), &outcome, "place %zu", i);
        }
    }
}

TEST(an_error_shows_no_secret_of_a_url)
{
    Outcome outcome = run(ckptcheck_verify, ".", "baseline=./https://me:un/seen@host/a?unseen");
    EXPECT(strstr(outcome.text, "https://...@host/a?...") && !strstr(outcome.text, "seen"), &outcome, "a baseline");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_failed_allocation_never_changes_the_answer),
        SANDBOXED(cancelling_ends_a_transfer_and_a_wait),
        SANDBOXED(an_error_shows_no_secret_of_a_url),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
