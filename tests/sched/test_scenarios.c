/* Replays each file in scenarios/. With --rewrite it updates their expected output instead, for review by diff. */
#include <glob.h>
#include <pthread.h>

#include "base/util.h"
#include "sched/scenario.h"
#include "support/testing.h"

/* Small, so that any recursion over a long lineage overflows it. */
#define STACK_BYTES (256 * VONK_KIB)

static bool rewrite;

typedef struct {
    const char *path;
    char *text;
} scenario_file;

static void *replay(void *argument) {
    const scenario_file *file = argument;
    return scenario_replay(strrchr(file->path, '/') + 1, file->text);
}

static char *replay_on_small_stack(scenario_file *file) {
    pthread_attr_t attributes;
    pthread_t thread;
    void *replayed;
    assert_int_equal(pthread_attr_init(&attributes), 0);
    assert_int_equal(pthread_attr_setstacksize(&attributes, STACK_BYTES), 0);
    assert_int_equal(pthread_create(&thread, &attributes, replay, file), 0);
    assert_int_equal(pthread_join(thread, &replayed), 0);
    pthread_attr_destroy(&attributes);
    return replayed;
}

static void decisions_are_as_written(void **state) {
    scenario_file file = {*state, NULL};
    FILE *stream = fopen(file.path, "r");
    size_t capacity = 0;
    assert_non_null(stream);
    assert_true(getdelim(&file.text, &capacity, '\0', stream) > 0);
    fclose(stream);
    char *replayed = replay_on_small_stack(&file);
    if (rewrite) {
        assert_non_null(stream = fopen(file.path, "w"));
        fputs(replayed, stream);
        assert_int_equal(fclose(stream), 0);
    } else if (strcmp(replayed, file.text) != 0) {
        fprintf(stderr, "%s", replayed);
        fail_msg("%s went as shown above", file.path);
    }
    free(replayed);
    free(file.text);
}

int main(int argc, char **argv) {
    rewrite = argc > 1 && is_word(argv[1], "--rewrite");
    glob_t found;
    if (glob(VONK_SOURCE_DIR "/tests/sched/scenarios/*.txt", 0, NULL, &found)) return 1;
    struct CMUnitTest *tests = test_zeroed(found.gl_pathc, sizeof *tests);
    for (size_t i = 0; i < found.gl_pathc; i++)
        tests[i] = (struct CMUnitTest){strrchr(found.gl_pathv[i], '/') + 1, decisions_are_as_written,
                                       .initial_state = found.gl_pathv[i]};
    int failures = _cmocka_run_group_tests("scenarios", tests, found.gl_pathc, NULL, NULL);
    free(tests);
    globfree(&found);
    return failures;
}
