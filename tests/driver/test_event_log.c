#include <jansson.h>
#include <sys/wait.h>
#include <unistd.h>

#include "driver/fixture.h"

static json_t *read_events(const char *path) {
    json_t *events = json_array();
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, file) > 0;) {
        assert_memory_equal(line, "{\"Event\":\"SparkListener", 23);
        assert_int_equal(json_array_append_new(events, json_loads(line, JSON_REJECT_DUPLICATES, NULL)), 0);
    }
    free(line);
    (void)fclose(file);
    return events;
}

static const char *kind_of(const json_t *event) { return json_string_value(json_object_get(event, "Event")) + 13; }

/* The value at a path such as "Job Result/Result" in the nth event of a kind, as JSON. Valid until the next call. */
static const char *field(const json_t *events, const char *kind, int nth, const char *path) {
    static char text[1000];
    const json_t *value = NULL;
    for (size_t i = 0; nth >= 0; i++) {
        assert_non_null(value = json_array_get(events, i));
        nth -= strcmp(kind_of(value), kind) == 0;
    }
    (void)snprintf(text, sizeof text, "%s", path);
    for (char *rest = text, *key; (key = strsep(&rest, "/"));)
        value = json_is_array(value) ? json_array_get(value, (size_t)(*key - '0')) : json_object_get(value, key);
    text[json_dumpb(value, text, sizeof text - 1, JSON_ENCODE_ANY | JSON_COMPACT)] = '\0';
    return text;
}

static void the_log_tells_the_whole_story(void **state) {
    (void)state;
    char *dir = make_temp_dir(), path[4096], unfinished[4200];
    vonk_ctx *ctx = OPEN("spark.master", "local", "spark.eventLog.enabled", "true", "spark.eventLog.dir", dir,
                         "spark.app.name", "a\"\n\xC3\xA9\xFF\xED\xA0\x80z", "spark.my.Password", "hunter2");
    (void)snprintf(path, sizeof path, "%s/%s", dir, vonk_get_setting(ctx, "spark.app.id"));
    (void)snprintf(unfinished, sizeof unfinished, "%s.inprogress", path);
    vonk_set_local_property(ctx, "key\xC0", "</script>");
    vonk_rdd *shuffled = vonk_repartition(numbers(ctx, 4, 2), 1);
    assert_int_equal(count_of(vonk_cache(vonk_keys(shuffled))), 4);
    json_t *events = read_events(unfinished);
    assert_string_equal(field(events, "JobEnd", 0, "Job Result"), "{\"Result\":\"JobSucceeded\"}");
    json_decref(events);
    expect_error(vonk_count(failing_at(shuffled, 3, 1), &(int64_t){0}, &err), VONK_ETASK, "");
    vonk_stop(ctx);
    assert_int_not_equal(access(unfinished, F_OK), 0);

    events = read_events(path);
    char kinds[1000] = "";
    for (size_t i = 0, len = 0; i < json_array_size(events); i++)
        len += (size_t)snprintf(kinds + len, sizeof kinds - len, "%s ", kind_of(json_array_get(events, i)));
    assert_string_equal(kinds, "LogStart EnvironmentUpdate ApplicationStart ExecutorAdded "
                               "JobStart StageSubmitted TaskStart TaskEnd TaskStart TaskEnd StageCompleted "
                               "StageSubmitted TaskStart TaskEnd StageCompleted JobEnd "
                               "JobStart StageSubmitted TaskStart TaskEnd StageCompleted JobEnd ApplicationEnd ");
    static const struct {
        const char *kind;
        int nth;
        const char *path, *start;
    } wanted[] = {
        {"ApplicationStart", 0, "App Name", "\"a\\\"\\né\uFFFD\uFFFD\uFFFD\uFFFDz\""},
        {"EnvironmentUpdate", 0, "Spark Properties/spark.my.Password", "\"(redacted)\""},
        {"JobStart", 0, "Properties", "{\"key\uFFFD\":\"</script>\"}"},
        {"JobStart", 1, "Stage IDs", "[2,3]"},
        {"JobStart", 1, "Stage Infos/1/Parent IDs", "[2]"},
        {"JobStart", 1, "Stage Infos/1/Stage Name", "\"count at test_event_log.c:"},
        {"StageCompleted", 1, "Stage Info/RDD Info/0/Number of Cached Partitions", "1"},
        {"StageCompleted", 1, "Stage Info/RDD Info/1/Parent IDs", "[0]"},
        {"StageCompleted", 2, "Stage Info/Failure Reason", "\""},
        {"TaskEnd", 1, "Task Type", "\"ShuffleMapTask\""},
        {"TaskEnd", 1, "Task Metrics/Shuffle Write Metrics/Shuffle Records Written", "2"},
        {"TaskEnd", 3, "Task Info/Failed", "true"},
        {"TaskEnd", 3, "Task End Reason/Description", "\"stumble ("},
        {"JobEnd", 1, "Job Result/Exception/Message", "\"Job aborted due to stage failure: Task 0 in stage 3.0"},
    };
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++) {
        const char *got = field(events, wanted[i].kind, wanted[i].nth, wanted[i].path);
        if (strstr(got, wanted[i].start) != got) fail_msg("%s is %s", wanted[i].path, got);
    }
    json_decref(events);
    remove_temp_dir(dir);
}

static size_t count_events(const char *path, const char *kind) {
    json_t *events = read_events(path);
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(events); i++) count += strcmp(kind_of(json_array_get(events, i)), kind) == 0;
    json_decref(events);
    return count;
}

static bool mentions(const char *path, const char *words) {
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    char *line = NULL;
    bool found = false;
    for (size_t room = 0; !found && getline(&line, &room, file) > 0;) found = strstr(line, words);
    free(line);
    (void)fclose(file);
    return found;
}

static void a_stage_is_in_the_file_before_its_tasks_run_and_a_burst_of_jobs_soon_after(void **state) {
    (void)state;
    enum { JOBS = 300 };
    char *dir = make_temp_dir(), path[4096];
    vonk_ctx *ctx = OPEN("spark.eventLog.enabled", "true", "spark.eventLog.dir", dir);
    (void)snprintf(path, sizeof path, "%s/%s.inprogress", dir, vonk_get_setting(ctx, "spark.app.id"));
    vonk_rdd *few = numbers(ctx, 4, 2);
    vonk_job *held = vonk_count_async(behind_gate(few, 0));
    await_arrivals(0, 1);
    assert_true(mentions(path, "SparkListenerStageSubmitted"));
    open_gate(0);
    expect_ok(vonk_job_wait(held, VONK_FOREVER, &err));

    for (int job = 1; job <= JOBS; job++) count_of(few);
    while (!mentions(path, "JobEnd\",\"Job ID\":300,")) usleep(1000);
    vonk_stop(ctx);
    *strrchr(path, '.') = '\0';
    assert_int_equal(count_events(path, "JobEnd"), JOBS + 1);
    assert_int_equal(count_events(path, "TaskEnd"), 2 * (JOBS + 1));
    remove_temp_dir(dir);
}

static void a_failure_is_in_the_file_at_once_even_in_a_burst(void **state) {
    (void)state;
    char *dir = make_temp_dir(), path[4096];
    vonk_ctx *ctx = OPEN("spark.eventLog.enabled", "true", "spark.eventLog.dir", dir);
    (void)snprintf(path, sizeof path, "%s/%s.inprogress", dir, vonk_get_setting(ctx, "spark.app.id"));
    vonk_rdd *few = numbers(ctx, 1, 1);
    for (int job = 0; job < 100; job++) count_of(few);
    expect_error(vonk_count(failing_at(few, 0, 1), &(int64_t){0}, &err), VONK_ETASK, "");
    assert_true(mentions(path, "JobFailed"));
    vonk_stop(ctx);
    remove_temp_dir(dir);
}

static void a_program_may_fork_before_its_first_action(void **state) {
    (void)state;
    char *dir = make_temp_dir(), path[4096];
    vonk_ctx *ctx = OPEN("spark.eventLog.enabled", "true", "spark.eventLog.dir", dir);
    (void)snprintf(path, sizeof path, "%s/%s", dir, vonk_get_setting(ctx, "spark.app.id"));
    if (!fork()) {
        vonk_status outcome = vonk_count(numbers(ctx, 4, 2), &(int64_t){0}, NULL);
        vonk_stop(ctx);
        _exit((int)outcome);
    }
    int status = -1;
    wait(&status);
    assert_int_equal(status, 0);
    assert_int_equal(count_events(path, "TaskEnd"), 2);
    assert_int_equal(count_events(path, "ApplicationEnd"), 1);
    vonk_stop(ctx);
    remove_temp_dir(dir);
}

static void a_program_that_exits_without_stopping_loses_no_event(void **state) {
    (void)state;
    enum { JOBS = 300 };
    char *dir = make_temp_dir(), path[4096];
    vonk_ctx *ctx = OPEN("spark.eventLog.enabled", "true", "spark.eventLog.dir", dir);
    (void)snprintf(path, sizeof path, "%s/%s.inprogress", dir, vonk_get_setting(ctx, "spark.app.id"));
    (void)fflush(NULL);
    if (!fork()) {
        vonk_rdd *few = numbers(ctx, 4, 1);
        for (int job = 0; job < JOBS; job++) vonk_count(few, &(int64_t){0}, NULL);
        exit(0);
    }
    wait(NULL);
    assert_int_equal(count_events(path, "JobEnd"), JOBS);
    vonk_stop(ctx);
    remove_temp_dir(dir);
}

static void a_folder_that_cannot_be_written_fails_the_context(void **state) {
    (void)state;
    static const char file[] = VONK_SOURCE_DIR "/LICENSE";
    vonk_ctx *ctx = OPEN("spark.eventLog.enabled", "true", "spark.eventLog.dir", file);
    expect_error(vonk_check_context(ctx, &err), VONK_EIO, "spark.eventLog.dir");
    vonk_stop(ctx);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_log_tells_the_whole_story),
        cmocka_unit_test(a_stage_is_in_the_file_before_its_tasks_run_and_a_burst_of_jobs_soon_after),
        cmocka_unit_test(a_failure_is_in_the_file_at_once_even_in_a_burst),
        cmocka_unit_test(a_program_may_fork_before_its_first_action),
        cmocka_unit_test(a_program_that_exits_without_stopping_loses_no_event),
        cmocka_unit_test(a_folder_that_cannot_be_written_fails_the_context),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
