/* Node, and its transformations. */
#include "building.h"

#include <structmember.h>

/* Past this, zipped records become plain values again, so that any number of zips can follow. */
enum { MOST_NESTING = 8, MOST_PARTS = 32 };

/* The arguments that a transformation may have; each method reads those that it needs. */
typedef struct {
    vonk_py_build build;
    vonk_builder *b;
    vonk_node *self;
    PyObject *site, *other, *payload, *placement;
    long long count, chain;
    int flags[2];
} call;

static vonk_str view_or_empty(PyObject *bytes) {
    return bytes && PyBytes_Check(bytes) ? vonk_py_view(bytes) : (vonk_str){0};
}

static PyObject *transform(PyObject *self, call *c, vonk_node *(*make)(call *)) {
    if (!vonk_py_build_begin(&c->build, ((vonk_py_node *)self)->context, c->site)) return NULL;
    c->b = &c->build.b;
    c->self = vonk_py_build_input(&c->build, self);
    vonk_node *made = c->self ? make(c) : NULL;
    /* Persisting the result must not persist this one. */
    if (made == c->self) made = vonk_py_build_python(&c->build, made, (vonk_py_recipe){0}, true);
    return vonk_py_build_end(&c->build, made);
}

/* Defines the method `name`, which parses its arguments into `c` and has make_name build the result. */
#define TRANSFORMATION(name, format, ...)                                              \
    static PyObject *name(PyObject *self, PyObject *arguments) {                       \
        call c = {0};                                                                  \
        bool parsed = PyArg_ParseTuple(arguments, "O" format, &c.site, ##__VA_ARGS__); \
        return parsed ? transform(self, &c, make_##name) : NULL;                       \
    }

static vonk_node *other_of(call *c) { return vonk_py_build_input(&c->build, c->other); }

static vonk_node *with_recipe(call *c, vonk_node *parent, vonk_py_from from, vonk_py_to to, bool keeps_partitioner) {
    bool has_payload = from != VONK_PY_FROM_SORTED;
    vonk_py_recipe recipe = {from, to, .payload = view_or_empty(has_payload ? c->payload : NULL)};
    return vonk_py_build_python(&c->build, parent, recipe, keeps_partitioner);
}

/* This node and then the `other` sequence. Free the result. */
static vonk_node **all_inputs(call *c, size_t *count) {
    PyObject *others = PySequence_Tuple(c->other);
    if (!others) return vonk_py_build_raised(&c->build);
    *count = (size_t)Py_SIZE(others) + 1;
    vonk_node **inputs = calloc(*count, sizeof *inputs);
    for (size_t i = 0; inputs && i < *count; i++)
        inputs[i] = i ? vonk_py_build_input(&c->build, PyTuple_GET_ITEM(others, i - 1)) : c->self;
    Py_DECREF(others);
    if (inputs && !vonk_build_failed(c->b)) return inputs;
    free((void *)inputs);
    return vonk_build_fail(c->b, VONK_ENOMEM, "out of memory");
}

/* ---- Narrow ---- */

static vonk_node *make_chain(call *c) {
    vonk_node *node = with_recipe(c, c->self, VONK_PY_FROM_RECORDS, VONK_PY_TO_VALUES, c->flags[0]);
    if (!node) return NULL;
    node->barrier = c->flags[1];
    node->fused.chain = c->chain;
    node->fused.steps = c->count;
    return node;
}
TRANSFORMATION(chain, "Sp|p(LL)", &c.payload, &c.flags[0], &c.flags[1], &c.chain, &c.count)

static vonk_node *make_unite(call *c) {
    size_t count = 0;
    vonk_node **inputs = all_inputs(c, &count);
    if (!inputs) return NULL;
    bool alike = true;
    for (size_t i = 0; i < count; i++) alike = alike && inputs[i]->schema == c->self->schema;
    for (size_t i = 0; !alike && i < count; i++) inputs[i] = vonk_py_build_as(&c->build, inputs[i], VONK_PY_TO_VALUES);
    vonk_node *node = vonk_build_union(c->b, inputs, count);
    free((void *)inputs);
    return node;
}
TRANSFORMATION(unite, "O", &c.other)

static vonk_node *simple(call *c, vonk_node *node) {
    bool is_simple = node && node->schema->depth <= MOST_NESTING && node->schema->parts <= MOST_PARTS;
    return is_simple ? node : vonk_py_build_as(&c->build, node, VONK_PY_TO_VALUES);
}

static vonk_node *make_coalesce(call *c) { return vonk_build_coalesce(c->b, c->self, c->count); }
TRANSFORMATION(coalesce, "L", &c.count)

static vonk_node *make_zip(call *c) { return simple(c, vonk_build_zip(c->b, c->self, other_of(c))); }
TRANSFORMATION(zip, "O", &c.other)

static vonk_node *make_cartesian(call *c) { return simple(c, vonk_build_cartesian(c->b, c->self, other_of(c))); }
TRANSFORMATION(cartesian, "O", &c.other)

static vonk_node *make_zip_with_index(call *c) { return simple(c, vonk_build_zip_with_index(c->b, c->self)); }
TRANSFORMATION(zip_with_index, "")

/* ---- Wide ---- */

#define PARTITIONER &c.count, &c.placement

static vonk_partitioner partitioner_of(const call *c) {
    return vonk_custom(c->count, vonk_py_placement(view_or_empty(c->placement), c->count));
}

static vonk_node *pairs_of(call *c, vonk_node *node) { return vonk_py_build_as(&c->build, node, VONK_PY_TO_PAIRS); }

static vonk_node *make_repartition(call *c) { return vonk_build_repartition(c->b, c->self, c->count); }
TRANSFORMATION(repartition, "L", &c.count)

static vonk_node *make_partition_by(call *c) {
    vonk_partitioner p = partitioner_of(c);
    vonk_py_to to = c->placement == Py_None ? VONK_PY_TO_PAIRS : VONK_PY_TO_UNHASHED;
    return vonk_build_partition_by(c->b, vonk_py_build_as(&c->build, c->self, to), &p);
}
TRANSFORMATION(partition_by, "(LO)", PARTITIONER)

static vonk_node *grouped(call *c, vonk_node *pairs) {
    vonk_partitioner p = partitioner_of(c);
    return vonk_build_group(c->b, VONK_OP_GROUP, &pairs, 1, &p);
}

static vonk_node *make_group(call *c) { return grouped(c, pairs_of(c, c->self)); }
TRANSFORMATION(group, "(LO)", PARTITIONER)

static vonk_node *make_combine(call *c) {
    vonk_node *totals = with_recipe(c, c->self, VONK_PY_FROM_RECORDS, VONK_PY_TO_COMBINED, true);
    return with_recipe(c, grouped(c, totals), VONK_PY_FROM_GROUPS, VONK_PY_TO_VALUES, true);
}
TRANSFORMATION(combine, "(LO)S", PARTITIONER, &c.payload)

static vonk_node *make_cogroup(call *c) {
    size_t count = 0;
    vonk_node **inputs = all_inputs(c, &count);
    if (!inputs) return NULL;
    for (size_t i = 0; i < count; i++) inputs[i] = pairs_of(c, inputs[i]);
    vonk_partitioner p = partitioner_of(c);
    vonk_node *node = vonk_build_group(c->b, VONK_OP_COGROUP, inputs, count, &p);
    free((void *)inputs);
    return node;
}
TRANSFORMATION(cogroup, "(LO)O", PARTITIONER, &c.other)

static void both_as(call *c, vonk_py_to to, vonk_node *inputs[2]) {
    inputs[0] = vonk_py_build_as(&c->build, c->self, to);
    inputs[1] = vonk_py_build_as(&c->build, other_of(c), to);
}

static vonk_node *make_join(call *c) {
    vonk_node *inputs[2];
    both_as(c, VONK_PY_TO_PAIRS, inputs);
    vonk_partitioner p = partitioner_of(c);
    return vonk_build_join(c->b, inputs, c->flags[0], c->flags[1], &p);
}
TRANSFORMATION(join, "(LO)Opp", PARTITIONER, &c.other, &c.flags[0], &c.flags[1])

/* Records that were keys are not placed by their own keys. */
static vonk_node *unplaced(call *c, vonk_node *node) {
    return vonk_py_build_python(&c->build, node, (vonk_py_recipe){0}, false);
}

static vonk_node *sifted(call *c, vonk_op_kind op, vonk_py_to to) {
    vonk_node *inputs[2];
    both_as(c, to, inputs);
    vonk_partitioner p = partitioner_of(c);
    vonk_node *node = vonk_build_set_op(c->b, op, inputs, to == VONK_PY_TO_KEYS, &p);
    return to == VONK_PY_TO_KEYS ? unplaced(c, node) : node;
}

static vonk_node *make_subtract_by_key(call *c) { return sifted(c, VONK_OP_SUBTRACT, VONK_PY_TO_PAIRS); }
TRANSFORMATION(subtract_by_key, "(LO)O", PARTITIONER, &c.other)

static vonk_node *make_subtract(call *c) { return sifted(c, VONK_OP_SUBTRACT, VONK_PY_TO_KEYS); }
TRANSFORMATION(subtract, "LO", &c.count, &c.other)

static vonk_node *make_intersection(call *c) { return sifted(c, VONK_OP_INTERSECT, VONK_PY_TO_KEYS); }
TRANSFORMATION(intersection, "LO", &c.count, &c.other)

static vonk_node *make_distinct(call *c) {
    vonk_partitioner p = partitioner_of(c);
    return unplaced(c, vonk_build_distinct(c->b, vonk_py_build_as(&c->build, c->self, VONK_PY_TO_KEYS), &p));
}
TRANSFORMATION(distinct, "L", &c.count)

static vonk_node *make_sort(call *c) {
    bool by_function = c->payload != Py_None, in_place = c->other == Py_None;
    if (!in_place && !PyArg_Parse(c->other, "L", &c->count)) return vonk_py_build_raised(&c->build);
    vonk_node *pairs = by_function ? with_recipe(c, c->self, VONK_PY_FROM_RECORDS, VONK_PY_TO_SORTED, true)
                                   : vonk_py_build_as(&c->build, c->self, VONK_PY_TO_UNHASHED);
    if (!pairs) return NULL;
    vonk_node *sorted = in_place
                            ? vonk_add_child(c->b, pairs,
                                             (vonk_node){.op = VONK_OP_SORT,
                                                         .schema = pairs->schema,
                                                         .key = vonk_schema_key(pairs->schema),
                                                         .partitioning = pairs->partitioning,
                                                         .descending = c->flags[0]})
                            : vonk_build_sort(c->b, pairs, c->flags[0] ? VONK_DESCENDING : VONK_ASCENDING, c->count);
    return with_recipe(c, sorted, by_function ? VONK_PY_FROM_SORTED : VONK_PY_FROM_RECORDS, VONK_PY_TO_VALUES,
                       in_place);
}
TRANSFORMATION(sort, "OOp", &c.other, &c.payload, &c.flags[0])

/* ---- The type ---- */

static void dealloc(PyObject *object) {
    vonk_py_node *self = (vonk_py_node *)object;
    if (vonk_py_context_is_here(self->context)) vonk_release(self->rdd);
    Py_XDECREF(self->summaries);
    Py_DECREF(self->context);
    PyObject_Free(self);
}

static PyMethodDef methods[] = {
    {"chain", chain, METH_VARARGS, NULL},
    {"union", unite, METH_VARARGS, NULL},
    {"coalesce", coalesce, METH_VARARGS, NULL},
    {"zip", zip, METH_VARARGS, NULL},
    {"cartesian", cartesian, METH_VARARGS, NULL},
    {"zip_with_index", zip_with_index, METH_VARARGS, NULL},
    {"repartition", repartition, METH_VARARGS, NULL},
    {"partition_by", partition_by, METH_VARARGS, NULL},
    {"combine", combine, METH_VARARGS, NULL},
    {"group", group, METH_VARARGS, NULL},
    {"cogroup", cogroup, METH_VARARGS, NULL},
    {"join", join, METH_VARARGS, NULL},
    {"subtract_by_key", subtract_by_key, METH_VARARGS, NULL},
    {"distinct", distinct, METH_VARARGS, NULL},
    {"intersection", intersection, METH_VARARGS, NULL},
    {"subtract", subtract, METH_VARARGS, NULL},
    {"sort", sort, METH_VARARGS, NULL},
    {"persist", vonk_py_persist, METH_VARARGS, NULL},
    {"checkpoint", vonk_py_checkpoint, METH_NOARGS, NULL},
    {"checkpoint_path", vonk_py_checkpoint_path, METH_NOARGS, NULL},
    {"forget_shuffles", vonk_py_forget_shuffles, METH_NOARGS, NULL},
    {"lineage", vonk_py_lineage, METH_O, NULL},
    {"count", vonk_py_count, METH_VARARGS, NULL},
    {"collect", vonk_py_collect, METH_VARARGS, NULL},
    {"save", vonk_py_save, METH_VARARGS, NULL},
    {0},
};

static PyMemberDef members[] = {
    {"id", T_LONGLONG, offsetof(vonk_py_node, id), READONLY, NULL},
    {"partitions", T_INT, offsetof(vonk_py_node, partitions), READONLY, NULL},
    {"is_partitioned", T_BOOL, offsetof(vonk_py_node, is_partitioned), READONLY, NULL},
    {0},
};

/* clang-format off */
PyTypeObject vonk_py_node_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "vonk._engine.Node",
    .tp_basicsize = sizeof(vonk_py_node),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_dealloc = dealloc,
    .tp_methods = methods,
    .tp_members = members,
};
/* clang-format on */
