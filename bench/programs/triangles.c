/* Counts the triangles of a graph of a,b lines. Loops, repeats and direction are ignored. Writes one number.
 *
 * Each edge belongs to its end of lower degree, so that no node owns many. Two edges of one owner make a wedge, and a
 * wedge whose far ends are joined is a triangle. */
#include <vonk.h>

VONK_RECORD(Pair, (int64_t, a), (int64_t, b));
VONK_RECORD(Joined, (int64_t, node), (Pair, other_and_degree));
VONK_RECORD(End, (int64_t, node), (int64_t, degree));
VONK_RECORD(Half, (int64_t, node), (End, other));
VONK_RECORD(Ends, (End, other), (int64_t, degree));
VONK_RECORD(Whole, (int64_t, node), (Ends, ends));
VONK_LIST(Nodes, int64_t);
VONK_RECORD(Keyed, (Pair, ends), (bool, unused));

static Pair ordered(int64_t a, int64_t b) { return a < b ? (Pair){a, b} : (Pair){b, a}; }

static void parse(vonk_str line, vonk_out_Pair out) {
    int64_t ends[2];
    if (vonk_scan_row_i64(line, ',', ends, 2) && ends[0] != ends[1]) vonk_emit_Pair(out, ordered(ends[0], ends[1]));
}
VONK_FLAT_MAP(parse, vonk_str, Pair);

static void ends_of(Pair edge, vonk_out_End out) {
    vonk_emit_End(out, (End){edge.a, 1});
    vonk_emit_End(out, (End){edge.b, 1});
}
VONK_FLAT_MAP(ends_of, Pair, End);

static int64_t add(int64_t a, int64_t b) { return a + b; }
VONK_REDUCE(add, int64_t);

static Half turn(Joined edge) { return (Half){edge.other_and_degree.a, {edge.node, edge.other_and_degree.b}}; }
VONK_MAP(turn, Joined, Half);

static Pair owner_first(Whole edge) {
    End other = edge.ends.other;
    return other.degree <= edge.ends.degree ? (Pair){other.node, edge.node} : (Pair){edge.node, other.node};
}
VONK_MAP(owner_first, Whole, Pair);

static void wedges_of(Nodes ends, vonk_out_Keyed out) {
    for (size_t i = 0; i < ends.len; i++)
        for (size_t j = 0; j < i; j++) vonk_emit_Keyed(out, (Keyed){ordered(ends.at[i], ends.at[j]), true});
}
VONK_FLAT_MAP(wedges_of, Nodes, Keyed);

static Keyed as_key(Pair edge) { return (Keyed){edge, true}; }
VONK_MAP(as_key, Pair, Keyed);

int main(int argc, char **argv) {
    vonk_ctx *ctx = vonk_start(&argc, argv);
    if (argc != 3) return vonk_usage(ctx, "triangles EDGES OUTPUT_DIR");

    vonk_rdd *edges = vonk_cache(vonk_distinct(vonk_flat_map(vonk_text_file(ctx, argv[1], 0), parse_fn()), VONK_AUTO));
    vonk_rdd *degrees = vonk_reduce_by_key(vonk_flat_map(edges, ends_of_fn()), add_fn(), VONK_AUTO);
    vonk_rdd *halves = vonk_map(vonk_join(edges, degrees, VONK_AUTO), turn_fn());
    vonk_rdd *owned = vonk_map(vonk_join(halves, degrees, VONK_AUTO), owner_first_fn());
    vonk_rdd *wedges = vonk_flat_map(vonk_values(vonk_group_by_key(owned, VONK_AUTO)), wedges_of_fn());

    int64_t count = 0;
    vonk_status status = vonk_count(vonk_join(wedges, vonk_map(edges, as_key_fn()), VONK_AUTO), &count, NULL);
    if (!status) status = vonk_save_as_text_file(vonk_parallelize(ctx, vonk_span_int64_t(&count, 1), 1), argv[2], NULL);

    vonk_stop(ctx);
    return status;
}
