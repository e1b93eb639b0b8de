#include "control/connection.h"

#include "wire/run_folder.h"

#include <errno.h>

static struct spur_control *connect_to(const char *run_folder, struct spur_error *error)
{
    int socket = spur_control_dial(run_folder, error);
    if (socket < 0)
        return NULL;
    struct spur_control *control = calloc(1, sizeof *control);
    if (!control) {
        close(socket);
        (void)SPUR_CONTROL_FAIL(error, EINVAL, "out of memory");
        return NULL;
    }
    control->socket = socket;
    snprintf(control->run_folder, sizeof control->run_folder, "%s", run_folder);
    return control;
}

struct spur_control *spur_control_connect(struct spur_error *error)
{
    if (!spur_run_folder_is_chosen() && geteuid() != 0) {
        struct spur_error refusal;
        struct spur_control *control = connect_to(SPUR_SYSTEM_RUN_FOLDER, &refusal);
        if (control)
            return control;
        if (errno != ECONNREFUSED && errno != EPERM) {
            *error = refusal;
            return NULL;
        }
    }
    char path[PATH_MAX];
    if (spur_own_run_folder(path, sizeof path))
        return connect_to(path, error);
    (void)SPUR_CONTROL_FAIL(error, EINVAL, SPUR_RUN_FOLDER_VARIABLE " is too long");
    return NULL;
}

struct spur_control *spur_control_connect_again(const struct spur_control *control,
                                                struct spur_error *error)
{
    struct spur_control *other = connect_to(control->run_folder, error);
    if (!other || !control->acts_for_one_user || spur_control_act_for(other, control->user, error))
        return other;
    spur_control_close(other);
    return NULL;
}

void spur_control_close(struct spur_control *control)
{
    if (!control)
        return;
    int number = errno;
    close(control->socket);
    spur_buffer_release(&control->reply);
    free(control);
    errno = number;
}

const char *spur_control_ask(struct spur_control *control,
                             const struct spur_control_request *request, struct spur_error *error)
{
    bool ok = spur_control_send(control->socket, request, error) &&
              spur_control_receive(control->socket, &control->reply, error);
    return ok ? control->reply.bytes : NULL;
}

bool spur_control_act_for(struct spur_control *control, uint32_t uid, struct spur_error *error)
{
    const struct spur_control_request request = {SPUR_COMMAND_ACT_FOR, .value = uid};
    if (!spur_control_ask(control, &request, error))
        return false;
    control->acts_for_one_user = true;
    control->user = uid;
    return true;
}
