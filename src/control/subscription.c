/* A subscription has a connection of its own, so that notifications never come between replies. */
#include "control/connection.h"
#include "control/forms.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>

struct spur_subscription {
    struct spur_control *control;
    struct spur_arena arena; /* holds the latest notification */
};

struct spur_subscription *spur_control_subscribe(struct spur_control *control, const char *trigger,
                                                 struct spur_error *error)
{
    struct spur_subscription *subscription = calloc(1, sizeof *subscription);
    if (!subscription) {
        (void)SPUR_CONTROL_FAIL(error, EINVAL, "out of memory");
        return NULL;
    }
    const struct spur_control_request request = {SPUR_COMMAND_SUBSCRIBE, .name = trigger};
    subscription->control = spur_control_connect_again(control, error);
    if (subscription->control && spur_control_ask(subscription->control, &request, error))
        return subscription;
    spur_subscription_close(subscription);
    return NULL;
}

int spur_subscription_descriptor(const struct spur_subscription *subscription)
{
    return subscription->control->socket;
}

bool spur_subscription_next(struct spur_subscription *subscription, int timeout_ms,
                            const struct spur_notification **notification, struct spur_error *error)
{
    struct spur_control *control = subscription->control;
    struct pollfd waiting = {.fd = control->socket, .events = POLLIN};
    *notification = NULL;
    int ready = poll(&waiting, 1, timeout_ms);
    if (ready <= 0)
        return ready == 0 || errno == EINTR ||
               SPUR_CONTROL_FAIL(error, EINVAL, "cannot wait for a notification");
    if (!spur_control_receive(control->socket, &control->reply, error))
        return false;

    spur_arena_release(&subscription->arena);
    *notification = spur_form_parse(&spur_notification_form, control->reply.bytes,
                                    control->reply.size, &subscription->arena, error);
    if (*notification)
        return true;
    spur_error_prefix(error, "bad notification");
    errno = EINVAL;
    return false;
}

void spur_subscription_close(struct spur_subscription *subscription)
{
    if (!subscription)
        return;
    spur_control_close(subscription->control);
    spur_arena_release(&subscription->arena);
    free(subscription);
}
