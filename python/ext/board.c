#include "board.h"

#include <search.h>

#include "base/vec.h"
#include "record/words.h"

/* ---- Published bytes ---- */

typedef struct {
    vonk_str name, answer; /* both lie after it */
} notice;

static int by_name(const void *a, const void *b) {
    return vonk_compare_strs(((const notice *)a)->name, ((const notice *)b)->name);
}

static notice *find(void *const *tree, vonk_str name) {
    notice **found = tfind(&(notice){.name = name}, tree, by_name);
    return found ? *found : NULL;
}

/* The answer starts with one byte, so that it is never empty. */
static notice *add(void **tree, vonk_str name, vonk_str bytes) {
    notice *made = malloc(sizeof *made + name.len + 1 + bytes.len);
    if (!made) return NULL;
    char *answer = mempcpy(made + 1, name.at, name.len);
    *made = (notice){{(char *)(made + 1), name.len}, {answer, 1 + bytes.len}};
    *answer = 1;
    memcpy(answer + 1, bytes.at, bytes.len);
    if (tsearch(made, tree, by_name)) return made;
    free(made);
    return NULL;
}

bool vonk_py_board_post(vonk_py_board *board, const char *name, vonk_str bytes) {
    vonk_str key = {name, strlen(name)};
    pthread_mutex_lock(&board->lock);
    notice *old = find(&board->notices, key);
    if (old) tdelete(old, &board->notices, by_name);
    free(old);
    bool posted = !bytes.at || add(&board->notices, key, bytes);
    pthread_mutex_unlock(&board->lock);
    return posted;
}

/* ---- Shapes ---- */

static struct {
    pthread_mutex_t lock;
    void *numbers; /* a tree, by identity */
    VONK_VEC(vonk_wire_out) definitions;
} shapes = {.lock = PTHREAD_MUTEX_INITIALIZER};

static const notice *define_shape(vonk_str identity, vonk_str definition) {
    uint32_t number = (uint32_t)shapes.definitions.len;
    vonk_wire_out copy = {0};
    vonk_wire_put_raw(&copy, definition.at, definition.len);
    if (!copy.failed && vonk_vec_push(&shapes.definitions, copy))
        return add(&shapes.numbers, identity, (vonk_str){(const char *)&number, sizeof number});
    free(copy.at);
    return NULL;
}

bool vonk_py_answer_shape(vonk_str question, vonk_wire_out *answer) {
    vonk_wire_in in = {question, false};
    pthread_mutex_lock(&shapes.lock);
    if (vonk_wire_get_u64(&in) == VONK_PY_FIND_SHAPE) {
        uint64_t number = vonk_wire_get_u64(&in);
        if (number < shapes.definitions.len) {
            vonk_wire_put_u64(answer, 1);
            vonk_wire_put_raw(answer, shapes.definitions.at[number].at, shapes.definitions.at[number].len);
        }
    } else {
        vonk_str identity = vonk_wire_get_str(&in);
        const notice *found = in.failed ? NULL : find(&shapes.numbers, identity);
        if (!found && !in.failed && in.rest.len) answer->failed = !(found = define_shape(identity, in.rest));
        if (found) vonk_wire_put_raw(answer, found->answer.at, found->answer.len);
    }
    pthread_mutex_unlock(&shapes.lock);
    return !answer->failed;
}

void vonk_py_board_forget_shapes(void) {
    pthread_mutex_lock(&shapes.lock);
    tdestroy(shapes.numbers, free);
    shapes.numbers = NULL;
    while (shapes.definitions.len) free(shapes.definitions.at[--shapes.definitions.len].at);
    pthread_mutex_unlock(&shapes.lock);
}

/* ---- Barriers ---- */

/* The tasks of one stage attempt that are waiting for the others. */
typedef struct vonk_py_meeting {
    LIST_ENTRY(vonk_py_meeting) link;
    int64_t stage_id;
    int32_t stage_attempt, count, arrived;
    struct {
        vonk_question question;
        vonk_wire_out message;
    } seats[];
} meeting;

static void end_meeting(meeting *m) {
    LIST_REMOVE(m, link);
    for (int32_t i = 0; i < m->count; i++) free(m->seats[i].message.at);
    free(m);
}

static meeting *meeting_for(vonk_py_board *board, const vonk_question *question) {
    meeting *m = NULL;
    LIST_FOREACH (m, &board->meetings, link)
        if (m->stage_id == question->stage_id && m->stage_attempt == question->stage_attempt) return m;
    if (!(m = calloc(1, sizeof *m + (size_t)question->task_count * sizeof *m->seats))) return NULL;
    m->stage_id = question->stage_id;
    m->stage_attempt = question->stage_attempt;
    m->count = question->task_count;
    LIST_INSERT_HEAD(&board->meetings, m, link);
    return m;
}

static void reply(const vonk_question *question, const vonk_wire_out *answer) {
    static const char refusal[] = "the driver is out of memory";
    if (answer->failed)
        vonk_answer(question, VONK_ENOMEM, (vonk_str){refusal, sizeof refusal - 1});
    else
        vonk_answer(question, VONK_OK, (vonk_str){answer->at, answer->len});
}

static void meet(vonk_py_board *board, const vonk_question *question, vonk_str message) {
    meeting *m = meeting_for(board, question);
    if (!m || question->partition >= m->count) {
        reply(question, &(vonk_wire_out){.failed = true});
        return;
    }
    m->seats[question->partition].question = *question;
    vonk_wire_put_str(&m->seats[question->partition].message, message);
    if (++m->arrived < m->count) return;
    vonk_wire_out all = {0};
    for (int32_t i = 0; i < m->count; i++) {
        all.failed |= m->seats[i].message.failed;
        vonk_wire_put_raw(&all, m->seats[i].message.at, m->seats[i].message.len);
    }
    for (int32_t i = 0; i < m->count; i++) reply(&m->seats[i].question, &all);
    free(all.at);
    end_meeting(m);
}

/* ---- The board ---- */

void vonk_py_board_answer(void *owner, const vonk_question *question) {
    vonk_py_board *board = owner;
    vonk_wire_in in = {question->text, false};
    uint64_t kind = vonk_wire_get_u64(&in);
    if (kind == VONK_PY_GATHER) {
        meet(board, question, in.rest);
    } else if (kind == VONK_PY_FETCH || kind == VONK_PY_FETCH_ONCE) {
        pthread_mutex_lock(&board->lock);
        const notice *found = find(&board->notices, in.rest);
        vonk_answer(question, VONK_OK, found ? found->answer : (vonk_str){"", 0});
        pthread_mutex_unlock(&board->lock);
    } else {
        vonk_wire_out answer = {0};
        vonk_py_answer_shape(question->text, &answer);
        reply(question, &answer);
        free(answer.at);
    }
}

void vonk_py_board_init(vonk_py_board *board) { *board = (vonk_py_board){.lock = PTHREAD_MUTEX_INITIALIZER}; }

void vonk_py_board_free(vonk_py_board *board) {
    tdestroy(board->notices, free);
    for (meeting *m = LIST_FIRST(&board->meetings), *next = NULL; m; m = next) {
        next = LIST_NEXT(m, link);
        end_meeting(m);
    }
    vonk_py_board_init(board);
}
