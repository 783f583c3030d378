/* Each decoder must read back what was written, and survive any damage to it: the sanitizers are the judges. */
#include <sys/socket.h>
#include <unistd.h>

#include "base/util.h"
#include "cluster/bodies.h"
#include "cluster/message.h"
#include "cluster/transfer.h"
#include "driver/handles.h"
#include "graph/wire.h"
#include "support/testing.h"

#ifdef __SANITIZE_THREAD__
enum { MUTATIONS = 100 };
#else
enum { MUTATIONS = 10000 };
#endif

static vonk_ctx *ctx;

static int open_context(void **state) {
    (void)state;
    ctx = vonk_open((vonk_setting[]){{"spark.master", "local"}, {"vonk.memory", "256m"}}, 2);
    return vonk_check_context(ctx, NULL);
}

static int stop_context(void **state) {
    (void)state;
    vonk_stop(ctx);
    return 0;
}

/* An exact allocation, so that reading past its end is caught. */
static vonk_str mutate(const vonk_wire_out *good, uint64_t *random) {
    size_t len = vonk_random(random) % 8 ? good->len : vonk_random(random) % good->len;
    char *bytes = memcpy(malloc(len + !len), good->at, len);
    for (uint64_t edits = 1 + vonk_random(random) % 3; len && edits; edits--) {
        size_t at = vonk_random(random) % len;
        switch (vonk_random(random) % 5) {
        case 0: bytes[at] = (char)(bytes[at] ^ 1 << vonk_random(random) % 8); break;
        case 1: bytes[at] = (char)(vonk_random(random) % 6); break;
        case 2: memset(bytes + at, 0xFF, vonk_min(len - at, vonk_random(random) % 10)); break;
        case 3: memmove(bytes + at, bytes + at + 1, len - at - 1); break;
        default: bytes[at] = (char)vonk_random(random);
        }
    }
    return (vonk_str){bytes, len};
}

/* `accepts` may check what it read only if it is `pristine`. Frees `good`, and returns how many mutants passed. */
static size_t fuzz(vonk_wire_out *good, bool (*accepts)(vonk_wire_in *in, bool pristine)) {
    assert_false(good->failed);
    assert_true(accepts(&(vonk_wire_in){.rest = {good->at, good->len}}, true));
    size_t passed = 0;
    uint64_t random = 1;
    for (int i = 0; i < MUTATIONS; i++) {
        vonk_str bytes = mutate(good, &random);
        if (bytes.len != good->len || memcmp(bytes.at, good->at, bytes.len) != 0)
            passed += accepts(&(vonk_wire_in){.rest = bytes}, false);
        free((void *)bytes.at);
    }
    assert_true(passed < MUTATIONS);
    vonk_vec_free(good);
    return passed;
}

static bool accepts_message(vonk_wire_in *in, bool pristine) {
    vonk_message_head head;
    vonk_wire_in body;
    vonk_error error;
    if (vonk_message_open(in->rest, &head, &body, &error)) return false;
    assert_true(!pristine || (head.sender == 3 && head.task_id == 77 && vonk_wire_get_str(&body).len == 5));
    return true;
}

static void no_damaged_message_passes_its_checksum(void **state) {
    (void)state;
    vonk_wire_out message = vonk_message_begin(VONK_MSG_QUESTION, 77, 1);
    vonk_wire_put_str(&message, vonk_cstr("hello"));
    vonk_message_seal(&message, 3, 9);
    assert_int_equal(fuzz(&message, accepts_message), 0);
}

VONK_RECORD(Pair, (int64_t, key), (int64_t, value));
VONK_LIST(Words, vonk_str);
VONK_OPTION(MaybeWord, vonk_str);
VONK_RECORD(Env, (Words, own), (Words, shared), (MaybeWord, extra));

static Pair measure(vonk_str line, Env env) { return (Pair){(int64_t)line.len, (int64_t)env.own.len}; }
VONK_MAP_ENV(measure, vonk_str, Pair, Env);
static int64_t add(int64_t a, int64_t b) { return a + b; }
VONK_REDUCE(add, int64_t);
static bool is_odd(int64_t index) { return index % 2; }
VONK_FILTER(is_odd, int64_t);

static vonk_idmap broadcasts;
static vonk_wire_out *first_packing;

static vonk_status pass_stage(vonk_parcel *parcel, vonk_stage_plan *plan) {
    vonk_error error;
    parcel->schemas = ctx->graph.schemas;
    parcel->arena.memory = ctx->host.memory;
    parcel->broadcasts = &broadcasts;
    vonk_pass_stage(parcel, plan);
    return vonk_parcel_finish(parcel, &error);
}

static size_t count_letters(Words words) {
    size_t letters = 0;
    for (size_t i = 0; i < words.len; i++)
        for (size_t at = 0; at < words.at[i].len; at++) letters += words.at[i].at[at] != 0;
    return letters;
}

static bool accepts_stage(vonk_wire_in *in, bool pristine) {
    vonk_parcel parcel = {.wire = {.in = in}};
    vonk_stage_plan plan = {0};
    bool accepted = !pass_stage(&parcel, &plan);
    if (accepted && pristine) {
        vonk_wire_out again = {0};
        vonk_parcel repacked = {.wire = {.out = &again}};
        assert_int_equal(pass_stage(&repacked, &plan), VONK_OK);
        assert_int_equal(again.len, first_packing->len); /* the bytes differ in an env's pointers */
        vonk_parcel_free(&repacked);
        vonk_vec_free(&again);
        const vonk_node *node = plan.node;
        while (node->op != VONK_OP_MAP) node = node->deps[0].parent;
        const Env *env = node->function.env;
        assert_string_equal(node->function.code->name, "measure");
        assert_ptr_equal(node->function.code->loop, measure_fn(*env).fn.code->loop);
        assert_int_equal(count_letters(env->own), 6);
        assert_int_equal(count_letters(env->shared), 8);
    }
    vonk_parcel_free(&parcel);
    return accepted;
}

static void stages_survive_damage(void **state) {
    (void)state;
    vonk_str words[] = {vonk_cstr("one"), vonk_cstr("two"), vonk_cstr("three")};
    Words shared = {words, 3};
    assert_true(vonk_broadcast(ctx, vonk_ref_Words(&shared)) >= 0);
    Env env = {{words, 2}, {shared.at + 1, 2}, {true, words[2]}};
    vonk_rdd *lines = vonk_map(vonk_text_file(ctx, VONK_SOURCE_DIR "/LICENSE", 3), measure_fn(env));
    vonk_rdd *pairs = vonk_parallelize(ctx, vonk_span_Pair((Pair[]){{1, 2}, {3, 4}}, 2), 2);
    vonk_rdd *all =
        vonk_union_all((vonk_rdd *[]){lines, pairs, vonk_reduce_by_key(pairs, add_fn(), VONK_AUTO), lines}, 4);
    vonk_rdd *some = vonk_cache(vonk_sample(vonk_prune_partitions(all, is_odd_fn()), false, 0.5, 1));
    const vonk_shuffle *shuffle = vonk_reduce_by_key(some, add_fn(), vonk_hashed(3))->node->deps->shuffle;
    vonk_action fold = {VONK_ACTION_FOLD, shuffle->combiner.merge, .accumulator = shuffle->key};
    vonk_stage_plan plans[] = {{shuffle->parent, shuffle, NULL}, {some->node, NULL, &fold}};
    for (size_t i = 0; i < VONK_LENGTH(plans); i++) {
        vonk_wire_out packed = {0};
        vonk_parcel parcel = {.wire = {.out = first_packing = &packed}};
        assert_int_equal(pass_stage(&parcel, &plans[i]), VONK_OK);
        assert_int_equal(broadcasts.count, 1);
        vonk_parcel_free(&parcel);
        fuzz(&packed, accepts_stage);
    }
    vonk_idmap_free(&broadcasts);
}

static bool accepts_report(vonk_wire_in *in, bool pristine) {
    vonk_task_report report;
    vonk_read_report(in, ctx->host.memory, &report);
    if (pristine) {
        assert_int_equal(report.partition_bytes.at[1], 300);
        assert_int_equal(report.cached.at[0].bytes, 1000);
        assert_int_equal(report.updates->next->node_id, -1);
        assert_memory_equal(report.result.at, "result", report.result.len);
    }
    vonk_task_report_free(&report);
    return !in->failed;
}

static void reports_survive_damage(void **state) {
    (void)state;
    vonk_acc_update second = {NULL, 1, -1, 0, {"bb", 2, 2}}, first = {&second, 0, 4, 2, {"a", 1, 1}};
    vonk_task_report report = {.result = {"result", 6, 6},
                               .partition_bytes = {(uint64_t[]){0, 300}, 2, 2},
                               .cached = {&(vonk_cached_partition){4, 2, 1000}, 1, 1},
                               .updates = &first};
    vonk_wire_out out = {0};
    vonk_write_report(&out, &report);
    fuzz(&out, accepts_report);
}

typedef struct {
    vonk_hello hello;
    vonk_welcome welcome;
    vonk_task_spec spec;
    vonk_properties properties;
    vonk_command drop;
    vonk_fetch_request request;
    vonk_error error;
    vonk_fetch_failure failure;
} small_bodies;

static void pass_small_bodies(vonk_wire wire, small_bodies *all) {
    vonk_pass_hello(&wire, &all->hello);
    vonk_pass_welcome(&wire, &all->welcome);
    vonk_pass_stage_facts(&wire, &all->spec, &all->properties);
    vonk_pass_drop(&wire, &all->drop);
    vonk_pass_fetch_request(&wire, &all->request, 5);
    vonk_pass_error(&wire, &all->error);
    vonk_pass_fetch_failure(&wire, &all->failure);
}

static bool accepts_small_bodies(vonk_wire_in *in, bool pristine) {
    small_bodies all = {0};
    pass_small_bodies((vonk_wire){.in = in}, &all);
    if (pristine) {
        assert_string_equal(vonk_properties_get(all.spec.properties, "pool"), "fast");
        assert_int_equal(all.request.outputs.at[0].task_id, 12);
        assert_string_equal(all.error.message, "gone");
        assert_int_equal(all.failure.executor, -1);
    }
    vonk_properties_free(&all.properties);
    vonk_vec_free(&all.request.outputs);
    return !in->failed;
}

static void small_bodies_survive_damage(void **state) {
    (void)state;
    small_bodies all = {{"build", "inbox", "server", "host", true, {UINT64_MAX, 3, 16, VONK_GIB}},
                        {1, 2, 1, VONK_GIB, VONK_MIB, 1000, 10000, "/tmp", true, 3, 1000, {{7}}},
                        {.properties = &(vonk_properties){&(vonk_property){"pool", "fast"}, 1, 1}},
                        .drop = {.kind = VONK_DO_DROP_SHUFFLE},
                        .request = {.count = 2, .partitions = {3, 900}, .outputs = {&(vonk_location){12, 5}, 1, 1}},
                        .error = {VONK_EFETCH, "gone"},
                        .failure = {1, -1, 3, -1}};
    vonk_wire_out out = {0};
    pass_small_bodies((vonk_wire){.out = &out}, &all);
    fuzz(&out, accepts_small_bodies);
}

static const char *address_once(void *given, int32_t executor) { return ((int *)given)[executor]++ ? NULL : "here"; }

static bool accepts_locations(vonk_wire_in *in, bool pristine) {
    vonk_error error;
    vonk_locations *locations = vonk_locations_read(in, &error);
    bool accepted = locations;
    if (locations && pristine) {
        assert_int_equal(locations->holders.len, 2);
        assert_int_equal(locations->holders.at[0]->maps.at[1], 2);
        assert_int_equal(locations->holders.at[0]->outputs.at[1].task_id, 300);
    }
    vonk_locations_release(locations);
    return accepted;
}

static void locations_survive_damage(void **state) {
    (void)state;
    vonk_wire_out out = {0};
    vonk_location at[] = {{10, 2}, {11, 0}, {300, 2}, {13, 0}};
    vonk_locations_write(&out, &(vonk_map_locations){4, 9, at, 4}, address_once, (int[3]){0});
    fuzz(&out, accepts_locations);
}

static const size_t segment_bytes[] = {1, 8, 30, 3, 200, 17};
static char stored[300];

/* Returns the other end. */
static int open_pair(vonk_channel **channel) {
    int ends[2];
    vonk_error error;
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    assert_non_null(*channel = vonk_channel_adopt(ends[0], (vonk_patience){.silence_ms = 60000}, &error));
    return ends[1];
}

static size_t block_bytes;

static bool accepts_segments(vonk_wire_in *in, bool pristine) {
    vonk_channel *channel = NULL;
    int far = open_pair(&channel);
    assert_int_equal(write(far, in->rest.at, in->rest.len), in->rest.len);
    close(far);
    vonk_receiver receiver = {.memory = ctx->host.memory, vonk_store_blocks(ctx->host.store), block_bytes};
    vonk_error error;
    vonk_wire_out frame = {0};
    /* A sanitizer is slow to set aside what a damaged length asks for. */
    bool accepted =
        in->rest.len >= 8 && vonk_load_u64(in->rest.at) < VONK_MIB && !vonk_channel_read_frame(channel, &frame, &error);
    vonk_wire_in table = {.rest = {frame.at, accepted ? frame.len : 0}};
    accepted = accepted && vonk_wire_get_u64(&table) == VONK_FETCHED_SEGMENTS &&
               !vonk_receive_table(&receiver, &table, &error);
    while (accepted && !vonk_receiver_is_done(&receiver)) accepted = !vonk_receive_some(&receiver, channel, &error);
    vonk_channel_close(channel);
    vonk_vec_free(&frame);
    for (size_t i = 0, offset = 0; i < receiver.segments.len; offset += receiver.segments.at[i++].bytes) {
        const vonk_segment *segment = &receiver.segments.at[i];
        char bytes[2 * sizeof stored + 2048];
        assert_int_equal(vonk_block_read(segment->block, segment->offset, segment->bytes, bytes, &error), VONK_OK);
        if (!pristine) continue;
        assert_true(segment->map == (int32_t)i && segment->bytes == segment_bytes[i]);
        assert_memory_equal(bytes, stored + offset, segment->bytes);
    }
    assert_true(!pristine || receiver.segments.len == VONK_LENGTH(segment_bytes));
    vonk_receiver_free(&receiver);
    return accepted;
}

static void segments_survive_damage(void **state) {
    (void)state;
    vonk_error error;
    vonk_buffer bytes = {0};
    for (size_t i = 0; i < sizeof stored; i++) stored[i] = (char)(i * 7 + 1);
    assert_int_equal(vonk_buffer_append(&bytes, ctx->host.memory, stored, sizeof stored, &error), VONK_OK);
    vonk_block *block = vonk_block_adopt(vonk_store_blocks(ctx->host.store), &bytes, &error);
    for (block_bytes = 5; block_bytes < 100; block_bytes *= 9) {
        vonk_segments segments = {0};
        for (size_t i = 0, offset = 0; i < VONK_LENGTH(segment_bytes); offset += segment_bytes[i++])
            assert_true(vonk_segments_add(&segments, (vonk_segment){block, offset, segment_bytes[i], (int32_t)i, 7}));
        vonk_channel *channel = NULL;
        int far = open_pair(&channel);
        assert_int_equal(vonk_send_segments(channel, VONK_FETCHED_SEGMENTS, 8, &segments, &error), VONK_OK);
        assert_int_equal(vonk_channel_flush(channel, &error), VONK_OK);
        char room[1000];
        vonk_wire_out sent = {0};
        vonk_wire_put_raw(&sent, room, (size_t)read(far, room, sizeof room));
        fuzz(&sent, accepts_segments);
        close(far);
        vonk_channel_close(channel);
        vonk_segments_free(&segments);
        assert_int_equal(vonk_block_spill(block, &error), VONK_OK); /* the later ones come from disk */
    }
    vonk_block_release(block);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_damaged_message_passes_its_checksum),
        cmocka_unit_test(stages_survive_damage),
        cmocka_unit_test(reports_survive_damage),
        cmocka_unit_test(small_bodies_survive_damage),
        cmocka_unit_test(locations_survive_damage),
        cmocka_unit_test(segments_survive_damage),
    };
    return cmocka_run_group_tests(tests, open_context, stop_context);
}
