/* The parts of S3 that need no server, and a round trip through the mock while allocations fail. */
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/log.h"
#include "faults/faults.h"
#include "fixture.h"
#include "io/s3/pages.h"

#define S3A "spark.hadoop.fs.s3a."

static vonk_settings settings_of(const char *const *assignments) {
    vonk_settings settings = {0};
    while (*assignments) assert_false(vonk_settings_assign(&settings, *assignments++, &the.err));
    assert_false(vonk_settings_resolve(&settings, &the.err));
    return settings;
}
#define SETTINGS(...) settings_of((const char *[]){__VA_ARGS__, NULL})

static void assert_url(vonk_settings settings, const char *path, const char *wanted) {
    vonk_s3_config config = {0};
    assert_false(vonk_s3_resolve(&config, &settings, &the.err));
    const vonk_s3_parameter query[] = {{"left-out", NULL}, {"prefix", strchr(wanted, '?') ? "a/ +~" : NULL}, {0}};
    char *url = vonk_s3_url(&config, vonk_s3_bucket(path), vonk_s3_key(path), query);
    assert_string_equal(url, wanted);
    free(url);
    vonk_s3_config_free(&config);
    vonk_settings_free(&settings);
}

static void urls(void **state) {
    (void)state;
    assert_url(SETTINGS("spark.app.name=x"), "s3://b/k", "https://b.s3.us-east-1.amazonaws.com/k");
    assert_url(SETTINGS(S3A "endpoint.region=eu-west-1"), "s3a://b.c/d/../k",
               "https://s3.eu-west-1.amazonaws.com/b.c/d/../k");
    assert_url(SETTINGS(S3A "endpoint.region=cn-north-1"), "s3://b", "https://b.s3.cn-north-1.amazonaws.com.cn/");
    assert_url(SETTINGS(S3A "path.style.access=true"), "s3://b/k", "https://s3.us-east-1.amazonaws.com/b/k");
    assert_url(SETTINGS(S3A "endpoint=host.test:9/"), "s3://b/a b+=%é~",
               "https://host.test:9/b/a%20b%2B%3D%25%C3%A9~?prefix=a%2F%20%2B~");
    assert_url(SETTINGS(S3A "endpoint=http://host.test", S3A "path.style.access=false"), "s3://b/k",
               "http://b.host.test/k");
}

static void assert_refused(vonk_settings settings, const char *words) {
    vonk_s3_config config = {0};
    vonk_status status = vonk_s3_resolve(&config, &settings, &the.err);
    assert_null(strstr(the.err.message, "hush"));
    assert_failed(status, VONK_EINVAL, words);
    vonk_settings_free(&settings);
}

static void bad_settings_are_named_but_not_quoted(void **state) {
    (void)state;
    assert_refused(SETTINGS(S3A "endpoint=http://me:hush@host.test"), "with no password");
    assert_refused(SETTINGS(S3A "endpoint=file:///hush"), "must be like https://");
    assert_refused(SETTINGS(S3A "endpoint.region=hush.test/"), "a name like eu-west-1");
    assert_refused(SETTINGS(S3A "secret.key=hush"), "only one of");
    assert_refused(SETTINGS(S3A "bucket.b.secret.key=hush"), "single bucket");
    put_file("config", BYTES("[default]\nrole_arn = hush\n"));
    assert_refused(SETTINGS("spark.app.name=x"), "role_arn is not supported");
}

static const char *const pages[] = {
    " <?xml version='1.0'?><ListBucketResult><Prefix>d/</Prefix><Contents><Key>d/a+b%2B</Key><Owner><Size>9</Size>"
    "</Owner><ETag>&#34;e&#34;</ETag><Size>12</Size></Contents><CommonPrefixes><Prefix>d/sub/</Prefix>"
    "</CommonPrefixes><EncodingType>url</EncodingType></ListBucketResult>",
    "<ListMultipartUploadsResult><Upload><Key>d/a+b</Key><UploadId><![CDATA[<id>]]></UploadId></Upload>"
    "</ListMultipartUploadsResult>",
};

static vonk_status note_entry(void *argument, const vonk_s3_entry *entry, vonk_error *err) {
    (void)argument, (void)err;
    assert_memory_equal(entry->path, "s3://b/d/", strlen("s3://b/d/"));
    char line[2 * VONK_S3_PATH_BYTES];
    (void)snprintf(line, sizeof line, "%s,%.99s,%d|", entry->path, entry->tag ? entry->tag : "", (int)entry->bytes);
    vonk_wire_put_raw(&the.text, line, strlen(line));
    return VONK_OK;
}

static vonk_status read_page(vonk_str text, bool of_uploads) {
    vonk_xml xml = {0};
    the.text.len = 0;
    vonk_s3_listing listing = {of_uploads ? VONK_S3_UPLOADS : VONK_S3_CHILDREN, "s3://b/d/", .visit = note_entry};
    vonk_status status = vonk_xml_parse(&xml, text, &the.err);
    if (!status) status = vonk_s3_visit_page(&xml, &listing, &the.err);
    vonk_xml_free(&xml);
    return status;
}

static void pages_are_read(void **state) {
    (void)state;
    assert_false(read_page(vonk_cstr(pages[0]), false));
    assert_true(vonk_str_equal(as_str(the.text), BYTES("s3://b/d/a b+,\"e\",12|s3://b/d/sub/,,0|")));
    assert_false(read_page(vonk_cstr(pages[1]), true));
    assert_true(vonk_str_equal(as_str(the.text), BYTES("s3://b/d/a+b,<id>,0|")));
    assert_failed(read_page(BYTES("<!DOCTYPE a [<!ENTITY e 'e'>]><a>&e;</a>"), false), VONK_ECORRUPT, "not S3's XML");
    assert_failed(read_page(BYTES("<a><Contents><Key>e/f</Key></Contents></a>"), false), VONK_ECORRUPT, "not asked");
}

/* Cuts, repeats and replaces whole tags as well as bytes, so that many pages stay well formed. */
static size_t mutate(char *text, size_t len, size_t room) {
    static const char letters[] = "%0+/-9<>&;\n\xff";
    size_t at = below(len), span = vonk_min(1 + below(8), len - at);
    if (below(2)) {
        while (at && text[at] != '<') at--;
        for (span = 1; at + span < len && (text[at + span - 1] != '>' || below(2));) span++;
    }
    size_t kind = below(3);
    if (kind == 0) text[at] = letters[below(sizeof letters)];
    if (kind == 0 || span == len || len + span > room) return len;
    if (kind == 1) memmove(text + at, text + at + span, len - at - span);
    if (kind == 2) memmove(text + at + span, text + at, len - at);
    return kind == 1 ? len - span : len + span;
}

static void mutated_pages_do_no_harm(void **state) {
    (void)state;
    size_t accepted = 0;
    for (size_t round = 0; round < 30000; round++) {
        char text[2048];
        size_t len = (size_t)(stpcpy(text, pages[round % 2]) - text);
        for (size_t edits = 1 + below(3); edits; edits--) len = mutate(text, len, sizeof text);
        vonk_status status = read_page((vonk_str){text, len}, round % 2);
        assert_true(!status || status == VONK_ECORRUPT);
        accepted += !status;
    }
    assert_in_range(accepted, 500, 25000);
}

typedef struct {
    pid_t pid;
    int input;
    char endpoint[80];
} mock_server;

/* It fails one request in `every`, and ends when its input is closed. */
static mock_server start_mock(const char *every) {
    int in[2], out[2];
    assert_false(pipe2(in, O_CLOEXEC) | pipe2(out, O_CLOEXEC));
    mock_server server = {fork(), in[1], S3A "endpoint=http://127.0.0.1:"};
    if (!server.pid) {
        dup2(in[0], STDIN_FILENO);
        dup2(out[1], STDOUT_FILENO);
        execl("/usr/bin/python3", "/usr/bin/python3", VONK_SOURCE_DIR "/tests/support/s3_mock.py", every, NULL);
        _exit(1);
    }
    close(in[0]);
    close(out[1]);
    FILE *port = fdopen(out[0], "r");
    assert_non_null(fgets(strchr(server.endpoint, '\0'), 8, port));
    server.endpoint[strcspn(server.endpoint, "\n")] = '\0';
    (void)fclose(port);
    return server;
}

static vonk_status round_trip(const vonk_settings *settings, size_t number, vonk_span lines) {
    char folder[64], pattern[80];
    (void)snprintf(folder, sizeof folder, "s3://bucket/%zu", number);
    (void)snprintf(pattern, sizeof pattern, "%s/{p*,none}", folder);
    vonk_status status = save((vonk_output_config){folder, .settings = settings, .partitions = 2}, lines, 2);
    return status ? status : read_input((vonk_input_config){pattern, .min_partitions = 5, .settings = settings});
}

static void with_mock(const char *every, void (*test)(const vonk_settings *settings)) {
    mock_server server = start_mock(every);
    vonk_settings settings = SETTINGS(server.endpoint, S3A "endpoint.region=eu-west-3",
                                      S3A "access.key=vonk-test-access", S3A "secret.key=vonk/test+secret");
    test(&settings);
    vonk_settings_free(&settings);
    close(server.input);
    waitpid(server.pid, NULL, 0);
}

static void read_in_small_steps(const vonk_settings *settings) {
    enum { LINES = 100000 };
    static vonk_str lines[LINES];
    static const char letters[] = "abcdefghijklmnopqrstuvwxyz";
    vonk_wire_out wanted = {0};
    for (size_t i = 0; i < LINES; i++) {
        lines[i] = (vonk_str){letters + below(10), below(16)};
        vonk_wire_put_raw(&wanted, lines[i].at, lines[i].len);
        vonk_wire_put_raw(&wanted, "|", 1);
    }
    for (the.transfer_bytes = 512; the.transfer_bytes < VONK_MIB; the.transfer_bytes *= 16) {
        the.ahead_bytes = the.transfer_bytes * 64;
        if (round_trip(settings, the.transfer_bytes, vonk_span_vonk_str(lines, LINES))) fail_msg("%s", the.err.message);
        assert_true(vonk_str_equal(as_str(the.text), as_str(wanted)));
    }
    free(wanted.at);
}

static void a_flaky_server_changes_nothing(void **state) {
    (void)state;
    with_mock("7", read_in_small_steps);
}

static void fail_each_allocation(const vonk_settings *settings) {
    const vonk_str lines[] = {BYTES("a"), BYTES("bc")};
    for (size_t spared = 0;; spared++) {
        arm_faults(FAULT_MEMORY, spared, spared % 2);
        vonk_status status = round_trip(settings, spared, vonk_span_vonk_str(lines, 2));
        const char *fault = disarm_faults();
        if (status) assert_failed(status, VONK_ENOMEM, "out of memory");
        if (!status) assert_true(vonk_str_equal(as_str(the.text), BYTES("a|bc|")));
        if (!fault) break;
    }
}

static void a_failed_allocation_is_an_error(void **state) {
    (void)state;
    vonk_log_set_level(VONK_LOG_ERROR);
    with_mock("1000000", fail_each_allocation);
}

int main(void) {
    /* NOLINTBEGIN(concurrency-mt-unsafe): there are no threads yet */
    static const char *const ours[] = {"ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN", "PROFILE",
                                       "REGION",        "DEFAULT_REGION",    "ENDPOINT_URL",  "ENDPOINT_URL_S3",
                                       "MAX_ATTEMPTS"};
    for (size_t i = 0; i < VONK_LENGTH(ours); i++) {
        char name[32];
        stpcpy(stpcpy(name, "AWS_"), ours[i]);
        unsetenv(name);
    }
    setenv("AWS_CONFIG_FILE", "config", 1);
    setenv("AWS_SHARED_CREDENTIALS_FILE", "credentials", 1);
    setenv("no_proxy", "*", 1);
    /* NOLINTEND(concurrency-mt-unsafe) */
    const struct CMUnitTest tests[] = {
        FILE_TEST(urls),
        FILE_TEST(bad_settings_are_named_but_not_quoted),
        FILE_TEST(pages_are_read),
        FILE_TEST(mutated_pages_do_no_harm),
        FILE_TEST(a_flaky_server_changes_nothing),
        FILE_TEST(a_failed_allocation_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
