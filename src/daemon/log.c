#include "daemon/log.h"

#include "base/file.h"

#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define LOG_NAME "daemon.log"
#define MOST_LOG_BYTES (1 << 20)

static int log_folder = -1;

void spur_daemon_log(const char *format, ...)
{
    struct spur_error ignored;
    if (log_folder >= 0 && lseek(STDERR_FILENO, 0, SEEK_CUR) > MOST_LOG_BYTES)
        spur_daemon_log_to_file(log_folder, &ignored);

    char text[1536], date[32], line[sizeof text + sizeof date + 16];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    struct tm now;
    strftime(date, sizeof date, "%F %T", localtime_r(&(time_t){time(NULL)}, &now));
    int size = snprintf(line, sizeof line, "spur: %s %s\n", date, text);
    if (poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, 0) > 0)
        spur_write_all(STDERR_FILENO, line, size);
}

bool spur_daemon_log_to_file(int folder, struct spur_error *error)
{
    renameat(folder, LOG_NAME, folder, LOG_NAME ".old");
    int file = openat(folder, LOG_NAME, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return spur_error_from_errno(error, "cannot create " LOG_NAME " in the run folder");
    dup2(file, STDERR_FILENO);
    close(file);
    log_folder = folder;
    return true;
}
