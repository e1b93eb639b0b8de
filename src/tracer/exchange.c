#include "tracer/exchange.h"

#include <errno.h>
#include <sys/time.h>
#include <unistd.h>

/* A recorder that is stopped must not hold the program up for ever. */
enum {
    PATIENCE_SECONDS = 30
};

static bool send_all(int connection, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t sent = send(connection, (const char *)bytes + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        done += sent < 0 ? 0 : sent;
    }
    return true;
}

static bool receive_all(int connection, void *bytes, size_t size, int *descriptors)
{
    for (size_t done = 0; done < size;) {
        union {
            struct cmsghdr header;
            char space[CMSG_SPACE(SPUR_DESCRIPTOR_COUNT * sizeof(int))];
        } control;
        struct iovec part = {(char *)bytes + done, size - done};
        struct msghdr message = {.msg_iov = &part,
                                 .msg_iovlen = 1,
                                 .msg_control = &control,
                                 .msg_controllen = CMSG_LEN(SPUR_DESCRIPTOR_COUNT * sizeof(int))};
        ssize_t received = recvmsg(connection, &message, MSG_CMSG_CLOEXEC);
        if (received < 0 && errno == EINTR)
            continue;
        if (received == 0)
            errno = ECONNRESET;
        if (received <= 0)
            return false;
        const struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
        if (rights && rights->cmsg_level == SOL_SOCKET && rights->cmsg_type == SCM_RIGHTS)
            memcpy(descriptors, CMSG_DATA(rights), rights->cmsg_len - CMSG_LEN(0));
        if (message.msg_flags & MSG_CTRUNC) {
            errno = EMFILE;
            return false;
        }
        done += received;
    }
    return true;
}

static bool connect_to(int connection, const struct spur_invitation *invitation)
{
    const struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);

    struct sockaddr_un address;
    socklen_t size = spur_invitation_address(invitation, &address);
    while (connect(connection, (const struct sockaddr *)&address, size) != 0)
        if (errno != EINTR)
            return false;
    return true;
}

static int converse(int connection, struct spur_exchange *exchange,
                    const struct spur_invitation *invitation)
{
    struct spur_message_header header = {SPUR_WIRE_MAGIC, SPUR_WIRE_VERSION, exchange->kind,
                                         exchange->request_size};
    memcpy(header.secret, invitation->process_secret, SPUR_WORD_SIZE);
    if (!connect_to(connection, invitation) || !send_all(connection, &header, sizeof header))
        return errno;
    /* A recorder that refuses the header hangs up, and its reason is still there to read. */
    if (!send_all(connection, exchange->request, exchange->request_size) && errno != EPIPE)
        return errno;

    if (!receive_all(connection, &header, sizeof header, exchange->descriptors))
        return errno;
    if (header.magic != SPUR_WIRE_MAGIC ||
        memcmp(header.secret, invitation->recorder_secret, SPUR_WORD_SIZE) != 0)
        return EPROTO;
    if (header.kind == SPUR_MESSAGE_REFUSED) {
        size_t room = sizeof exchange->refusal - 1;
        receive_all(connection, exchange->refusal,
                    header.body_size < room ? header.body_size : room, exchange->descriptors);
        return EPERM;
    }
    if (header.kind != SPUR_MESSAGE_ACCEPTED || header.body_size != exchange->reply_size)
        return EPROTO;
    return receive_all(connection, exchange->reply, exchange->reply_size, exchange->descriptors)
               ? 0
               : errno;
}

int spur_exchange_run(struct spur_exchange *exchange, const struct spur_invitation *invitation)
{
    for (int i = 0; i < SPUR_DESCRIPTOR_COUNT; i++)
        exchange->descriptors[i] = -1;
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connection < 0)
        return errno;
    int failure = converse(connection, exchange, invitation);
    close(connection);
    return failure == EAGAIN ? ETIMEDOUT : failure;
}
