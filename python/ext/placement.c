#include "task.h"

#include "keys.h"
#include "layouts.h"
#include "recipe.h"

VONK_RECORD(placement, (vonk_str, payload), (int64_t, partitions));

static int64_t *place_of(const vonk_call *call, size_t i) { return (int64_t *)(call->out + i * call->out_step); }

static size_t place_by_hash(const vonk_call *call) {
    for (size_t i = 0; i < call->count; i++)
        *place_of(call, i) = (int64_t)vonk_py_key_hash(call->in + i * call->in_step);
    return call->count;
}

static bool place_one(PyObject *function, PyObject *partitions, vonk_str encoded, int64_t *place) {
    PyObject *key = vonk_py_decode(encoded), *chosen = key ? PyObject_CallOneArg(function, key) : NULL;
    PyObject *index = chosen ? PyNumber_Index(chosen) : NULL;
    PyObject *remainder = index ? PyNumber_Remainder(index, partitions) : NULL;
    if (remainder) *place = PyLong_AsLongLong(remainder);
    Py_XDECREF(key);
    Py_XDECREF(chosen);
    Py_XDECREF(index);
    return vonk_py_done(remainder);
}

static size_t place_by_function(const vonk_call *call) {
    const placement *env = call->env;
    if (!vonk_py_enter()) return 0;
    PyObject *function = vonk_py_load_once(env->payload);
    PyObject *partitions = function ? PyLong_FromLongLong(env->partitions) : NULL;
    bool good = partitions;
    for (size_t i = 0; good && i < call->count; i++)
        good = place_one(function, partitions, *(const vonk_str *)(call->in + i * call->in_step), place_of(call, i));
    Py_XDECREF(partitions);
    return good ? call->count : vonk_py_fail();
}

vonk_map_fn vonk_py_placement(vonk_str payload, int64_t partitions) {
    static const vonk_code by_hash = {place_by_hash,     "portable_hash",    __FILE__, __LINE__,
                                      &vonk_py_key_type, VONK_TYPE(int64_t), NULL,     0};
    static const vonk_code by_function = {
        place_by_function,  "partitionFunc",      __FILE__, __LINE__, &vonk_py_key_type,
        VONK_TYPE(int64_t), VONK_TYPE(placement), 0};
    vonk_map_fn made = {{payload.len ? &by_function : &by_hash, {0}}};
    memcpy(made.fn.env, &(placement){payload, partitions}, sizeof(placement));
    return made;
}
