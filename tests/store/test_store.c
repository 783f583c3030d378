#include <sys/stat.h>
#include <unistd.h>

#include "base/util.h"
#include "store/spill.h"
#include "store/store.h"
#include "support/testing.h"

#define BUDGET_BYTES VONK_MIB

typedef struct {
    char *dir;
    vonk_memory *memory;
    vonk_store *store;
} world;

static int set_up(void **state) {
    static world w;
    w.dir = make_temp_dir();
    w.memory = vonk_memory_create(&(vonk_memory_config){BUDGET_BYTES, w.dir, false});
    w.store = vonk_store_create(w.memory);
    *state = &w;
    return 0;
}

static int tear_down(void **state) {
    world *w = *state;
    vonk_store_destroy(w->store);
    size_t leaked = vonk_memory_used(w->memory);
    vonk_memory_destroy(w->memory);
    remove_temp_dir(w->dir);
    return leaked != 0;
}

static char byte_at(size_t len, size_t offset) { return (char)(len + offset * 7 + offset / 251); }

static vonk_block *make_block(world *w, size_t len) {
    vonk_error err;
    vonk_buffer bytes = {0};
    if (vonk_buffer_reserve(&bytes, w->memory, len, &err)) return NULL;
    for (; bytes.len < len; bytes.len++) bytes.at[bytes.len] = byte_at(len, bytes.len);
    return vonk_block_adopt(vonk_store_blocks(w->store), &bytes, &err);
}

static bool reads_back(vonk_block *block, size_t size, uint64_t *random) {
    vonk_error err;
    char read[80000];
    size_t offset = vonk_random(random) % (size + 1);
    size_t len = vonk_random(random) % (size - offset + 1);
    if (vonk_block_read(block, offset, len, read, &err)) return false;
    for (size_t i = 0; i < len; i++)
        if (read[i] != byte_at(size, offset + i)) return false;
    return true;
}

/* Returns NULL if every read was right. */
static void *churn(void *argument) {
    vonk_block *held[40] = {0};
    size_t sizes[VONK_LENGTH(held)] = {0};
    uint64_t random = 0;
    bool right = true;
    for (int step = 0; step < 300 && right; step++) {
        vonk_block **block = &held[vonk_random(&random) % VONK_LENGTH(held)];
        size_t *size = &sizes[block - held];
        right = !*block || reads_back(*block, *size, &random);
        vonk_block_release(*block);
        *size = vonk_random(&random) % 80000;
        right = (*block = make_block(argument, *size)) && right;
    }
    for (size_t i = 0; i < VONK_LENGTH(held); i++) vonk_block_release(held[i]);
    return right && vonk_spilled_by_this_thread() ? NULL : argument;
}

static void threads_read_back_what_others_spill(void **state) {
    pthread_t threads[3];
    for (size_t i = 0; i < VONK_LENGTH(threads); i++) assert_false(pthread_create(&threads[i], NULL, churn, *state));
    for (size_t i = 0; i < VONK_LENGTH(threads); i++) {
        void *wrong;
        pthread_join(threads[i], &wrong);
        assert_null(wrong);
    }
    assert_int_equal(count_dir_entries(((world *)*state)->dir), 0);
}

static void a_damaged_spill_is_noticed_and_space_is_given_back(void **state) {
    vonk_spill spill;
    vonk_spilled place;
    vonk_error err;
    char bytes[5000] = "text";
    struct stat file;
    vonk_spill_init(&spill, ((world *)*state)->dir);
    assert_false(vonk_spill_write(&spill, bytes, sizeof bytes, &place, &err));
    assert_int_equal(pwrite(place.file->fd, "!", 1, 3000), 1);
    assert_false(vonk_spill_read(&spill, &place, 0, 1000, bytes, &err));
    assert_int_equal(vonk_spill_read(&spill, &place, 0, sizeof bytes, bytes, &err), VONK_ECORRUPT);
    assert_non_null(strstr(err.message, "checksum mismatch"));
    vonk_spill_discard(&spill, &place);
    assert_false(fstat(place.file->fd, &file));
    assert_true(file.st_size == 0 && file.st_nlink == 0 && (file.st_mode & 077) == 0);
    vonk_spill_destroy(&spill);
}

/* One segment, of as many words as the task's id. */
static void put_output(world *w, int64_t task_id, int32_t map, int32_t partition) {
    vonk_error err;
    uint64_t words[20] = {0};
    words[task_id] = vonk_directory_mark((size_t)partition, 0);
    vonk_buffer bytes = {0};
    assert_false(vonk_buffer_append(&bytes, w->memory, words, sizeof words, &err));
    vonk_block *block = vonk_block_adopt(vonk_store_blocks(w->store), &bytes, &err);
    assert_false(vonk_block_spill(block, &err));
    vonk_segments directories = {0};
    assert_true(vonk_vec_push(&directories, (vonk_segment){block, 8 * (size_t)task_id, 8, map, 0}));
    assert_false(vonk_store_put_map_output(w->store, 7, task_id, &directories, &err));
}

static void a_reducer_gets_only_accepted_outputs_in_map_order(void **state) {
    world *w = *state;
    vonk_error err;
    int32_t missing = -1;
    put_output(w, 10, 2, 5);
    put_output(w, 11, 0, 5);
    put_output(w, 12, 0, 5); /* a second run of map 0 */
    put_output(w, 13, 3, 0);
    const vonk_location accepted[] = {{12, 1}, {99, 2}, {10, 1}, {13, 1}};
    vonk_map_locations locations = {7, 1, accepted, VONK_LENGTH(accepted)};
    vonk_segments got = {0};
    assert_false(vonk_store_read_shuffle(w->store, &locations, 1, 9, &got, &missing, &err));
    assert_false(vonk_store_read_shuffle(w->store, &locations, 1, 5, &got, &missing, &err));
    assert_true(got.len == 2 && got.at[0].bytes == 96 && got.at[1].bytes == 80 && got.at[1].map == 2);

    vonk_store_drop_map_output(w->store, 7, 10);
    assert_false(vonk_block_read(got.at[1].block, 0, 8, &(uint64_t){0}, &err));
    assert_int_equal(vonk_store_read_shuffle(w->store, &locations, 1, 0, &got, &missing, &err), VONK_EFETCH);
    assert_int_equal(missing, 2);
    vonk_segments_free(&got);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(threads_read_back_what_others_spill, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_damaged_spill_is_noticed_and_space_is_given_back, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_reducer_gets_only_accepted_outputs_in_map_order, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
