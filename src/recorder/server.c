#include "recorder/server.h"

#include "wire/clock.h"

#include <errno.h>
#include <sys/random.h>
#include <unistd.h>

#define CLIENT_PATIENCE_NS (30 * SPUR_NS_PER_SECOND)

static bool make_invitation(struct spur_invitation *invitation)
{
    unsigned char random[sizeof *invitation];
    if (getentropy(random, sizeof random) != 0)
        return false;
    for (size_t i = 0; i < sizeof random; i++)
        ((char *)invitation)[i] = "0123456789abcdef"[random[i] % 16];
    return true;
}

bool spur_server_open(struct spur_server *server, spur_request_handler *handle, void *context,
                      struct spur_error *error)
{
    struct sockaddr_un address;
    server->handle = handle;
    server->context = context;
    server->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (server->listener >= 0 && make_invitation(&server->invitation)) {
        socklen_t size = spur_invitation_address(&server->invitation, &address);
        if (bind(server->listener, (const struct sockaddr *)&address, size) == 0 &&
            listen(server->listener, SOMAXCONN) == 0)
            return true;
    }
    return spur_error_from_errno(error, "cannot open the recorder's socket");
}

static void release_descriptors(struct spur_reply *reply)
{
    if (reply->has_descriptors)
        close(reply->descriptors[SPUR_DESCRIPTOR_POOL]);
    reply->has_descriptors = false;
}

static void hang_up(struct spur_server *server, size_t index)
{
    struct spur_connection *connection = &server->connections[index];
    close(connection->descriptor);
    release_descriptors(&connection->reply);
    spur_buffer_release(&connection->input);
    spur_buffer_release(&connection->output);
    spur_buffer_release(&connection->reply.body);
    *connection = server->connections[--server->connection_count];
}

void spur_server_close(struct spur_server *server)
{
    while (server->connection_count)
        hang_up(server, 0);
    if (server->handle && server->listener >= 0)
        close(server->listener);
    server->listener = -1;
}

size_t spur_server_watch(const struct spur_server *server, struct pollfd *watched)
{
    bool may_accept =
        server->connection_count < SPUR_MAX_CONNECTIONS && spur_now_ns() >= server->paused_until_ns;
    watched[0] = (struct pollfd){may_accept ? server->listener : -1, POLLIN};
    for (size_t i = 0; i < server->connection_count; i++)
        watched[i + 1] = (struct pollfd){server->connections[i].descriptor,
                                         server->connections[i].output.size ? POLLOUT : POLLIN};
    return server->connection_count + 1;
}

static void queue_reply(const struct spur_server *server, struct spur_connection *connection,
                        enum spur_message_kind kind, const void *body, size_t size)
{
    struct spur_message_header header = {SPUR_WIRE_MAGIC, SPUR_WIRE_VERSION, kind, size};
    memcpy(header.secret, server->invitation.recorder_secret, SPUR_WORD_SIZE);
    spur_buffer_append(&connection->output, &header, sizeof header);
    spur_buffer_append(&connection->output, body, size);
}

static void refuse(const struct spur_server *server, struct spur_connection *connection,
                   const char *reason)
{
    queue_reply(server, connection, SPUR_MESSAGE_REFUSED, reason, strlen(reason));
}

static void answer(const struct spur_server *server, struct spur_connection *connection,
                   const struct spur_message_header *header)
{
    struct ucred peer = {0};
    socklen_t size = sizeof peer;
    getsockopt(connection->descriptor, SOL_SOCKET, SO_PEERCRED, &peer, &size);

    struct spur_error error;
    const struct spur_request request = {
        header->kind, peer.pid, connection->input.bytes + sizeof *header, header->body_size};
    if (server->handle(server->context, &request, &connection->reply, &error))
        queue_reply(server, connection, SPUR_MESSAGE_ACCEPTED, connection->reply.body.bytes,
                    connection->reply.body.size);
    else
        refuse(server, connection, error.message);
}

/* In constant time, so that the secret cannot be guessed a byte at a time. */
static bool knows_secret(const struct spur_server *server, const struct spur_message_header *header)
{
    unsigned difference = 0;
    for (size_t i = 0; i < SPUR_WORD_SIZE; i++)
        difference |= (unsigned char)(header->secret[i] ^ server->invitation.process_secret[i]);
    return !difference;
}

/* Each of these two returns false when the connection is done with. */

static bool receive(const struct spur_server *server, struct spur_connection *connection)
{
    struct spur_buffer *input = &connection->input;
    while (!connection->output.size) {
        char bytes[65536];
        ssize_t size = recv(connection->descriptor, bytes, sizeof bytes, 0);
        if (size <= 0)
            return size < 0 && (errno == EAGAIN || errno == EINTR);
        spur_buffer_append(input, bytes, size);
        if (input->failed)
            return false;

        struct spur_message_header header;
        if (input->size < sizeof header)
            continue;
        memcpy(&header, input->bytes, sizeof header);
        if (header.magic != SPUR_WIRE_MAGIC || !knows_secret(server, &header))
            return false;
        if (header.version != SPUR_WIRE_VERSION)
            refuse(server, connection, "its libspur-trace is newer than this spur");
        else if (header.body_size > SPUR_MAX_MESSAGE_SIZE)
            refuse(server, connection, "its request is too large");
        else if (input->size - sizeof header >= header.body_size)
            answer(server, connection, &header);
        if (connection->output.failed)
            return false;
    }
    return true;
}

static bool transmit(struct spur_connection *connection)
{
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(sizeof connection->reply.descriptors)];
    } control = {0};
    struct iovec part = {connection->output.bytes + connection->sent,
                         connection->output.size - connection->sent};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
    if (connection->reply.has_descriptors) {
        const size_t size = sizeof connection->reply.descriptors;
        control.header = (struct cmsghdr){CMSG_LEN(size), SOL_SOCKET, SCM_RIGHTS};
        memcpy(CMSG_DATA(&control.header), connection->reply.descriptors, size);
        message.msg_control = &control;
        message.msg_controllen = sizeof control.space;
    }
    ssize_t sent = sendmsg(connection->descriptor, &message, MSG_NOSIGNAL);
    if (sent < 0)
        return errno == EAGAIN || errno == EINTR;
    release_descriptors(&connection->reply);
    connection->sent += sent;
    return connection->sent < connection->output.size;
}

static void advance(struct spur_server *server, size_t index)
{
    struct spur_connection *connection = &server->connections[index];
    if (!receive(server, connection) || (connection->output.size && !transmit(connection)))
        hang_up(server, index);
}

void spur_server_serve(struct spur_server *server, const struct pollfd *watched)
{
    uint64_t now = spur_now_ns();
    /* Backwards, because hanging up moves the last connection. */
    for (size_t i = server->connection_count; i-- > 0;) {
        if (watched[i + 1].revents)
            advance(server, i);
        else if (now > server->connections[i].deadline_ns)
            hang_up(server, i);
    }

    /* A bounded number, so that a stream of new processes cannot keep the recorder from draining.
     */
    for (int i = 0; watched[0].revents && i < 16 && server->connection_count < SPUR_MAX_CONNECTIONS;
         i++) {
        int descriptor = accept4(server->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (descriptor < 0) {
            if (errno != EAGAIN)
                server->paused_until_ns = now + 10 * SPUR_NS_PER_MS;
            return;
        }
        server->connections[server->connection_count++] =
            (struct spur_connection){descriptor, now + CLIENT_PATIENCE_NS};
        advance(server, server->connection_count - 1);
    }
}
