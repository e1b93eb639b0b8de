#include "tracer/exchange.h"

#include "wire/clock.h"
#include "wire/run_folder.h"

#include <errno.h>
#include <poll.h>
#include <sys/stat.h>

/* A program was started to be recorded by `spur record`, but owes a daemon little. */
#define PRIVATE_PATIENCE_NS (30 * SPUR_NS_PER_SECOND)
#define DAEMON_PATIENCE_NS (3 * SPUR_NS_PER_SECOND)
#define BACKLOG_PATIENCE_NS (250 * SPUR_NS_PER_MS)

enum {
    LOOK_PERIOD_MS = 100,
    /* A crowded recorder hangs up on some callers. Each pause is twice the last. */
    MOST_TRIES = 12,
    MOST_PRIVATE_TRIES = 6,
};

static bool is_trusted(const struct spur_peer *peer, uid_t uid)
{
    return peer->invitation || uid == 0 || uid == peer->uid;
}

static int connect_to(int connection, const struct sockaddr_un *address, socklen_t size,
                      uint64_t deadline_ns)
{
    while (connect(connection, (const struct sockaddr *)address, size) != 0) {
        if (errno != EAGAIN)
            return errno;
        if (spur_now_ns() >= deadline_ns)
            return ETIMEDOUT;
        poll(NULL, 0, 1);
    }
    return 0;
}

static bool is_stopped(pid_t pid)
{
    char path[32], text[64], *end = stpcpy(path, "/proc/");
    for (int power = 1000000000; power; power /= 10)
        if (pid >= power)
            *end++ = (char)('0' + pid / power % 10);
    stpcpy(end, "/stat");
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t size = read(file, text, sizeof text);
    close(file);
    const char *name_end = size > 2 ? memrchr(text, ')', size - 2) : NULL;
    return name_end && name_end[2] == 'T';
}

static int await_reply(int connection, const struct spur_peer *peer, pid_t pid,
                       uint64_t deadline_ns)
{
    for (int ready; (ready = poll(&(struct pollfd){connection, POLLIN}, 1, LOOK_PERIOD_MS)) <= 0;) {
        if (ready < 0 && errno != EINTR)
            return errno;
        if (spur_now_ns() >= deadline_ns || (!peer->invitation && is_stopped(pid)))
            return ETIMEDOUT;
    }
    return 0;
}

static int receive(int connection, struct spur_exchange *exchange, const struct spur_peer *peer)
{
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(sizeof exchange->descriptors)];
    } control;
    struct spur_reply *reply = &exchange->reply;
    struct iovec part = {reply, sizeof *reply};
    struct msghdr message = {.msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = CMSG_LEN(sizeof exchange->descriptors)};
    ssize_t size = recvmsg(connection, &message, MSG_CMSG_CLOEXEC);
    if (size <= 0)
        return size ? errno : ECONNRESET;
    const struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    if (rights && rights->cmsg_level == SOL_SOCKET && rights->cmsg_type == SCM_RIGHTS)
        memcpy(exchange->descriptors, CMSG_DATA(rights), rights->cmsg_len - CMSG_LEN(0));
    if (message.msg_flags & MSG_CTRUNC)
        return EMFILE;
    if ((size_t)size != sizeof *reply || reply->header.magic != SPUR_WIRE_MAGIC ||
        (peer->invitation &&
         memcmp(reply->header.secret, peer->invitation->recorder_secret, SPUR_WORD_SIZE) != 0))
        return EPROTO;
    reply->refusal[sizeof reply->refusal - 1] = '\0';
    return 0;
}

static int converse(int connection, struct spur_exchange *exchange, const struct spur_peer *peer,
                    uint64_t deadline_ns)
{
    struct ucred recorder;
    socklen_t size = sizeof recorder;
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &recorder, &size) != 0)
        return errno;
    if (!is_trusted(peer, recorder.uid))
        return EACCES;
    if (send(connection, &exchange->request, sizeof exchange->request, MSG_NOSIGNAL) < 0)
        return errno == EPIPE ? ECONNRESET : errno;
    int failure =
        exchange->is_one_way ? ETIMEDOUT : await_reply(connection, peer, recorder.pid, deadline_ns);
    return failure ? failure : receive(connection, exchange, peer);
}

static int call(struct spur_exchange *exchange, const struct spur_peer *peer,
                const struct sockaddr_un *address, socklen_t size)
{
    const uint64_t now = spur_now_ns(),
                   deadline_ns =
                       now + (peer->invitation ? PRIVATE_PATIENCE_NS : DAEMON_PATIENCE_NS),
                   connect_by_ns = exchange->is_one_way ? now
                                   : peer->invitation   ? deadline_ns
                                                        : now + BACKLOG_PATIENCE_NS;
    int failure = ECONNRESET;
    for (int i = 0, tries = peer->invitation ? MOST_PRIVATE_TRIES : MOST_TRIES;
         i < tries && failure == ECONNRESET; i++) {
        if (i && exchange->is_one_way)
            return ETIMEDOUT;
        if (i)
            poll(NULL, 0, 1 << (i - 1));
        int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (connection < 0)
            return errno;
        failure = connect_to(connection, address, size, connect_by_ns);
        if (!failure)
            failure = converse(connection, exchange, peer, deadline_ns);
        close(connection);
    }
    return failure;
}

static int call_by_path(struct spur_exchange *exchange, const struct spur_peer *peer)
{
    struct sockaddr_un address;
    struct stat status;
    int folder, failure;
    /* A stranger's socket must not even make the program wait. */
    if (!spur_socket_address(peer->folder, peer->socket_name, &address, &folder) ||
        stat(address.sun_path, &status) != 0)
        failure = errno;
    else if (!is_trusted(peer, status.st_uid))
        failure = EACCES;
    else
        failure = call(exchange, peer, &address, sizeof address);
    if (folder >= 0)
        close(folder);
    return failure;
}

int spur_exchange_run(struct spur_exchange *exchange, const struct spur_peer *peer)
{
    struct spur_message_header *header = &exchange->request.header;
    header->magic = SPUR_WIRE_MAGIC;
    header->version = SPUR_WIRE_VERSION;
    if (peer->invitation)
        memcpy(header->secret, peer->invitation->process_secret, SPUR_WORD_SIZE);
    for (int i = 0; i < SPUR_DESCRIPTOR_COUNT; i++)
        exchange->descriptors[i] = -1;

    struct sockaddr_un address;
    int failure = peer->folder ? call_by_path(exchange, peer)
                               : call(exchange, peer, &address,
                                      spur_abstract_address(peer->abstract_name, &address));
    if (failure)
        spur_exchange_close_descriptors(exchange);
    return failure;
}

void spur_exchange_close_descriptors(struct spur_exchange *exchange)
{
    for (int i = 0; i < SPUR_DESCRIPTOR_COUNT; i++) {
        if (exchange->descriptors[i] >= 0)
            close(exchange->descriptors[i]);
        exchange->descriptors[i] = -1;
    }
}
