/* Every call of <spur/control.h>, against a daemon of the test's own. */
#include "support/unit.h"

#include <spur/control.h>

#include <errno.h>
#include <ftw.h>
#include <json-c/json.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static char folder[PATH_MAX / 2], output[PATH_MAX];
static pid_t daemon_pid;
static struct spur_control *control;
static struct spur_error error;

#define DONE(call)                         \
    do {                                   \
        if (!(call))                       \
            fail_msg("%s", error.message); \
    } while (0)

#define REFUSED(call, number, words)                   \
    do {                                               \
        assert_false(call);                            \
        assert_int_equal(errno, number);               \
        assert_non_null(strstr(error.message, words)); \
    } while (0)

static int start_daemon(void **state)
{
    (void)state;
    snprintf(folder, sizeof folder, "/tmp/spur-control-XXXXXX");
    assert_non_null(mkdtemp(folder));
    snprintf(output, sizeof output, "%s/output", folder);
    setenv("SPUR_RUNDIR", folder, 1);
    REFUSED(spur_control_connect(&error), ECONNREFUSED, "no daemon runs in /tmp/");
    daemon_pid = fork();
    if (daemon_pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        execl(SPUR_COMMAND, "spur", "daemon", (char *)NULL);
        _exit(127);
    }
    assert_true(daemon_pid > 0);
    while (!(control = spur_control_connect(&error)) && !waitpid(daemon_pid, NULL, WNOHANG))
        usleep(2000);
    return !control;
}

static void stop_daemon(void)
{
    int status;
    kill(daemon_pid, SIGTERM);
    assert_int_equal(waitpid(daemon_pid, &status, 0), daemon_pid);
    daemon_pid = 0;
    assert_int_equal(status, 0);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int clean_up(void **state)
{
    (void)state;
    spur_control_close(control);
    if (daemon_pid)
        stop_daemon();
    return nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static void expect(const char *text, const char *pointer, const char *expected)
{
    DONE(text);
    struct json_object *all = json_tokener_parse(text), *part;
    assert_int_equal(json_pointer_get(all, pointer, &part), 0);
    assert_string_equal(json_object_to_json_string_ext(part, JSON_C_TO_STRING_PLAIN), expected);
    json_object_put(all);
}

static void create(enum spur_session_mode mode)
{
    const struct spur_control_session session = {sizeof session, "a", output, .mode = mode,
                                                 .ctf_version = 2};
    DONE(spur_control_create(control, &session, &error));
}

static void settings_reach_the_listing(void **state)
{
    (void)state;
    create(SPUR_SESSION_NORMAL);
    const struct spur_control_channel channel = {sizeof channel, "c", SPUR_CHANNEL_PER_PROCESS,
                                                 .blocking_timeout_us =
                                                     SPUR_CHANNEL_BLOCK_FOR_EVER};
    const struct spur_control_rule rule = {sizeof rule,
                                           "a:*",
                                           (const char *const[]){"a:b", "a:c", NULL},
                                           "x == \"y\"",
                                           .level_match = SPUR_LEVELS_ONLY,
                                           .level = 4};
    DONE(spur_control_enable_channel(control, "a", &channel, &error));
    DONE(spur_control_enable_event(control, "a", "c", &rule, &error));
    DONE(spur_control_disable_event(control, "a", "c", "a:*", &error));
    DONE(spur_control_disable_channel(control, "a", "c", &error));
    DONE(spur_control_add_context(control, "a", NULL, "ip", &error));
    DONE(spur_control_track(control, "a", SPUR_PROCESS_VUID, (uint32_t[]){7, UINT32_MAX}, 2,
                            &error));
    DONE(spur_control_untrack(control, "a", SPUR_PROCESS_VGID, NULL, 0, &error));
    DONE(spur_control_schedule_rotation(control, "a", SPUR_ROTATE_EVERY_BYTES, 99, &error));

    const char *text = spur_control_list(control, SPUR_LIST_SESSIONS, "a", &error);
    expect(text, "/0/ctf_version", "2");
    expect(text, "/0/tracked", "{\"vpid\":\"all\",\"vuid\":[7,4294967295],\"vgid\":[]}");
    expect(text, "/0/rotation/every_bytes", "99");
    expect(text, "/0/channels/0/enabled", "false");
    expect(text, "/0/channels/0/per_process", "true");
    expect(text, "/0/channels/0/blocking_timeout_us", "18446744073709551615");
    expect(text, "/0/channels/0/contexts", "[\"ip\"]");
    expect(text, "/0/channels/0/rules/0",
           "{\"pattern\":\"a:*\",\"enabled\":false,\"exclusions\":[\"a:b\",\"a:c\"],"
           "\"filter\":\"x == \\\"y\\\"\",\"level_match\":\"only\",\"level\":4}");
    expect(spur_control_list(control, SPUR_LIST_PROGRAMS, NULL, &error), "", "[]");
}

static void a_snapshot_session_lives_and_ends(void **state)
{
    (void)state;
    create(SPUR_SESSION_SNAPSHOT);
    const struct spur_control_snapshot snapshot = {sizeof snapshot, "mine", output};
    DONE(spur_control_remove_snapshot_output(control, "a", "snapshot-1", &error));
    DONE(spur_control_add_snapshot_output(control, "a", &snapshot, &error));
    DONE(spur_control_start(control, "a", &error));
    REFUSED(spur_control_start(control, "a", &error), EEXIST, "already started");
    DONE(spur_control_regenerate(control, "a", SPUR_REGENERATE_METADATA, &error));
    DONE(spur_control_regenerate(control, "a", SPUR_REGENERATE_STATEDUMP, &error));
    DONE(spur_control_clear(control, "a", &error));
    const char *path = spur_control_take_snapshot(control, "a", NULL, &error);
    assert_true(path && strstr(path, "/output/mine-"));
    expect(spur_control_stop(control, "a", &error), "/active", "false");
    expect(spur_control_destroy(control, "a", &error), "/warnings", "[]");
    REFUSED(spur_control_destroy(control, "a", &error), ENOENT, "no recording session 'a'");
}

static void structs_of_other_versions(void **state)
{
    (void)state;
    struct {
        struct spur_control_session known;
        uint64_t newer;
    } session = {{sizeof session, "new"}, 1};
    REFUSED(spur_control_create(control, &session.known, &error), EINVAL, "newer than");
    session.newer = 0;
    DONE(spur_control_create(control, &session.known, &error));
    session.known = (struct spur_control_session){0, "old", .ctf_version = 9};
    REFUSED(spur_control_create(control, &session.known, &error), EINVAL, "size is not set");
    session.known.size = offsetof(struct spur_control_session, ctf_version);
    DONE(spur_control_create(control, &session.known, &error));

    struct spur_control_rule rule = {sizeof rule, .flags = 2};
    REFUSED(spur_control_enable_event(control, "old", NULL, &rule, &error), EINVAL, "a flag is");
    rule = (struct spur_control_rule){sizeof rule, .level_match = 3};
    REFUSED(spur_control_enable_event(control, "old", NULL, &rule, &error), EINVAL, "level_match");
}

static void what_cannot_be_sent_leaves_the_connection_usable(void **state)
{
    (void)state;
    static char name[200000];
    memset(name, 'x', sizeof name - 1);
    REFUSED(spur_control_start(control, name, &error), EINVAL, "the limit is");
    REFUSED(spur_control_start(control, "caf\xe9", &error), EINVAL, "not UTF-8");
    DONE(spur_control_act_for(control, geteuid(), &error));
}

static void notifications_can_be_polled_for(void **state)
{
    (void)state;
    const struct spur_control_condition condition = {sizeof condition, SPUR_WHEN_ROTATION_COMPLETED,
                                                     .session = "a"};
    const struct spur_control_action notify = {sizeof notify}, *const actions[] = {&notify,
                                                                                   &notify};
    assert_string_equal(spur_control_add_trigger(control, "t", &condition, actions, 2, &error),
                        "t");
    expect(spur_control_list(control, SPUR_LIST_TRIGGERS, NULL, &error), "/0/actions/1/kind",
           "\"notify\"");
    struct spur_subscription *subscription = spur_control_subscribe(control, "t", &error);
    const struct spur_notification *news = NULL;
    DONE(subscription && spur_subscription_next(subscription, 0, &news, &error));
    assert_null(news);

    create(SPUR_SESSION_NORMAL);
    DONE(spur_control_start(control, "a", &error));
    const char *path = spur_control_rotate(control, "a", &error);
    DONE(path);
    for (int i = 0; i < 2; i++) {
        struct pollfd waiting = {spur_subscription_descriptor(subscription), POLLIN};
        assert_int_equal(poll(&waiting, 1, 60000), 1);
        DONE(spur_subscription_next(subscription, 0, &news, &error));
        assert_int_equal(news->kind, SPUR_WHEN_ROTATION_COMPLETED);
        assert_string_equal(news->path, path);
    }
    DONE(spur_control_remove_trigger(control, "t", &error));

    stop_daemon();
    REFUSED(spur_subscription_next(subscription, -1, &news, &error), ECONNRESET, "closed");
    REFUSED(spur_control_start(control, "a", &error), ECONNRESET, "closed");
    spur_subscription_close(subscription);
}

#define WITH_DAEMON(test) cmocka_unit_test_setup_teardown(test, start_daemon, clean_up)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_DAEMON(settings_reach_the_listing),
        WITH_DAEMON(a_snapshot_session_lives_and_ends),
        WITH_DAEMON(structs_of_other_versions),
        WITH_DAEMON(what_cannot_be_sent_leaves_the_connection_usable),
        WITH_DAEMON(notifications_can_be_polled_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
