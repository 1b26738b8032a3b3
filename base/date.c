/* Dates and times of day. */
#include "base/date.h"

#include <string.h>
#include <strings.h>

#include "base/clock.h"
#include "base/decimal.h"
#include "base/lines.h"

enum {
    FIRST_YEAR = 1970,
    LAST_YEAR = 2261, /* later nanoseconds do not fit 63 bits */
    MINUTE_S = 60,
    HOUR_S = 60 * MINUTE_S,
    DAY_S = 24 * HOUR_S
};

/* Remembers a mismatch, so that a run of reads is checked once. */
typedef struct scanner {
    const char *at;
    bool wrong;
} scanner;

typedef struct date {
    int year, month, day;
} date;

static bool take(scanner *scan, char c)
{
    bool found = *scan->at == c;
    scan->at += found;
    return found;
}

static void expect(scanner *scan, char c)
{
    scan->wrong |= !take(scan, c);
}

static bool take_word(scanner *scan, const char *word)
{
    bool found = *scan->at && strncasecmp(scan->at, word, strlen(word)) == 0;
    scan->at += found ? strlen(word) : 0;
    return found;
}

static void skip_spaces(scanner *scan)
{
    while (*scan->at == ' ')
        scan->at++;
}

static int take_number(scanner *scan, int most_digits, int most)
{
    int value = 0;
    int digits = 0;
    for (; digits < most_digits && ll_is_digit(*scan->at); digits++)
        value = value * 10 + (*scan->at++ - '0');
    scan->wrong |= digits == 0 || value > most;
    return value;
}

/* From 1, or 0 if no month is named. English, cut to three letters. */
static int take_month_name(scanner *scan)
{
    static const char *const names[] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                        "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
    for (int month = 1; month <= 12 && !ll_is_digit(*scan->at); month++)
        if (take_word(scan, names[month - 1]))
            return month;
    return 0;
}

/* False if the day and the month cannot be told apart. */
static bool take_date(scanner *scan, date *when)
{
    int first = take_number(scan, 4, LAST_YEAR);
    char separator = '-';
    if (*scan->at == '/' || *scan->at == '.' || *scan->at == ' ')
        separator = *scan->at;
    expect(scan, separator);
    int named_month = take_month_name(scan);
    int second = named_month ? named_month : take_number(scan, 2, 31);
    expect(scan, separator);
    int third = take_number(scan, 4, LAST_YEAR);
    if (first > 31) {
        *when = (date){first, second, third};
        return true;
    }
    /* Nobody who writes dates with points puts the month first. */
    bool day_first = named_month || separator == '.' || first > 12 || first == second;
    *when = day_first ? (date){third, second, first} : (date){third, first, second};
    return day_first || second > 12;
}

static int leap_days_through(int year)
{
    return year / 4 - year / 100 + year / 400;
}

/* -1 for a day that the calendar does not have, or that is before 1970. */
static int days_since_1970(date when)
{
    static const int days_before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    if (when.year < FIRST_YEAR || when.month < 1 || when.month > 12 || when.day < 1)
        return -1;
    int leap_day = leap_days_through(when.year) - leap_days_through(when.year - 1);
    if (when.day > days_before[when.month] - days_before[when.month - 1] + (when.month == 2 ? leap_day : 0))
        return -1;
    int new_year =
        (when.year - FIRST_YEAR) * 365 + leap_days_through(when.year - 1) - leap_days_through(FIRST_YEAR);
    return new_year + days_before[when.month - 1] + (when.month > 2 ? leap_day : 0) + when.day - 1;
}

static uint64_t take_fraction_ns(scanner *scan)
{
    uint64_t ns = 0;
    if (!take(scan, '.') && !take(scan, ','))
        return 0;
    for (uint64_t worth = LL_NS_PER_S / 10; ll_is_digit(*scan->at); worth /= 10)
        ns += (uint64_t)(*scan->at++ - '0') * worth;
    return ns;
}

/* The hour on a 24-hour clock, going by an AM or a PM that follows. */
static int take_half_day(scanner *scan, int hour)
{
    bool afternoon = take_word(scan, "PM");
    if (!afternoon && !take_word(scan, "AM"))
        return hour;
    scan->wrong |= hour > 12;
    return hour % 12 + (afternoon ? 12 : 0);
}

static int take_time_s(scanner *scan, uint64_t *fraction_ns)
{
    int hour = take_number(scan, 2, 23);
    expect(scan, ':');
    int seconds = take_number(scan, 2, 59) * MINUTE_S;
    if (take(scan, ':')) {
        seconds += take_number(scan, 2, 60); /* a leap second */
        *fraction_ns = take_fraction_ns(scan);
    }
    skip_spaces(scan);
    return take_half_day(scan, hour) * HOUR_S + seconds;
}

/* How far the zone is ahead of UTC. */
static int take_offset_s(scanner *scan)
{
    if (take_word(scan, "Z") || take_word(scan, "UTC") || take_word(scan, "GMT"))
        return 0;
    bool behind = take(scan, '-');
    if (!behind)
        expect(scan, '+');
    int seconds = take_number(scan, 2, 23) * HOUR_S;
    if (take(scan, ':') || *scan->at)
        seconds += take_number(scan, 2, 59) * MINUTE_S;
    return behind ? -seconds : seconds;
}

/* NULL, or what is wrong. */
static const char *parse(const char *text, ll_instant *instant)
{
    scanner scan = {text, false};
    date when;
    bool certain = take_date(&scan, &when);
    if (!take(&scan, 'T') && !take(&scan, 't') && !take(&scan, ','))
        expect(&scan, ' ');
    skip_spaces(&scan);
    uint64_t fraction_ns = 0;
    int seconds = take_time_s(&scan, &fraction_ns);
    skip_spaces(&scan);
    instant->zoned = *scan.at != '\0';
    seconds -= instant->zoned ? take_offset_s(&scan) : 0;
    if (scan.wrong || *scan.at)
        return "not a date and time like 2023-11-16 18:15:46.68";
    if (!certain)
        return "where day and month could be either way round; write dates as YYYY-MM-DD";
    int days = days_since_1970(when);
    int64_t total_s = (int64_t)days * DAY_S + seconds;
    if (days < 0 || total_s < 0)
        return "not a day from 1970 on; write dates as YYYY-MM-DD";
    instant->ns = (uint64_t)total_s * LL_NS_PER_S + fraction_ns;
    return NULL;
}

ll_status ll_date_read(const char *name, const char *text, ll_instant *instant, ll_error *error)
{
    const char *problem = parse(text, instant);
    return problem ? LL_REFUSE(error, "%s is \"%s\", %s", name, ll_excerpt_of(text).text, problem) : LL_OK;
}
