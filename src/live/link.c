#include "live/link.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/param.h>
#include <sys/socket.h>

void spur_link_set_up(int socket, int patience_seconds)
{
    const struct timeval patience = {patience_seconds};
    const int yes = 1;
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
    setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &yes, sizeof yes);
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
}

static bool may_go_on(void)
{
    if (errno == EAGAIN)
        errno = ETIMEDOUT;
    return errno == EINTR;
}

bool spur_link_send(int socket, const void *head, size_t head_size, const void *body,
                    size_t body_size)
{
    struct iovec parts[] = {{(void *)head, head_size}, {(void *)body, body_size}};
    while (parts[0].iov_len || parts[1].iov_len) {
        ssize_t sent =
            sendmsg(socket, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, MSG_NOSIGNAL);
        if (sent < 0 && !may_go_on())
            return false;
        for (struct iovec *part = parts; sent > 0 && part < parts + 2; part++) {
            size_t done = MIN((size_t)sent, part->iov_len);
            *part = (struct iovec){(char *)part->iov_base + done, part->iov_len - done};
            sent -= (ssize_t)done;
        }
    }
    return true;
}

bool spur_link_receive(int socket, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = recv(socket, (char *)bytes + done, size - done, 0);
        if (count == 0)
            errno = ECONNRESET;
        if (count <= 0 && !may_go_on())
            return false;
        done += MAX(count, 0);
    }
    return true;
}
