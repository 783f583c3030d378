#include "base/arena.h"
#include "base/extents.h"
#include "base/idmap.h"
#include "base/util.h"
#include "base/wire.h"
#include "support/testing.h"

static void idmap_agrees_with_an_array(void **state) {
    (void)state;
    static char values[300];
    void *plain[VONK_LENGTH(values)] = {0};
    vonk_idmap map = {0};
    uint64_t random = 1;
    for (int step = 0; step < 20000; step++) {
        size_t id = vonk_random(&random) % VONK_LENGTH(values);
        assert_ptr_equal(vonk_idmap_get(&map, id << 40), plain[id]);
        if (vonk_random(&random) % 2) {
            plain[id] = &values[step % VONK_LENGTH(values)];
            assert_true(vonk_idmap_put(&map, id << 40, plain[id]));
        } else {
            assert_ptr_equal(vonk_idmap_remove(&map, id << 40), plain[id]);
            plain[id] = NULL;
        }
    }
    vonk_idmap_free(&map);
}

static size_t first_fit(const bool *used, size_t limit, size_t len) {
    for (size_t at = 0, free_run = 0; at < limit; at++)
        if ((free_run = used[at] ? 0 : free_run + 1) == len) return at + 1 - len;
    return SIZE_MAX;
}

static void extents_give_the_first_range_that_fits(void **state) {
    (void)state;
    bool used[400] = {0};
    vonk_extent held[50] = {0};
    vonk_extents extents = {0};
    uint64_t random = 2;
    for (int step = 0; step < 20000; step++) {
        vonk_extent *range = &held[vonk_random(&random) % VONK_LENGTH(held)];
        if (range->len) {
            vonk_extents_give_back(&extents, *range);
            memset(used + range->start, false, range->len);
            range->len = 0;
            continue;
        }
        size_t len = 1 + vonk_random(&random) % 30, expected = first_fit(used, sizeof used, len);
        assert_int_equal(vonk_extents_take(&extents, len, sizeof used, &range->start), expected != SIZE_MAX);
        if (expected == SIZE_MAX) continue;
        assert_int_equal(range->start, expected);
        memset(used + expected, true, range->len = len);
    }
    vonk_vec_free(&extents.gaps);
}

static void small_lasting_allocations_share_a_file_past_the_budget(void **state) {
    (void)state;
    char *dir = make_temp_dir(), *held[300];
    vonk_memory *memory = vonk_memory_create(&(vonk_memory_config){VONK_MIB, dir, false});
    vonk_error error;
    for (size_t i = 0; i < VONK_LENGTH(held); i++) {
        assert_non_null(held[i] = vonk_memory_alloc_lasting(memory, i * 500, &error));
        assert_int_equal((uintptr_t)held[i] % 16, 0);
        memset(held[i], (int)i, i * 500 + VONK_PADDING);
    }
    assert_true(vonk_memory_used(memory) < VONK_MIB + 8 * VONK_KIB);
    for (size_t i = 0; i < VONK_LENGTH(held); i++) {
        assert_true(held[i][0] == (char)i && held[i][i * 500] == (char)i);
        vonk_memory_free(held[i]);
    }
    assert_int_equal(vonk_memory_used(memory), 0);
    vonk_memory_destroy(memory);
    remove_temp_dir(dir);
}

static void what_does_not_fit_the_budget_is_mapped_from_a_file(void **state) {
    (void)state;
    char *dir = make_temp_dir();
    vonk_memory *memory = vonk_memory_create(&(vonk_memory_config){4 * VONK_MIB, dir, false});
    vonk_error err;
    char *held[8];
    for (size_t i = 0; i < VONK_LENGTH(held); i++) {
        assert_non_null(held[i] = vonk_memory_alloc(memory, VONK_MIB, &err));
        memset(held[i], (int)i, VONK_MIB + VONK_PADDING);
        assert_int_equal(vonk_memory_is_mapped(held[i]), i >= 3);
        assert_true(vonk_memory_used(memory) <= 4 * VONK_MIB);
    }
    assert_int_equal(count_dir_entries(dir), 0);
    for (size_t i = 0; i < VONK_LENGTH(held); i++) {
        assert_int_equal(held[i][VONK_MIB - 1], i);
        vonk_memory_free(held[i]);
    }
    assert_int_equal(vonk_memory_used(memory), 0);

    remove_temp_dir(dir);
    assert_null(vonk_memory_alloc(memory, 100 * VONK_MIB, &err));
    assert_non_null(strstr(err.message, "spark.local.dir"));
    assert_null(vonk_memory_alloc(memory, SIZE_MAX - 8, &err));
    assert_int_equal(err.status, VONK_ENOMEM);
    vonk_memory_destroy(memory);
}

static void arena_allocations_are_aligned_and_apart(void **state) {
    (void)state;
    vonk_memory *memory = vonk_memory_create(&(vonk_memory_config){VONK_GIB, "/", true});
    vonk_arena arena = {.memory = memory};
    vonk_error err;
    uint64_t random = 3;
    for (int round = 0; round < 20; round++, vonk_arena_reset(&arena)) {
        vonk_str made[200];
        for (size_t i = 0; i < VONK_LENGTH(made); i++) {
            size_t len = vonk_random(&random) % ((size_t)1 << round % 15),
                   align = (size_t)1 << vonk_random(&random) % 5;
            made[i] = (vonk_str){memset(vonk_arena_alloc(&arena, len, align, &err), (int)i, len), len};
            assert_int_equal((uintptr_t)made[i].at % align, 0);
        }
        for (size_t i = 0; i < VONK_LENGTH(made); i++)
            assert_true(!made[i].len || (made[i].at[0] == (char)i && made[i].at[made[i].len - 1] == (char)i));
    }
    vonk_arena_free(&arena);
    assert_int_equal(vonk_memory_used(memory), 0);
    vonk_memory_destroy(memory);
}

static void the_wire_reads_back_and_notices_every_cut(void **state) {
    (void)state;
    vonk_wire_out out = {0};
    vonk_wire_put_u64(&out, UINT64_MAX);
    vonk_wire_put_str(&out, (vonk_str){"a\0b", 3});
    vonk_wire_put_u64(&out, 128);
    for (size_t len = 0; len <= out.len; len++) {
        vonk_wire_in in = {{out.at, len}, false};
        uint64_t first = vonk_wire_get_u64(&in);
        vonk_str text = vonk_wire_get_str(&in);
        uint64_t last = vonk_wire_get_bounded(&in, 128);
        assert_int_equal(in.failed, len < out.len);
        assert_true(in.failed || (first == UINT64_MAX && text.len == 3 && text.at[2] == 'b' && last == 128));
    }
    free(out.at);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(idmap_agrees_with_an_array),
        cmocka_unit_test(extents_give_the_first_range_that_fits),
        cmocka_unit_test(small_lasting_allocations_share_a_file_past_the_budget),
        cmocka_unit_test(what_does_not_fit_the_budget_is_mapped_from_a_file),
        cmocka_unit_test(arena_allocations_are_aligned_and_apart),
        cmocka_unit_test(the_wire_reads_back_and_notices_every_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
