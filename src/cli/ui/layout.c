/* Graphviz places the stages and routes the arrows. It is given only numbers: the page draws each stage's card itself,
 * so no user's text passes through it. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/util.h"
#include "cli/ui/views.h"

enum { MOST_STAGES = 1500, MOST_ARROWS = 240, MOST_CPU_SECONDS = 10 };

/* In pixels, which Graphviz takes as points. They agree with .card in page.css. */
enum { CARD_WIDTH = 236, CARD_FRAME = 74, CARD_ROW = 20 };

static void add_arrows(FILE *dot, vonk_ui_stage *const *stages, size_t count) {
    size_t arrows = 0;
    for (size_t to = count; to--;) {
        const vonk_ui_ids *parents = &stages[to]->parents;
        for (size_t from = to, p = parents->len; from && p && arrows < MOST_ARROWS;) {
            int64_t wanted = parents->at[p - 1], candidate = stages[from - 1]->id;
            if (wanted == candidate) (void)fprintf(dot, "%zu->%zu;", from - 1, to), arrows++;
            from -= candidate >= wanted;
            p -= wanted >= candidate;
        }
    }
}

int vonk_ui_add_shape(vonk_ui_shapes *shapes, vonk_ui_stage *const *stages, const size_t *rows, size_t count) {
    char *source = NULL;
    size_t len = 0;
    FILE *dot = open_memstream(&source, &len);
    vonk_ui_need(dot && (shapes->numbers || (shapes->numbers = json_object())));
    (void)fputs("digraph{rankdir=LR;nodesep=.25;ranksep=.6;nslimit=20;node[shape=box,fixedsize=true,label=\"\"];"
                "edge[dir=none];",
                dot);
    for (size_t i = 0; i < count; i++)
        (void)fprintf(dot, "%zu[width=%f,height=%f];", i, CARD_WIDTH / 72.0,
                      (CARD_FRAME + CARD_ROW * (double)rows[i]) / 72);
    add_arrows(dot, stages, count);
    vonk_ui_need(fputs("}\n", dot) >= 0 && !fclose(dot));
    if (!json_object_get(shapes->numbers, source) && shapes->stage_count + count <= MOST_STAGES) {
        vonk_ui_set(shapes->numbers, source, json_integer((json_int_t)json_object_size(shapes->numbers)));
        shapes->stage_count += count;
    }
    const json_t *number = json_object_get(shapes->numbers, source);
    free(source);
    return number ? (int)json_integer_value(number) : -1;
}

/* Returns NULL, or what went wrong. */
static const char *run_dot(int input, int output) {
    posix_spawn_file_actions_t files;
    vonk_ui_need(!posix_spawn_file_actions_init(&files) && !posix_spawn_file_actions_adddup2(&files, input, 0) &&
                 !posix_spawn_file_actions_adddup2(&files, output, 1));
    pid_t process = 0;
    int refusal = posix_spawnp(&process, "dot", &files, NULL, (char *[]){"dot", "-q", "-Tplain", NULL}, environ);
    posix_spawn_file_actions_destroy(&files);
    if (refusal)
        return "Graphviz's dot was not found, so stages are drawn without arrows. Install the package graphviz.";
    prlimit(process, RLIMIT_CPU, &(struct rlimit){MOST_CPU_SECONDS, MOST_CPU_SECONDS}, NULL);
    int status = 0;
    if (waitpid(process, &status, 0) < 0 || status) return "Graphviz's dot failed, so stages are drawn without arrows.";
    return NULL;
}

static json_t *lay_out(json_t *sources) {
    int input = memfd_create("graphs", MFD_CLOEXEC), output = memfd_create("layouts", MFD_CLOEXEC);
    vonk_ui_need(input >= 0 && output >= 0);
    uint64_t len = 0;
    for (void *at = json_object_iter(sources); at; at = json_object_iter_next(sources, at)) {
        const char *source = json_object_iter_key(at);
        vonk_ui_need(!vonk_write_at(input, source, strlen(source), len));
        len += strlen(source);
    }
    const char *problem = len ? run_dot(input, output) : NULL;
    len = problem ? 0 : (uint64_t)lseek(output, 0, SEEK_END);
    char *plain = vonk_ui_zeroed(len + 1);
    vonk_ui_need(vonk_read_at(output, plain, len, 0) >= 0);
    json_t *text = json_string(plain);
    free(plain);
    close(input);
    close(output);
    static bool warned;
    if (problem && !warned) vonk_log(VONK_LOG_WARN, "%s", problem);
    warned |= problem != NULL;
    return json_pack("{so? ss?}", "layouts", text, "layoutProblem", problem);
}

void vonk_ui_lay_out(vonk_ui_shapes *shapes, json_t *summary) {
    /* The page of a running application is made again every second, mostly with the same shapes. */
    static json_t *last_shapes, *last_result;
    if (!last_result || !json_equal(shapes->numbers, last_shapes)) {
        json_decref(last_result);
        last_result = lay_out(shapes->numbers);
    }
    json_decref(last_shapes);
    last_shapes = shapes->numbers;
    *shapes = (vonk_ui_shapes){0};
    vonk_ui_need(!json_object_update(summary, last_result));
}
