#include "driver/fixture.h"

static vonk_rdd *made_at(vonk_rdd *parent, const char *file, int64_t partitions) {
    vonk_note_call_site(parent, file, 7);
    return (vonk_repartition)(parent, partitions);
}

static size_t occurrences(const char *text, const char *part) {
    size_t count = 0;
    for (; (text = strstr(text, part)); text++) count++;
    return count;
}

static void shuffles_indent_the_text(void **state) {
    const int64_t values[] = {1, 2, 3};
    vonk_rdd *source = vonk_cache((vonk_parallelize)(*state, vonk_span_int64_t(values, 3), 3));
    vonk_rdd *both = (vonk_union)(made_at(made_at(source, "dir/a\nb.c", 2), "c.c", 4), source);
    char *text = vonk_debug_string(both, &err);
    assert_string_equal(text, "(7) RDD[3] at union []\n"
                              " |  RDD[2] at repartition at c.c:7 []\n"
                              " +-(2) RDD[1] at repartition at a?b.c:7 []\n"
                              "    +-(3) RDD[0] at parallelize [cached]\n"
                              " |  RDD[0] at parallelize [cached] (as above)");
    free(text);
}

static void names_stay_text_in_the_graph(void **state) {
    char *graph = vonk_debug_graph(made_at(numbers(*state, 4, 2), "a\"\\N&lt;.c", 1), &err);
    assert_non_null(strstr(graph, "\"repartition at a\\\"\\\\N&amp;lt;.c:7\\n"));
    assert_int_equal(occurrences(graph, "shuffle"), 1);
    free(graph);
}

static void a_long_lineage_of_diamonds_stays_small(void **state) {
    enum { ROUNDS = 5000 };
    vonk_rdd *rdd = numbers(*state, 1, 1);
    for (int i = 0; i < ROUNDS; i++) rdd = vonk_repartition(vonk_union(rdd, rdd), 1);
    char *text = vonk_debug_string(rdd, &err), *graph = vonk_debug_graph(rdd, &err);
    assert_int_equal(occurrences(text + strlen(text) - 12, "(as above)"), 1);
    assert_true(strlen(text) < 3 * ROUNDS * 200);
    assert_true(strlen(graph) < 50000);
    assert_non_null(strstr(graph, "are not drawn"));
    free(text);
    free(graph);
}

static void a_failed_rdd_gives_its_error(void **state) {
    assert_null(vonk_debug_string(vonk_repartition(numbers(*state, 1, 1), -5), &err));
    assert_int_equal(err.status, VONK_EINVAL);
    assert_null(vonk_debug_graph(NULL, &err));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_CONTEXT(shuffles_indent_the_text),
        WITH_CONTEXT(names_stay_text_in_the_graph),
        WITH_CONTEXT(a_long_lineage_of_diamonds_stays_small),
        WITH_CONTEXT(a_failed_rdd_gives_its_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
