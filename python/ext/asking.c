#include "board.h"

#include "cluster/executor.h"
#include "task.h"

static vonk_wire_out question_of(uint64_t kind, vonk_str rest) {
    vonk_wire_out question = {0};
    vonk_wire_put_u64(&question, kind);
    vonk_wire_put_raw(&question, rest.at, rest.len);
    return question;
}

/* Frees the question. Only a barrier takes long, so only that lets other threads run meanwhile. */
static bool ask(vonk_wire_out question, vonk_buffer *answer) {
    if (question.failed) {
        free(question.at);
        return PyErr_NoMemory();
    }
    vonk_error error;
    vonk_running outer = vonk_py_attach();
    PyThreadState *thread = *question.at == VONK_PY_GATHER ? PyEval_SaveThread() : NULL;
    vonk_status status = (*question.at == VONK_PY_FETCH_ONCE ? vonk_ask_driver_once : vonk_ask_driver)(
        (vonk_str){question.at, question.len}, answer, &error);
    if (thread) PyEval_RestoreThread(thread);
    vonk_py_detach(outer);
    free(question.at);
    if (status) vonk_task_fail(vonk_py_now.task, status, "%s", error.message);
    return !status || vonk_py_unwind();
}

static PyObject *bytes_or_none(const char *answer, size_t len) {
    return len ? vonk_py_bytes((vonk_str){answer + 1, len - 1}) : Py_NewRef(Py_None);
}

static PyObject *ask_for_bytes(vonk_wire_out question) {
    vonk_buffer answer = {0};
    PyObject *bytes = ask(question, &answer) ? bytes_or_none(answer.at, answer.len) : NULL;
    vonk_buffer_free(&answer);
    return bytes;
}

PyObject *vonk_py_fetch(const char *name, bool changes) {
    return ask_for_bytes(question_of(changes ? VONK_PY_FETCH : VONK_PY_FETCH_ONCE, (vonk_str){name, strlen(name)}));
}

void vonk_py_withdraw(struct vonk_backend *backend, const char *name) {
    vonk_wire_out question = question_of(VONK_PY_FETCH_ONCE, (vonk_str){name, strlen(name)});
    if (!question.failed) vonk_withdraw_answer(backend, (vonk_str){question.at, question.len});
    free(question.at);
}

PyObject *vonk_py_gather(vonk_str message) {
    vonk_buffer answer = {0};
    PyObject *messages = ask(question_of(VONK_PY_GATHER, message), &answer) ? PyList_New(0) : NULL;
    for (vonk_wire_in in = {{answer.at, answer.len}, false}; messages && in.rest.len && !in.failed;)
        if (!vonk_py_append(messages, vonk_py_bytes(vonk_wire_get_str(&in)))) Py_CLEAR(messages);
    vonk_buffer_free(&answer);
    return messages;
}

static PyObject *ask_about_shape(vonk_wire_out question) {
    if (vonk_py_now.task) return ask_for_bytes(question);
    vonk_wire_out answer = {0};
    bool answered = !question.failed && vonk_py_answer_shape((vonk_str){question.at, question.len}, &answer);
    PyObject *bytes = answered ? bytes_or_none(answer.at, answer.len) : PyErr_NoMemory();
    free(question.at);
    free(answer.at);
    return bytes;
}

PyObject *vonk_py_number_shape(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *identity = NULL, *definition = NULL;
    if (!PyArg_ParseTuple(arguments, "SS", &identity, &definition)) return NULL;
    vonk_wire_out question = question_of(VONK_PY_NUMBER_SHAPE, (vonk_str){"", 0});
    vonk_wire_put_str(&question, vonk_py_view(identity));
    vonk_wire_put_raw(&question, PyBytes_AS_STRING(definition), vonk_py_view(definition).len);
    return ask_about_shape(question);
}

PyObject *vonk_py_find_shape(PyObject *Py_UNUSED(module), PyObject *arguments) {
    unsigned number = 0;
    if (!PyArg_ParseTuple(arguments, "I", &number)) return NULL;
    vonk_wire_out question = question_of(VONK_PY_FIND_SHAPE, (vonk_str){"", 0});
    vonk_wire_put_u64(&question, number);
    return ask_about_shape(question);
}
