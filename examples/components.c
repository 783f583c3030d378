/* The connected components of a graph: a,b lines in, node,component lines out, all 64-bit integers.
 *
 * A component is named after its least node. In each round, every node whose label has just fallen offers it to its
 * neighbours, so there are about as many rounds as the widest component has steps across. */
#include <vonk.h>

VONK_RECORD(Edge, (int64_t, node), (int64_t, neighbour));
VONK_LIST(Neighbours, int64_t);
VONK_RECORD(Label, (int64_t, least), (bool, fresh));
VONK_RECORD(Node, (int64_t, id), (Label, label));
VONK_RECORD(Sender, (Neighbours, neighbours), (Label, label));
VONK_RECORD(Offer, (int64_t, node), (int64_t, least));
VONK_OPTION(BestOffer, int64_t);
VONK_RECORD(Choice, (Label, label), (BestOffer, offer));

static void parse(vonk_str line, vonk_out_Edge out) {
    int64_t ends[2];
    if (!vonk_scan_row_i64(line, ',', ends, 2)) return;
    vonk_emit_Edge(out, (Edge){ends[0], ends[1]});
    vonk_emit_Edge(out, (Edge){ends[1], ends[0]});
}
VONK_FLAT_MAP(parse, vonk_str, Edge);

static Node alone(int64_t id) { return (Node){id, {id, true}}; }
VONK_MAP(alone, int64_t, Node);

static bool is_fresh(Node node) { return node.label.fresh; }
VONK_FILTER(is_fresh, Node);

static void offer(Sender sender, vonk_out_Offer out) {
    for (size_t i = 0; i < sender.neighbours.len; i++)
        vonk_emit_Offer(out, (Offer){sender.neighbours.at[i], sender.label.least});
}
VONK_FLAT_MAP(offer, Sender, Offer);

static int64_t lesser(int64_t a, int64_t b) { return a < b ? a : b; }
VONK_REDUCE(lesser, int64_t);

static Label choose(Choice choice) {
    bool falls = choice.offer.has && choice.offer.value < choice.label.least;
    return (Label){falls ? choice.offer.value : choice.label.least, falls};
}
VONK_MAP(choose, Choice, Label);

static int64_t component(Label label) { return label.least; }
VONK_MAP(component, Label, int64_t);

int main(int argc, char **argv) {
    vonk_ctx *ctx = vonk_start(&argc, argv);
    if (argc != 3) return vonk_usage(ctx, "components EDGES OUTPUT_DIR");

    vonk_rdd *edges = vonk_flat_map(vonk_text_file(ctx, argv[1], 0), parse_fn());
    vonk_rdd *graph = vonk_cache(vonk_group_by_key(edges, VONK_AUTO));

    vonk_marker mark = vonk_mark(ctx);
    vonk_rdd *nodes = vonk_map(vonk_keys(graph), alone_fn());
    vonk_status status = VONK_OK;
    for (int64_t fresh = 1; fresh && !status;) {
        vonk_rdd *senders = vonk_values(vonk_join(graph, vonk_filter(nodes, is_fresh_fn()), VONK_AUTO));
        vonk_rdd *offers = vonk_reduce_by_key(vonk_flat_map(senders, offer_fn()), lesser_fn(), VONK_AUTO);
        vonk_rdd *next = vonk_cache(vonk_map_values(vonk_left_outer_join(nodes, offers, VONK_AUTO), choose_fn()));
        status = vonk_count(vonk_filter(next, is_fresh_fn()), &fresh, NULL);
        vonk_unpersist(nodes);
        vonk_release_since(mark, nodes = next);
    }

    vonk_save_options csv = {.separator = ","};
    if (!status) status = vonk_save_as_text_file_with(vonk_map_values(nodes, component_fn()), argv[2], &csv, NULL);

    vonk_stop(ctx);
    return status;
}
