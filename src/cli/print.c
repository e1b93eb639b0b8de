#include "cli/commands.h"
#include "cli/print_options.h"
#include "cli/print_records.h"

#include "base/file.h"
#include "export/records.h"
#include "fxt/input.h"
#include "read/find.h"
#include "read/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void report(void *context, const struct spur_report *report)
{
    struct spur_print_options *options = context;
    bool is_loss =
        report->kind == SPUR_REPORT_LOST_EVENTS || report->kind == SPUR_REPORT_LOST_PACKETS;
    if (is_loss && options->format == SPUR_PRINT_DUMMY)
        return;
    struct spur_text_options style = options->text;
    style.color = options->warning_color;
    char *line = is_loss ? spur_text_describe_loss(&style, report) : NULL;
    if (line)
        fprintf(stderr, "%s\n", line);
    else
        spur_cli_reading_report(&options->reading, report);
    free(line);
}

/* `formatter` may be NULL. */
static int write_events(struct spur_print_options *options, const struct spur_formatter *formatter,
                        int descriptor)
{
    struct spur_output_job job = {options->reading.cursor,         formatter, descriptor,
                                  (unsigned)options->thread_count, report,    options};
    struct spur_error error;
    return spur_output_run(&job, &error) == SPUR_OUTPUT_FAILED ? spur_cli_fail(&error)
                                                               : SPUR_EXIT_DONE;
}

static int write_text(struct spur_print_options *options, int descriptor)
{
    const struct spur_reader *reader = options->reading.reader;
    struct spur_formatter formatter;
    struct spur_error error;
    if ((options->counts_from_start &&
         !spur_moment_of_first_event(reader, &options->text.zero_ns, &error)) ||
        !spur_text_create(&formatter, reader, &options->text, &error))
        return spur_cli_fail(&error);
    int status = write_events(options, &formatter, descriptor);
    if (spur_text_met_negative_time(&formatter))
        fputs("[warning] Fallback to [sec.ns] to print negative time value. Use --clock-seconds.\n",
              stderr);
    /* As babeltrace2 does. A failure to write has been dealt with by now. */
    if (options->text.color)
        spur_write_all(descriptor, SPUR_TEXT_RESET, strlen(SPUR_TEXT_RESET));
    if (options->warning_color)
        fputs(SPUR_TEXT_RESET, stderr);
    spur_text_destroy(&formatter);
    return status;
}

static int write_bytes(const struct spur_buffer *text, int descriptor)
{
    struct spur_error error;
    if (spur_write_all(descriptor, text->bytes, text->size) || errno == EPIPE)
        return SPUR_EXIT_DONE;
    spur_error_from_errno(&error, "cannot write the output");
    return spur_cli_fail(&error);
}

static int write_records(struct spur_print_options *options, int descriptor)
{
    struct spur_formatter formatter;
    struct spur_error error;
    const struct spur_cursor_options selection = {.patterns = options->reading.patterns,
                                                  .pattern_count =
                                                      options->reading.selection.pattern_count};
    if (!spur_records_create(
            &formatter, options->format == SPUR_PRINT_CSV ? SPUR_RECORDS_CSV : SPUR_RECORDS_JSONL,
            options->reading.reader, &selection, &error))
        return spur_cli_fail(&error);
    int status = write_bytes(spur_records_header(&formatter), descriptor);
    status = status ? status : write_events(options, &formatter, descriptor);
    spur_records_destroy(&formatter);
    return status;
}

static int write_output(struct spur_print_options *options, const struct spur_buffer *metadata,
                        int descriptor)
{
    switch (options->format) {
    case SPUR_PRINT_METADATA:
        return write_bytes(metadata, descriptor);
    case SPUR_PRINT_FXT_RECORDS:
        return spur_print_records(&options->reading, options->paths, options->path_count,
                                  descriptor);
    case SPUR_PRINT_JSONL:
    case SPUR_PRINT_CSV:
        return write_records(options, descriptor);
    case SPUR_PRINT_DUMMY:
        return write_events(options, NULL, descriptor);
    default:
        return write_text(options, descriptor);
    }
}

static bool is_part_of_a_trace(const struct spur_reader *reader, const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && spur_fxt_is_file(path))
        return true;
    char resolved[PATH_MAX];
    return realpath(path, resolved) && (strcmp(basename(resolved), "metadata") == 0 ||
                                        (reader && spur_reader_uses_file(reader, path)));
}

static int write_where_asked(struct spur_print_options *options, const struct spur_buffer *metadata)
{
    const char *path = options->output_path;
    if (!path)
        return write_output(options, metadata, STDOUT_FILENO);
    struct spur_error error;
    if (is_part_of_a_trace(options->reading.reader, path)) {
        spur_error_set(&error, "%s is part of a trace; give -w another file", path);
        return spur_cli_fail(&error);
    }
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    int status = descriptor < 0 ? SPUR_EXIT_DONE : write_output(options, metadata, descriptor);
    if ((descriptor >= 0 && close(descriptor) == 0) || status)
        return status;
    spur_error_from_errno(&error, "cannot write %s", path);
    return spur_cli_fail(&error);
}

/* The input is opened first, so that a mistake there does not cost the file given to -w. */
static int print(struct spur_print_options *options, int argc, char **argv)
{
    struct spur_buffer metadata = {0};
    struct spur_error error;
    int status = SPUR_EXIT_DONE;
    if (options->format < SPUR_PRINT_METADATA || !options->path_count) {
        status = spur_cli_reading_open(&options->reading, argc, argv);
        status = status ? status : spur_cli_reading_select(&options->reading);
    } else if (options->format == SPUR_PRINT_METADATA &&
               !spur_find_metadata_text((const char *const *)options->paths, options->path_count,
                                        &metadata, &error)) {
        status = spur_cli_fail(&error);
    }
    status = status ? status : write_where_asked(options, &metadata);
    spur_buffer_release(&metadata);
    return status;
}

int spur_print_command(int argc, char **argv)
{
    struct spur_print_options options;
    int status = spur_print_options_parse(&options, argc, argv);
    signal(SIGPIPE, SIG_IGN);
    if (!status && options.wants_help)
        spur_print_help();
    else if (!status)
        status = print(&options, argc, argv);
    return spur_cli_reading_close(&options.reading, status);
}
