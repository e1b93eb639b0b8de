#include "recorder/witness.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    ANSWER_PATIENCE_MS = 1000
};

static _Noreturn void answer_until_dismissed(int line)
{
    /* Under our name, `pkill spur` would look like a signal to the group. */
    prctl(PR_SET_NAME, "signal-witness");
    dup2(line, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    for (int number; read(STDIN_FILENO, &number, sizeof number) == sizeof number;) {
        sigset_t only;
        sigemptyset(&only);
        sigaddset(&only, number);
        /* The members of a group get a signal one after another, so allow a moment. */
        bool saw = sigtimedwait(&only, NULL, &(struct timespec){.tv_nsec = 1000000}) == number;
        send(STDIN_FILENO, &saw, sizeof saw, MSG_NOSIGNAL);
    }
    _exit(0);
}

int spur_witness_start(void)
{
    int line[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, line) != 0)
        return -1;
    pid_t child = fork();
    if (child == 0)
        answer_until_dismissed(line[1]);
    close(line[1]);
    if (child < 0)
        spur_witness_dismiss(&line[0]);
    return line[0];
}

bool spur_witness_saw(int *witness, int signal_number)
{
    bool saw = false;
    if (send(*witness, &signal_number, sizeof signal_number, MSG_NOSIGNAL) < 0 ||
        poll(&(struct pollfd){*witness, POLLIN}, 1, ANSWER_PATIENCE_MS) != 1 ||
        read(*witness, &saw, sizeof saw) != sizeof saw)
        spur_witness_dismiss(witness);
    return saw;
}

void spur_witness_dismiss(int *witness)
{
    if (*witness >= 0)
        close(*witness);
    *witness = -1;
}
