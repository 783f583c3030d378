/* Counts each user's visits in a web server's log, in the Common or Combined Log Format. Writes
 * user<TAB>visits<TAB>requests<TAB>seconds lines, where the seconds are the lengths of the visits added up.
 *
 * A user is the login name, or without one the client's address. A visit ends after more than 30 quiet minutes. */
#include <string.h>
#include <vonk.h>

enum { QUIET_SECONDS = 30 * 60 };

VONK_RECORD(Request, (vonk_str, user), (int64_t, time));
VONK_LIST(Times, int64_t);
VONK_RECORD(Activity, (int64_t, visits), (int64_t, requests), (int64_t, seconds));

/* From 1 to 12, or 0 if it is no month. */
static int64_t month_number(vonk_str name) {
    static const char names[12][4] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                      "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
    for (int i = 0; i < 12 && name.len == 3; i++)
        if (memcmp(name.at, names[i], 3) == 0) return i + 1;
    return 0;
}

/* Years start in March here, which puts the leap day last. */
static int64_t day_number(int64_t year, int64_t month, int64_t day) {
    if (month < 3) year--;
    return 365 * year + year / 4 - year / 100 + year / 400 + (153 * ((month + 9) % 12) + 2) / 5 + day;
}

static bool scan_between(vonk_str *text, char sep, int64_t least, int64_t most, int64_t *value) {
    return vonk_scan_i64(text, sep, value) && *value >= least && *value <= most;
}

/* Reads "10/Oct/2000:13:55:36 -0700]" as seconds. */
static bool scan_time(vonk_str *text, int64_t *time) {
    vonk_str name;
    int64_t day, year, hour, minute, second, zone;
    if (!scan_between(text, '/', 1, 31, &day) || !vonk_scan_field(text, '/', &name) ||
        !scan_between(text, ':', 1, 9999, &year) || !scan_between(text, ':', 0, 23, &hour) ||
        !scan_between(text, ':', 0, 59, &minute) || !scan_between(text, ' ', 0, 60, &second) ||
        !scan_between(text, ']', -2359, 2359, &zone))
        return false;
    int64_t month = month_number(name);
    *time = ((day_number(year, month, day) * 24 + hour - zone / 100) * 60 + minute - zone % 100) * 60 + second;
    return month && (day <= 28 || day_number(year, month, day) < day_number(year + month / 12, month % 12 + 1, 1));
}

static void parse(vonk_str line, vonk_out_Request out) {
    vonk_str address, identity, login, gap;
    int64_t time;
    if (!vonk_scan_word(&line, &address)) return;
    if (vonk_scan_word(&line, &identity) && vonk_scan_word(&line, &login) && vonk_scan_field(&line, '[', &gap) &&
        !gap.len && scan_time(&line, &time))
        vonk_emit_Request(out, (Request){vonk_str_equal(login, vonk_cstr("-")) ? address : login, time});
    else
        vonk_fail_at(address, "expected ADDRESS IDENTITY LOGIN [DD/Mon/YYYY:HH:MM:SS ZONE]");
}
VONK_FLAT_MAP(parse, vonk_str, Request);

static Activity summarise(Times times) {
    Activity activity = {1, (int64_t)times.len, 0};
    const int64_t *sorted = vonk_sorted(vonk_span_int64_t(times.at, times.len), VONK_ASCENDING);
    if (!sorted) return activity;
    for (size_t i = 1; i < times.len; i++) {
        int64_t gap = sorted[i] - sorted[i - 1];
        if (gap > QUIET_SECONDS)
            activity.visits++;
        else
            activity.seconds += gap;
    }
    return activity;
}
VONK_MAP(summarise, Times, Activity);

int main(int argc, char **argv) {
    vonk_ctx *ctx = vonk_start(&argc, argv);
    if (argc != 3) return vonk_usage(ctx, "visits LOG OUTPUT_DIR");

    vonk_rdd *requests = vonk_flat_map(vonk_text_file(ctx, argv[1], 0), parse_fn());
    vonk_rdd *activity = vonk_map_values(vonk_group_by_key(requests, VONK_AUTO), summarise_fn());
    vonk_status status = vonk_save_as_text_file(activity, argv[2], NULL);

    vonk_stop(ctx);
    return status;
}
