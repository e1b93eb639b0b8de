/* Has the daemon tell of events that match a pattern, and prints a number of them. */
#include <spur/control.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static bool print_matches(struct spur_subscription *subscription, long count,
                          struct spur_error *error)
{
    puts("watching");
    while (count > 0) {
        fflush(stdout);
        const struct spur_notification *news;
        if (!spur_subscription_next(subscription, -1, &news, error))
            return false;
        if (news) {
            printf("%s in process %" PRIu64 "\n", news->event, news->pid);
            count--;
        }
    }
    return true;
}

static bool watch(struct spur_control *control, const char *pattern, long count,
                  struct spur_error *error)
{
    const struct spur_control_rule rule = {.size = sizeof rule, .pattern = pattern};
    const struct spur_control_condition condition = {
        .size = sizeof condition, .kind = SPUR_WHEN_EVENT_MATCHES, .rule = &rule};
    const struct spur_control_action notify = {.size = sizeof notify, .kind = SPUR_ACTION_NOTIFY};
    const struct spur_control_action *actions[] = {&notify};

    const char *name = spur_control_add_trigger(control, NULL, &condition, actions, 1, error);
    if (!name)
        return false;
    char trigger[256]; /* `name` lasts only until the next call */
    snprintf(trigger, sizeof trigger, "%s", name);
    struct spur_subscription *subscription = spur_control_subscribe(control, trigger, error);
    bool ok = subscription && print_matches(subscription, count, error);
    spur_subscription_close(subscription);
    return spur_control_remove_trigger(control, trigger, error) && ok;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: watch_event PATTERN COUNT\n", stderr);
        return 2;
    }
    struct spur_error error;
    struct spur_control *control = spur_control_connect(&error);
    bool ok = control && watch(control, argv[1], strtol(argv[2], NULL, 10), &error);
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    spur_control_close(control);
    return !ok;
}
