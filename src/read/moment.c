#include "read/moment.h"

#include <ctype.h>
#include <time.h>

enum {
    NS_PER_SECOND = 1000000000
};

/* Each of these moves `*text` past what it takes, and only if it succeeds does that matter. */

static bool take(const char **text, char wanted)
{
    return **text == wanted && ++*text;
}

static bool take_digits(const char **text, int count, int least, int most, int *value)
{
    for (*value = 0; count; count--) {
        if (!isdigit((unsigned char)**text))
            return false;
        *value = *value * 10 + *(*text)++ - '0';
    }
    return least <= *value && *value <= most;
}

static bool take_fraction(const char **text, int64_t seconds, int64_t *ns)
{
    int64_t fraction = 0, unit = NS_PER_SECOND;
    if (take(text, '.')) {
        for (; unit > 1 && isdigit((unsigned char)**text); ++*text)
            fraction += (**text - '0') * (unit /= 10);
        if (unit == NS_PER_SECOND)
            return false;
    }
    return !__builtin_mul_overflow(seconds, NS_PER_SECOND, ns) &&
           !__builtin_add_overflow(*ns, fraction, ns);
}

static bool is_time_of_day(const char *text, struct spur_moment *moment)
{
    int second;
    return take_digits(&text, 2, 0, 24, &moment->hour) && take(&text, ':') &&
           take_digits(&text, 2, 0, 59, &moment->minute) &&
           (!take(&text, ':') ||
            (take_digits(&text, 2, 0, 60, &second) && take_fraction(&text, second, &moment->ns))) &&
           !*text;
}

static bool is_date(const char *text, struct spur_moment *moment)
{
    return take_digits(&text, 4, 0, 9999, &moment->year) && take(&text, '-') &&
           take_digits(&text, 2, 1, 12, &moment->month) && take(&text, '-') &&
           take_digits(&text, 2, 1, 31, &moment->day) &&
           (!*text || (take(&text, ' ') && is_time_of_day(text, moment)));
}

static bool is_seconds(const char *text, struct spur_moment *moment)
{
    moment->kind = take(&text, '+') ? SPUR_MOMENT_FROM_START : SPUR_MOMENT_FROM_ORIGIN;
    bool is_negative = moment->kind == SPUR_MOMENT_FROM_ORIGIN && take(&text, '-');
    if (!isdigit((unsigned char)*text))
        return false;
    int64_t seconds = 0;
    for (; isdigit((unsigned char)*text) && seconds < INT64_MAX / 100; text++)
        seconds = seconds * 10 + (*text - '0');
    if (!take_fraction(&text, seconds, &moment->ns))
        return false;
    moment->ns = is_negative ? -moment->ns : moment->ns;
    return !*text;
}

bool spur_moment_parse(const char *text, struct spur_moment *moment, struct spur_error *error)
{
    *moment = (struct spur_moment){SPUR_MOMENT_DATE};
    if (is_date(text, moment))
        return true;
    *moment = (struct spur_moment){SPUR_MOMENT_TIME_OF_DAY};
    return is_time_of_day(text, moment) || is_seconds(text, moment) ||
           spur_error_set(error,
                          "'%s' is not a time: write [YYYY-MM-DD ]HH:MM[:SS[.f]], YYYY-MM-DD, "
                          "[-]SECONDS[.f] or +SECONDS[.f]",
                          text);
}

bool spur_moment_of_first_event(const struct spur_reader *reader, int64_t *time_ns,
                                struct spur_error *error)
{
    struct spur_cursor *cursor = spur_cursor_open(reader, NULL, error);
    enum spur_read_status status = SPUR_READ_FAILED;
    const struct spur_batch *batch;
    *time_ns = 0;
    while (cursor && (status = spur_cursor_next(cursor, &batch, error)) == SPUR_READ_BATCH)
        if (batch->event_count) {
            *time_ns = spur_event_time_ns(batch->events[0]);
            break;
        }
    spur_cursor_close(cursor);
    return status != SPUR_READ_FAILED;
}

static bool find_first_day(const struct spur_reader *reader, bool in_utc, struct tm *day,
                           struct spur_error *error)
{
    struct spur_time_range range;
    if (!spur_reader_time_range(reader, &range) &&
        !spur_moment_of_first_event(reader, &range.begin_ns, error))
        return false;
    time_t second = range.begin_ns / NS_PER_SECOND - (range.begin_ns % NS_PER_SECOND < 0);
    return (in_utc ? gmtime_r : localtime_r)(&second, day) ||
           spur_error_set(error, "the trace's date is out of range");
}

/* A moment beyond the range of times is before or after every event all the same. */
static int64_t add_saturating(int64_t a, int64_t b)
{
    int64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? (b < 0 ? INT64_MIN : INT64_MAX) : sum;
}

bool spur_moment_resolve(const struct spur_moment *moment, const struct spur_reader *reader,
                         bool in_utc, int64_t *time_ns, struct spur_error *error)
{
    int64_t base_ns = 0;
    if (moment->kind == SPUR_MOMENT_FROM_START &&
        !spur_moment_of_first_event(reader, &base_ns, error))
        return false;
    if (moment->kind <= SPUR_MOMENT_TIME_OF_DAY) {
        struct tm parts = {
            .tm_year = moment->year - 1900, .tm_mon = moment->month - 1, .tm_mday = moment->day};
        tzset();
        if (moment->kind == SPUR_MOMENT_TIME_OF_DAY &&
            !find_first_day(reader, in_utc, &parts, error))
            return false;
        parts.tm_hour = moment->hour;
        parts.tm_min = moment->minute;
        parts.tm_sec = 0;
        parts.tm_isdst = -1;
        int64_t second = in_utc ? timegm(&parts) : mktime(&parts);
        if (__builtin_mul_overflow(second, NS_PER_SECOND, &base_ns))
            base_ns = second < 0 ? INT64_MIN : INT64_MAX;
    }
    *time_ns = add_saturating(base_ns, moment->ns);
    return true;
}
