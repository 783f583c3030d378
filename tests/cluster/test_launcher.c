/* Executors started as a language binding starts them: by a launcher of its own, with tasks on their main threads. */
#include <semaphore.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cluster/bodies.h"
#include "cluster/executor.h"
#include "cluster/invitation.h"
#include "cluster/message.h"
#include "driver/context.h"
#include "graph/wire.h"
#include "support/testing.h"

enum { EXECUTORS = 2 };

static struct {
    const char *role; /* of the processes to start; NULL if starting fails */
    atomic_int spawned, reaped;
    vonk_invitation invitation;
    sem_t asked;
    vonk_question waiting[EXECUTORS + 1];
    size_t waiting_count, quorum;
} seen;

static pid_t start_process(const char *role, const char *invitation) {
    pid_t pid = 0;
    char *argv[] = {"test_launcher", (char *)role, (char *)invitation, NULL};
    return posix_spawn(&pid, "/proc/self/exe", NULL, NULL, argv, environ) ? 0 : pid;
}

static vonk_status spawn(vonk_launcher *self, const char *invitation, pid_t *pid, vonk_error *err) {
    (void)self;
    if (!seen.spawned++) vonk_invitation_parse(invitation, &seen.invitation, err);
    return seen.role && (*pid = start_process(seen.role, invitation)) ? VONK_OK
                                                                      : vonk_error_set(err, VONK_EIO, "no room");
}

static int reap(vonk_launcher *self, pid_t pid) {
    (void)self;
    int status = -1;
    waitpid(pid, &status, 0);
    seen.reaped++;
    return status;
}

/* A barrier: once a quorum has asked, each is told the stage's number of tasks. */
static void on_question(void *owner, const vonk_question *question) {
    (void)owner;
    seen.waiting[seen.waiting_count++] = *question;
    sem_post(&seen.asked);
    if (seen.waiting_count < seen.quorum) return;
    for (char count = (char)question->task_count; seen.waiting_count;)
        vonk_answer(&seen.waiting[--seen.waiting_count], VONK_OK, (vonk_str){&count, 1});
}

static vonk_ctx *open_with(const char *role, size_t quorum, const char *kill_timeout) {
    static vonk_launcher launcher = {spawn, reap, NULL};
    memset(&seen, 0, sizeof seen);
    sem_init(&seen.asked, 0, 0);
    seen.role = role;
    seen.quorum = quorum;
    vonk_ctx *ctx = vonk_ctx_new();
    assert_true(vonk_properties_set(&ctx->settings.given, "spark.master", "local[2]") &&
                vonk_properties_set(&ctx->settings.given, "spark.log.level", "OFF") &&
                vonk_properties_set(&ctx->settings.given, "spark.python.task.killTimeout", kill_timeout));
    ctx->executors = (vonk_executor_options){&launcher, true, .on_question = on_question};
    assert_int_equal(vonk_check_context(vonk_ctx_start(ctx), NULL), VONK_OK);
    return ctx;
}

static int64_t ask(int64_t number, bool then_hang) {
    const vonk_task_spec *task = vonk_current_task();
    const char *colour = vonk_properties_get(task->properties, "colour");
    vonk_buffer answer = {0};
    vonk_error error;
    if (vonk_ask_driver(vonk_cstr("how many?"), &answer, &error)) vonk_fail("%s", error.message);
    if (then_hang)
        for (;;) pause();
    if (gettid() != getpid() || !colour || strcmp(colour, "red") != 0 || task->partition != number) vonk_fail("lost");
    int64_t count = answer.len ? answer.at[0] : 0;
    vonk_buffer_free(&answer);
    return count;
}
VONK_MAP_ENV(ask, int64_t, int64_t, bool);

static int64_t add(int64_t a, int64_t b) { return a + b; }
VONK_REDUCE(add, int64_t);

static vonk_job *start_asking(vonk_ctx *ctx, size_t tasks, bool then_hang) {
    vonk_set_local_property(ctx, "colour", "red");
    vonk_rdd *numbers = vonk_parallelize(ctx, vonk_span_int64_t((int64_t[]){0, 1, 2}, tasks), (int64_t)tasks);
    return vonk_reduce_async(vonk_map(numbers, ask_fn(then_hang)), add_fn());
}

static void expect_result(vonk_job *job, int64_t expected) {
    assert_int_equal(vonk_job_wait(job, VONK_FOREVER, NULL), VONK_OK);
    assert_int_equal(*vonk_next_int64_t(vonk_job_rows(job)), expected);
}

static void tasks_meet_through_the_driver(void **state) {
    (void)state;
    vonk_ctx *ctx = open_with("serve", EXECUTORS, "1min");
    expect_result(start_asking(ctx, 2, false), 4);
    vonk_stop(ctx);
    assert_int_equal(seen.spawned, EXECUTORS);
    assert_int_equal(seen.reaped, EXECUTORS);
}

static void cancel_a_waiting_task(bool then_hang, const char *kill_timeout, int replacements) {
    vonk_ctx *ctx = open_with("serve", EXECUTORS + 1, kill_timeout);
    vonk_job *job = start_asking(ctx, 1, then_hang);
    sem_wait(&seen.asked);
    vonk_job_cancel(job);
    /* This needs both executors. The cancelled task's question makes up the quorum, and its answer goes nowhere. */
    expect_result(start_asking(ctx, 2, false), 4);
    vonk_stop(ctx);
    assert_int_equal(seen.spawned, EXECUTORS + replacements);
}

static void a_kill_ends_a_wait_for_an_answer(void **state) {
    (void)state;
    cancel_a_waiting_task(false, "1min", 0);
}

static void a_task_that_ignores_a_kill_loses_its_executor(void **state) {
    (void)state;
    cancel_a_waiting_task(true, "20ms", 1);
}

static void an_executor_joins_uninvited(void **state) {
    (void)state;
    vonk_ctx *ctx = open_with("serve", EXECUTORS + 1, "1min");
    vonk_job *job = start_asking(ctx, 3, false);
    sem_wait(&seen.asked);
    vonk_invitation open = seen.invitation;
    open.id = VONK_NO_ID_YET;
    pid_t guest = start_process("serve", vonk_invitation_print(&open).text);
    expect_result(job, 9);
    vonk_stop(ctx);
    assert_int_equal(reap(NULL, guest), 0);
}

static void expect_failure(const char *role, const char *reason) {
    vonk_ctx *ctx = open_with(role, 1, "1min");
    vonk_error error;
    assert_int_not_equal(vonk_job_wait(start_asking(ctx, 1, false), VONK_FOREVER, &error), VONK_OK);
    vonk_stop(ctx);
    if (!strstr(error.message, reason)) fail_msg("%s", error.message);
    assert_true(seen.spawned < 10);
}

static void bad_executors_fail_the_job_by_name(void **state) {
    (void)state;
    expect_failure(NULL, "failed to start; the last: no room");
    expect_failure("stranger", "it is build 0123, and the driver is build");
    expect_failure("garble", "a message from it was damaged");
    expect_failure("babble", "out of turn");
}

/* Joins by hand, does its one wrong thing, and waits to be killed. */
static int misbehave(const char *role, const char *text) {
    vonk_invitation invitation;
    vonk_error error;
    vonk_link link;
    vonk_net *net = vonk_net_open(&error);
    if (!net || vonk_invitation_parse(text, &invitation, &error) ||
        vonk_link_open(&link, net, invitation.address, &error))
        return 1;
    vonk_build_id build = strcmp(role, "stranger") != 0 ? vonk_engine_build_id() : (vonk_build_id){"0123"};
    vonk_wire_out message = vonk_message_begin(VONK_MSG_HELLO, -1, 0);
    vonk_pass_hello(&(vonk_wire){.out = &message},
                    &(vonk_hello){build.text, vonk_net_address(net), "nowhere", "here", .one_slot = true});
    vonk_message_send(&link, invitation.id, &message);
    for (int i = 0; i < 2; i++) {
        message = vonk_message_begin(!strcmp(role, "babble") ? VONK_MSG_LAUNCH : VONK_MSG_HEARTBEAT, -1, 0);
        vonk_message_seal(&message, invitation.id, link.sent);
        if (!i && !strcmp(role, "garble")) message.len--;
        vonk_link_send(&link, &message);
    }
    for (;;) pause();
}

int main(int argc, char **argv) {
    if (argc == 3 && strcmp(argv[1], "serve") != 0) return misbehave(argv[1], argv[2]);
    if (argc == 3) _exit(vonk_executor_main(&(vonk_executor_config){argv[2], .on_this_thread = true}));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tasks_meet_through_the_driver),
        cmocka_unit_test(a_kill_ends_a_wait_for_an_answer),
        cmocka_unit_test(a_task_that_ignores_a_kill_loses_its_executor),
        cmocka_unit_test(an_executor_joins_uninvited),
        cmocka_unit_test(bad_executors_fail_the_job_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
