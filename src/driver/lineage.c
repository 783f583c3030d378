/* An RDD's lineage, for people: as text, and as a graph for Graphviz. */
#include <inttypes.h>
#include <stdio.h>

#include "driver/handles.h"

enum { DEEPEST_INDENT = 40, MOST_DRAWN = 150 };

/* A node, reached from `child`. */
typedef struct {
    const vonk_node *node, *child;
    int shuffles; /* between it and the RDD that was asked about */
    int stage;    /* numbered as they are found */
    bool behind_shuffle, seen;
} visit;

typedef VONK_VEC(visit) visits;

/* Depth first. A node that is reached again is listed again, but not what lies behind it. */
static bool walk(const vonk_node *last, visits *order) {
    visits stack = {0};
    vonk_idmap seen = {0};
    int stages = 0;
    bool good = vonk_vec_push(&stack, (visit){.node = last});
    while (good && stack.len) {
        visit next = stack.at[--stack.len];
        const vonk_node *node = next.node;
        next.seen = vonk_idmap_get(&seen, (uint64_t)node->id);
        if (next.behind_shuffle) next.stage = ++stages;
        good = vonk_vec_push(order, next) && vonk_idmap_put(&seen, (uint64_t)node->id, order);
        for (size_t i = next.seen || node->checkpoint ? 0 : node->dep_count; good && i--;) {
            bool wide = node->deps[i].shuffle;
            good = vonk_vec_push(
                &stack, (visit){vonk_dep_node(&node->deps[i]), node, next.shuffles + wide, next.stage, wide, false});
        }
    }
    vonk_vec_free(&stack);
    vonk_idmap_free(&seen);
    return good;
}

static const char *state_of(const vonk_node *node) {
    return node->checkpoint                  ? "checkpointed"
           : node->keep == VONK_KEEP_ON_DISK ? "cached on disk"
           : node->keep                      ? "cached"
                                             : "";
}

static void put(vonk_wire_out *out, const char *text) { vonk_wire_put_raw(out, text, strlen(text)); }

/* In a quoted label, Graphviz gives a meaning to backslashes and to HTML's entities. */
static void put_site(vonk_wire_out *out, vonk_site site, bool in_label) {
    vonk_site_text described = vonk_site_describe(site);
    for (const char *c = described.text; *c; c++) {
        if ((unsigned char)*c < ' ' || *c == 127) {
            put(out, "?");
        } else if (in_label && *c == '&') {
            put(out, "&amp;");
        } else {
            if (in_label && (*c == '"' || *c == '\\')) put(out, "\\");
            vonk_wire_put_raw(out, c, 1);
        }
    }
}

#define PUT_FORMAT(out, ...)                              \
    do {                                                  \
        char piece[3 * DEEPEST_INDENT + 160];             \
        (void)snprintf(piece, sizeof piece, __VA_ARGS__); \
        put(out, piece);                                  \
    } while (0)

static void write_text(const visits *order, vonk_wire_out *out) {
    for (const visit *at = order->at; at < order->at + order->len; at++) {
        int indent = 3 * ((int)vonk_min((size_t)at->shuffles, DEEPEST_INDENT) - at->behind_shuffle);
        if (!at->child)
            PUT_FORMAT(out, "(%d) ", at->node->partitions);
        else if (at->behind_shuffle)
            PUT_FORMAT(out, "\n%*s +-(%d) ", indent, "", at->node->partitions);
        else
            PUT_FORMAT(out, "\n%*s |  ", indent, "");
        PUT_FORMAT(out, "RDD[%" PRId64 "] at ", at->node->id);
        put_site(out, at->node->site, false);
        PUT_FORMAT(out, " [%s]%s", state_of(at->node), at->seen ? " (as above)" : "");
    }
}

static void write_graph(const visits *order, vonk_wire_out *out) {
    put(out,
        "digraph lineage {\n"
        "graph [fontname=Helvetica, fontsize=10, nslimit=20, ranksep=0.3];\n"
        "node [fontname=Helvetica, fontsize=10, shape=box, style=\"rounded,filled\", fillcolor=white, color=gray55];\n"
        "edge [fontname=Helvetica, fontsize=9, color=gray45, arrowsize=0.7];\n");
    size_t drawn = vonk_min(order->len, MOST_DRAWN);
    for (const visit *at = order->at; at < order->at + drawn; at++) {
        const vonk_node *node = at->node;
        if (!at->seen) {
            PUT_FORMAT(
                out, "subgraph cluster_%d { label=\"\"; style=\"rounded,filled\"; color=gray93; %" PRId64 " [label=\"",
                at->stage, node->id);
            put_site(out, node->site, true);
            bool kept = *state_of(node);
            PUT_FORMAT(out, "\\nRDD %" PRId64 ", %d partition%s%s%s\"%s] }\n", node->id, node->partitions,
                       node->partitions == 1 ? "" : "s", kept ? ", " : "", state_of(node),
                       kept ? ", fillcolor=\"#e9defb\"" : "");
        }
        if (at->child)
            PUT_FORMAT(out, "%" PRId64 " -> %" PRId64 "%s;\n", node->id, at->child->id,
                       at->behind_shuffle ? " [label=\" shuffle\", color=\"#d9560b\", fontcolor=\"#d9560b\"]" : "");
    }
    if (drawn < order->len) PUT_FORMAT(out, "label=\"%zu more dependencies are not drawn\";\n", order->len - drawn);
    put(out, "}\n");
}

static char *describe(vonk_rdd *rdd, void (*write)(const visits *order, vonk_wire_out *out), vonk_error *err) {
    if (vonk_check(rdd, err)) return NULL;
    visits order = {0};
    vonk_wire_out out = {0};
    vonk_lock(rdd->ctx); /* so that no checkpoint cuts the lineage meanwhile */
    out.failed = !walk(rdd->node, &order);
    write(&order, &out);
    vonk_unlock(rdd->ctx);
    vonk_vec_free(&order);
    vonk_wire_put_raw(&out, "", 1);
    if (!out.failed) return out.at;
    free(out.at);
    vonk_report(&vonk_no_memory, err);
    return NULL;
}

char *vonk_debug_string(vonk_rdd *rdd, vonk_error *err) { return describe(rdd, write_text, err); }
char *vonk_debug_graph(vonk_rdd *rdd, vonk_error *err) { return describe(rdd, write_graph, err); }
