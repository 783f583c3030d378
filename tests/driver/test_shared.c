/* Accumulators, broadcasts and envs. */
#include "driver/fixture.h"

static int64_t add_one(int64_t x, vonk_acc acc) {
    vonk_acc_add(acc, vonk_ref_int64_t(&(int64_t){1}));
    return x;
}
VONK_MAP_ENV(add_one, int64_t, int64_t, vonk_acc);

static vonk_acc new_counter(vonk_ctx *ctx) { return vonk_accumulator(ctx, vonk_ref_int64_t(&(int64_t){0}), adding()); }

static int64_t total_after(vonk_ctx *ctx, vonk_acc acc, vonk_rdd *rdd) {
    int64_t total = -1;
    assert_true(count_of(rdd) >= 0);
    expect_ok(vonk_acc_value(ctx, acc, vonk_ref_int64_t(&total), &err));
    return total;
}

static void only_the_programs_own_repeats_count_again(void **state) {
    vonk_ctx *ctx = *state;
    vonk_acc acc = new_counter(ctx);
    vonk_rdd *adds = vonk_map(numbers(ctx, 10, 3), add_one_fn(acc)), *shuffled = vonk_repartition(adds, 2);
    assert_int_equal(total_after(ctx, acc, adds), 10);
    assert_int_equal(total_after(ctx, acc, adds), 20);
    assert_int_equal(total_after(ctx, acc, shuffled), 30);
    assert_int_equal(total_after(ctx, acc, shuffled), 30);
    assert_int_equal(total_after(ctx, acc, vonk_sort_by_key(adds, VONK_ASCENDING, 3)), 40);
    assert_int_equal(total_after(ctx, acc, vonk_zip_with_index(adds)), 50);

    /* The sample's pass fills the cache, so there the updates must count. */
    vonk_rdd *after_cache = vonk_map(vonk_cache(adds), add_one_fn(acc));
    assert_int_equal(total_after(ctx, acc, vonk_sort_by_key(after_cache, VONK_ASCENDING, 3)), 70);
    assert_int_equal(total_after(ctx, acc, adds), 70);
    assert_int_equal(total_after(ctx, acc, vonk_cache(vonk_unpersist(adds))), 80);
}

static void retries_and_checkpoints_count_once(void **state) {
    (void)state;
    char *dir = make_temp_dir();
    vonk_ctx *ctx = OPEN("spark.master", "local[2,3]", "spark.checkpoint.dir", dir);
    vonk_acc acc = new_counter(ctx);
    vonk_rdd *adds = vonk_map(numbers(ctx, 10, 2), add_one_fn(acc));
    assert_int_equal(total_after(ctx, acc, failing_at(adds, 9, 2)), 10);
    assert_int_equal(total_after(ctx, acc, vonk_checkpoint(vonk_keys(adds))), 20);
    assert_int_equal(total_after(ctx, acc, failing_at(vonk_cache(adds), 9, 2)), 30);
    vonk_stop(ctx);
    remove_temp_dir(dir);
}

static void two_jobs_that_fill_one_cached_partition_count_once(void **state) {
    vonk_acc acc = new_counter(*state);
    vonk_rdd *cached = vonk_cache(vonk_map(behind_gate(numbers(*state, 1, 1), 0), add_one_fn(acc)));
    vonk_job *first = vonk_count_async(cached), *second = vonk_count_async(cached);
    await_arrivals(0, 2);
    open_gate(0);
    expect_ok(vonk_job_wait(first, VONK_FOREVER, &err));
    expect_ok(vonk_job_wait(second, VONK_FOREVER, &err));
    assert_int_equal(total_after(*state, acc, cached), 1);
}

static vonk_str longer(vonk_str a, vonk_str b) { return a.len > b.len ? a : b; }
static void add_dashes(int64_t x, vonk_acc acc) {
    char dashes[16];
    memset(dashes, '-', sizeof dashes);
    vonk_acc_add(acc, vonk_ref_vonk_str(&(vonk_str){dashes, (size_t)x}));
    memset(dashes, '?', sizeof dashes);
}
VONK_REDUCE(longer, vonk_str);
VONK_FOREACH_ENV(add_dashes, int64_t, vonk_acc);

static void accumulators_own_their_strings_and_check_their_types(void **state) {
    vonk_ctx *ctx = *state;
    vonk_str text = {"", 0};
    vonk_acc acc = vonk_accumulator(ctx, vonk_ref_vonk_str(&text), longer_fn());
    vonk_rdd *ints = vonk_sort_by_key(numbers(ctx, 6, 1), VONK_DESCENDING, 2);
    expect_ok(vonk_foreach(ints, add_dashes_fn(acc), &err));
    expect_ok(vonk_acc_value(ctx, acc, vonk_ref_vonk_str(&text), &err));
    assert_int_equal(text.len, 5);
    assert_memory_equal(text.at, "-----", 5);

    expect_error(vonk_count(vonk_map(ints, add_one_fn(acc)), &(int64_t){0}, &err), VONK_ETYPE, "holds vonk_str");
    expect_error(vonk_acc_value(ctx, acc, vonk_ref_double(&(double){0}), &err), VONK_ETYPE, "declared as double");
    vonk_acc bad = vonk_accumulator(ctx, vonk_ref_vonk_str(&text), adding());
    expect_error(vonk_foreach(ints, add_dashes_fn(bad), &err), VONK_ETYPE, "the zero is vonk_str");
    expect_error(vonk_foreach(ints, add_dashes_fn((vonk_acc){99}), &err), VONK_EINVAL, "no accumulator 99");
}

VONK_LIST(Words, vonk_str);
VONK_OPTION(Label, vonk_str);
VONK_RECORD(Table, (Words, words), (Label, label));
VONK_RECORD(Found, (vonk_str, word), (uint64_t, address));

static Found look(int64_t i, Table table) {
    vonk_str word = (size_t)i < table.words.len ? table.words.at[i] : table.label.value;
    return (Found){word, (uintptr_t)word.at};
}
VONK_MAP_ENV(look, int64_t, Found, Table);

static void an_env_is_copied_but_for_what_lies_in_a_broadcast(void **state) {
    vonk_ctx *ctx = *state;
    char bytes[] = "onetwolabel";
    Words words = {(vonk_str[]){{bytes, 3}, {bytes + 3, 3}}, 2};
    int64_t id = vonk_broadcast(ctx, vonk_ref_Words(&words));
    assert_true(id >= 0);
    uintptr_t shared = (uintptr_t)words.at[1].at;
    Table table = {{words.at + 1, 1}, {true, {bytes + 6, 5}}};
    vonk_rdd *found = vonk_map(numbers(ctx, 2, 2), look_fn(table));
    vonk_broadcast_destroy(ctx, id);
    vonk_broadcast_destroy(ctx, id);
    memset(bytes, '?', sizeof bytes);

    vonk_rows *rows = NULL;
    expect_ok(vonk_collect(found, &rows, &err));
    const Found *word = vonk_next_Found(rows), *label = vonk_next_Found(rows);
    assert_memory_equal(word->word.at, "two", 3);
    assert_int_equal(word->address, shared);
    assert_memory_equal(label->word.at, "label", 5);
    expect_ok(vonk_rows_close(rows, &err));

    Found first;
    expect_ok(vonk_first(found, vonk_ref_Found(&first), &err));
    assert_memory_equal(first.word.at, "two", 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_CONTEXT(only_the_programs_own_repeats_count_again),
        cmocka_unit_test(retries_and_checkpoints_count_once),
        WITH_CONTEXT(two_jobs_that_fill_one_cached_partition_count_once),
        WITH_CONTEXT(accumulators_own_their_strings_and_check_their_types),
        WITH_CONTEXT(an_env_is_copied_but_for_what_lies_in_a_broadcast),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
