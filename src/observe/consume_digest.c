#include "digest/hasher.h"
#include "observe/consumers.h"

static void start(const Consumer *consumer, Hasher *hasher)
{
    hasher_start(hasher, ((const Digest *)consumer->context)->algorithm);
    hasher_announce_size(hasher, consumer->range.length);
}

static void feed(const Consumer *consumer, void *state, uint64_t offset, const uint8_t *data, size_t length)
{
    if (!offset)
        start(consumer, state);
    hasher_feed(state, data, length);
}

/* A digest that OpenSSL will not compute stays unknown, and so shows as not checked. */
static void finish(const Consumer *consumer, void *state, Arena *arena, Fault *damage)
{
    (void)arena, (void)damage;
    Digest *digest = consumer->context;
    if (!consumer->range.length)
        start(consumer, state);
    *digest = hasher_finish(state);
}

static void discard(void *state)
{
    hasher_finish(state);
}

void consume_digest(Pass *pass, Digest *digest, ByteRange range)
{
    static const ConsumerType type = {sizeof(Hasher), feed, NULL, finish, discard};
    pass_add(pass, (Consumer){&type, range, 1, digest});
}
